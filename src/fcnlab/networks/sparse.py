"""Sparse representation (Ho-FCN_Tops Eqs. 4 and 5)."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from fcnlab.contract import Traits
from fcnlab.networks.correlation import (
    Series,
    StatelessTransformer,
    correlations,
    matrices_as_edges,
    symmetrise,
)
from fcnlab.networks.solvers.admm import MAX_ITER, TOL
from fcnlab.networks.solvers.lasso import lasso_paths


def sparse_weights(
    grams: Tensor,
    lams: Iterable[float],
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    relative: bool = False,
) -> Tensor:
    """Eq. 5 or 10 for each lambda, unsymmetrised: (lambdas, people, regions, regions)."""
    # The paper's loss has no 1/2 and the solver's has one.
    strengths = [lam if relative else lam / 2 for lam in lams]
    return torch.from_numpy(lasso_paths(grams.cpu().numpy(), strengths, tol, max_iter, relative))


class SparseRepresentation(StatelessTransformer):
    r"""Predict each region from a few others.

    .. math:: \min_W \|X - XW\|_F^2 + \lambda \|W\|_1, \qquad w_{ii} = 0

    :math:`X` is one person's centred, unit-norm signals; the network is :math:`(W + W^\top)/2`.

    Parameters
    ----------
    lam : float
        :math:`\lambda`. From twice the largest absolute correlation up, the network is empty.
    tol, max_iter
        See :func:`lasso_paths`.
    device : {"auto", "cpu", "cuda"}
        Taken as by the other estimators, though the exact path is always followed on the CPU.
    relative : bool
        Read ``lam`` as a share of the value that would leave each region unconnected.
    """

    def __init__(
        self,
        lam: float = 2**-5,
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

    def transform(self, series: Series) -> np.ndarray:
        """Time series to networks of shape (people, regions, regions)."""
        return self.path(series, [self.lam])[0]

    def path(self, series: Series, lams: Iterable[float]) -> np.ndarray:
        """The networks for each lambda: (lambdas, people, regions, regions)."""
        grams = torch.from_numpy(correlations(series))
        weights = sparse_weights(grams, lams, self.tol, self.max_iter, self.relative)
        return symmetrise(weights).numpy()

    def __fcnlab_traits__(self) -> Traits:
        return Traits(per_person=True, as_edges=matrices_as_edges, devices=("cpu",))
