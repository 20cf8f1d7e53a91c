"""Ho-FCN_Tops' protocol: leave-one-out, with the setting chosen by leave-one-out inside it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from fcnlab.classifiers.solvers.leave_out import P_THRESHOLD, LeaveOut, informative_settings
from fcnlab.contract.base import encode_labels
from fcnlab.contract.plan import Fold, FoldResult, Plan, known_labels
from fcnlab.errors import InputError
from fcnlab.runtime.notices import each_warning_once
from fcnlab.runtime.progress import progress


class NestedPlan(Plan):
    """Leave-one-out as the paper ran it: the networks once, on everyone, and all folds together."""

    together = shares_features = True

    def run(
        self, data: np.ndarray, people: pd.DataFrame, folds: Sequence[Fold]
    ) -> list[FoldResult]:
        nested = nested_leave_one_out(data.swapaxes(0, 1), known_labels(folds, len(data)))
        settings, scores, predicted = (nested[column].to_numpy() for column in nested)
        results = []
        for train, labels, test, explain in folds:
            learned = {"setting": (setting := settings[test].item())}
            if explain:
                cell = data[train, setting][:, None]
                model = clone(self.estimator).fit(cell, labels)
                learned |= self.explain(model, cell, people.iloc[train])
            results.append(FoldResult(scores[test], predicted[test], learned))
        return results


def leave_one_out_scores(
    features: ArrayLike, labels: ArrayLike, threshold: float = P_THRESHOLD
) -> np.ndarray:
    """Plain leave-one-out scores of every setting: (settings, people).

    The best row is chosen with the test people's labels, so its accuracy is optimistic. A
    ``threshold`` of 1 lets every edge pass the t-test.
    """
    grid, y = _check(features, labels)
    with each_warning_once():
        return np.array([LeaveOut(edges, y, threshold).scores for edges in grid])


def nested_leave_one_out(features: ArrayLike, labels: ArrayLike) -> pd.DataFrame:
    """Score each person with the setting that does best, by leave-one-out, on all the others.

    The t-test (p < 0.01), the scaling to [-1, 1] and the linear SVM (C = 1) are refitted in every
    split. Ties go to the earliest setting. Where no edge passes, the best one is used; a setting
    that empties everyone's network is not chosen. Each gives one warning.

    Parameters
    ----------
    features : array, shape (settings, people, edges)
    labels : array, shape (people,)

    Returns
    -------
    DataFrame
        A row per person: ``setting`` (its index), ``score`` and ``predicted``.
    """
    grid, y = _check(features, labels)
    with each_warning_once():
        candidates = informative_settings(grid)
        scores = np.zeros(grid.shape[:2])
        for setting in candidates:
            scores[setting] = LeaveOut(grid[setting], y).scores
        chosen, fewest = np.full(len(y), candidates[0]), np.full(len(y), len(y))
        # Likely winners go first, so that the others can be dropped once they cannot catch up.
        likely_first = sorted(candidates, key=lambda setting: np.sum((scores[setting] > 0) != y))
        for setting in progress(likely_first, "inner loops") if len(candidates) > 1 else []:
            allowed = fewest - (setting > chosen)
            errors = LeaveOut(grid[setting], y).inner_errors(allowed)
            wins = errors <= allowed
            chosen[wins], fewest[wins] = setting, errors[wins]
    score = scores[chosen, np.arange(len(y))]
    predicted = np.unique(labels)[(score > 0).astype(int)]
    return pd.DataFrame({"setting": chosen, "score": score, "predicted": predicted})


def _check(features: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    grid = np.asarray(features)
    if grid.ndim != 3 or not grid.size:
        raise InputError(f"Expected features of shape (settings, people, edges), got {grid.shape}.")
    if not all(np.isfinite(edges).all() for edges in grid):
        raise InputError("The features hold NaN or infinite values.")
    if grid.dtype != np.float32:
        grid = grid.astype(float, copy=False)
    return grid, encode_labels(labels, grid.shape[1], fewest=3)[1]
