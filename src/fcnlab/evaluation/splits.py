"""The protocols: who trains and who is tested in each fold, and how labels are shuffled."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.utils.metadata_routing import get_routing_for_object

from fcnlab.data import Cohort
from fcnlab.data.cohort import MIN_TRAINING
from fcnlab.errors import InputError

#: A site with fewer people than this shares its fold with other sites.
SMALLEST_SITE_FOLD = 20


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


def make_splits(cohort: Cohort, cv: Any, seed: int = 0) -> list[Split]:
    """The folds of a protocol. They depend on the cohort and the seed, never on the method.

    Parameters
    ----------
    cv : str or scikit-learn splitter
        ``"RxK"`` for R repeats of stratified K-fold, ``"loo"`` for leave-one-out, ``"site"`` for
        leave-one-site-out. A splitter that needs groups gets the sites, and starts a new repeat
        whenever it tests someone again.
    """
    return split_people(cohort.labels, cohort.participants, cv, seed)


def split_people(labels: np.ndarray, people: pd.DataFrame, cv: Any, seed: int) -> list[Split]:
    """:func:`make_splits`, for labels that need not be the cohort's own."""
    splits: list[Split] = []
    repeat, fold, tested = 0, 0, np.zeros(len(labels), bool)
    for train, test in _pairs(labels, people, cv, seed):
        if np.isin(test, train).any() or not len(test):
            raise InputError(f"{cv} tests nobody in some fold, or someone that it trains on.")
        if (fewest := np.bincount(labels[train], minlength=2).min()) < MIN_TRAINING:
            raise InputError(
                f"With cv={cv}, a training fold has only {fewest} people of one group; "
                f"it needs {MIN_TRAINING}."
            )
        if tested[test].any():
            repeat, fold, tested[:] = repeat + 1, 0, False
        splits.append(Split(repeat, fold, train, test))
        fold, tested[test] = fold + 1, True
    if not splits:
        raise InputError(f"{cv} gives no fold.")
    return splits


def leaves_sites_out(splits: list[Split], people: pd.DataFrame) -> bool:
    """Whether no test person's site is ever trained on."""
    if "site" not in people or people["site"].isna().any():
        return False
    sites = pd.factorize(people["site"].astype(str))[0]
    return not any(np.isin(sites[split.test], sites[split.train]).any() for split in splits)


def leaves_one_out(splits: list[Split], n_people: int) -> bool:
    """Whether each person in turn is tested on a fit to everyone else."""
    whole = all(len(split.train) == n_people - 1 and not split.repeat for split in splits)
    return whole and len(splits) == n_people


def shuffle_labels(cohort: Cohort, seed: int, within_sites: bool = False) -> Cohort:
    """The same scans with the diagnoses dealt out anew, so that nothing can be learned.

    ``within_sites`` keeps each site's share of patients, which a method can then still learn.
    """
    sites = cohort.participants.get("site") if within_sites else None
    donors = shuffled_order(len(cohort), np.random.default_rng(seed), sites)
    groups = cohort.participants["group"].to_numpy()[donors]
    participants = cohort.participants.assign(group=groups)
    return replace(cohort, labels=cohort.labels[donors], participants=participants)


def site_shuffles(cohort: Cohort, count: int, seed: int) -> Iterator[Cohort]:
    """The null of a permutation test: this many shuffles of the labels within sites."""
    seeds = np.random.default_rng(seed).integers(2**32, size=count)
    return (shuffle_labels(cohort, each, within_sites=True) for each in seeds)


def shuffled_order(people: int, rng: np.random.Generator, sites: ArrayLike | None) -> np.ndarray:
    """A random order of the people, in which each moves only within their site, if known."""
    blocks = np.zeros(people) if sites is None else pd.factorize(np.asarray(sites))[0]
    order = np.arange(people)
    for block in np.unique(blocks):
        order[blocks == block] = rng.permutation(order[blocks == block])
    return order


def _pairs(labels: np.ndarray, people: pd.DataFrame, cv: Any, seed: int) -> list[tuple[Any, Any]]:
    everyone = np.arange(len(labels))
    if hasattr(cv, "get_n_splits"):
        by_groups = get_routing_for_object(cv).consumes("split", ["groups"])
        groups = _sites(labels, people) if by_groups else None
        try:
            return list(cv.split(everyone, labels, groups))
        except ValueError as error:
            raise InputError(f"{cv} cannot split this cohort: {error}") from error
    if k_fold := parse_k_fold(cv):
        repeats, k = k_fold
        if (smaller := np.bincount(labels, minlength=2).min()) < k:
            raise InputError(f"{k} folds need {k} people in each group; one has {smaller}.")
        folds = RepeatedStratifiedKFold(n_splits=k, n_repeats=repeats, random_state=seed)
        return list(folds.split(everyone, labels))
    fold_of = everyone if cv == "loo" else _bundled(_sites(labels, people))
    return [(everyone[fold_of != fold], everyone[fold_of == fold]) for fold in np.unique(fold_of)]


def _sites(labels: np.ndarray, people: pd.DataFrame) -> np.ndarray:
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
