"""The field's baseline: tangent embedding of covariances, then logistic regression."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers.base import BinaryClassifier, encode_labels
from fcnlab.classifiers.inputs import standardise, usable_scans
from fcnlab.classifiers.spd import geometric_mean, inverse_root, tangent_vectors

#: Keeps a degenerate scan invertible; far below the shrinkage of any real one.
MIN_SHRINKAGE = 1e-6


class TangentClassifier(BinaryClassifier):
    r"""The tangent embedding of standardised signals, with L2 logistic regression.

    With :math:`\Sigma_s` the Ledoit-Wolf covariance of person :math:`s` and :math:`G` the
    geometric mean of the training covariances, the features are the lower triangle of

    .. math:: \log(G^{-1/2} \Sigma_s G^{-1/2}).

    This is our own code, which is faster than nilearn's ``ConnectivityMeasure`` and can score a
    single person. A test holds their scores equal.

    Parameters
    ----------
    C : float
        Inverse strength of the L2 penalty.

    Attributes
    ----------
    classes_ : ndarray, shape (2,)
    mean_ : ndarray, shape (regions, regions)
        The geometric mean :math:`G`.
    logistic_ : LogisticRegression
        Fitted on the ``regions * (regions + 1) / 2`` features.
    """

    needs_signals = True

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, series: Iterable[np.ndarray], labels: ArrayLike) -> Self:
        """Fit on one (time, regions) array and one label per person."""
        covariances = _covariances(series)
        self.classes_, is_patient = encode_labels(labels, len(covariances))
        self.mean_, features = geometric_mean(covariances)
        self.logistic_ = LogisticRegression(C=self.C, tol=1e-6, max_iter=1000)
        self.logistic_.fit(features, is_patient)
        return self

    def decision_function(self, series: Iterable[np.ndarray]) -> np.ndarray:
        """Log-odds of ``classes_[1]``, shape (people,)."""
        check_is_fitted(self)
        covariances = _covariances(series, len(self.mean_))
        features = tangent_vectors(covariances, inverse_root(self.mean_))
        return self.logistic_.decision_function(features)


def _covariances(series: Iterable[np.ndarray], regions: int | None = None) -> list[np.ndarray]:
    scans = usable_scans(series, regions, needs_signals=True)
    return [_ledoit_wolf(standardise(scan)) for scan in scans]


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
