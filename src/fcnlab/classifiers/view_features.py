"""Label-free maps from a view of each scan to one feature vector of comparable size."""

from collections.abc import Callable, Sequence

import numpy as np

from fcnlab.classifiers.spd import inverse_root, map_eigenvalues

#: Share of the identity in each correlation matrix.
SHRINKAGE = 0.7
#: A feature that varies less is rounding error, as amplitudes are in z-scored signals.
MIN_SPREAD = 1e-3


class Embedding:
    """Z-score a vector-valued view with the training statistics, then scale it to unit length.

    Parameters
    ----------
    view : callable
        Maps one scan to a vector.
    """

    def __init__(self, view: Callable[[np.ndarray], np.ndarray]) -> None:
        self.view = view

    def fit_transform(self, scans: Sequence[np.ndarray]) -> np.ndarray:
        """Learn the statistics and return the features, shape (people, features)."""
        vectors = self._vectors(scans)
        self.mean_, spread = vectors.mean(axis=0), vectors.std(axis=0)
        self.spread_ = np.where(spread < MIN_SPREAD, np.inf, spread)
        return self._normalise(vectors)

    def transform(self, scans: Sequence[np.ndarray]) -> np.ndarray:
        """Features of new people, each independent of the others. Shape (people, features)."""
        return self._normalise(self._vectors(scans))

    def _vectors(self, scans: Sequence[np.ndarray]) -> np.ndarray:
        return np.array([self.view(scan) for scan in scans])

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

    def fit_transform(self, scans: Sequence[np.ndarray]) -> np.ndarray:
        mean = np.sum([self._shrunk(scan) for scan in scans], axis=0) / len(scans)
        self.edges_ = np.tri(len(mean), k=-1, dtype=bool)
        self.whitening_ = inverse_root(mean)
        strength = np.abs(map_eigenvalues(np.log, mean)[self.edges_])
        self.edge_weights_ = np.sqrt(strength + strength.mean() / 2)
        return super().fit_transform(scans)

    def _shrunk(self, scan: np.ndarray) -> np.ndarray:
        return (1 - SHRINKAGE) * self.view(scan) + SHRINKAGE * np.eye(scan.shape[1])

    def _vectors(self, scans: Sequence[np.ndarray]) -> np.ndarray:
        whitened = (self.whitening_ @ self._shrunk(scan) @ self.whitening_ for scan in scans)
        return np.array([map_eigenvalues(np.log, matrix)[self.edges_] for matrix in whitened])

    def _adjust(self, z_scores: np.ndarray) -> np.ndarray:
        return z_scores * self.edge_weights_
