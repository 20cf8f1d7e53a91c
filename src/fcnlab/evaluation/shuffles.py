"""Labels dealt out anew, so that there is nothing to learn."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fcnlab.data import Cohort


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
    return (
        shuffle_labels(cohort, each, within_sites=True) for each in shuffling_seeds(count, seed)
    )


def shuffling_seeds(count: int, seed: int) -> np.ndarray:
    """A seed for each of this many shuffles."""
    return np.random.default_rng(seed).integers(2**32, size=count)


def shuffled_order(people: int, rng: np.random.Generator, sites: ArrayLike | None) -> np.ndarray:
    """A random order of the people, in which each moves only within their site, if known."""
    blocks = np.zeros(people) if sites is None else pd.factorize(np.asarray(sites))[0]
    order = np.arange(people)
    for block in np.unique(blocks):
        order[blocks == block] = rng.permutation(order[blocks == block])
    return order
