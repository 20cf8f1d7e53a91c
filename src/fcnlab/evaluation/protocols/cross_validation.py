"""The three protocols that have a name: k-fold, leave-one-out and leaving sites out."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from fcnlab.errors import InputError
from fcnlab.evaluation.protocols.base import MOST_FOLDS, UNMEASURED, Protocol

#: A site with fewer people than this shares its fold with other sites.
SMALLEST_SITE_FOLD = 20
LUCKY_TOGETHER = "no interval, since leave-one-out fits are lucky or unlucky together"
TEST_FIRST = (
    "Judge by the permutation test: leave-one-out can bias accuracy and the rates in either "
    "direction, and has no AUC."
)
AUC_FIRST = (
    "Judge by the AUC, which compares people of the same site: sites that differ in their share "
    "of patients can bias accuracy and the rates in either direction."
)


class KFold(Protocol, frozen=True):
    """Repeats of stratified k-fold cross-validation."""

    kind: Literal["k-fold"] = "k-fold"
    repeats: int
    folds: int
    seed: int

    @property
    def cv(self) -> str:
        return f"{self.repeats}x{self.folds}"

    @property
    def sentence(self) -> str:
        repeats = f"{self.repeats} repeat{'s' * (self.repeats > 1)}"
        return (
            f"Scores come from {repeats} of stratified {self.folds}-fold cross-validation "
            f"(seed {self.seed}), on the same folds for every method."
        )

    def no_interval(self, metric: str) -> str:
        return UNMEASURED if self.folds > MOST_FOLDS else ""

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        if (smaller := np.bincount(labels, minlength=2).min()) < (k := self.folds):
            raise InputError(f"{k} folds need {k} people in each group; one has {smaller}.")
        folds = RepeatedStratifiedKFold(n_splits=k, n_repeats=self.repeats, random_state=self.seed)
        return folds.split(labels, labels)


class LeaveOneOut(Protocol, frozen=True):
    """Each person in turn is scored by a fit to everyone else."""

    kind: Literal["leave-one-out"] = "leave-one-out"

    @property
    def cv(self) -> str:
        return "loo"

    @property
    def sentence(self) -> str:
        return "Scores come from leave-one-out cross-validation."

    @property
    def advice(self) -> str:
        return TEST_FIRST

    @property
    def leaves_one_out(self) -> bool:
        return True

    def no_interval(self, metric: str) -> str:
        return LUCKY_TOGETHER

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        return _each_left_out(np.arange(len(labels)))


class Sites(Protocol, frozen=True):
    """Each site in turn is scored by a fit to the others. Small sites are left out together."""

    kind: Literal["sites"] = "sites"
    sites: int
    folds: int

    @classmethod
    def of(cls, labels: np.ndarray, people: pd.DataFrame) -> Self:
        """The protocol for these people's sites."""
        sites = site_codes(labels, people)
        return cls(sites=len(set(sites)), folds=len(set(_bundled(sites))))

    @property
    def cv(self) -> str:
        return "site"

    @property
    def sentence(self) -> str:
        if self.sites == self.folds:
            return f"Scores come from leaving out each of the {self.sites} sites in turn."
        return (
            f"Scores come from leaving out whole sites: the {self.sites} sites were bundled into "
            f"{self.folds} folds, as a site of under {SMALLEST_SITE_FOLD} people shares its fold."
        )

    @property
    def advice(self) -> str:
        return AUC_FIRST

    @property
    def by_site(self) -> bool:
        return True

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        return _each_left_out(_bundled(site_codes(labels, people)))


def site_codes(labels: np.ndarray, people: pd.DataFrame) -> np.ndarray:
    """Each person's site as a number. It is refused unless leaving one out can tell anything."""
    if "site" not in people or people["site"].isna().any():
        raise InputError("Leaving a site out needs everyone's site, which this cohort lacks.")
    _, sites = np.unique(people["site"].astype(str), return_inverse=True)
    if sites.max() == 0:
        raise InputError("Leaving a site out needs at least two sites; this cohort has one.")
    if not np.intersect1d(sites[labels == 0], sites[labels == 1]).size:
        raise InputError("No site has both patients and controls, so site and diagnosis are one.")
    return sites


def _bundled(sites: np.ndarray) -> np.ndarray:
    """Each person's fold: their site, with small sites bundled, the smallest first."""
    folds = sites.copy()
    while True:
        names, sizes = np.unique(folds, return_counts=True)
        if sizes.min() >= SMALLEST_SITE_FOLD or len(names) == 2:
            return folds
        smallest, next_smallest = names[np.argsort(sizes, kind="stable")[:2]]
        folds[folds == smallest] = next_smallest


def _each_left_out(folds: np.ndarray) -> Iterable[tuple[Any, Any]]:
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds))
