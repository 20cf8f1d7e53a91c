"""Pearson correlation networks (Ho-FCN_Tops Eqs. 1-3), and the edge vectors of any network."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from fcnlab.contract import Traits
from fcnlab.data import check_scans
from fcnlab.data.scans import pearson
from fcnlab.data.scans import unit_signals as unit_signals
from fcnlab.networks.solvers.storage import correlation_bytes, stacked

Series = Iterable[np.ndarray]
Matrices = TypeVar("Matrices", bound=Any)


def correlations(series: Series, regions: int | None = None) -> np.ndarray:
    r""":math:`R = X^\top X` of each person's unit signals. Shape (people, regions, regions).

    A flat region has correlation 1 with itself and 0 with every other.
    """
    scans = check_scans(series, "series", regions)
    return stacked(pearson, scans)


def symmetrise(weights: Matrices) -> Matrices:
    r""":math:`(W + W^\top) / 2` over the last two axes, of an array or a tensor."""
    total = weights + weights.mT
    total /= 2
    return total


def to_edges(networks: np.ndarray) -> np.ndarray:
    """The upper triangle, row by row: (..., regions, regions) to (..., edges)."""
    size = networks.shape[-1]
    upper = np.ravel_multi_index(np.triu_indices(size, 1), (size, size))
    return networks.reshape(*networks.shape[:-2], -1).take(upper, axis=-1)


def matrices_as_edges(networks: np.ndarray, setting: int) -> np.ndarray:
    """The trait ``as_edges`` of any transformer that gives one network for each person."""
    return to_edges(networks)


def from_edges(edges: np.ndarray) -> np.ndarray:
    """The symmetric matrix of one vector of edges, with zeros on its diagonal."""
    return squareform(edges, checks=False)


def lower_to_edges(vectors: np.ndarray, diagonal: bool) -> np.ndarray:
    """Lower triangles, listed row by row, in the order of :func:`to_edges`."""
    size = math.isqrt(2 * vectors.shape[1]) + (not diagonal)
    places = np.zeros((size, size), int)
    places[np.tri(size, k=diagonal - 1, dtype=bool)] = range(vectors.shape[1])
    return vectors[:, to_edges(places.T)]


def records(fields: dict[str, Any]) -> np.ndarray:
    """Several arrays with a row per person, as one array with a record per person."""
    kinds = [(name, np.asarray(rows[0]).dtype, np.shape(rows[0])) for name, rows in fields.items()]
    table = np.empty(len(next(iter(fields.values()))), kinds)
    for name, rows in fields.items():
        table[name] = rows
    return table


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

    def __fcnlab_traits__(self) -> Traits:
        return Traits(
            per_person=True,
            regions=self.regions,
            as_edges=matrices_as_edges,
            bytes_per_person=correlation_bytes,
        )


class Edges(StatelessTransformer):
    """Each edge of a symmetric network once, as a feature vector."""

    _takes = "matrices"

    def transform(self, networks: Series) -> np.ndarray:
        """(people, regions, regions) to (people, edges)."""
        return to_edges(np.array(check_scans(networks, "matrices")))

    def __fcnlab_traits__(self) -> Traits:
        return Traits(per_person=True, as_edges=lambda edges, setting: edges)
