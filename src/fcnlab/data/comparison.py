"""How the two groups differ apart from their scans: a paper's Table 1."""

import numpy as np
import pandas as pd

from fcnlab.data.covariates import is_number

TITLES = {"mean_fd": "motion", "length": "scan length", "mmse": "MMSE", "srs": "SRS"}
SIGNIFICANCE = 0.05
#: Fewer values than this are not summarised, since the summary would give them away.
FEWEST = 5


def compare_groups(covariates: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """``variable, patients, controls, test, p``: mean ± SD or counts, as text, and their test."""
    from scipy.stats import chi2_contingency, mannwhitneyu

    rows = [("people", *(str(np.sum(labels == side)) for side in (1, 0)), "", np.nan)]
    for column, values in covariates.items():
        sides = [values[labels == side].dropna() for side in (1, 0)]
        testable = pd.concat(sides).nunique() > 1 and min(map(len, sides)) > 0
        if is_number(values):
            cells = [f"{s.mean():.3g} ± {s.std():.2g}" if len(s) >= FEWEST else "–" for s in sides]
            test, p = "Mann-Whitney", mannwhitneyu(*sides).pvalue if testable else np.nan
        else:
            counts = pd.concat([side.astype(str).value_counts() for side in sides], axis=1).fillna(
                0
            )
            test, p = "chi-squared", chi2_contingency(counts).pvalue if testable else np.nan
            shown = counts.groupby(counts.index.where(counts.sum(axis=1) >= FEWEST, "other")).sum()
            cells = [", ".join(f"{k} {n:g}" for k, n in side.items()) for _, side in shown.items()]
        rows.append((TITLES.get(str(column), str(column)), *cells, test * testable, p))
    return pd.DataFrame(rows, columns=["variable", "patients", "controls", "test", "p"])


def imbalances(confounds: pd.DataFrame, labels: np.ndarray) -> list[str]:
    """A sentence for each confound in which the groups differ, at p < 0.05."""
    table = compare_groups(confounds, labels)
    return [
        f"Patients and controls differ in {row.variable} ("
        + f"{row.patients} against {row.controls}, " * (row.test == "Mann-Whitney")
        + f"p = {row.p:.2g}), which a classifier can learn in place of the diagnosis."
        for row in table[table["p"] < SIGNIFICANCE].itertuples()
    ]
