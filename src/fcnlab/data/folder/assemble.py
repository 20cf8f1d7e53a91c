"""From a folder to a cohort, or to everything that stands in the way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from fcnlab.data.atlas import Atlas, aal
from fcnlab.data.cohort import Cohort
from fcnlab.data.files import MAX_PEOPLE, naming, refuse_beyond, some
from fcnlab.data.folder.discovery import ScanFile, find_scans, first_visit
from fcnlab.data.folder.findings import Findings
from fcnlab.data.folder.groups import label_groups
from fcnlab.data.folder.participants import STANDARD, find_table, read_participants, row_of_scan
from fcnlab.data.folder.settings import Settings, read_settings
from fcnlab.data.folder.signals import read_signals
from fcnlab.data.folder.volumes import read_images
from fcnlab.data.regions import load_atlas
from fcnlab.data.scans import flat_regions, pearson
from fcnlab.errors import InputError

#: Two scans are one where this many of their correlations all agree this closely.
FINGERPRINT_EDGES, FINGERPRINT_TOLERANCE = 64, 2e-3
NO_SCAN = "no scan was found"


@dataclass
class Reading:
    """A folder's cohort, if it has one, and the people with a group and a file."""

    findings: Findings
    cohort: Cohort | None = None
    people: pd.DataFrame | None = None


def read_folder(folder: Path, keywords: Mapping[str, Any]) -> Reading:
    """Read as much as can be read, so that every problem is found in one pass."""
    reading = Reading(findings := Findings(folder))
    with findings.about():
        try:
            _read(reading, read_settings(folder, keywords, findings))
        except OSError as error:
            raise InputError(f"The folder cannot be read ({error}). Check its access.") from error
    return reading


def _read(reading: Reading, settings: Settings) -> None:
    findings = reading.findings
    atlas = settings.atlas if isinstance(settings.atlas, Atlas) else None
    if isinstance(settings.atlas, str):
        with findings.about():
            atlas = load_atlas(settings.atlas)
    people, files = _enrol(settings, findings)
    reading.people = people
    if not files:
        return
    tr = settings.tr
    if next(iter(files.values()))[0].is_image:
        if settings.atlas and atlas is None:
            return
        if atlas is None:
            findings.note("Used AAL116, taking the images to be in MNI space.")
        atlas = atlas or aal("aal116")
        extraction = read_images(files, atlas, settings, findings)
        scans, times = extraction.series, set(extraction.tr.values())
        tr = times.pop() if len(times) == 1 else None
        if "mean_fd" not in people:
            people["mean_fd"] = people["participant_id"].map(extraction.mean_fd).astype(float)
    else:
        if settings.preset:
            findings.note("The preset applies to images only: signals are used as they are.")
        scans, atlas = read_signals(files, atlas, settings, findings)
    for pair in _copies(scans):
        findings.stop(
            f"The same scan is filed under both {' and '.join(pair)}. Restore the right file, or "
            "remove one of them.",
            *(files[person][0].path for person in pair),
        )
    if atlas is not None and not findings.problems:
        reading.cohort = _cohort(people, scans, atlas, tr, findings)


def _enrol(
    settings: Settings, findings: Findings
) -> tuple[pd.DataFrame, dict[str, list[ScanFile]]]:
    """A row and the first visit's files for everyone to be read, in natural order of id."""
    path = find_table(findings.folder)
    with naming(path):
        table = read_participants(path, findings)
    found = find_scans(set(table["key"]), settings, findings)
    refuse_beyond(MAX_PEOPLE, len(found), "people")
    has_scan = table["key"].map(found.__contains__)
    if unscanned := sorted(set(table["participant_id"][~has_scan])):
        findings.note(f"No scan was found for {some(unscanned, 20)}.")
        findings.exclusions |= dict.fromkeys(unscanned, NO_SCAN)
    rows, files, revisited = [], {}, []
    for key, visits in table[has_scan].groupby("key"):
        person = visits["participant_id"].min()
        files[person], later = first_visit(found[key])
        findings.exclusions |= {
            findings.name(file.path): f"a later visit or run of {person}" for file in later
        }
        if later or len(visits) > 1:
            revisited.append(person)
        with findings.about(path):
            row = row_of_scan(visits, files[person][0].visit)
            rows.append(row.to_dict() | {"participant_id": person})
    if revisited:
        findings.note(f"Used the first of several visits or rows for {some(revisited, 20)}.")
    people = pd.DataFrame(rows, columns=[column for column in STANDARD if column in table])
    with findings.about(path):
        listed, scanned = set(table["group"].dropna()), set(people["group"].dropna())
        people["label"] = people["group"].map(label_groups(listed, scanned, settings))
        for person, group in people.loc[people["label"].isna(), ["participant_id", "group"]].values:
            reason = "has no group" if pd.isna(group) else f"the group {group} is not compared"
            findings.exclusions[person] = reason
            del files[person]
        people = people.dropna(subset="label")
    return people, files


def _copies(scans: Mapping[str, np.ndarray]) -> list[tuple[str, str]]:
    """Pairs of people with one scan, even if it was rescaled, rounded or saved another way."""
    fingerprints = {}
    for person, scan in scans.items():
        if flat_regions(scan).mean() <= 0.5:
            first, second = np.triu_indices(scan.shape[1], 1)
            edges = np.linspace(0, len(first) - 1, FINGERPRINT_EDGES, dtype=int)
            fingerprints[person] = pearson(scan)[first[edges], second[edges]]
    if not fingerprints:
        return []
    people, tree = list(fingerprints), KDTree(list(fingerprints.values()))
    copies = tree.query_ball_tree(tree, FINGERPRINT_TOLERANCE, p=np.inf)
    return [(people[min(same)], people[one]) for one, same in enumerate(copies) if min(same) < one]


def _cohort(
    people: pd.DataFrame,
    scans: Mapping[str, np.ndarray],
    atlas: Atlas,
    tr: float | None,
    findings: Findings,
) -> Cohort:
    people = people[people["participant_id"].isin(scans)].reset_index(drop=True)
    cohort = Cohort(
        "your cohort",
        [scans[person] for person in people["participant_id"]],
        people["label"].to_numpy(int),
        people.drop(columns="label").dropna(axis="columns", how="all") if scans else people,
        atlas,
        tr=tr,
        exclusions=findings.exclusions,
    )
    cohort = cohort.without_unusable_scans() if scans else cohort
    if len(set(cohort.labels)) < 2:
        reasons = some(sorted(set(cohort.exclusions.values())))
        raise InputError(f"No patients or no controls are left ({reasons}). Add usable scans.")
    return replace(cohort, notes=(*findings.notes, *cohort.oddities()))
