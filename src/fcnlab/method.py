"""A whole method, from time series to a diagnosis, as one scikit-learn classifier."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.contract.base import BinaryClassifier, declared, encode_labels, own, parts
from fcnlab.contract.plan import Fold, FoldResult, Plan, plan_of, take
from fcnlab.contract.routing import call, check_classifier, fit_clone, patient_scores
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
    adjust : sequence of str
        Columns of ``participants`` whose effects are removed from the features; see
        :class:`~fcnlab.classifiers.adjustment.Adjustment`.

    Attributes
    ----------
    features_, adjustment_, classifier_
        The fitted clones.
    """

    def __init__(
        self,
        features: Any,
        classifier: Any,
        n_regions: int | None = None,
        profile: str = "full",
        adjust: Sequence[str] = (),
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.n_regions = n_regions
        self.profile = profile
        self.adjust = adjust

    @property
    def transductive(self) -> bool:  # type: ignore[override]
        """Whether a person's score depends on who else is scored with them."""
        return any(declared(self.classifier, "transductive"))

    @property
    def needs_signals(self) -> bool:  # type: ignore[override]
        """Whether correlation matrices are not enough."""
        return any(declared([self.features, self.classifier], "needs_signals"))

    @property
    def adjusts_for(self) -> Sequence[str]:
        return self.adjust

    @property
    def reads_participants(self) -> bool:
        """Whether there is any use for the participants table."""
        return bool(self.adjust) or _reads_participants(self.classifier)

    def fit(self, series: Series, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit the features and then the classifier, on these people alone."""
        self._check_parts()
        data: Any = check_scans(series, "series", self.n_regions)
        self.classes_, labels = encode_labels(y, len(data))
        self.n_regions_ = data[0].shape[1]
        self.features_: Any = None if self.features is None else clone(self.features)
        if self.features_ is not None:
            data = self.features_.fit_transform(data)
        self.adjustment_ = Adjustment(self.adjust) if self.adjust else None
        if self.adjustment_:
            data = self.adjustment_.fit_transform(data, participants=participants)
        self.classifier_ = fit_clone(self.classifier, data, labels, participants)
        return self

    def decision_function(
        self, series: Series, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """A score per person; above zero means patient."""
        data = self._features(series, participants)
        return patient_scores(self.classifier_, data, participants)

    def predict(self, series: Series, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Each person's class, as the classifier calls it."""
        if type(self).decision_function is not Method.decision_function:
            return super().predict(series, participants)
        data = self._features(series, participants)
        return self.classes_[np.asarray(call(self.classifier_, "predict", participants, data), int)]

    def learned(self, series: Series) -> dict[str, Any]:
        """What the classifier says that it learned, unless that needs the people's covariates."""
        learned = getattr(self.classifier_, "learned", None)
        return learned(self._features(series, None)) if learned and not self.adjust else {}

    def plan(self, leave_one_out: bool) -> Plan:
        """See :class:`MethodPlan`."""
        self._check_parts()
        return MethodPlan(self, leave_one_out)

    def _features(self, series: Series, participants: pd.DataFrame | None) -> Any:
        check_is_fitted(self)
        data = check_scans(series, "series", self.n_regions_)
        if self.adjustment_:
            return self.adjustment_.transform(self.features_.transform(data), participants)
        return _needed(self.features_, self.classifier_, data)

    def _check_parts(self) -> None:
        check_classifier(self.classifier, type(self.classifier).__name__)
        if self.adjust and self.features is None:
            raise InputError("A Method without features has nothing to adjust.")
        if _reads_participants(self.features):
            raise InputError(
                f"{type(self.features).__name__} reads the participants table, which a Method's "
                "features never get. Put it in a Pipeline with the classifier."
            )


class MethodPlan(Plan):
    """Features once for everyone, as far as that changes nothing; then the classifier's plan."""

    def __init__(self, method: Method, leave_one_out: bool) -> None:
        super().__init__(method, leave_one_out)
        self.inner = (Plan if method.adjust else plan_of)(method.classifier, leave_one_out)
        steps = _steps(method.features)
        self.inner.as_edges = edge_view(method.features)
        alone = len(list(takewhile(is_per_person, steps)))
        shared = len(steps) if self.inner.shares_features else alone
        self.shared, self.fitted = steps[:shared], steps[shared:]
        self.direct = not (self.fitted or method.adjust)
        self.together, self.transductive = self.direct and self.inner.together, shared > alone

    @property
    def fitted_per_fold(self) -> Any:
        return [*self.fitted, self.inner.estimator]

    def prepare(self, data: Any) -> Any:
        data = check_scans(data, "series", self.estimator.n_regions)
        data = take(data, np.arange(len(data))) if self.shared else data
        for step in self.shared:
            data = clone(step).fit_transform(data)
        return data

    def run(self, data: Any, people: pd.DataFrame, folds: Sequence[Fold]) -> list[FoldResult]:
        run = self.inner.run if self.direct else super().run
        return run(data, people, folds)

    def fit_and_score(self, train: Any, test: Any, people: pd.DataFrame, fold: Fold) -> FoldResult:
        trained, features = people.iloc[fold.train], None
        if steps := clone(self.fitted):
            features = make_pipeline(*steps) if steps[1:] else steps[0]
            train = features.fit_transform(train)
        if columns := self.estimator.adjust:
            adjustment, test = Adjustment(columns), _needed(features, None, test)
            train = adjustment.fit_transform(train, participants=trained)
            test, features = adjustment.transform(test, people.iloc[fold.test]), None
        model = fit_clone(self.inner.estimator, train, fold.labels, trained)
        return self.inner.score(model, train, _needed(features, model, test), people, fold)


def edge_view(features: Any) -> Callable[[Any, int], np.ndarray] | None:
    """What turns these features into edges of the atlas, if they are all the library's own."""
    steps = _steps(features)
    are_ours = all(type(step).__module__.startswith("fcnlab.") for step in steps)
    return getattr(steps[-1], "as_edges", None) if steps and are_ours else None


def _steps(features: Any) -> list[Any]:
    if type(features) is Pipeline:
        return [step for _, step in features.steps if step not in (None, "passthrough")]
    return [] if features is None else [features]


def is_per_person(step: Any) -> bool:
    """Whether this is one of the library's own transformers, and treats each person alone.

    Needing no fit is not enough: ``FunctionTransformer(zscore)`` needs none, and mixes people.
    """
    return type(step).__module__.startswith("fcnlab.") and getattr(step, "per_person", False)


def _needed(features: Any, classifier: Any, series: Series) -> Any:
    """New people's features. Of a grid, only the setting that the classifier reads is computed."""
    if features is None:
        return series
    setting, one_setting = own(classifier, "only_setting"), own(features, "transform_setting")
    if setting is None or one_setting is None:
        return features.transform(series)
    return one_setting(series, setting)


def _reads_participants(estimator: Any) -> bool:
    return any(has_fit_parameter(part, "participants") for part in parts(estimator))
