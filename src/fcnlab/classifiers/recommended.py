"""Our attempt to beat the tangent baseline: linear models of four views of each scan, added up."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers import views
from fcnlab.classifiers.adaptive_ridge import adaptive_ridge, held_out_scores
from fcnlab.classifiers.base import BinaryClassifier, encode_labels
from fcnlab.classifiers.inputs import usable_scans
from fcnlab.classifiers.view_features import BoundedEmbedding, Embedding, TangentEmbedding
from fcnlab.data import CorrelationMatrix
from fcnlab.data.scans import pearson

INNER_FOLDS = 5
#: Each view's weight before its held-out evidence is seen.
PRIORS = {"broadband": 1.0, "slow": 0.5, "phase": 0.5, "amplitude": 0.5, "pearson": 1.0}


class RecommendedClassifier(BinaryClassifier):
    r"""Ridge models of broadband and slow connectivity, phase leads and amplitudes.

    Each view :math:`k` gives features :math:`x_k` and ridge weights :math:`w_k`. The score is

    .. math:: \sum_k \pi_k \frac{\max(r_k, 0) + n^{-1/2}}{\sigma_k} w_k^T (x_k - \bar x_k) - b.

    Scores held out within the :math:`n` training people give :math:`\sigma_k`, their standard
    deviation, :math:`r_k`, their correlation with the labels, and :math:`b`, which puts zero
    halfway between the groups whatever their sizes. The prior :math:`\pi_k` is 1 for the broadband
    view and 1/2 for the others. There is nothing to tune.

    If any training scan is a ``CorrelationMatrix``, Pearson correlation is the only view, which
    is less accurate.

    Attributes
    ----------
    classes_ : ndarray, shape (2,)
    embeddings_ : dict of str to Embedding
        The fitted map from scans to features, by the name of the view.
    coefs_ : dict of str to ndarray
        The score's weight on each feature of each view.
    intercept_ : float
    view_correlations_ : dict of str to float
        Each :math:`r_k`: how much the view tells about the diagnosis on its own.
    """

    needs_signals = False

    def fit(self, series: Iterable[np.ndarray], labels: ArrayLike) -> Self:
        """Fit on one (time, regions) array and one label per person."""
        scans = usable_scans(series)
        classes, is_patient = encode_labels(labels, len(scans), fewest=2)
        self.classes_, self.n_features_in_ = classes, scans[0].shape[1]
        self.embeddings_ = _embeddings(scans)
        self.coefs_, self.view_correlations_, self.intercept_ = {}, {}, 0.0

        folds, held_out_total = None, np.zeros(len(scans))
        for name, embedding in self.embeddings_.items():
            features = embedding.fit_transform(scans)
            if folds is None:
                folds = _deal_folds(is_patient, features.sum(axis=1))
            held_out = held_out_scores(features, is_patient, folds)
            correlation, weight = _view_weight(held_out, is_patient)
            weight *= PRIORS[name]
            self.view_correlations_[name] = correlation
            self.coefs_[name] = weight * adaptive_ridge(features, is_patient)
            self.intercept_ -= features.mean(axis=0) @ self.coefs_[name]
            held_out_total += weight * held_out

        # So far zero is the average person, who resembles the larger group.
        gap = held_out_total[is_patient == 1].mean() - held_out_total[is_patient == 0].mean()
        self.intercept_ -= (0.5 - is_patient.mean()) * max(gap, 0)
        return self

    def decision_function(self, series: Iterable[np.ndarray]) -> np.ndarray:
        """Scores that rise with ``classes_[1]``, shape (people,). They are not log-odds."""
        check_is_fitted(self)
        scans = usable_scans(series, self.n_features_in_, "pearson" not in self.embeddings_)
        scores = np.full(len(scans), self.intercept_)
        for name, embedding in self.embeddings_.items():
            scores += embedding.transform(scans) @ self.coefs_[name]
        return scores


def _embeddings(scans: list[np.ndarray]) -> dict[str, Embedding]:
    if any(isinstance(scan, CorrelationMatrix) for scan in scans):
        return {"pearson": TangentEmbedding(pearson)}
    return {
        "broadband": TangentEmbedding(views.broadband_correlation),
        "slow": TangentEmbedding(views.slow_correlation),
        "phase": Embedding(views.phase_lead),
        "amplitude": BoundedEmbedding(views.log_amplitude),
    }


def _deal_folds(labels: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Stratified folds, dealt in order of ``key`` so that the order of people does not matter."""
    return np.argsort(np.lexsort((key, labels))) % INNER_FOLDS


def _view_weight(held_out: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """A view's held-out correlation and its weight; both zero where it does not vary."""
    if not held_out.std():
        return 0.0, 0.0
    correlation = float(np.corrcoef(held_out, labels)[0, 1])
    # One standard error is added, so that a small cohort stays near the priors.
    return correlation, (max(correlation, 0) + len(labels) ** -0.5) / held_out.std()
