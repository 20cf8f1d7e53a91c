"""Which names of groups agree, and which groups are the patients and the controls."""

import json
import re
from collections.abc import Collection

from fcnlab.data.cohort import UNDIAGNOSED
from fcnlab.data.folder.files import cure, some
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.tables import LEVELS, plain
from fcnlab.errors import InputError

CONTROL_NAMES = frozenset({
    "cn", "nc", "hc", "cu", "td", "ctl", "ctrl", "control", "controls", "healthy", "normal",
    "healthycontrol", "healthycontrols", "normalcontrol", "normalcontrols", "cognitivelynormal",
})  # fmt: skip
#: In a file's name, these mark the controls too.
CONTROL_MARKS = CONTROL_NAMES | {"tc", "tdc", "nl"}
#: The stages of decline, by each name that says no more than the stage.
STAGES = dict.fromkeys((*CONTROL_NAMES, "nl"), "CN") | {"mci": "MCI", "ad": "AD", "dementia": "AD"}


def stage(group: str) -> str:
    """CN, MCI or AD, for their other and finer names; any other name in lower case."""
    name = group.casefold().rpartition(" to ")[2]
    if "mci" in name or name == "smc":
        return "CN" if name == "smc" else "MCI"
    return STAGES.get(_bare(name)) or STAGES.get(re.split(r"[\W_]", name)[0], name)


def agree(one: str, other: str) -> bool:
    """Whether two names are the same, or one is a finer name of the other, as EMCI is of MCI."""
    names = {_bare(name.casefold().rpartition(" to ")[2]) for name in (one, other)}
    return stage(one) == stage(other) and (len(names) == 1 or not names.isdisjoint(STAGES))


def names_a_group(word: str, names: Collection[str]) -> bool:
    """Whether a word of a file's name is one of these groups or sites, or says that it is one."""
    parts = {plain(part) for name in names for part in (name, *re.split(r"[\W_]", name))} - {""}
    parts |= {plain(stage(name)) for name in names} | CONTROL_MARKS
    marked = rf"(group|grp|site|patients?|pat|cases?|{'|'.join(parts)})s?(group|data)?\d*"
    return bool(re.fullmatch(rf"{marked}|(group|site|data)[a-z]*", word)) or any(
        part.startswith(word) for part in parts
    )


def label_groups(
    listed: Collection[str], scanned: Collection[str], settings: Settings, header: str
) -> dict[str, int]:
    """0 for each control group and 1 for each patient group; other groups are left out.

    ``listed`` are the table's groups, ``scanned`` those in which somebody has a scan, and
    ``header`` its columns, for a refusal.
    """
    other_column = f" If another column has the groups ({header}), name it." + cure(
        'columns = { group = "HEADING" }'
    )
    spellings = {group.casefold(): group for group in listed}
    stated = [[name.strip() for name in names] for names in (settings.patients, settings.controls)]
    if unknown := [name for names in stated for name in names if name.casefold() not in spellings]:
        raise InputError(
            f"Nobody is in the group {some(unknown)}; the groups are {some(sorted(listed), 12)}. "
            f"Correct patients or controls.{other_column}"
        )
    patients, controls = ({spellings[name.casefold()] for name in names} for names in stated)
    if both := patients & controls:
        raise InputError(f"{some(sorted(both))} is among both patients and controls. Choose one.")
    if len(scanned) < 2 and not settings.undiagnosed:
        cause = f"Everyone with a scan is in the group {some(scanned)}."
        raise InputError((cause if scanned else "Nobody with a scan has a group.") + other_column)
    controls = controls or {g for g in scanned if _bare(g.casefold()) in CONTROL_NAMES} - patients
    # A group written as none or - is never taken for the patients unless it is named.
    blank = {g for g in scanned if g.casefold() in LEVELS} - patients - controls
    rest = (
        set(scanned) - patients - controls - (blank if controls or settings.undiagnosed else set())
    )
    if len(rest) == 1 and bool(patients) != bool(controls):
        patients, controls = patients or rest, controls or rest
    settled = settings.undiagnosed and set(scanned) <= patients | controls | blank
    if not (settled or (patients and controls)):
        sides = {"patients": patients, "controls": controls}
        raise InputError(
            f"The groups are {some(sorted(scanned), 12)}, and it is not clear which to compare. "
            "Name them; a list may pool several."
            + cure(
                *(f"{side} = {json.dumps(sorted(of) or ['GROUP'])}" for side, of in sides.items())
            )
        )
    labels = dict.fromkeys(["", *blank] * settings.undiagnosed, UNDIAGNOSED)
    return labels | dict.fromkeys(controls, 0) | dict.fromkeys(patients, 1)


def _bare(name: str) -> str:
    return re.sub(r"[ _.]", "", name)
