"""Pearson correlation networks (Ho-FCN_Tops Eqs. 1-3), and the edge vectors of any network."""

from collections.abc import Iterable
from typing import ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from torch import Tensor

from fcnlab.data import CorrelationMatrix, check_scans, flat_regions
from fcnlab.device import resolve_device

Series = Iterable[np.ndarray]


def unit_signals(scan: np.ndarray) -> np.ndarray:
    """Centre each column and scale it to unit norm; a flat one becomes zero. (time, regions)."""
    centred = scan - scan.mean(axis=0)
    return centred / np.where(flat_regions(scan), np.inf, np.linalg.norm(centred, axis=0))


def correlations(series: Series, regions: int | None = None) -> np.ndarray:
    r""":math:`R = X^\top X` of each person's unit signals. Shape (people, regions, regions).

    A flat region has correlation 1 with itself and 0 with every other.
    """
    scans = check_scans(series, "series", regions)
    size = scans[0].shape[1]
    matrices = np.empty((len(scans), size, size))
    for matrix, scan in zip(matrices, scans, strict=True):
        if isinstance(scan, CorrelationMatrix):
            matrix[:] = scan
        else:
            signals = unit_signals(scan)
            np.clip(signals.T @ signals, -1, 1, out=matrix)
        np.fill_diagonal(matrix, 1)
    return matrices


def gram_matrices(series: Series, device: str, regions: int | None = None) -> Tensor:
    """The correlations as the solver takes them."""
    return torch.as_tensor(correlations(series, regions), device=resolve_device(device))


def symmetrise(weights: Tensor) -> Tensor:
    r""":math:`(W + W^\top) / 2` over the last two axes."""
    return (weights + weights.mT).div_(2)


def to_edges(networks: np.ndarray) -> np.ndarray:
    """The upper triangle, row by row: (..., regions, regions) to (..., edges)."""
    size = networks.shape[-1]
    upper = np.ravel_multi_index(np.triu_indices(size, 1), (size, size))
    return networks.reshape(*networks.shape[:-2], -1).take(upper, axis=-1)


def keep_strongest(networks: Tensor, share: float) -> Tensor:
    """Zero all but each network's strongest ``share`` of edges by magnitude; ties go by index.

    The diagonal becomes zero. Shape (people, regions, regions).
    """
    size = networks.shape[-1]
    rows, columns = torch.triu_indices(size, size, 1, device=networks.device)
    edges = networks[:, rows, columns]
    order = edges.abs().argsort(dim=1, descending=True, stable=True)
    kept = torch.zeros_like(networks)
    kept[:, rows, columns] = edges.scatter(1, order[:, round(share * len(rows)) :], 0)
    return kept + kept.mT


class StatelessTransformer(TransformerMixin, BaseEstimator):
    """A transformer that treats each person alone, and so has nothing to learn."""

    _takes: ClassVar[Literal["series", "matrices"]] = "series"

    def fit(self, series: Series, y: ArrayLike | None = None) -> Self:
        """Only validate the input."""
        check_scans(series, self._takes)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class Correlation(StatelessTransformer):
    r"""Pearson correlation, :math:`w_{ij} = x_i^\top x_j` for centred, unit-norm signals.

    Parameters
    ----------
    regions : array of int, optional
        The regions to keep, such as ``atlas.cerebral``; by default all.
    """

    def __init__(self, regions: np.ndarray | None = None) -> None:
        self.regions = regions

    def transform(self, series: Series) -> np.ndarray:
        """Time series to matrices of shape (people, regions, regions)."""
        matrices = correlations(series)
        if self.regions is None:
            return matrices
        return matrices.take(self.regions, axis=1).take(self.regions, axis=2)


class Edges(StatelessTransformer):
    """Each edge of a symmetric network once, as a feature vector."""

    _takes = "matrices"

    def transform(self, networks: Series) -> np.ndarray:
        """(people, regions, regions) to (people, edges)."""
        return to_edges(np.array(check_scans(networks, "matrices")))
