"""The control that never looks at a scan."""

from collections.abc import Sequence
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

from fcnlab.contract.base import BinaryClassifier, encode_labels
from fcnlab.data import Cohort
from fcnlab.errors import InputError

CATEGORIES = ["site", "sex"]
NUMBERS = ["age", "mean_fd", "length"]
NOTHING_TO_READ = (
    "has nothing to read: people must differ in site, sex, age, mean_fd or scan length"
)


class ConfoundClassifier(BinaryClassifier):
    """Logistic regression on whichever of site, sex, age, head motion and scan length are known.

    An imaging method that does not beat this may have learned no more than it.

    Attributes
    ----------
    columns_ : list of str
    """

    def lacks(self, cohort: Cohort) -> str | None:
        """People must differ in at least one of the five."""
        varies = (_confounds(cohort.series, cohort.participants).nunique() > 1).any()
        return None if varies else NOTHING_TO_READ

    def fit(self, series: Sequence, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit on ``participants``; of the scans, only the lengths are read."""
        self.classes_, labels = encode_labels(y, len(series))
        table = _confounds(series, participants).dropna(axis=1, how="all")
        known = table.drop(columns="length") if table["length"].nunique() == 1 else table
        categories, numbers = ([c for c in kind if c in known] for kind in (CATEGORIES, NUMBERS))
        self.columns_ = categories + numbers
        if not self.columns_:
            raise InputError(f"ConfoundClassifier {NOTHING_TO_READ}, passed as participants=.")
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), categories),
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        )
        self.model_ = make_pipeline(encoder, LogisticRegression(max_iter=1000))
        self.model_.fit(table[self.columns_], labels)
        return self

    def decision_function(
        self, series: Sequence, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """The log-odds of being a patient."""
        check_is_fitted(self)
        table = _confounds(series, participants)
        if missing := [column for column in self.columns_ if column not in table]:
            raise InputError(f"This model was fitted on {missing}; pass them in participants=.")
        return self.model_.decision_function(table[self.columns_])


def _confounds(series: Sequence, participants: pd.DataFrame | None) -> pd.DataFrame:
    table = pd.DataFrame(index=range(len(series))) if participants is None else participants
    return table.filter(CATEGORIES + NUMBERS).assign(length=[np.size(scan, 0) for scan in series])
