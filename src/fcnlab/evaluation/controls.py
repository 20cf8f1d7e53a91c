"""Controls that re-run a whole cross-validation: on shuffled labels, and on fewer people."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from fcnlab.data import Cohort
from fcnlab.evaluation.run import evaluate
from fcnlab.evaluation.statistics import site_shuffles
from fcnlab.progress import progress


class PermutationTest(NamedTuple):
    """The AUC on the true labels, the AUCs on shuffled ones, and the p-value."""

    observed: float
    null: np.ndarray
    p_value: float


def permutation_test(
    cohort: Cohort, method: Any, n_permutations: int = 199, cv: str = "1x5", **options: Any
) -> PermutationTest:
    """How often the whole procedure does as well on labels shuffled within each site.

    The p-value counts the true labels as one permutation, so it is at least
    ``1 / (n_permutations + 1)``. ``options`` go to :func:`evaluate`.
    """

    def auc(people: Cohort) -> float:
        return evaluate(people, {"method": method}, cv, **options).score("method").estimate

    shuffles = site_shuffles(cohort, n_permutations, options.get("seed", 0))
    observed = auc(cohort)
    null = np.array([auc(each) for each in progress(shuffles, "permutations", n_permutations)])
    return PermutationTest(observed, null, (1 + np.sum(null >= observed)) / (1 + n_permutations))


def sample_people(cohort: Cohort, size: int, seed: int = 0) -> Cohort:
    """At most ``size`` people, drawn so that the groups keep their shares."""
    if size >= len(cohort) - 1:
        return cohort
    people = np.arange(len(cohort))
    drawn, _ = train_test_split(people, train_size=size, stratify=cohort.labels, random_state=seed)
    return cohort.subset(np.sort(drawn))


def learning_curve(
    cohort: Cohort, methods: Any, sizes: Iterable[int], cv: str = "1x5", **options: Any
) -> pd.DataFrame:
    """The metrics of :func:`evaluate` on a sample of each size, with a column ``people``."""
    samples = [sample_people(cohort, size, options.get("seed", 0)) for size in sizes]
    return pd.concat(
        [
            evaluate(sample, methods, cv, **options).metrics.assign(people=len(sample))
            for sample in samples
        ],
        ignore_index=True,
    )
