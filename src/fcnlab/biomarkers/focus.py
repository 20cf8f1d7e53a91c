"""What HF-BrainGNN attends to, read from test folds only."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from fcnlab.data import Atlas, Cohort
from fcnlab.evaluation import Evaluation

TOP = 5
CLINICAL_SCORES = ("mmse", "srs")


def region_table(result: Evaluation, method: str, atlas: Atlas) -> pd.DataFrame:
    """Three different things that could be called a region's score, indexed by region.

    ``mean_focus`` is the first layer's focus score over test patients, by which this table is
    sorted. ``difference`` is that layer's D, averaged over folds. ``selected`` is the share of
    test people in whom the region survives both poolings. ``atlas`` is the model's.
    """
    rows, focus = _focus(result, method)
    folds = [fold["explanation"] for fold in result.details[method]]
    table = {
        "region": atlas.names,
        "network": atlas.networks,
        "mean_focus": focus[rows["label"] == 1].mean(axis=0),
        "difference": np.mean([fold.difference for fold in folds], axis=0),
        "selected": np.concatenate([fold.selected for fold in folds]).mean(axis=0),
    }
    return pd.DataFrame(table).sort_values("mean_focus", ascending=False, kind="stable")


def core_regions(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's top ten of a :func:`region_table` (its section 3.5.1).

    They have the highest ``mean_focus`` among the quarter of regions most often ``selected``.
    """
    salient = table.nlargest(max(math.ceil(len(table) / 4), 10), "selected")
    return salient.nlargest(10, "mean_focus")


def top_regions_by_fold(result: Evaluation, method: str) -> np.ndarray:
    """Whether each region is among a fold's first five :func:`core_regions`: (regions, folds).

    A fold that tests no patient is left out.
    """
    rows, focus = _focus(result, method)
    labels, chosen = rows.groupby(["repeat", "fold"], sort=False)["label"], []
    for (_, label), fold in zip(labels, result.details[method], strict=True):
        if label.any():
            seen = fold["explanation"]
            table = pd.DataFrame({"mean_focus": seen.focus[label == 1].mean(axis=0)})
            top = core_regions(table.assign(selected=seen.selected.mean(axis=0))).index[:TOP]
            chosen.append(np.isin(range(focus.shape[1]), top))
    return np.column_stack(chosen)


def fold_overlap(chosen: np.ndarray) -> tuple[np.ndarray, float]:
    """The regions that each pair of folds shares, and the mean for random choices."""
    shared = np.array([np.sum(a & b) for a, b in combinations(chosen.T, 2)])
    return shared, TOP**2 / len(chosen)


def focus_by_person(result: Evaluation, method: str, cohort: Cohort) -> pd.Series:
    """Each person's test-fold focus on the five regions of highest mean focus, in cohort order.

    Those regions are chosen without labels, so the choice cannot create a group difference.
    """
    rows, focus = _focus(result, method)
    pooled = focus[:, np.argsort(-focus.mean(axis=0))[:TOP]].mean(axis=1)
    by_person = pd.Series(pooled, dtype=float).groupby(rows["participant_id"]).mean()
    return by_person[cohort.participants["participant_id"].astype(str)].reset_index(drop=True)


def clinical_correlations(focus: pd.Series, cohort: Cohort) -> pd.DataFrame:
    """Pearson's r with MMSE, or else SRS, overall and in each group; empty without either.

    A score counts if at least five people of each group have it, and it varies. Intervals and
    p-values are Fisher's. Over everyone their variance is doubled, as for any cross-validated
    score: the focus was trained on the diagnosis, which the clinical score follows.
    """
    groups = {
        "everyone": cohort.labels >= 0,
        "controls": cohort.labels == 0,
        "patients": cohort.labels == 1,
    }
    for name, score in cohort.participants.filter(CLINICAL_SCORES).items():
        known = {group: members & score.notna() for group, members in groups.items()}
        if all(who.sum() >= 5 and score[who].nunique() > 1 for who in known.values()):
            return pd.DataFrame(
                [
                    (name, who.sum(), *_correlation(focus[who], score[who], group == "everyone"))
                    for group, who in known.items()
                ],
                index=list(known),
                columns=["score", "people", "estimate", "low", "high", "p"],
            )
    return pd.DataFrame()


def _correlation(x: pd.Series, y: pd.Series, doubled: bool) -> tuple[float, ...]:
    """r, its 95% bounds and its p."""
    r = x.corr(y)
    z, error = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), np.sqrt((1 + doubled) / (len(x) - 3))
    return r, *np.tanh(stats.norm.interval(0.95, z, error)), 2 * stats.norm.sf(abs(z) / error)


def _focus(result: Evaluation, method: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A method's predictions, and the focus scores that go with each row."""
    rows = result.predictions[result.predictions["method"] == method].reset_index(drop=True)
    return rows, np.concatenate([fold["explanation"].focus for fold in result.details[method]])
