"""What every classifier of two groups shares, and the traits that any estimator may declare."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.utils import Tags

from fcnlab.data import Cohort
from fcnlab.errors import InputError


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose ``decision_function`` is above zero for a patient.

    The traits below are read from every part of an estimator, however deeply it is wrapped, and
    any estimator may declare them.
    """

    #: Whether a person's score depends on who else is scored with them.
    transductive = False
    #: Whether correlation matrices are not enough.
    needs_signals = False

    def predict(self, people: Any, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Each person's class."""
        given = {} if participants is None else {"participants": participants}
        is_patient = self.decision_function(people, **given) > 0
        return self.classes_[is_patient.astype(int)]

    def lacks(self, cohort: Cohort) -> str | None:
        """Why there is nothing for this model to read in a cohort, if that is so."""
        return None

    def learned(self, people: Any) -> dict[str, Any]:
        """What the fit chose, or sees in these test people, for ``Evaluation.details``."""
        return {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def encode_labels(y: ArrayLike, n_people: int, fewest: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The two classes, sorted, and each person's as 0 or 1."""
    if np.shape(y) != (n_people,):
        raise InputError(f"Expected {n_people} labels, one per person, got shape {np.shape(y)}.")
    classes, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) != 2:
        raise InputError(f"Expected exactly two classes, got {len(classes)} class(es).")
    if counts.min() < fewest:
        raise InputError(f"Each class needs at least {fewest} people, got {counts.min()}.")
    return classes, labels


def validation_split(seed: int) -> StratifiedShuffleSplit:
    """The stratified fifth of a training fold on which every method stops and searches."""
    return StratifiedShuffleSplit(1, test_size=0.2, random_state=seed)


def parts(value: Any) -> Iterator[Any]:
    """An estimator and all that it is made of: nested estimators, grids, functions, numbers."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set) or getattr(value, "dtype", None) == "object":
        for item in value:
            yield from parts(item)


def declared(estimator: Any, trait: str) -> list[Any]:
    """The trait's value in each part of an estimator that has it."""
    instances = (part for part in parts(estimator) if not isinstance(part, type))
    return [getattr(part, trait) for part in instances if hasattr(part, trait)]


def own(estimator: Any, name: str) -> Any:
    """An attribute that the estimator's very class defines, else None.

    A shortcut is read this way, because a subclass may change what made it valid.
    """
    return getattr(estimator, name) if name in vars(type(estimator)) else None
