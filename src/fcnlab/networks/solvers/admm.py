"""The batched ADMM solver of the group penalty, on CPU or CUDA."""

import warnings
from collections.abc import Sequence

import torch
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor

from fcnlab.networks.penalties import GroupL21

TOL = 2e-3
MAX_ITER = 5600
RELAXATION = 1.8
STEPS_PER_CHECK = 4
SLOWEST_RATE = 0.99
#: A region's weights move by this much from float32 rounding alone.
ROUNDING = 1e-6

#: The eigenvalues, as a row, and the eigenvectors of each Gram matrix.
Spectrum = tuple[Tensor, Tensor]


def solve_path(
    grams: Tensor, penalties: Sequence[GroupL21], tol: float = TOL, max_iter: int = MAX_ITER
) -> Tensor:
    r"""Minimise :math:`\frac12 \|X - XW\|_F^2 + \mathrm{penalty}(W)` with a zero diagonal.

    The loss depends on the signals only through :math:`G = X^\top X`, which all regions share, so
    one matrix product per step advances them all. Penalties are taken from the strongest down,
    each starting from the last solution.

    Parameters
    ----------
    grams : Tensor of float64, shape (people, regions, regions)
    penalties : sequence of GroupL21
    tol : float
        A person is done when the ADMM residual, which is zero exactly at the optimum, has shrunk
        so far that its geometric tail is below this share of their weights' norm.
    max_iter : int
        Steps per penalty. If they run out, the last iterate is returned with one warning.

    Returns
    -------
    Tensor of float32, shape (penalties, people, regions, regions)
        Column :math:`i` predicts region :math:`i`.
    """
    weights = grams.new_empty((len(penalties), *grams.shape), dtype=torch.float32)
    chunk = len(grams) if penalties[0].couples_people else _people_per_chunk(grams)
    converged = True
    for start in range(0, len(grams), chunk):
        people = slice(start, start + chunk)
        state = torch.zeros_like(weights[0, people])
        values, vectors = torch.linalg.eigh(grams[people])
        spectrum = values.clamp(min=0).float()[:, None], vectors.float()
        for index in sorted(range(len(penalties)), key=lambda index: -penalties[index].lam):
            converged &= _iterate(state, spectrum, penalties[index], tol, max_iter)
            penalties[index].prox(state, out=weights[index, people])
    if not converged:
        warnings.warn(
            "The group solver stopped before reaching its tolerance, so some networks are "
            "approximate. A larger max_iter or lambda avoids that.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return weights


def _iterate(state: Tensor, spectrum: Spectrum, penalty: GroupL21, tol: float, steps: int) -> bool:
    """Advance ``state``, the weights plus their scaled dual, in place; True if all converge."""
    values, vectors = spectrum
    ridge = (vectors * (penalty.rho / (values + penalty.rho))) @ vectors.mT
    active = torch.arange(len(state), device=state.device)
    pivots = _diagonal(ridge).clone()
    operator = ridge.mul_(2 * RELAXATION)
    _diagonal(operator).sub_(RELAXATION)
    current = state
    before, half_reflected, scratch = (torch.empty_like(state) for _ in range(3))
    last_change = torch.zeros_like(pivots)

    for _ in range(0, steps, STEPS_PER_CHECK):
        before.copy_(current)
        for _ in range(STEPS_PER_CHECK):
            penalty.prox(current, out=half_reflected).sub_(current, alpha=0.5)
            # The diagonal holds the multipliers that keep a region from predicting itself.
            multipliers = _diagonal(half_reflected).zero_()
            leak = torch.mul(operator, half_reflected, out=scratch).sum(dim=1)
            torch.div(leak.div_(-2 * RELAXATION).sub_(0.5), pivots, out=multipliers)
            current.baddbmm_(operator, half_reflected, beta=1 - RELAXATION / 2)
        _diagonal(current).zero_()

        # Region by region, so that a slow one cannot hide behind the decay of the others.
        change = before.sub_(current).square_().sum(dim=1).sqrt_().sub_(ROUNDING).relu_()
        rate = (change / last_change).nan_to_num_(0).clamp_(0.5, SLOWEST_RATE)
        tail = torch.linalg.vector_norm(change * rate / (1 - rate), dim=1)
        size = torch.linalg.vector_norm(penalty.prox(current, out=scratch), dim=(1, 2))
        done = tail <= tol * size
        last_change = change
        n_done = int(done.sum())
        if n_done == len(done):
            break
        if n_done and not penalty.couples_people:
            state[active[done]] = current[done]
            active, current, operator, pivots, last_change = (
                tensor[~done] for tensor in (active, current, operator, pivots, last_change)
            )
            before, half_reflected, scratch = (
                buffer[: len(active)] for buffer in (before, half_reflected, scratch)
            )
    if current is not state:
        state[active] = current
    return bool(done.all())


def _people_per_chunk(grams: Tensor) -> int:
    """How many people to work on together: what fits the CPU's cache, or keeps a GPU busy."""
    budget = 2**28 if grams.is_cuda else 2**20
    return max(1, budget // (4 * grams.shape[-1] ** 2))


def _diagonal(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=1, dim2=2)
