"""Which groups are the patients and which the controls."""

import re
from collections.abc import Collection

from fcnlab.data.files import some
from fcnlab.data.folder.settings import Settings
from fcnlab.errors import InputError

CONTROL_NAMES = frozenset({
    "cn", "nc", "hc", "cu", "td", "ctl", "ctrl", "control", "controls", "healthy", "normal",
    "healthycontrol", "healthycontrols", "normalcontrol", "normalcontrols", "cognitivelynormal",
})  # fmt: skip


def label_groups(
    listed: Collection[str], scanned: Collection[str], settings: Settings
) -> dict[str, int]:
    """0 for each control group and 1 for each patient group; other groups are left out.

    Parameters
    ----------
    listed : collection of str
        The groups in the participants table.
    scanned : collection of str
        Those in which somebody has a scan.
    """
    patients, controls = _spelled(settings.patients, listed), _spelled(settings.controls, listed)
    if both := patients & controls:
        raise InputError(f"{some(sorted(both))} is among both patients and controls. Choose one.")
    if not scanned:
        raise InputError("Nobody with a scan has a group. Fill in the column.")
    if len(scanned) < 2:
        raise InputError(
            f"Everyone with a scan is in the group {some(scanned)}. Add scans of a second group."
        )
    usual = {group for group in scanned if _is_usual_for_controls(group)} - patients
    controls = controls or usual
    rest = set(scanned) - patients - controls
    if len(rest) == 1 and bool(patients) != bool(controls):
        patients, controls = patients or rest, controls or rest
    if not patients or not controls:
        control = min(controls or set(scanned) - patients or scanned)
        patient = max(patients or set(scanned) - {control})
        raise InputError(
            f"The groups are {some(sorted(scanned), 12)}, and it is not clear which to compare. "
            f'Name them in cohort.toml, in the same folder: for example patients = ["{patient}"] '
            f'and, on the next line, controls = ["{control}"]. A list may pool '
            "several groups."
        )
    return dict.fromkeys(controls, 0) | dict.fromkeys(patients, 1)


def _is_usual_for_controls(group: str) -> bool:
    return re.sub(r"[ _.]", "", group.casefold()) in CONTROL_NAMES


def _spelled(names: Collection[str], listed: Collection[str]) -> set[str]:
    spellings = {group.casefold(): group for group in listed}
    if unknown := [name for name in names if name.strip().casefold() not in spellings]:
        raise InputError(
            f"Nobody is in the group {some(unknown)}; the groups are {some(sorted(listed), 12)}. "
            "Correct patients or controls in cohort.toml."
        )
    return {spellings[name.strip().casefold()] for name in names}
