"""Labels of a two-group study."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from fcnlab.errors import InputError


def encode_labels(y: ArrayLike, n_people: int, fewest: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The two classes, sorted, and each person's as 0 or 1."""
    if np.shape(y) != (n_people,):
        raise InputError(f"Expected {n_people} labels, one per person, got shape {np.shape(y)}.")
    classes, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) != 2:
        raise InputError(f"Expected exactly two classes, got {len(classes)}.")
    if counts.min() < fewest:
        raise InputError(f"Each class needs at least {fewest} people, got {counts.min()}.")
    return classes, labels


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose ``decision_function`` is above zero for a patient."""

    def predict(self, people: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        """Each person's class. Takes the arguments of ``decision_function``."""
        is_patient = self.decision_function(people, *args, **kwargs) > 0
        return self.classes_[is_patient.astype(int)]
