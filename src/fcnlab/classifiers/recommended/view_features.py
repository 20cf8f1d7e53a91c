"""Label-free maps from a view of each scan to one feature vector of comparable size."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from fcnlab.classifiers.inputs import NEEDS_SIGNALS, usable_scans
from fcnlab.classifiers.recommended import views
from fcnlab.classifiers.solvers.spd import inverse_root, map_eigenvalues
from fcnlab.contract import Traits
from fcnlab.data.scans import CorrelationMatrix, pearson
from fcnlab.errors import InputError
from fcnlab.networks.correlation import StatelessTransformer, lower_to_edges, records, to_edges

#: Share of the identity in each correlation matrix.
SHRINKAGE = 0.7
#: A feature that varies less is rounding error, as amplitudes are in z-scored signals.
MIN_SPREAD = 1e-3


class Embedding:
    """Z-score a vector-valued view with the training statistics, then scale it to unit length."""

    def fit_transform(self, seen: np.ndarray) -> np.ndarray:
        """Learn the statistics from each person's view, and return (people, features)."""
        vectors = self._vectors(seen)
        self.mean_, spread = vectors.mean(axis=0), vectors.std(axis=0)
        self.spread_ = np.where(spread < MIN_SPREAD, np.inf, spread)
        return self._normalise(vectors)

    def transform(self, seen: np.ndarray) -> np.ndarray:
        """Features of new people, each independent of the others. Shape (people, features)."""
        return self._normalise(self._vectors(seen))

    def _vectors(self, seen: np.ndarray) -> np.ndarray:
        return np.array(seen)

    def _adjust(self, z_scores: np.ndarray) -> np.ndarray:
        return z_scores

    def _normalise(self, vectors: np.ndarray) -> np.ndarray:
        features = self._adjust((vectors - self.mean_) / self.spread_)
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        return features / np.where(lengths > 0, lengths, 1)


class BoundedEmbedding(Embedding):
    r"""Passes z-scores through :math:`\tanh(z / 2)`, for views with outlying regions."""

    def _adjust(self, z_scores: np.ndarray) -> np.ndarray:
        return np.tanh(z_scores / 2)


class TangentEmbedding(Embedding):
    r"""Embeds a view that returns correlations :math:`R`, favouring the strong connections.

    With :math:`S = 0.3 R + 0.7 I` and :math:`M` its training mean, the vector holds the entries
    of :math:`\log(M^{-1/2} S M^{-1/2})` below the diagonal. Their z-scores are multiplied by
    :math:`\sqrt{m_{ij} + \bar m / 2}`, where :math:`m = |\log M|`.
    """

    def fit_transform(self, seen: np.ndarray) -> np.ndarray:
        mean = np.sum([self._shrunk(matrix) for matrix in seen], axis=0) / len(seen)
        self.edges_ = np.tri(len(mean), k=-1, dtype=bool)
        self.whitening_ = inverse_root(mean)
        strength = np.abs(map_eigenvalues(np.log, mean)[self.edges_])
        self.edge_weights_ = np.sqrt(strength + strength.mean() / 2)
        return super().fit_transform(seen)

    def _shrunk(self, matrix: np.ndarray) -> np.ndarray:
        return (1 - SHRINKAGE) * matrix + SHRINKAGE * np.eye(len(matrix))

    def _vectors(self, seen: np.ndarray) -> np.ndarray:
        whitened = (self.whitening_ @ self._shrunk(matrix) @ self.whitening_ for matrix in seen)
        return np.array([map_eigenvalues(np.log, matrix)[self.edges_] for matrix in whitened])

    def _adjust(self, z_scores: np.ndarray) -> np.ndarray:
        return z_scores * self.edge_weights_


VIEWS = {
    "broadband": (views.broadband_correlation, TangentEmbedding),
    "slow": (views.slow_correlation, TangentEmbedding),
    "phase": (views.phase_lead, Embedding),
    "amplitude": (views.log_amplitude, BoundedEmbedding),
    "pearson": (pearson, TangentEmbedding),
}


class Views(StatelessTransformer):
    """The four views of each scan; or Pearson's r alone, if any scan is a ``CorrelationMatrix``."""

    def __fcnlab_traits__(self) -> Traits:
        return Traits(
            per_person=True,
            as_edges=lambda seen, setting: to_edges(seen["pearson"]),
            # The views, a fold's copy and their features.
            bytes_per_person=lambda regions: 8 * 8 * regions**2,
        )

    def transform(self, series: Iterable[np.ndarray]) -> np.ndarray:
        """A record per person, with a field for each view."""
        scans = usable_scans(series)
        has_signals = not any(isinstance(scan, CorrelationMatrix) for scan in scans)
        names = VIEWS if has_signals else ["pearson"]
        return records({name: [VIEWS[name][0](scan) for scan in scans] for name in names})


class ViewFeatures(TransformerMixin, BaseEstimator):
    """Each view's :class:`Embedding`, fitted on the training people.

    Attributes
    ----------
    embeddings_ : dict of str to Embedding
    """

    def fit(self, seen: np.ndarray, y: Any = None) -> Self:
        """Fit on what :class:`Views` gives. Labels are ignored."""
        self.fit_transform(seen)
        return self

    def fit_transform(self, seen: np.ndarray, y: Any = None) -> np.ndarray:
        """Fit, and return a record per person, with a vector for each view."""
        names = [name for name in seen.dtype.names or () if name != "pearson"] or ["pearson"]
        self.embeddings_ = {name: VIEWS[name][1]() for name in names}
        return records({name: self.embeddings_[name].fit_transform(seen[name]) for name in names})

    def transform(self, seen: np.ndarray) -> np.ndarray:
        """Anyone's records."""
        if not set(self.embeddings_) <= set(seen.dtype.names or ()):
            raise InputError(NEEDS_SIGNALS.format("someone"))
        return records(
            {name: each.transform(seen[name]) for name, each in self.embeddings_.items()}
        )

    def __fcnlab_traits__(self) -> Traits:
        def first_view(features: np.ndarray, setting: int) -> np.ndarray:
            return lower_to_edges(features[(features.dtype.names or ())[0]], diagonal=False)

        return Traits(as_edges=first_view)  # It has the most weight.
