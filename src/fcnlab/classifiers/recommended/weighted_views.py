"""Our attempt to beat the tangent baseline: linear models of four views of each scan, added up."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers.recommended.adaptive_ridge import adaptive_ridge, held_out_scores
from fcnlab.contract.base import BinaryClassifier, encode_labels

INNER_FOLDS = 5
#: Each view's weight before its held-out evidence is seen.
PRIORS = {"broadband": 1.0, "slow": 0.5, "phase": 0.5, "amplitude": 0.5, "pearson": 1.0}


class WeightedViews(BinaryClassifier):
    r"""Ridge models of broadband and slow connectivity, phase leads and amplitudes.

    Each view :math:`k` gives features :math:`x_k` and ridge weights :math:`w_k`. The score is

    .. math:: \sum_k \pi_k \frac{\max(r_k, 0) + n^{-1/2}}{\sigma_k} w_k^T (x_k - \bar x_k) - b.

    Scores held out within the :math:`n` training people give :math:`\sigma_k`, their standard
    deviation, :math:`r_k`, their correlation with the labels, and :math:`b`, which puts zero
    halfway between the groups whatever their sizes. The prior :math:`\pi_k` is 1 for the broadband
    view and 1/2 for the others. There is nothing to tune.

    Takes what ``ViewFeatures`` gives. From matrices alone, Pearson correlation is the only view,
    which is less accurate.

    Attributes
    ----------
    classes_ : ndarray, shape (2,)
    coefs_ : dict of str to ndarray
        The score's weight on each feature of each view.
    intercept_ : float
    view_correlations_ : dict of str to float
        Each :math:`r_k`: how much the view tells about the diagnosis on its own.
    """

    def fit(self, views: np.ndarray, labels: ArrayLike) -> Self:
        """Fit on one record and one label per person."""
        self.classes_, is_patient = encode_labels(labels, len(views), fewest=2)
        self.coefs_, self.view_correlations_, self.intercept_ = {}, {}, 0.0

        folds, held_out_total = None, np.zeros(len(views))
        for name in views.dtype.names or ():
            features = views[name]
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

    def decision_function(self, views: np.ndarray) -> np.ndarray:
        """Scores that rise with ``classes_[1]``, shape (people,). They are not log-odds."""
        check_is_fitted(self)
        return self.intercept_ + np.sum(
            [views[name] @ w for name, w in self.coefs_.items()], axis=0
        )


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
