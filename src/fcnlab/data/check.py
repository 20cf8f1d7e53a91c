"""Whether a cohort can be scored, and what might mislead if it is."""

from dataclasses import dataclass
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.cohort import MIN_TRAINING, Cohort
from fcnlab.data.folder.assemble import read_study
from fcnlab.data.folder.files import some
from fcnlab.data.folder.match import NO_SCAN, OTHER_TIME, Match
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.load import BUILT_IN, as_folder, load_cohort
from fcnlab.errors import InputError

SIDES = {1: "patients", 0: "controls"}


@dataclass(frozen=True)
class Report:
    """What checking a cohort found. Its text names people and files, so it is private.

    Attributes
    ----------
    cohort : Cohort or None
        None where it cannot be loaded.
    errors : list of str
        What stops a run: each gives the cause, the cure and a few files.
    warnings : list of str
        What was assumed or noticed; a run goes on.
    matching : DataFrame or None
        A participants table with each person's ``file``, ``row``, ``reason`` and ``doubt``.
    """

    cohort: Cohort | None
    errors: list[str]
    warnings: list[str]
    matching: pd.DataFrame | None = None

    def __str__(self) -> str:
        sections = [] if self.cohort is None else [_summary(self.cohort)]
        for title, lines in (("Worth knowing", self.warnings), ("To fix", self.errors)):
            if lines:
                sections.append("\n- ".join([f"{title}:", *lines]))
        return "\n\n".join([*sections, "Not ready." if self.errors else "Ready."])


def check_cohort(source: str | Path, folds: int = 5, **settings: Any) -> Report:
    """Load a cohort as ``load_cohort`` does, and list all its problems without raising.

    ``folds`` is the number of stratified folds that each group must be able to fill.
    """
    try:
        reading = None if source in BUILT_IN else read_study(as_folder(source), settings)
        cohort = reading.cohort if reading else load_cohort(source, **settings)
    except InputError as error:
        return Report(None, [str(error)], [])
    labels = cohort.labels if cohort else reading.labels if reading else None
    found = reading.remarks if reading else Remarks()
    errors, notes, exclusions = found.errors, found.notes, found.exclusions
    if cohort is not None:
        notes = [*(cohort.notes if reading else cohort.oddities()), *cohort.imbalances()]
        exclusions = cohort.exclusions
    for why in dict.fromkeys(why for why in exclusions.values() if why != NO_SCAN):
        notes.append(
            f"Left out ({why}): {some((p for p in exclusions if exclusions[p] == why), 20)}."
        )
    matches = sorted(reading.matches if reading else [], key=lambda match: match.row.line)
    in_doubt = errors and any(match.doubt or match.groups[1:] for match in matches)
    if labels is not None and not (in_doubt or settings.get("undiagnosed")):
        errors += _too_small(labels, folds)
    if not (reading and matches):
        return Report(cohort, errors, notes)
    # Under the headings that the settings state, so that the same settings read the list.
    matching, stated = pd.DataFrame(map(_listed, matches)), reading.settings.columns
    matching = matching.assign(**{column: None for column in stated if column not in matching})
    return Report(cohort, errors, notes, matching.rename(columns=stated))


def _listed(match: Match) -> dict[str, Any]:
    """What is in doubt is left empty or given twice, so that the list cannot be used unread."""
    names = [file.name for file in match.files if file.place is None]
    doubts = [f"{match.doubt.partition('. ')[0]}: {', '.join(names)}"] * bool(match.doubt)
    doubts += ["The diagnoses disagree"] * (len(match.groups) > 1)
    return match.row.values | {
        "group": " or ".join(match.groups),
        "file": "".join(names) if match.doubt in ("", OTHER_TIME) else "",
        "row": match.row.line,
        "reason": match.reason,
        "doubt": ". ".join(doubts),
    }


def _summary(cohort: Cohort) -> str:
    groups = cohort.participants.reindex(columns=["group"])["group"]
    members = {side: groups[cohort.labels == label] for label, side in SIDES.items()}
    sides = [f"{len(who)} {side} ({some(sorted(set(who)))})" for side, who in members.items()]
    sides += [f"{count} without a group"] if (count := np.sum(cohort.labels < 0)) else []
    lengths = sorted({len(scan) for scan in cohort.series})
    span = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
    scans = f"{span} time points" if cohort.has_signals else "correlation matrices"
    return (
        f"{cohort.name}: {' and '.join(sides)}; {len(cohort.atlas)} regions "
        f"({cohort.atlas.name}); {scans}."
    )


def _too_small(labels: np.ndarray, folds: int) -> list[str]:
    if folds < 2:
        return [f"Cross-validation needs 2 folds or more, not {folds}."]
    needed = next(size for size in count(folds) if size - ceil(size / folds) >= MIN_TRAINING)
    return [
        f"The group of {side} is too small: {folds} folds, each with a validation part, need "
        f"{needed} people and it has {size}. Add people, or pool groups in cohort.toml."
        for label, side in SIDES.items()
        if (size := np.sum(labels == label)) < needed
    ]
