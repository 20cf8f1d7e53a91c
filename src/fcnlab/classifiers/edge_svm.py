"""The classifier of Ho-FCN_Tops (section 3.1.2): a t-test on each edge, then a linear SVM."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from fcnlab.classifiers.nested import NestedPlan
from fcnlab.classifiers.solvers.leave_out import (
    NO_EDGE_PASSED,
    P_THRESHOLD,
    LeaveOut,
    informative_settings,
)
from fcnlab.contract import Plan, Traits
from fcnlab.contract.base import BinaryClassifier, encode_labels


def t_test(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    r"""Pooled-variance :math:`t` (patients minus controls) and two-sided p for each column.

    .. math:: t = (\bar x_1 - \bar x_0) \big/ s \sqrt{1/n_1 + 1/n_0}

    A constant column gets :math:`t = 0` and :math:`p = 1`.
    """
    groups = [features[labels == label].astype(float) for label in (1, 0)]
    moments = [(group.mean(axis=0), group.std(axis=0, ddof=1), len(group)) for group in groups]
    with np.errstate(divide="ignore", invalid="ignore"):
        t, p = stats.ttest_ind_from_stats(*moments[0], *moments[1])
    constant = np.ptp(features, axis=0) == 0
    return np.where(constant, 0, t), np.where(constant, 1, p)


class TTestSelector(SelectorMixin, BaseEstimator):
    """Keep the edges with p below ``threshold``; if there is none, the best one, with a warning.

    Attributes
    ----------
    p_values_, support_ : ndarray, shape (edges,)
    """

    def __init__(self, threshold: float = P_THRESHOLD) -> None:
        self.threshold = threshold

    def fit(self, features: ArrayLike, y: ArrayLike) -> Self:
        """Test each column of ``features``, of shape (people, edges)."""
        edges, labels = validate_data(self, features, y)
        _, self.p_values_ = t_test(edges, encode_labels(labels, len(edges))[1])
        self.support_ = self.p_values_ < self.threshold
        if not self.support_.any():
            warnings.warn(NO_EDGE_PASSED, stacklevel=2)
            self.support_[self.p_values_.argmin()] = True
        return self

    def _get_support_mask(self) -> np.ndarray:
        return self.support_


def edge_svm() -> Pipeline:
    """t-test at p < 0.01, scaling to [-1, 1], and a linear SVM with C = 1."""
    return make_pipeline(TTestSelector(), MinMaxScaler((-1, 1)), SVC(kernel="linear", C=1))


class BestSettingSVM(BinaryClassifier):
    """:func:`edge_svm` on the setting with the best leave-one-out accuracy in the training data.

    Takes features of shape (people, settings, edges). Ties go to the earliest setting, and a
    setting whose networks are all empty is passed over.

    Attributes
    ----------
    setting_ : int
    svm_ : Pipeline
    """

    def fit(self, features: np.ndarray, y: ArrayLike) -> Self:
        """Choose the setting, then fit on it."""
        self.classes_, labels = encode_labels(y, len(features))
        candidates = informative_settings(features.swapaxes(0, 1))

        def errors(setting: int) -> int:
            return np.sum((LeaveOut(features[:, setting], labels).scores > 0) != labels)

        self.setting_ = min(candidates, key=errors) if len(candidates) > 1 else candidates[0]
        self.svm_ = edge_svm().fit(features[:, self.setting_], labels)
        return self

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        """The SVM's score; above zero means patient."""
        check_is_fitted(self)
        return self.svm_.decision_function(features[:, self.setting_])

    def __fcnlab_traits__(self) -> Traits:
        return Traits(
            setting=getattr(self, "setting_", None),
            learned=self._learned,
            plan=lambda leave_one_out: NestedPlan(self) if leave_one_out else Plan(self),
        )

    def _learned(self, features: np.ndarray) -> dict[str, Any]:
        """The chosen ``setting``, and the ``edges`` that passed the t-test."""
        return {"setting": self.setting_, "edges": self.svm_[0].get_support(indices=True)}
