"""Is one method better than another, or than chance?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from fcnlab.data import Cohort
from fcnlab.evaluation.metrics import resampled_metrics, summarise


def paired_differences(predictions: pd.DataFrame, metric: str = "auc") -> pd.DataFrame:
    """``method`` minus ``other`` for every ordered pair, with the interval over people."""
    resampled: dict[Any, np.ndarray] = {
        method: resampled_metrics(rows)[metric]
        for method, rows in predictions.groupby("method", sort=False)
    }
    pairs = [pair for a, b in combinations(resampled, 2) for pair in ((a, b), (b, a))]
    return pd.DataFrame(
        [{"method": a, "other": b, **summarise(resampled[a] - resampled[b])} for a, b in pairs],
        columns=["method", "other", "estimate", "low", "high"],
    )


def fold_t_tests(predictions: pd.DataFrame, method: str) -> pd.DataFrame:
    r"""Paired t-tests over the folds' accuracies, of ``method`` against each other one.

    .. math:: t = \bar d \big/ \sqrt{(1/J + r)\, s_d^2}

    for :math:`J` folds. The plain test has :math:`r = 0`. Training sets overlap, so it is too
    confident; the corrected test (Nadeau and Bengio 2003) has :math:`r = n_{test} / n_{train}`.
    """
    correct = predictions.assign(correct=predictions["label"] == predictions["predicted"])
    accuracy = correct.pivot_table("correct", ["repeat", "fold"], "method", sort=False)
    differences = accuracy.drop(columns=method).rsub(accuracy[method], axis=0)
    folds, mean, variance = len(differences), differences.mean(), differences.var()

    def p_value(ratio: float) -> np.ndarray:
        t = (mean / np.sqrt((1 / folds + ratio) * variance)).fillna(0)
        return 2 * stats.t.sf(t.abs(), folds - 1)

    overlap = 1 / (predictions["fold"].nunique() - 1)
    tests = {"difference": mean, "p_plain": p_value(0), "p_corrected": p_value(overlap)}
    return pd.DataFrame(tests).rename_axis("other").reset_index()


def shuffle_labels(cohort: Cohort, seed: int, within_sites: bool = False) -> Cohort:
    """The same scans with the diagnoses dealt out anew, so that nothing can be learned.

    ``within_sites`` keeps each site's share of patients, which a method can then still learn.
    """
    sites = cohort.participants.get("site") if within_sites else None
    donors = shuffled_order(len(cohort), np.random.default_rng(seed), sites)
    groups = cohort.participants["group"].to_numpy()[donors]
    participants = cohort.participants.assign(group=groups)
    return replace(cohort, labels=cohort.labels[donors], participants=participants)


def site_shuffles(cohort: Cohort, count: int, seed: int) -> Iterator[Cohort]:
    """The null of a permutation test: this many shuffles of the labels within sites."""
    seeds = np.random.default_rng(seed).integers(2**32, size=count)
    return (shuffle_labels(cohort, each, within_sites=True) for each in seeds)


def shuffled_order(people: int, rng: np.random.Generator, sites: ArrayLike | None) -> np.ndarray:
    """A random order of the people, in which each moves only within their site, if known."""
    blocks = np.zeros(people) if sites is None else pd.factorize(np.asarray(sites))[0]
    order = np.arange(people)
    for block in np.unique(blocks):
        order[blocks == block] = rng.permutation(order[blocks == block])
    return order
