"""A whole method, from time series to a diagnosis, as one scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fcnlab.classifiers.labels import BinaryClassifier, encode_labels
from fcnlab.data import check_scans
from fcnlab.networks.correlation import Series


def participant_arguments(estimator: Any, participants: pd.DataFrame | None) -> dict[str, Any]:
    """``participants=...`` for an estimator whose ``fit`` takes it, else nothing."""
    wanted = participants is not None and has_fit_parameter(estimator, "participants")
    return {"participants": participants} if wanted else {}


def patient_scores(estimator: Any, data: Any, participants: pd.DataFrame | None) -> np.ndarray:
    """Any fitted classifier's score for each person; higher means patient."""
    extra = participant_arguments(estimator, participants)
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(data, **extra), dtype=float)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(data, **extra), dtype=float)[:, 1] - 0.5
    return np.asarray(estimator.predict(data, **extra), dtype=float) - 0.5


class Method(BinaryClassifier):
    """Features of each scan, then a classifier. ``make_method`` builds the named ones.

    Parameters
    ----------
    features : transformer or None
        Takes a list of (time, regions) arrays, and never sees a label.
    classifier : classifier
    n_regions : int, optional
        The number of regions that a scan must have; by default that of the training scans.
    profile : {"quick", "full"}
        Recorded, so that a quick score is marked wherever it appears.

    Attributes
    ----------
    features_, classifier_
        The fitted clones.
    """

    def __init__(
        self, features: Any, classifier: Any, n_regions: int | None = None, profile: str = "full"
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.n_regions = n_regions
        self.profile = profile

    @property
    def transductive(self) -> bool:
        """Whether a person's score depends on who else is scored with them."""
        return getattr(self.classifier, "transductive", False)

    @property
    def needs_signals(self) -> bool:
        """Whether correlation matrices are not enough."""
        return getattr(self.classifier, "needs_signals", False)

    def fit(self, series: Series, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit the features and then the classifier, on these people alone."""
        data: Any = check_scans(series, "series", self.n_regions)
        self.classes_, labels = encode_labels(y, len(data))
        self.n_regions_ = data[0].shape[1]
        self.features_ = None if self.features is None else clone(self.features)
        if self.features_ is not None:
            data = self.features_.fit_transform(data)
        extra = participant_arguments(self.classifier, participants)
        self.classifier_ = clone(self.classifier).fit(data, labels, **extra)
        return self

    def decision_function(
        self, series: Series, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """A score per person; above zero means patient."""
        check_is_fitted(self)
        data = check_scans(series, "series", self.n_regions_)
        if self.features_ is not None:
            data = self.features_.transform(data)
        return patient_scores(self.classifier_, data, participants)
