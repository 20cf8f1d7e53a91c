"""``adjust=``: which columns may be removed, and where in an estimator that happens."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.method import Method


def adjusted(estimator: Any, columns: Sequence[str], name: str) -> Any:
    """A clone that removes these columns' effects from what its classifier reads."""
    if isinstance(estimator, Method) and estimator.features is not None:
        method = clone(estimator)
        method.adjust = tuple(columns)
        return method
    if type(estimator) is Pipeline and len(estimator) > 1:
        *features, last = clone(estimator).steps
        return Pipeline([*features, ("adjustment", Adjustment(tuple(columns))), last])
    raise InputError(
        f"{name} exposes no features, so it cannot be adjusted. Score it without adjusting, or "
        "give it as a Method or a Pipeline whose last step is the classifier."
    )


def with_covariates(cohort: Cohort, columns: Sequence[str]) -> Cohort:
    """The cohort with these columns visible; ``length`` is each scan's. A diagnosis is refused."""
    people = cohort.participants
    if "length" in columns and "length" not in people:
        people = people.assign(length=list(map(len, cohort.series)))
    for column in columns:
        if column not in people or people[column].isna().all():
            known = ", ".join([*cohort.visible.columns[1:], "length"])
            raise InputError(
                f"There is no {column} to adjust for; there are {known}. To read another column "
                "of a folder's table, name it in covariates."
            )
        pairs = pd.crosstab(people[column], cohort.labels)
        is_copy = pairs.shape == (2, 2) and (pairs > 0).sum(axis=None).sum() == 2
        if column in ("group", "participant_id") or (
            is_copy and column not in ("site", "sex", "length")
        ):
            raise InputError(f"{column} gives the diagnosis away, so it cannot be adjusted for.")
    unnamed = [column for column in columns if column not in cohort.visible]
    return replace(cohort, participants=people, covariates=(*cohort.covariates, *unnamed))
