"""The features of the field's baseline: covariances, in the tangent space at their mean."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers.inputs import standardise, usable_scans
from fcnlab.classifiers.solvers.spd import geometric_mean, inverse_root, tangent_vectors
from fcnlab.contract import Traits
from fcnlab.networks.correlation import StatelessTransformer, lower_to_edges, matrices_as_edges

#: Keeps a degenerate scan invertible; far below the shrinkage of any real one.
MIN_SHRINKAGE = 1e-6


class Covariances(StatelessTransformer):
    """The Ledoit-Wolf covariance of each person's standardised signals."""

    def transform(self, series: Iterable[np.ndarray]) -> np.ndarray:
        """Time series to matrices of shape (people, regions, regions)."""
        scans = usable_scans(series, needs_signals=True)
        return np.array([_ledoit_wolf(standardise(scan)) for scan in scans])

    def __fcnlab_traits__(self) -> Traits:
        return Traits(needs_signals=True, per_person=True, as_edges=matrices_as_edges)


class TangentSpace(TransformerMixin, BaseEstimator):
    r"""The lower triangle of :math:`\log(G^{-1/2} \Sigma G^{-1/2})` for each covariance.

    :math:`G` is the geometric mean of the training covariances. This is our own code, which is
    faster than nilearn's ``ConnectivityMeasure`` and can embed a single person. A test holds the
    two equal.

    Attributes
    ----------
    mean_ : ndarray, shape (regions, regions)
    """

    def fit(self, covariances: Sequence[np.ndarray], y: Any = None) -> Self:
        """Find the geometric mean. Labels are ignored."""
        self.fit_transform(covariances)
        return self

    def fit_transform(self, covariances: Sequence[np.ndarray], y: Any = None) -> np.ndarray:
        """Fit, and embed these people: (people, regions * (regions + 1) / 2)."""
        self.mean_, vectors = geometric_mean(covariances)
        return vectors

    def transform(self, covariances: Sequence[np.ndarray]) -> np.ndarray:
        """Embed anyone, each person alone."""
        check_is_fitted(self)
        return tangent_vectors(covariances, inverse_root(self.mean_))

    def __fcnlab_traits__(self) -> Traits:
        return Traits(as_edges=lambda vectors, setting: lower_to_edges(vectors, diagonal=True))


def _ledoit_wolf(signals: np.ndarray) -> np.ndarray:
    r"""scikit-learn's estimate :math:`(1 - a) S + a \mu I` for centred signals, in one product.

    :math:`\mu` is the mean variance, and :math:`a` the sampling variance of :math:`S` over
    :math:`\|S - \mu I\|^2`, at most 1.
    """
    length, regions = signals.shape
    sample = signals.T @ signals / length
    target = np.trace(sample) / regions * np.eye(regions)
    sampling_variance = (np.mean(np.sum(signals**2, axis=1) ** 2) - np.sum(sample**2)) / length
    distance = np.sum((sample - target) ** 2)
    shrinkage = np.clip(sampling_variance / distance, MIN_SHRINKAGE, 1) if distance else 1
    return (1 - shrinkage) * sample + shrinkage * target
