"""Whether a cohort can be scored, and what might mislead if it is."""

from dataclasses import dataclass
from itertools import count
from math import ceil
from pathlib import Path

import pandas as pd

from fcnlab.data.cohort import MIN_TRAINING, Cohort
from fcnlab.data.files import some
from fcnlab.data.folder.assemble import NO_SCAN, read_folder
from fcnlab.data.load import BUILT_IN, as_folder, load_cohort
from fcnlab.errors import InputError

SIGNIFICANCE = 0.05
SIDES = {1: "patients", 0: "controls"}
COVARIATES = {"site": "site", "age": "age", "sex": "sex", "mean_fd": "motion"}


@dataclass(frozen=True)
class Report:
    """What checking a cohort found. Its text names people and files, so it is private.

    Attributes
    ----------
    cohort : Cohort or None
        None where it cannot be loaded.
    errors : list of str
        What stops a run: each gives the file, the cause and the fix.
    warnings : list of str
        What was assumed or noticed; a run goes on.
    """

    cohort: Cohort | None
    errors: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        sections = [] if self.cohort is None else [_summary(self.cohort)]
        for title, lines in (("Worth knowing", self.warnings), ("To fix", self.errors)):
            if lines:
                sections.append("\n- ".join([f"{title}:", *lines]))
        return "\n\n".join([*sections, "Not ready." if self.errors else "Ready."])


def check_cohort(source: str | Path, folds: int = 5) -> Report:
    """Load a cohort as ``load_cohort`` does, and list all its problems without raising.

    Parameters
    ----------
    folds : int
        The number of stratified folds that each group must be able to fill.
    """
    cohort: Cohort | None
    try:
        if source in BUILT_IN:
            cohort = load_cohort(source)
            errors, notes = [], cohort.oddities()
        else:
            reading = read_folder(as_folder(source), {})
            cohort, errors = reading.cohort, reading.findings.errors
            notes = reading.findings.notes if cohort is None else list(cohort.notes)
    except InputError as error:
        return Report(None, [str(error)], [])
    if cohort is None:
        people, exclusions = reading.people, reading.findings.exclusions
    else:
        people, exclusions = cohort.participants.assign(label=cohort.labels), cohort.exclusions
    if left_out := [f"{who} ({why})" for who, why in exclusions.items() if why != NO_SCAN]:
        notes.append(f"Left out: {some(left_out, 50)}.")
    if people is not None and "label" in people:
        errors += _too_small(people, folds)
        notes += _differences(people)
    return Report(cohort, errors, notes)


def _summary(cohort: Cohort) -> str:
    groups = cohort.participants["group"]
    members = {side: groups[cohort.labels == label] for label, side in SIDES.items()}
    sides = [f"{len(who)} {side} ({some(sorted(set(who)))})" for side, who in members.items()]
    lengths = sorted({len(scan) for scan in cohort.series})
    span = f"{lengths[0]} to {lengths[-1]}" if len(lengths) > 1 else lengths[0]
    scans = f"{span} time points" if cohort.has_signals else "correlation matrices"
    return (
        f"{cohort.name}: {' and '.join(sides)}; {len(cohort.atlas)} regions "
        f"({cohort.atlas.name}); {scans}."
    )


def _too_small(people: pd.DataFrame, folds: int) -> list[str]:
    if folds < 2:
        return [f"Cross-validation needs 2 folds or more, not {folds}."]
    needed = next(size for size in count(folds) if size - ceil(size / folds) >= MIN_TRAINING)
    return [
        f"The group of {side} is too small: {folds} folds, each with a validation part, need "
        f"{needed} people and it has {size}. Add people, or pool groups in cohort.toml."
        for label, side in SIDES.items()
        if (size := (people["label"] == label).sum()) < needed
    ]


def _differences(people: pd.DataFrame) -> list[str]:
    """Covariates that a classifier could learn in place of the diagnosis."""
    from scipy.stats import chi2_contingency, mannwhitneyu

    warnings = []
    for column, name in COVARIATES.items():
        known = people.dropna(subset=column) if column in people else people.iloc[:0]
        if known["label"].nunique() < 2 or known[column].nunique() < 2:
            continue
        if column in ("site", "sex"):
            p, detail = chi2_contingency(pd.crosstab(known[column], known["label"])).pvalue, ""
        else:
            controls, patients = (values for _, values in known.groupby("label")[column])
            p = mannwhitneyu(patients, controls).pvalue
            detail = f"mean {patients.mean():.3g} against {controls.mean():.3g}, "
        if p < SIGNIFICANCE:
            warnings.append(
                f"Patients and controls differ in {name} ({detail}p = {p:.2g}), which a classifier "
                "can learn in place of the diagnosis."
            )
    return warnings
