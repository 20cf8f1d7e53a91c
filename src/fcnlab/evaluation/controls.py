"""Controls that re-run a whole cross-validation: on shuffled labels, and on fewer people."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from fcnlab.data import Cohort
from fcnlab.evaluation.run import evaluate


class PermutationTest(NamedTuple):
    """The score on the true labels, the scores on shuffled ones, and the p-value."""

    observed: float
    null: np.ndarray
    p_value: float


def permutation_test(
    cohort: Cohort, method: Any, n_permutations: int = 199, cv: str = "1x5", **options: Any
) -> PermutationTest:
    """:func:`evaluate` with ``permutations``, for one method; ``options`` go to it."""
    result = evaluate(cohort, {"method": method}, cv, permutations=n_permutations, **options)
    null = result.run["shuffled"]["method"]
    row = result.metrics.set_index("metric").loc[null["metric"]]
    return PermutationTest(row["estimate"], np.array(null["scores"]), row["p"])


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
