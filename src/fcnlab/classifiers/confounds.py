"""The control that never looks at a scan."""

from collections.abc import Sized
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from fcnlab.classifiers.base import BinaryClassifier, encode_labels
from fcnlab.errors import InputError

CATEGORIES = ["site", "sex"]
NUMBERS = ["age", "mean_fd"]
NOTHING_TO_READ = "has nothing to read: it needs people who differ in site, sex, age or mean_fd"


class ConfoundClassifier(BinaryClassifier):
    """Logistic regression on whichever of site, sex, age and head motion are known.

    An imaging method that does not beat this may have learned no more than it.

    Attributes
    ----------
    columns_ : list of str
    """

    def lacks(self, participants: pd.DataFrame) -> str | None:
        """People must differ in at least one of the four."""
        varies = (participants.filter(CATEGORIES + NUMBERS).nunique() > 1).any()
        return None if varies else NOTHING_TO_READ

    def fit(self, series: Sized, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit on ``participants``; the scans are only counted."""
        self.classes_, labels = encode_labels(y, len(series))
        known = [] if participants is None else participants.dropna(axis=1, how="all").columns
        categories, numbers = ([c for c in kind if c in known] for kind in (CATEGORIES, NUMBERS))
        self.columns_ = categories + numbers
        if not self.columns_:
            raise InputError(f"ConfoundClassifier {NOTHING_TO_READ}, passed as participants=.")
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), categories),
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        )
        self.model_ = make_pipeline(encoder, LogisticRegression(max_iter=1000))
        self.model_.fit(self._table(len(series), participants), labels)
        return self

    def decision_function(
        self, series: Sized, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """The log-odds of being a patient."""
        check_is_fitted(self)
        return self.model_.decision_function(self._table(len(series), participants))

    def _table(self, n_people: int, participants: pd.DataFrame | None) -> pd.DataFrame:
        table = pd.DataFrame(index=range(n_people)) if participants is None else participants
        if missing := [column for column in self.columns_ if column not in table]:
            raise InputError(f"This model was fitted on {missing}; pass them in participants=.")
        return table[self.columns_]
