"""The protocols: who trains and who is tested in each fold."""

import re
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from fcnlab.data import Cohort
from fcnlab.errors import InputError

#: A site with fewer people than this shares its fold with other sites.
SMALLEST_SITE_FOLD = 20
#: Of each class: enough to split a validation part off.
FEWEST_IN_TRAINING = 4


class Split(NamedTuple):
    """One fold."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray


def parse_k_fold(cv: str) -> tuple[int, int] | None:
    """Repeats and folds of ``"RxK"``; None for ``"loo"`` and ``"site"``."""
    if cv in ("loo", "site"):
        return None
    match = re.fullmatch(r"(\d{1,3})x(\d{1,4})", str(cv))
    if not match or int(match[1]) < 1 or int(match[2]) < 2:
        raise InputError(
            f"cv must be loo, site or RxK (R repeats of K >= 2 folds, such as 5x5), got {cv!r}."
        )
    return int(match[1]), int(match[2])


def make_splits(cohort: Cohort, cv: str, seed: int = 0) -> list[Split]:
    """The folds of a protocol. They depend on the cohort and the seed, never on the method.

    Parameters
    ----------
    cv : str
        ``"RxK"`` for R repeats of stratified K-fold, ``"loo"`` for leave-one-out, ``"site"`` for
        leave-one-site-out.
    """
    people, labels = np.arange(len(cohort)), cohort.labels
    smaller_group = np.bincount(labels, minlength=2).min()
    if k_fold := parse_k_fold(cv):
        repeats, k = k_fold
        if smaller_group < k:
            raise InputError(f"{k} folds need {k} people in each group; one has {smaller_group}.")
        folds = RepeatedStratifiedKFold(n_splits=k, n_repeats=repeats, random_state=seed)
        splits = [Split(*divmod(i, k), *pair) for i, pair in enumerate(folds.split(people, labels))]
    else:
        fold_of = people if cv == "loo" else site_folds(cohort)
        splits = [
            Split(0, fold, people[fold_of != fold], people[fold_of == fold])
            for fold in range(fold_of.max() + 1)
        ]
    fewest = min(np.bincount(labels[split.train], minlength=2).min() for split in splits)
    if fewest < FEWEST_IN_TRAINING:
        raise InputError(
            f"With cv={cv}, a training fold has only {fewest} people of one group; "
            f"it needs {FEWEST_IN_TRAINING}."
        )
    return splits


def site_folds(cohort: Cohort) -> np.ndarray:
    """Each person's fold: their site, with small sites bundled, the smallest first."""
    if "site" not in cohort.participants or cohort.participants["site"].isna().any():
        raise InputError("Leaving a site out needs everyone's site, which this cohort lacks.")
    _, sites = np.unique(cohort.participants["site"].astype(str), return_inverse=True)
    if sites.max() == 0:
        raise InputError("Leaving a site out needs at least two sites; this cohort has one.")
    if not np.intersect1d(sites[cohort.labels == 0], sites[cohort.labels == 1]).size:
        raise InputError("No site has both patients and controls, so site and diagnosis are one.")
    folds = sites.copy()
    while True:
        names, sizes = np.unique(folds, return_counts=True)
        if sizes.min() >= SMALLEST_SITE_FOLD or len(names) == 2:
            return np.searchsorted(names, folds)
        smallest, next_smallest = names[np.argsort(sizes, kind="stable")[:2]]
        folds[folds == smallest] = next_smallest
