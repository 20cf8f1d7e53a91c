"""What the two groups are called, and how they differ apart from their scans: a paper's Table 1."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.covariates import is_number
from fcnlab.data.disclosure import FEWEST, NOT_SHOWN, counted, counted_among, is_few, pooled

TITLES = {"mean_fd": "motion", "length": "scan length", "mmse": "MMSE", "srs": "SRS"}
UNITS = {"age": "years", "education": "years", "mean_fd": "mean FD, mm", "length": "time points"}
UNITS |= {"mmse": "points", "srs": "points"}
SIDES = {"patients": 1, "controls": 0}
COLUMNS = ["variable", "patients", "controls", "n_patients", "n_controls", "test", "p"]
SIGNIFICANCE = 0.05
LEGEND = (
    "Values are counts or mean ± SD, n is the number of people for whom a variable is known, and "
    "p tests the difference between the groups."
)
PRIVATE_LEGEND = (
    f"Whatever rests on fewer than {FEWEST} people, or would give them away by subtraction, is "
    "joined as other, given as a range or not shown."
)


def group_names(groups: pd.Series, labels: np.ndarray, private: bool) -> dict[str, str]:
    """The study's own names for its ``patients`` and its ``controls``, where it has any."""
    counts = {side: groups[labels == label].value_counts() for side, label in SIDES.items()}
    if set(counts["patients"].index) & set(counts["controls"].index):
        return {side: side for side in SIDES}  # The labels are no longer these groups.
    names = {}
    for side, sizes in counts.items():
        common = sorted(map(str, sizes.index[~is_few(sizes, private)]))
        name = " + ".join(common + ["other"] * (0 < len(common) < len(sizes)))
        name = f"group {name}" if name.isdecimal() else name
        names[side] = side if name in ("", side[:-1]) else name
    return names


def compare_groups(covariates: pd.DataFrame, labels: np.ndarray, private: bool) -> pd.DataFrame:
    """Table 1, as text but for ``p``. A category has a row for each of its values."""
    sizes = [int(np.sum(labels == label)) for label in SIDES.values()]
    rows: list[tuple] = [("people", *(counted(size, private) for size in sizes))]
    for column, values in covariates.items():
        title = TITLES.get(str(column), str(column))
        # A group that is too small has no summary, so it must not shape the other's either.
        sides = [
            values[(labels == label) & ~is_few(size, private)]
            for label, size in zip(SIDES.values(), sizes, strict=True)
        ]
        known = [
            counted_among(side.count(), len(side), private) if len(side) else "" for side in sides
        ]
        if is_number(values):
            cells = [_summary(side.dropna(), private) for side in sides]
            test = ("", np.nan) if NOT_SHOWN in cells else _test(sides)
            unit = f" ({UNITS[str(column)]})" if column in UNITS else ""
            rows.append((title + unit, *cells, *known, *test))
        else:
            rows += _categories(title, sides, known, private)
    table = pd.DataFrame([dict(zip_longest(COLUMNS, row, fillvalue="")) for row in rows])
    return table.assign(p=pd.to_numeric(table["p"]))


def as_printed(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """Table 1 as text throughout, under the groups' own names."""
    printed = table.assign(p=table["p"].map(lambda p: f"{p:.2g}" if p >= 0 else "")).fillna("")
    return printed.rename(columns={**names, **{f"n_{side}": f"n, {names[side]}" for side in SIDES}})


def legend(private: bool) -> str:
    """How to read Table 1."""
    return f"{LEGEND} {PRIVATE_LEGEND}" if private else LEGEND


def imbalances(
    confounds: pd.DataFrame, labels: np.ndarray, names: Mapping[str, str], private: bool
) -> list[str]:
    """A sentence for each confound in which the groups differ, at p < 0.05.

    A private cohort's has no exact p, from which a count that Table 1 hides could be worked out.
    """
    sentences = []
    for column, values in confounds.items():
        sides = [values[labels == label].dropna() for label in SIDES.values()]
        p = _test(sides)[1]
        if p < SIGNIFICANCE and not is_few([len(side) for side in sides], private).any():
            cells = [_summary(side, private) for side in sides if is_number(values)]
            evidence = [" against ".join(cells)] if cells and NOT_SHOWN not in cells else []
            evidence.append(f"p < {SIGNIFICANCE}" if private else f"p = {p:.2g}")
            sentences.append(
                f"The groups ({names['patients']}, {names['controls']}) differ in "
                f"{TITLES.get(str(column), column)} ({', '.join(evidence)}), which a classifier "
                "can learn in place of the diagnosis."
            )
    return sentences


def _summary(values: pd.Series, private: bool) -> str:
    """Mean ± SD. Where all but a few share one value, these two would give the few's away."""
    if values.empty:
        return ""
    shared = values.value_counts().max()
    if is_few(len(values), private) or (shared > 1 and is_few(len(values) - shared, private)):
        return NOT_SHOWN
    mean, spread = (
        np.format_float_positional(number, digits, fractional=False, trim="-")
        for number, digits in ((float(values.mean()), 3), (float(values.std()), 2))
    )
    return f"{mean} ± {spread}" if len(values) > 1 else mean


def _categories(
    title: str, sides: list[pd.Series], known: list[str], private: bool
) -> Iterator[tuple]:
    """A row with the test, which is of the counts as they are shown, and a row for each count."""
    counts = pooled(_counts([side.astype(object).fillna("unknown") for side in sides]), private)
    if list(counts.index) == ["other"]:
        yield title, *(NOT_SHOWN * bool(len(side)) for side in sides), *known
        return
    yield title, "", "", *known, *_chi_squared(counts.drop(index="unknown", errors="ignore"))
    for value, row in counts.iterrows():
        yield f"{title}: {value}", *(str(n) * bool(len(s)) for n, s in zip(row, sides, strict=True))


def _counts(sides: list[pd.Series]) -> pd.DataFrame:
    counts = {place: side.astype(str).value_counts() for place, side in enumerate(sides)}
    return pd.DataFrame(counts).fillna(0).astype(int)


def _test(sides: list[pd.Series]) -> tuple[str, Any]:
    """The name and the p of the test of two groups' values; neither if nothing can differ."""
    from scipy.stats import mannwhitneyu

    sides = [side.dropna() for side in sides]
    if not is_number(sides[0]):
        return _chi_squared(_counts(sides))
    if min(map(len, sides)) == 0 or pd.concat(sides).nunique() < 2:
        return "", np.nan
    return "Mann-Whitney", mannwhitneyu(*(side.to_numpy(float) for side in sides)).pvalue


def _chi_squared(counts: pd.DataFrame) -> tuple[str, Any]:
    from scipy.stats import chi2_contingency

    testable = len(counts) > 1 and counts.sum().all()
    return ("chi-squared", chi2_contingency(counts).pvalue) if testable else ("", np.nan)
