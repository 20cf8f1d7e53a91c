"""Match, read and check: from a folder or arrays to a cohort, or to all that stands in the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.atlas import Atlas, aal
from fcnlab.data.cohort import STANDARD, Cohort
from fcnlab.data.folder.discovery import SUFFIXES, ScanFile
from fcnlab.data.folder.files import (
    MAX_PEOPLE,
    MAX_STACK_BYTES,
    cure,
    naming,
    refuse_beyond,
    sibling,
    some,
    user_path,
)
from fcnlab.data.folder.grids import read_arrays
from fcnlab.data.folder.groups import label_groups
from fcnlab.data.folder.kinds import refuse_kinds_by_group
from fcnlab.data.folder.match import NO_SCAN, STATED, UNTIED, Match, match_people
from fcnlab.data.folder.names import person_key
from fcnlab.data.folder.participants import Table, find_table, read_participants
from fcnlab.data.folder.read import Reader
from fcnlab.data.folder.regions import load_atlas
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.settings import Settings, read_settings
from fcnlab.data.folder.unstack import unstack
from fcnlab.data.folder.volumes import read_images
from fcnlab.data.quality import copies, too_much_motion
from fcnlab.errors import InputError

DISAGREE = (
    "A person's rows or columns disagree on the diagnosis, and nothing says which goes with the "
    "scan. Keep one row (fcnlab check FOLDER --list list.csv writes them), or name the column that "
    "holds." + cure('columns = { group = "HEADING" }')
)


@dataclass
class Reading:
    """The matching, the labels of those to be compared, and their cohort if there is one."""

    remarks: Remarks = field(default_factory=Remarks)
    matches: list[Match] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings.model_construct)
    labels: np.ndarray | None = None
    cohort: Cohort | None = None


def read_study(source: Path | tuple[Any, pd.DataFrame], keywords: Mapping[str, Any]) -> Reading:
    """Read as much as can be read of a folder, or of scans and their table, in one pass."""
    reading = Reading()
    with reading.remarks.about():
        try:
            _read(reading, source, keywords)
        except OSError as error:
            raise InputError(f"The folder cannot be read ({error}). Check its access.") from error
    return reading


def _read(reading: Reading, source: Path | tuple[Any, pd.DataFrame], keywords: Mapping) -> None:
    remarks, folder = reading.remarks, source if isinstance(source, Path) else None
    settings = reading.settings = read_settings(folder, keywords, remarks)
    atlas = load_atlas(settings.atlas) if isinstance(settings.atlas, str) else settings.atlas
    stack: Any = None
    if isinstance(source, Path):
        with naming(path := find_table(source, settings)):
            table = read_participants(path, settings, remarks, None if settings.stack else source)
        own = {path, *filter(None, (sibling(Path(str(settings.atlas)), [s]) for s in SUFFIXES))}
        if settings.stack:
            with naming(path := source / user_path(settings.stack)):
                stack = read_arrays(path, settings.variable, MAX_STACK_BYTES)
    else:
        table, stack, own = read_participants(source[1], settings, remarks), (source[0], {}), set()
        settings = settings.model_copy(update={"stack": "scans"})
    reader = Reader(atlas, settings)
    if stack:
        reader.stack, reader.lists = unstack(stack[0], stack[1], table, reader.atlases), stack[1]
    reading.matches = match_people(table, folder or Path(), own, reader.peek, settings, remarks)
    refuse_beyond(MAX_PEOPLE, sum(bool(match.files) for match in reading.matches), "people")
    people, files = _enrol(reading.matches, table, settings, remarks)
    reading.labels, tr = people["label"].to_numpy(), settings.tr
    if files and all(file.is_image for file in files.values()):
        scans, mean_fd, tr = read_images(files, atlas := atlas or aal("aal116"), settings, remarks)
        if "mean_fd" not in people:
            people["mean_fd"] = people["participant_id"].map(mean_fd).astype(float)
    else:
        if settings.preset:
            remarks.note("The preset applies to images only: signals are used as they are.")
        scans, atlas = reader.read(files, remarks)
    for pair in copies(scans):
        problem = "The same scan is filed under two people. Restore the right file, or remove one."
        remarks.stop(problem, " and ".join(files[person].name for person in pair))
    if not remarks.problems:
        people = people[people["participant_id"].isin(scans)].reset_index(drop=True)
        reading.cohort = _cohort(
            people,
            [scans[p] for p in people["participant_id"]],
            atlas,
            tr,
            reading.settings,
            remarks,
        )


def _enrol(
    matches: list[Match], table: Table, settings: Settings, remarks: Remarks
) -> tuple[pd.DataFrame, dict[str, ScanFile]]:
    """The people to compare, with a ``label``, and their files. Only their doubts stop the run."""
    scanned = {match.groups[0] for match in matches if match.files and match.groups}
    listed = {row.values["group"] for row in table.readings[0] if row.said} | scanned
    labels, rows, files = label_groups(listed, scanned, settings, table.header), [], {}
    for match in matches:
        person, groups = match.row.values["participant_id"], match.groups
        groups = groups or [""] * settings.undiagnosed
        sides = {labels.get(group) for group in groups}
        remarks.exclusions |= {file.name: "a later visit or run" for file in match.later}
        if not match.files:
            remarks.exclusions[person] = NO_SCAN
            remarks.note("No scan was found for", person)
        elif sides <= {None}:
            remarks.exclusions[person] = (
                f"the group {groups[0]} is not compared" if groups else "has no group"
            )
        elif reason := too_much_motion(match.row.values.get("mean_fd"), settings.max_fd):
            remarks.exclusions[person] = reason
        elif match.doubt:
            remarks.stop(match.doubt, " and ".join(file.name for file in match.files[:3]))
        elif len(sides) > 1:
            remarks.stop(DISAGREE, f"{person} ({' or '.join(groups)})")
        else:
            if UNTIED in match.reason:
                remarks.note("No row is tied to the scan, so the earliest was used for", person)
            files[person] = match.files[0]
            rows.append(match.row.values | {"group": groups[0], "label": labels[groups[0]]})
    people = pd.DataFrame(rows, columns=list(matches[0].row.values | {"group": "", "label": 0}))
    inferred = (m.row.values["participant_id"] for m in matches if m.reason != STATED)
    with remarks.about():
        refuse_kinds_by_group(people, {p: files[p] for p in inferred if p in files})
    return people.infer_objects(), files


def _cohort(
    people: pd.DataFrame,
    scans: list,
    atlas: Atlas,
    tr: float | None,
    settings: Settings,
    remarks: Remarks,
) -> Cohort:
    labels = people.pop("label").to_numpy(int)
    people = people.dropna(axis="columns", how="all") if scans else people
    covariates = tuple(column for column in people if column not in STANDARD)
    cohort = Cohort(
        settings.name,
        scans,
        labels,
        people,
        atlas,
        tr=tr,
        exclusions=remarks.exclusions,
        covariates=covariates,
        ids_are_distinct=settings.ids_are_distinct,
        settings=settings.record(
            set(map(person_key, [*people["participant_id"], *remarks.exclusions]))
        ),
    )
    cohort = cohort.without_unusable_scans(settings.max_fd) if scans else cohort
    if len(set(cohort.labels)) < 2 - settings.undiagnosed:
        reasons = some(sorted(set(cohort.exclusions.values())))
        raise InputError(f"No patients or no controls are left ({reasons}). Add usable scans.")
    return replace(cohort, notes=(*remarks.notes, *cohort.oddities()))
