"""A whole method, from time series to a diagnosis, as one scikit-learn classifier."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.classifiers.threshold import held_out_threshold
from fcnlab.contract import Fold, FoldResult, Plan, Traits, traits
from fcnlab.contract.base import BinaryClassifier, encode_labels
from fcnlab.contract.patterns import edges_read, explanation, steps_of
from fcnlab.contract.plan import plan_of, take
from fcnlab.contract.routing import check_classifier, fit_clone, readers, scores_and_classes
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
    place_threshold : bool
        Divide the classes halfway between the groups' scores, as held out within the training
        people, and not by the classifier's own rule, which favours the larger group.
    name : str, optional
        What ``make_method`` built it as.

    Attributes
    ----------
    features_, adjustment_, classifier_
        The fitted clones.
    threshold_ : float or None
        Where it was placed. It is subtracted from the classifier's scores.
    """

    def __init__(
        self,
        features: Any,
        classifier: Any,
        n_regions: int | None = None,
        profile: str = "full",
        adjust: Sequence[str] = (),
        place_threshold: bool = False,
        name: str | None = None,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.n_regions = n_regions
        self.profile = profile
        self.adjust = adjust
        self.place_threshold = place_threshold
        self.name = name

    def fit(self, series: Series, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit the features and then the classifier, on these people alone."""
        self._check_parts()
        scans = check_scans(series, "series", self.n_regions)
        self.n_regions_ = scans[0].shape[1]
        self.classes_, labels = encode_labels(y, len(scans), 2 if self.place_threshold else 1)
        self._fit(scans, labels, participants)
        return self

    def decision_function(
        self, series: Series, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """A score per person; above zero means patient."""
        return self._scores_and_classes(series, participants)[0]

    def predict(self, series: Series, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Each person's class."""
        if type(self).decision_function is not Method.decision_function:
            return super().predict(series, participants)
        called = self._scores_and_classes(series, participants)[1]
        return self.classes_[called.astype(int)]

    def __fcnlab_traits__(self) -> Traits:
        fitted = hasattr(self, "classifier_")
        return Traits(
            quick=self.profile == "quick",
            adjusts_for=tuple(self.adjust),
            only_passes_participants=not (self.adjust or readers(self.classifier)),
            stages=(self.features_, self.adjustment_, self.classifier_) if fitted else (),
            learned=self._learned,
            plan=partial(MethodPlan, self),
        )

    def _fit(self, data: Any, labels: np.ndarray, participants: pd.DataFrame | None) -> Any:
        """Fit each stage on what the one before gives, and return what the classifier read."""
        self.features_: Any = None if self.features is None else clone(self.features)
        if self.features_ is not None:
            data = self.features_.fit_transform(data)
        self.adjustment_ = Adjustment(self.adjust) if self.adjust else None
        if self.adjustment_:
            data = self.adjustment_.fit_transform(data, participants=participants)
        self.classifier_ = fit_clone(self.classifier, data, labels, participants)
        self.threshold_ = None
        if self.place_threshold:
            self.threshold_ = held_out_threshold(self.classifier_, data, labels, participants)
        return data

    def _transform(self, data: Any, participants: pd.DataFrame | None) -> Any:
        """What the classifier reads of new people. Of a grid, only its setting is computed."""
        setting, one = traits(self.classifier_).setting, traits(self.features_).transform_setting
        if one and setting is not None and not self.adjustment_:
            return one(data, setting)
        if self.features_ is not None:
            data = self.features_.transform(data)
        return self.adjustment_.transform(data, participants) if self.adjustment_ else data

    def _decide(self, scores: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The method's scores and classes, from the classifier's."""
        if self.threshold_ is None:
            return scores, classes
        return scores - self.threshold_, (scores > self.threshold_).astype(int)

    def _read(self, series: Series, participants: pd.DataFrame | None) -> Any:
        check_is_fitted(self)
        return self._transform(check_scans(series, "series", self.n_regions_), participants)

    def _scores_and_classes(
        self, series: Series, participants: pd.DataFrame | None
    ) -> tuple[np.ndarray, np.ndarray]:
        data = self._read(series, participants)
        return self._decide(*scores_and_classes(self.classifier_, data, participants))

    def _learned(self, series: Series) -> dict[str, Any]:
        """What the classifier says that it learned, unless that needs the people's covariates."""
        return {} if self.adjust else traits(self.classifier_).learned(self._read(series, None))

    def _check_parts(self) -> None:
        check_classifier(self.classifier, type(self.classifier).__name__)
        if self.adjust and self.features is None:
            raise InputError("A Method without features has nothing to adjust.")
        if readers(self.features):
            raise InputError(
                f"{type(self.features).__name__} reads the participants table, which a Method's "
                "features never get. Put it in a Pipeline with the classifier."
            )


class MethodPlan(Plan):
    """Features once for everyone, as far as that changes nothing; then the rest in each fold."""

    def __init__(self, method: Method, leave_one_out: bool) -> None:
        super().__init__(method)
        method._check_parts()
        steps = steps_of(method.features)
        plain = bool(method.adjust) or method.place_threshold
        self.inner = Plan(method.classifier) if plain else plan_of(method.classifier, leave_one_out)
        alone = len(list(takewhile(lambda step: traits(step).per_person, steps)))
        shared = len(steps) if self.inner.shares_features else alone
        self.shared, self.fitted, self.inner.made_by = steps[:shared], steps[shared:], steps
        #: Whether only the classifier is left to fit, so that its own plan can have the folds.
        self.direct = not (self.fitted or plain)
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
        """``Method.fit``, from where the shared steps end."""
        rest, trained = clone(self.estimator), people.iloc[fold.train]
        rest.features = (
            make_pipeline(*self.fitted) if self.fitted[1:] else next(iter(self.fitted), None)
        )
        read = rest._fit(train, fold.labels, trained)
        test = rest._transform(test, people.iloc[fold.test])
        scores, classes, learned = self.inner.score(rest.classifier_, read, test, people, fold)
        if fold.explain and "pattern" not in learned:  # The features may end in, say, a scaler.
            edges = edges_read(self.shared, rest.features_, train)
            learned |= explanation(edges, rest.classifier_, read, trained)
        scores, classes = rest._decide(scores, classes)
        return FoldResult(scores, classes, learned)
