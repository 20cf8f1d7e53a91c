"""The exact lasso path of every region, on the Gram matrix."""

import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning

from fcnlab.networks.penalties import check_lambda
from fcnlab.runtime.compiling import cached_njit

#: A region that the chosen ones explain but for this share of its variance adds nothing to them.
DEPENDENT = 1e-11
#: A correlation that nears the bound more slowly than this moves along it, as a duplicate's does.
PARALLEL = 1e-9
NEVER = 1e300

_compiled = cached_njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


def lasso_paths(
    grams: np.ndarray, lams: Iterable[float], tol: float, max_iter: int, relative: bool = False
) -> np.ndarray:
    r"""Minimise :math:`\frac12 \|X - XW\|_F^2 + \lambda \|W\|_1` with a zero diagonal.

    As :math:`\lambda` falls, a column of :math:`W` moves along straight lines, and turns only
    where a region enters or leaves. Following those lines gives every :math:`\lambda` exactly.
    People are shared out over PyTorch's number of threads.

    Parameters
    ----------
    grams : ndarray, shape (people, regions, regions)
        :math:`X^\top X`.
    tol : float
        One warning is given if a gradient exceeds :math:`\lambda` by more than this share.
    max_iter : int
        Turns per region.
    relative : bool
        Read each :math:`\lambda` as a share of the one that would leave the region unconnected.

    Returns
    -------
    ndarray of float32, shape (lambdas, people, regions, regions)
        Column :math:`i` predicts region :math:`i`.
    """
    strengths = np.array([check_lambda(lam) for lam in lams], float)
    order = np.argsort(-strengths)
    weights = np.zeros((len(grams), len(strengths), *grams.shape[1:]), np.float32)

    def solve(person: int) -> float:
        gram = np.ascontiguousarray(grams[person], float)
        return _solve(gram, strengths, relative, order, max_iter, weights[person])

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        excess = max(pool.map(solve, range(len(grams))))
    if not excess <= tol:
        warnings.warn(
            "The lasso path stopped short of the optimum, so some networks are approximate. "
            "A larger max_iter or lambda avoids that.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return weights.swapaxes(0, 1).mT


@_compiled
def _solve(
    gram: np.ndarray,
    strengths: np.ndarray,
    relative: bool,
    order: np.ndarray,
    max_iter: int,
    out: np.ndarray,
) -> float:
    """Write each region's weights as a row of ``out``; return the gradients' worst excess."""
    size = len(gram)
    basis, work, excess = np.empty((size, size)), np.empty((5, size)), 0.0
    # For a chosen region, `state` is its weight and `signs` that weight's sign. For the others
    # they are its correlation with the residual, and zero. `velocity` is the state's as λ falls.
    state, velocity, signs, waiting, scratch = work[0], work[1], work[2], work[3], work[4]
    for target in range(size):
        work[:] = 0
        level, chosen, turns = 0.0, 0, 0
        for j in range(size):
            state[j] = gram[target, j] * (j != target)
            level = max(level, abs(state[j]))
        lams = strengths * (level if relative and level > PARALLEL else 1.0)
        waiting[target] = NEVER
        for index in order:
            while level > lams[index] and turns < max_iter:
                region = _next_turn(state, velocity, signs, waiting, level, scratch)
                step = min(max(scratch[region], 0.0), level - lams[index])
                reached = step == level - lams[index]
                level = lams[index] if reached else level - step
                for j in range(size):
                    state[j] += step * velocity[j]
                if reached:
                    break
                turns += 1
                if signs[region]:
                    _leave(gram, basis[:chosen], signs, velocity, region, scratch)
                    state[region], signs[region] = level * signs[region], 0
                    chosen -= 1
                    waiting[:] = 0
                    waiting[target] = NEVER
                elif _enter(gram, basis[: chosen + 1], signs, velocity, region, state[region]):
                    state[region] = 0
                    chosen += 1
                else:
                    waiting[region] = NEVER
            for j in range(size):
                out[index, target, j] = state[j] if signs[j] else 0

        # The gradient anew at the path's end, where any rounding has built up most.
        scratch[:] = gram[target]
        for j in range(size):
            if signs[j]:
                for k in range(size):
                    scratch[k] -= state[j] * gram[j, k]
        scratch[target] = 0
        excess = max(excess, np.abs(scratch).max() / lams[order[-1]] - 1)
    return excess


@_compiled
def _next_turn(
    state: np.ndarray,
    velocity: np.ndarray,
    signs: np.ndarray,
    waiting: np.ndarray,
    level: float,
    steps: np.ndarray,
) -> int:
    """Fill in how far λ falls until each weight is zero, or each correlation ±λ; name the first."""
    for j in range(len(state)):
        rising, falling = 1 + velocity[j], 1 - velocity[j]
        to_upper = (level - state[j]) / rising if rising > PARALLEL else NEVER
        to_lower = (level + state[j]) / falling if falling > PARALLEL else NEVER
        to_zero = -state[j] / velocity[j] if velocity[j] * signs[j] < -PARALLEL else NEVER
        steps[j] = (to_zero if signs[j] else min(to_upper, to_lower)) + waiting[j]
    first, shortest = 0, steps[0]
    for j in range(len(state)):
        if steps[j] < shortest:
            first, shortest = j, steps[j]
    return first


@_compiled
def _enter(
    gram: np.ndarray,
    basis: np.ndarray,
    signs: np.ndarray,
    velocity: np.ndarray,
    region: int,
    correlation: float,
) -> bool:
    """Add a region by Gram-Schmidt, as the last row of ``basis``; False if it adds nothing.

    A row stands for one signal of an orthonormal basis of the chosen regions. At a chosen region
    it holds its weight on that region, and elsewhere minus its dot product with that region.
    """
    new, unexplained = basis[-1], gram[region, region]
    for j in range(len(new)):
        new[j] = 0.0 if signs[j] else -gram[region, j]
    old = len(basis) - 1
    for row in range(old):
        unexplained -= basis[row, region] ** 2
    # Four rows to a pass, since storing the sum is what takes the time.
    for row in range(0, old - 3, 4):
        a, b, c, d = basis[row], basis[row + 1], basis[row + 2], basis[row + 3]
        of_a, of_b, of_c, of_d = a[region], b[region], c[region], d[region]
        for j in range(len(new)):
            new[j] += of_a * a[j] + of_b * b[j] + of_c * c[j] + of_d * d[j]
    for row in range(old - old % 4, old):
        overlap = basis[row, region]
        for j in range(len(new)):
            new[j] += overlap * basis[row, j]
    if unexplained <= DEPENDENT * gram[region, region]:
        return False
    signs[region] = 1.0 if correlation > 0 else -1.0
    pull, scale = (signs[region] + velocity[region]) / unexplained, unexplained**-0.5
    basis[:, region] = 0
    new[region], velocity[region] = 1, 0
    for j in range(len(new)):
        velocity[j] += pull * new[j]
        new[j] *= scale
    return True


@_compiled
def _leave(
    gram: np.ndarray,
    basis: np.ndarray,
    signs: np.ndarray,
    velocity: np.ndarray,
    region: int,
    chosen_gram: np.ndarray,
) -> None:
    """Rotate the basis until its last row alone uses the region, then take that row away."""
    last = basis[-1]
    for j in range(len(last)):
        chosen_gram[j] = gram[region, j] if signs[j] and j != region else 0.0
    for row in range(len(basis) - 1):
        length = np.sqrt(last[region] ** 2 + basis[row, region] ** 2)
        cosine, sine = (last[region] / length, basis[row, region] / length) if length else (1, 0)
        overlap = 0.0
        for j in range(len(last)):
            kept = cosine * basis[row, j] - sine * last[j]
            last[j] = cosine * last[j] + sine * basis[row, j]
            basis[row, j] = kept
            overlap += kept * chosen_gram[j]
        basis[row, region] = -overlap
    share, drift = velocity[region] / last[region], 0.0
    for j in range(len(last)):
        velocity[j] -= share * last[j]
        drift -= chosen_gram[j] * velocity[j]
    velocity[region] = drift
