"""A whole method, from time series to a diagnosis, as one scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fcnlab.classifiers.base import BinaryClassifier, declared, encode_labels, own, parts
from fcnlab.classifiers.plan import Fold, FoldResult, Plan, plan_of, take
from fcnlab.classifiers.routing import call, check_classifier, fit_clone, patient_scores
from fcnlab.data import check_scans
from fcnlab.errors import InputError
from fcnlab.networks.correlation import Series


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
    def transductive(self) -> bool:  # type: ignore[override]
        """Whether a person's score depends on who else is scored with them."""
        return any(declared(self.classifier, "transductive"))

    @property
    def needs_signals(self) -> bool:  # type: ignore[override]
        """Whether correlation matrices are not enough."""
        return any(declared(self.classifier, "needs_signals"))

    @property
    def reads_participants(self) -> bool:
        """Whether the classifier has any use for the participants table."""
        return _reads_participants(self.classifier)

    def fit(self, series: Series, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit the features and then the classifier, on these people alone."""
        self._check_parts()
        data: Any = check_scans(series, "series", self.n_regions)
        self.classes_, labels = encode_labels(y, len(data))
        self.n_regions_ = data[0].shape[1]
        self.features_ = None if self.features is None else clone(self.features)
        if self.features_ is not None:
            data = self.features_.fit_transform(data)
        self.classifier_ = fit_clone(self.classifier, data, labels, participants)
        return self

    def decision_function(
        self, series: Series, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """A score per person; above zero means patient."""
        data = self._features(series)
        return patient_scores(self.classifier_, data, participants)

    def predict(self, series: Series, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Each person's class, as the classifier calls it."""
        if type(self).decision_function is not Method.decision_function:
            return super().predict(series, participants)
        data = self._features(series)
        return self.classes_[np.asarray(call(self.classifier_, "predict", participants, data), int)]

    def learned(self, series: Series) -> dict[str, Any]:
        """What the classifier says that it learned."""
        learned = getattr(self.classifier_, "learned", None)
        return learned(self._features(series)) if learned else {}

    def plan(self, leave_one_out: bool) -> Plan:
        """See :class:`MethodPlan`."""
        self._check_parts()
        return MethodPlan(self, leave_one_out)

    def _features(self, series: Series) -> Any:
        check_is_fitted(self)
        data = check_scans(series, "series", self.n_regions_)
        return data if self.features_ is None else _needed(self.features_, self.classifier_, data)

    def _check_parts(self) -> None:
        check_classifier(self.classifier, type(self.classifier).__name__)
        if _reads_participants(self.features):
            raise InputError(
                f"{type(self.features).__name__} reads the participants table, which a Method's "
                "features never get. Put it in a Pipeline with the classifier."
            )


class MethodPlan(Plan):
    """Features once for everyone where that changes nothing, then the classifier's own plan."""

    def __init__(self, method: Method, leave_one_out: bool) -> None:
        super().__init__(method, leave_one_out)
        self.inner = plan_of(method.classifier, leave_one_out)
        alone = is_per_person(method.features)
        self.once = alone or self.inner.shares_features
        self.together = self.once and self.inner.together
        self.transductive = self.once and not alone

    def prepare(self, data: Any) -> Any:
        scans = check_scans(data, "series", self.estimator.n_regions)
        if self.estimator.features is None or not self.once:
            return scans
        return clone(self.estimator.features).fit_transform(take(scans, np.arange(len(scans))))

    def run(self, data: Any, people: pd.DataFrame, folds: Sequence[Fold]) -> list[FoldResult]:
        run = self.inner.run if self.once else super().run
        return run(data, people, folds)

    def fit_and_score(self, train: Any, test: Any, people: pd.DataFrame, fold: Fold) -> FoldResult:
        features = clone(self.estimator.features)
        train = features.fit_transform(train)
        model = fit_clone(self.inner.estimator, train, fold.labels, people.iloc[fold.train])
        return self.inner.score(model, train, _needed(features, model, test), people, fold)


def is_per_person(features: Any) -> bool:
    """Whether these are the library's own features, and treat each person alone.

    Needing no fit is not enough: ``FunctionTransformer(zscore)`` needs none, and mixes people.
    """
    if type(features) is Pipeline:
        return all(is_per_person(step) for _, step in features.steps)
    is_ours = type(features).__module__.startswith("fcnlab.")
    return features is None or (is_ours and getattr(features, "per_person", False))


def _needed(features: Any, classifier: Any, series: Series) -> Any:
    """New people's features. Of a grid, only the setting that the classifier reads is computed."""
    setting, one_setting = own(classifier, "only_setting"), own(features, "transform_setting")
    if setting is None or one_setting is None:
        return features.transform(series)
    return one_setting(series, setting)


def _reads_participants(estimator: Any) -> bool:
    return any(has_fit_parameter(part, "participants") for part in parts(estimator))
