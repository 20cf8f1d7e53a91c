"""P-values."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats


def permutation_p(observed: ArrayLike, shuffled: ArrayLike) -> np.ndarray:
    """The share of shuffles that do at least as well, counting the true labels as one of them.

    It is never below ``1 / (shuffles + 1)``. ``observed`` may be one value or an array of them.
    A score that is not defined gets no p-value.
    """
    null = np.sort(shuffled)
    worse = np.searchsorted(null, np.subtract(observed, 1e-9))
    return np.where(np.isnan(observed), np.nan, (1 + len(null) - worse) / (1 + len(null)))[()]


def fold_t_tests(predictions: pd.DataFrame, method: str) -> pd.DataFrame:
    r"""Paired t-tests over the folds' accuracies, of ``method`` against each other one.

    .. math:: t = \bar d \big/ \sqrt{(1/J + r)\, s_d^2}

    for :math:`J` folds. The plain test has :math:`r = 0`. Training sets overlap, so it is too
    confident; the corrected test (Nadeau and Bengio 2003) has :math:`r = n_{test} / n_{train}`.
    The book shows why the plain test fails, and judges by :func:`paired_differences`.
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
