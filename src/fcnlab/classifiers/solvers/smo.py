"""A linear SVM with C = 1 that starts from a neighbouring split's solution."""

import numpy as np
from numba import njit

from fcnlab.runtime.compiling import cached_njit

TOL = 2e-4
#: A sign is settled once the score is this many times the largest optimality violation.
SIGN_MARGIN = 200.0

#: A dual this close to a bound is put on it, or rounding would count it as free.
SNAP = 1e-5

_FAR = np.float32(1e30)
_ZERO = np.float32(0)
_compiled = cached_njit(fastmath=True, error_model="numpy", nogil=True)


@_compiled
def solve_svm(
    columns: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    base_weights: np.ndarray,
    base_kernel: np.ndarray,
    duals: np.ndarray,
    first: int,
    second: int,
    signs_only: bool,
    max_steps: int,
) -> tuple[float, float, bool]:
    r"""Sequential minimal optimisation without two people.

    Returns their two scores, and whether the steps ran out first.

    The kernel is :math:`K = \sum_e w_e x_e x_e^\top`. Few weights differ from the base's, so a
    row of it is a few corrections to ``base_kernel``, made when first needed.

    Parameters
    ----------
    columns : float32, shape (edges, people)
    signs : float32, shape (people,)
        -1 or 1.
    weights, base_weights : float32, shape (edges,)
        Zero for an edge that is not selected.
    duals : float32, shape (people,)
        :math:`y_i \alpha_i`: any starting point, overwritten by the solution.
    first, second : int
        Who is held out. They may be the same person; -1 is nobody.
    """
    n = len(signs)
    # Plain loops throughout: array expressions would triple the time to compile.
    work = np.zeros((5, n), np.float32)
    lower, upper, slack, diagonal, keys = work[0], work[1], work[2], work[3], work[4]
    for k in range(n):
        slack[k] = signs[k]
        if k != first and k != second:
            lower[k], upper[k] = min(signs[k], _ZERO), max(signs[k], _ZERO)
    _make_feasible(duals, lower, upper)

    # slack = y - K duals. At the optimum, a bias lies between its values at the two bounds.
    changed, n_changed = np.empty(len(weights), np.int64), 0
    for edge in range(len(weights)):
        weight = weights[edge]
        if weight != base_weights[edge]:
            changed[n_changed] = edge
            n_changed += 1
        if weight != 0:
            projection = _ZERO
            for k in range(n):
                projection += columns[edge, k] * duals[k]
            for k in range(n):
                slack[k] -= weight * projection * columns[edge, k]
                diagonal[k] += weight * columns[edge, k] ** 2

    kernel, known = np.empty((n, n), np.float32), np.zeros(n, np.bool_)
    changed = changed[:n_changed]
    bias, steps = _ZERO, 0
    while steps < max_steps:
        for k in range(n):
            keys[k] = slack[k] if duals[k] < upper[k] else -_FAR
        i = _argmax(keys)
        top = slack[i]
        if not known[i]:
            _fill_row(kernel, known, i, columns, weights, base_weights, base_kernel, changed)

        widest = np.int32(0)
        for k in range(n):
            gap = top - slack[k] if duals[k] > lower[k] and slack[k] < top else _ZERO
            curvature = diagonal[i] + diagonal[k] - np.float32(2) * kernel[i, k]
            keys[k] = gap * gap / (abs(curvature) + np.float32(1e-6))
            widest = max(widest, np.float32(gap).view(np.int32))
        violation = np.int32(widest).view(np.float32)
        if violation == 0:  # No free dual pins the bias down: take the middle of its range.
            for k in range(n):
                keys[k] = -slack[k] if duals[k] > lower[k] else -_FAR
            bias = (top + slack[_argmax(keys)]) / np.float32(2)
            break
        bias = top - violation / np.float32(2)
        nearest = min(
            abs(signs[first] - slack[first] + bias), abs(signs[second] - slack[second] + bias)
        )
        if violation < TOL or (signs_only and SIGN_MARGIN * violation < nearest):
            break

        j = _argmax(keys)
        if not known[j]:
            _fill_row(kernel, known, j, columns, weights, base_weights, base_kernel, changed)
        curvature = abs(diagonal[i] + diagonal[j] - np.float32(2) * kernel[i, j])
        room_i, room_j = upper[i] - duals[i], duals[j] - lower[j]
        step = min((top - slack[j]) / (curvature + np.float32(1e-6)), room_i, room_j)
        duals[i] = upper[i] if step > room_i - SNAP else duals[i] + step
        duals[j] = lower[j] if step > room_j - SNAP else duals[j] - step
        for k in range(n):
            slack[k] -= step * (kernel[i, k] - kernel[j, k])
        steps += 1
    scores = signs[first] - slack[first] + bias, signs[second] - slack[second] + bias
    return scores[0], scores[1], steps == max_steps


@_compiled
def _make_feasible(duals: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Clip to the bounds, then restore a zero sum, using free duals before bound ones."""
    excess = 0.0
    for k in range(len(duals)):
        duals[k] = _clip(duals[k], lower[k], upper[k])
        excess += duals[k]
    for free_only in (True, False):
        for k in range(len(duals)):
            if abs(excess) > SNAP and (lower[k] < duals[k] < upper[k] or not free_only):
                moved = _clip(np.float32(duals[k] - excess), lower[k], upper[k])
                excess -= duals[k] - moved
                duals[k] = moved


@njit
def _clip(dual: np.float32, lower: np.float32, upper: np.float32) -> np.float32:
    return lower if dual < lower + SNAP else upper if dual > upper - SNAP else dual


@_compiled
def _fill_row(
    kernel: np.ndarray,
    known: np.ndarray,
    row: np.int32,
    columns: np.ndarray,
    weights: np.ndarray,
    base_weights: np.ndarray,
    base_kernel: np.ndarray,
    changed: np.ndarray,
) -> None:
    known[row] = True
    for k in range(len(known)):
        kernel[row, k] = base_kernel[row, k]
    for edge in changed:
        factor = (weights[edge] - base_weights[edge]) * columns[edge, row]
        for k in range(len(known)):
            kernel[row, k] += factor * columns[edge, k]


@njit
def _argmax(values: np.ndarray) -> np.int32:
    """Two integer passes, which the compiler vectorises; ``np.argmax`` takes ten times as long."""
    best = np.int32(-(2**31))
    for k in range(len(values)):
        best = max(best, _ordered(values[k]))
    index = np.int32(0)
    for k in range(len(values)):
        index = max(index, np.int32(k) if _ordered(values[k]) == best else np.int32(0))
    return index


@njit
def _ordered(value: float) -> np.int32:
    """An integer that sorts as the float does."""
    bits = np.float32(value).view(np.int32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
