"""What every protocol answers: who is tested when, what chance looks like, what may be said."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fcnlab.data import Cohort
from fcnlab.data.cohort import MIN_TRAINING
from fcnlab.errors import InputError

#: With more folds than this, a fold is too small for stratification to keep the balance.
MOST_FOLDS = 10
UNMEASURED = (
    f"no interval, since none is known to cover outside stratified 2- to {MOST_FOLDS}-fold "
    "and leave-site-out"
)


class Split(NamedTuple):
    """One fold."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


class Protocol(BaseModel, frozen=True):
    """A way to divide people into training and test sets. Its fields are saved in ``run.json``."""

    kind: str

    @property
    def cv(self) -> str:
        """Its short name, as ``evaluate`` takes it."""
        raise NotImplementedError

    @property
    def sentence(self) -> str:
        """What was done, for a Methods paragraph."""
        raise NotImplementedError

    @property
    def advice(self) -> str:
        """Which result to read first, where the rates may mislead."""
        return ""

    @property
    def brackets(self) -> str:
        """What its intervals are for."""
        return "Brackets are 95% intervals for a method's expected score at this training size."

    @property
    def leaves_one_out(self) -> bool:
        """Whether each person in turn is scored by a fit to everyone else. There is then no AUC."""
        return False

    @property
    def by_site(self) -> bool:
        """Whether test people's sites are never trained on. The AUC then stays within a site."""
        return False

    @property
    def one_model(self) -> bool:
        """Whether an interval is for a single fit, which no test person trained."""
        return False

    def no_interval(self, metric: str) -> str:
        """Why no interval is known to cover for this metric; empty if one is."""
        return ""

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        """The training and the test people of each fold."""
        raise NotImplementedError

    def splits(self, labels: np.ndarray, people: pd.DataFrame) -> list[Split]:
        """The folds, checked and numbered. A new repeat starts whenever someone is tested again."""
        splits: list[Split] = []
        repeat, fold, tested = 0, 0, np.zeros(len(labels), bool)
        for train, test in self.pairs(labels, people):
            if np.isin(test, train).any() or not len(test):
                raise InputError(
                    f"{self.cv} tests nobody in some fold, or someone that it trains on."
                )
            if (fewest := np.bincount(labels[train], minlength=2).min()) < MIN_TRAINING:
                raise InputError(
                    f"With cv={self.cv}, a training fold has only {fewest} people of one group; "
                    f"it needs {MIN_TRAINING}."
                )
            if tested[test].any():
                repeat, fold, tested[:] = repeat + 1, 0, False
            splits.append(Split(repeat, fold, train, test))
            fold, tested[test] = fold + 1, True
        if not splits:
            raise InputError(f"{self.cv} gives no fold.")
        return splits

    def annotate(self, rows: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
        """One method's predictions as they are saved. They are indexed by person."""
        if self.by_site:
            return rows.assign(site=cohort.participants["site"].astype(str).to_numpy()[rows.index])
        return rows

    def relabelled(self, cohort: Cohort) -> np.ndarray:
        """The people whose labels a permutation test deals anew."""
        return np.arange(len(cohort))

    def null(
        self,
        rows: pd.DataFrame,
        labellings: Sequence[np.ndarray],
        refit: Callable[[Sequence[np.ndarray]], list[pd.DataFrame]],
    ) -> Iterable[pd.DataFrame]:
        """The predictions under other labels: the whole procedure again, its splitting included."""
        return refit(labellings)
