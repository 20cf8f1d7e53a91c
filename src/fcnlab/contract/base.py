"""What every classifier of two groups shares."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.utils import Tags

from fcnlab.contract.declaring import Traits
from fcnlab.errors import InputError


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose ``decision_function`` is above zero for a patient."""

    def predict(self, people: Any, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Each person's class."""
        given = {} if participants is None else {"participants": participants}
        is_patient = self.decision_function(people, **given) > 0
        return self.classes_[is_patient.astype(int)]

    def __fcnlab_traits__(self) -> Traits:
        return Traits()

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
