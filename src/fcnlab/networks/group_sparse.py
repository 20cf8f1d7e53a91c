"""Group sparse representation (Ho-FCN_Tops Eq. 6), and its extension to new people."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fcnlab.contract import Traits
from fcnlab.networks.correlation import Series, correlations, matrices_as_edges, symmetrise
from fcnlab.networks.penalties import FixedTopology, GroupL21
from fcnlab.networks.solvers.admm import MAX_ITER, TOL, solve_path
from fcnlab.runtime.device import resolve_device

PAPER_PEOPLE = 137


def group_lambda(lam: float, n_people: int) -> float:
    """The group lambda that acts on ``n_people`` as ``lam`` does on the paper's 137."""
    return lam * (n_people / PAPER_PEOPLE) ** 0.5


class GroupSparseRepresentation(TransformerMixin, BaseEstimator):
    r"""Sparse networks whose edges are the same for everyone, with personal weights.

    .. math:: \min_H \sum_n \tfrac12 \|X^n - X^n H^n\|_F^2 + \lambda \sum_{ij} g_{ij},
              \qquad g_{ij} = \|(h^1_{ij}, \dots, h^N_{ij})\|_2, \quad h^n_{ii} = 0

    ``fit`` keeps :math:`g`. ``transform`` solves, for each person alone, the ridge problem with
    penalty :math:`\frac\lambda2 \sum_{ij} h_{ij}^2 / g_{ij}`, which is not in the paper: it gives
    a training person's weights back, and lets the method score someone new.

    Parameters
    ----------
    lam : float
        :math:`\lambda`. For equal sparsity it must grow with the root of the number of people.
    tol, max_iter
        See :func:`solve_path`.
    device : {"auto", "cpu", "cuda"}
    relative : bool
        Read ``lam`` as a share of the value that would leave each region unconnected.

    Attributes
    ----------
    group_norms_ : ndarray, shape (regions, regions)
        :math:`g`; zero where nobody has the edge.
    n_people_ : int
    scale_ : ndarray, shape (regions,)
        What multiplies each region's ``lam``: one, unless it is relative.
    """

    def __init__(
        self,
        lam: float = 2**-1,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        device: str = "auto",
        relative: bool = False,
    ) -> None:
        self.lam = lam
        self.tol = tol
        self.max_iter = max_iter
        self.device = device
        self.relative = relative

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Find the shared topology. Labels are ignored."""
        self.fit_transform(series)
        return self

    def fit_transform(self, series: Series, y: ArrayLike | None = None) -> np.ndarray:
        """Fit, and return these people's networks: (people, regions, regions)."""
        return fit_topologies([self], series)[0]

    def transform(self, series: Series) -> np.ndarray:
        """Anyone's networks on the fitted topology: (people, regions, regions)."""
        check_is_fitted(self)
        grams = self._grams(series, len(self.group_norms_))
        norms, scale = (
            torch.tensor(array, device=grams.device) for array in (self.group_norms_, self.scale_)
        )
        penalty = FixedTopology(self.lam, self.n_people_, norms, scale=scale)
        return symmetrise(solve_path(grams, [penalty], self.tol, self.max_iter)[0]).cpu().numpy()

    def path(self, series: Series, lams: Iterable[float]) -> np.ndarray:
        """A group fit on these people for each lambda: (lambdas, people, regions, regions)."""
        return fit_topologies([clone(self).set_params(lam=lam) for lam in lams], series)

    def __fcnlab_traits__(self) -> Traits:
        return Traits(as_edges=matrices_as_edges, devices=("cpu", "cuda"))

    def _grams(self, series: Series, regions: int | None = None) -> Tensor:
        return torch.as_tensor(correlations(series, regions), device=resolve_device(self.device))


def fit_topologies(models: list[GroupSparseRepresentation], series: Series) -> np.ndarray:
    """Fit models that differ only in ``lam``, each starting from its neighbour's solution.

    Returns these people's networks: (models, people, regions, regions).
    """
    first = models[0]
    grams = first._grams(series)
    pull = torch.linalg.vector_norm(grams, dim=0).fill_diagonal_(0).amax(dim=0).float()
    scale = pull.where(pull > 0, 1) if first.relative else torch.ones_like(pull)
    penalties = [GroupL21(model.lam, len(grams), scale=scale) for model in models]
    path = solve_path(grams, penalties, first.tol, first.max_iter)
    for model, weights in zip(models, path, strict=True):
        model.group_norms_ = weights.square().sum(dim=0).sqrt().cpu().numpy()
        model.n_people_, model.scale_ = len(grams), scale.cpu().numpy()
        weights.copy_(symmetrise(weights))
    return path.cpu().numpy()
