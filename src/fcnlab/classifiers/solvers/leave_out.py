"""The t-test, scaling and SVM of ``edge_svm``, refitted without one or two people at a time."""

import warnings

import numpy as np
from numba import njit
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from fcnlab.classifiers.solvers.smo import solve_svm
from fcnlab.contract.base import encode_labels
from fcnlab.runtime.compiling import cached_njit

P_THRESHOLD = 0.01
MAX_STEPS = 200_000
STEP_LIMIT = "In some splits the SVM stopped at its step limit, so its scores are approximate."
NO_EDGE_PASSED = "In some splits no edge passed the t-test, so the best single edge was used."
EMPTY_SETTINGS = "Some settings leave everyone's network empty; they are not chosen."


def informative_settings(features: np.ndarray) -> list[int]:
    """The settings, along the first axis, in which people differ at all; else the first."""
    varied = [index for index, edges in enumerate(features) if (edges != edges[0]).any()]
    if len(varied) < len(features):
        warnings.warn(EMPTY_SETTINGS, stacklevel=2)
    return varied or [0]


class LeaveOut:
    """Leave-one-out on one setting's features, of shape (people, edges).

    Three facts make a refit cheap. The t statistic follows from sums, less the held-out rows.
    With a bias, shifting a feature changes nothing, so selection and scaling only reweight the
    kernel's terms. And a split's solution is near those of its neighbours.

    Attributes
    ----------
    scores : ndarray, shape (people,)
        Each person's score from the model fitted on everyone else.
    """

    def __init__(
        self, features: np.ndarray, labels: np.ndarray, threshold: float = P_THRESHOLD
    ) -> None:
        n = len(features)
        labels = encode_labels(labels, n, fewest=2)[1]
        self._signs = (2 * labels - 1).astype(np.float32)
        # For 0, 1 and 2 people held out: the squared correlation with the label at the threshold.
        freedom = np.maximum(n - 2 - np.arange(3), 1)
        critical = stats.t.isf(threshold / 2, freedom) ** 2
        limits = critical / (critical + freedom)

        rows = np.ascontiguousarray(features[:, _reachable(features, labels, limits[0])], float)
        rows -= rows.mean(axis=0)
        rows /= np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), np.inf)
        ordered = np.sort(rows, axis=0)
        sums = np.array([rows[labels == 1].sum(axis=0), (rows**2).sum(axis=0)])
        self._selection = rows, sums, ordered[:3].T.copy(), ordered[:-4:-1].T.copy(), limits
        self._columns = np.ascontiguousarray(rows.T, np.float32)
        base, _ = _select(self._selection, self._signs, -1, -1)
        used = self._columns[base > 0]
        kernel = (used.T * base[base > 0]) @ used
        duals = np.zeros((n + 1, n), np.float32)  # Without each person; last, with everyone.
        solve_svm(
            self._columns, self._signs, base, base, kernel, duals[n], -1, -1, False, MAX_STEPS
        )
        self._fits = base, kernel, duals
        self.scores = np.empty(n)
        for person, start in enumerate(duals[:n]):
            weights, fell_back = _select(self._selection, self._signs, person, person)
            if fell_back:
                warnings.warn(NO_EDGE_PASSED, stacklevel=2)
            start[:] = duals[n]
            problem = self._columns, self._signs, weights, base, kernel, start
            self.scores[person], _, stopped = solve_svm(*problem, person, person, False, MAX_STEPS)
            if stopped:
                warnings.warn(STEP_LIMIT, ConvergenceWarning, stacklevel=2)

    def inner_errors(self, allowed: np.ndarray) -> np.ndarray:
        """For each person, the leave-one-out errors among the others, with that person absent.

        Counting stops once it exceeds the person's entry of ``allowed``.
        """
        hardest_first = np.argsort(self.scores * self._signs)
        problem = self._selection, self._columns, self._signs, self._fits
        errors, stopped = _inner_errors(*problem, hardest_first, allowed, MAX_STEPS)
        if stopped:
            warnings.warn(STEP_LIMIT, ConvergenceWarning, stacklevel=2)
        return errors


def _reachable(features: np.ndarray, labels: np.ndarray, limit: float) -> np.ndarray:
    """The edges that could pass the t-test, or be the best, with any two people removed.

    Removing two people moves the difference of means by at most their deviations over the smaller
    class, and takes a bounded amount from the sum of squares. That brackets each edge's squared
    correlation with the label.
    """
    n, n_edges = features.shape
    sizes = np.array([n - labels.sum(), labels.sum()])
    smallest = sizes.min() - 2
    if smallest < 1:
        return np.arange(n_edges)
    deviations = np.subtract(features, features[0], dtype=float, order="C")
    means = (np.eye(2)[labels] / sizes).T @ deviations
    deviations -= means[labels]
    np.abs(deviations, out=deviations)
    within = np.einsum("pe,pe->e", deviations, deviations)
    largest, next_largest = np.zeros((2, n_edges))
    for deviation in deviations:
        np.maximum(next_largest, np.minimum(deviation, largest), out=next_largest)
        np.maximum(largest, deviation, out=largest)
    difference, shift = np.abs(means[1] - means[0]), (largest + next_largest) / smallest
    most = (difference + shift) ** 2 * sizes[0] * sizes[1] / n
    least = np.maximum(difference - shift, 0) ** 2 * smallest * (sizes.max() - 2) / (n - 4)
    left = np.maximum(within - (largest**2 + next_largest**2) * (1 + 2 / smallest), 0)
    needed = min(limit, (least / (least + within + 1e-300)).max())
    reachable = (most > 0) & (most >= needed * (1 - 1e-6) * (most + left))
    reachable[0] = True  # Never leave the solver without a column.
    return np.flatnonzero(reachable)


@cached_njit(error_model="numpy", nogil=True)
def _select(
    selection: tuple, signs: np.ndarray, first: int, second: int
) -> tuple[np.ndarray, bool]:
    """Each edge's kernel weight (2 / range)^2 without these people, and whether none passed."""
    rows, sums, lowest, highest, limits = selection
    absent_a, absent_b = 1.0 * (first >= 0), 1.0 * (second >= 0 and second != first)
    patient_a, patient_b = absent_a * (signs[first] > 0), absent_b * (signs[second] > 0)
    n = len(signs) - absent_a - absent_b
    patients = -patient_a - patient_b
    for sign in signs:
        patients += sign > 0
    scale, share = n / (patients * (n - patients)), patients / n

    strength = np.empty(rows.shape[1])
    for edge in range(len(strength)):
        a, b = absent_a * rows[first, edge], absent_b * rows[second, edge]
        contrast = sums[0, edge] - patient_a * a - patient_b * b + share * (a + b)
        squares = sums[1, edge] - a * a - b * b - (a + b) ** 2 / n
        strength[edge] = scale * contrast**2 / squares if squares > 1e-12 else -1.0

    limit = limits[int(absent_a + absent_b)]
    best = -1.0
    for value in strength:
        best = max(best, value)
    fell_back = best <= limit
    if fell_back:
        limit = max(best - 1e-12, -0.5)
    weights = np.zeros(len(strength), np.float32)
    for edge in range(len(strength)):
        if strength[edge] <= limit:
            continue
        a = rows[first, edge] if absent_a else np.nan
        b = rows[second, edge] if absent_b else np.nan
        weights[edge] = 4 / (_extreme(highest, edge, a, b) - _extreme(lowest, edge, a, b)) ** 2
        if fell_back:
            break
    return weights, fell_back


@njit(inline="always")
def _extreme(extremes: np.ndarray, edge: int, a: float, b: float) -> float:
    """The first of an edge's three most extreme values that is left without ``a`` and ``b``."""
    if extremes[edge, 0] != a and extremes[edge, 0] != b:
        return extremes[edge, 0]
    other = b if extremes[edge, 0] == a else a
    return extremes[edge, 2] if extremes[edge, 1] == other else extremes[edge, 1]


@njit(nogil=True)  # Not cached: numba would not notice a change to the solver's file.
def _inner_errors(
    selection: tuple,
    columns: np.ndarray,
    signs: np.ndarray,
    fits: tuple,
    order: np.ndarray,
    allowed: np.ndarray,
    max_steps: int,
) -> tuple[np.ndarray, bool]:
    base, kernel, duals = fits
    n = len(signs)
    errors, fitted = np.zeros(n, np.int64), np.zeros((n, n), np.bool_)
    start, stopped = np.empty(n, np.float32), False
    signs_only = n > 0  # A literal True would compile the solver a second time.
    for inner in order:
        for outer in order:
            if outer == inner or fitted[outer, inner] or errors[outer] > allowed[outer]:
                continue
            # Leaving out one then the other is the same training set in either order.
            fitted[outer, inner] = fitted[inner, outer] = True
            weights, _ = _select(selection, signs, outer, inner)
            for k in range(n):
                start[k] = duals[outer, k] + duals[inner, k] - duals[n, k]
            scores = solve_svm(
                columns, signs, weights, base, kernel, start, outer, inner, signs_only, max_steps
            )
            stopped |= scores[2]
            errors[inner] += (scores[0] > 0) != (signs[outer] > 0)
            errors[outer] += (scores[1] > 0) != (signs[inner] > 0)
    return errors, stopped
