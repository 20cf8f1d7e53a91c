"""The control that never looks at a scan."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from fcnlab.contract import Traits
from fcnlab.contract.base import BinaryClassifier, encode_labels
from fcnlab.data import Cohort
from fcnlab.data.covariates import confound_table, is_number, with_lengths
from fcnlab.errors import InputError

NOTHING_TO_READ = (
    "has nothing to read: people must differ in site, sex, age, mean_fd, scan length or a covariate"
)


class ConfoundClassifier(BinaryClassifier):
    """Logistic regression on whichever of site, sex, age, head motion and scan length are known.

    An imaging method that does not beat this may have learned no more than it.

    Parameters
    ----------
    covariates : sequence of str
        Further columns to read. ``evaluate`` adds those that the cohort declares or that are
        adjusted for.

    Attributes
    ----------
    columns_ : list of str
    """

    def __init__(self, covariates: Sequence[str] = ()) -> None:
        self.covariates = covariates

    def fit(self, series: Sequence, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Fit on ``participants``; of the scans, only the lengths are read."""
        self.classes_, labels = encode_labels(y, len(series))
        table = confound_table(series, participants, self.covariates)
        self.columns_ = list(table)
        if not self.columns_ or (participants is None and table["length"].nunique() == 1):
            raise InputError(f"ConfoundClassifier {NOTHING_TO_READ}, passed as participants=.")
        self.levels_, self.scales_ = {}, {}
        for name, values in table.items():
            if is_number(values):
                filled = values.astype(float).fillna(median := values.median())
                spread = filled.std(ddof=0) if filled.nunique() > 1 else 1
                self.scales_[name] = median, filled.mean(), spread
            else:
                self.levels_[name] = np.unique(values.to_numpy(object).astype(str))
        self.model_ = LogisticRegression(max_iter=1000).fit(self._terms(table), labels)
        return self

    def decision_function(
        self, series: Sequence, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """The log-odds of being a patient."""
        check_is_fitted(self)
        table = with_lengths(participants, series)
        if missing := [column for column in self.columns_ if column not in table]:
            raise InputError(f"This model was fitted on {missing}; pass them in participants=.")
        return self.model_.decision_function(self._terms(table))

    def _terms(self, table: pd.DataFrame) -> np.ndarray:
        """An indicator for each category, and z-scores in which a missing number is the median."""
        indicators = [
            table[name].to_numpy(object).astype(str)[:, None] == levels
            for name, levels in self.levels_.items()
        ]
        scores = [
            (table[name].to_numpy(float, na_value=median) - mean) / spread
            for name, (median, mean, spread) in self.scales_.items()
        ]
        return np.column_stack([*indicators, *scores]).astype(float)

    def __fcnlab_traits__(self) -> Traits:
        def lacks(cohort: Cohort) -> str | None:
            table = confound_table(cohort.series, cohort.participants, self.covariates)
            return None if (table.nunique() > 1).any() else NOTHING_TO_READ

        return Traits(reads_scans=False, lacks=lacks)
