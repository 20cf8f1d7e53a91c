"""Fit one estimator on every fold, with the test labels out of reach."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from fcnlab.contract.base import declared
from fcnlab.contract.plan import Fold, FoldResult, Plan, plan_of
from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.evaluation.record import cache_key, settle_device, uses_gpu
from fcnlab.evaluation.splits import Split, leaves_one_out, leaves_sites_out, split_people
from fcnlab.runtime.dask import clients
from fcnlab.runtime.executor import execute
from fcnlab.runtime.memory import copies_that_fit
from fcnlab.runtime.notices import Notice

#: Leave-one-out's models are nearly the same, so only this many are explained.
LEAVE_ONE_OUT_EXPLAINED = 10


class CrossValidation:
    """One estimator on one cohort's folds. Making it refuses work that cannot fit in memory.

    Attributes
    ----------
    estimator
        A clone, with its device settled.
    device : str
        Where it really works.
    plan : Plan
    """

    def __init__(
        self, name: str, estimator: Any, cohort: Cohort, splits: list[Split], n_jobs: int
    ) -> None:
        self.name, self.cohort, self.splits = name, cohort, splits
        self.estimator, self.device = settle_device(estimator)
        self.plan = plan_of(self.estimator, leaves_one_out(splits, len(cohort)))
        self.key = cache_key(self.estimator, cohort.digest, self.plan.leave_one_out)
        self.people = cohort.visible
        self.prepare = cache(partial(self.plan.prepare, cohort.series))
        # One process has the GPU, and shares its CPU work out over threads.
        cores, on_gpu = joblib.effective_n_jobs(n_jobs), uses_gpu(self.plan.fitted_per_fold)
        self.workers: int = 1 if on_gpu else cores
        self.threads: int = cores if on_gpu else 1
        if not clients:
            regions = len(cohort.atlas)
            each = sum(size(regions) for size in declared(estimator, "bytes_per_person"))
            self.workers = min(self.workers, copies_that_fit(name, each, len(cohort), regions))

    def fit(self) -> tuple[pd.DataFrame, list[dict[str, Any]], list[Notice]]:
        """The predictions, what each fold's model learned, and the warnings."""
        labels, task = self.cohort.labels, partial(_run, self.plan, self.people)
        jobs = _batches(self.plan, self.splits, labels, explain=True)
        batches, notices = execute(
            self.name, task, jobs, self.prepare, self.key, self.workers, self.threads
        )
        results = [result for batch in batches for result in batch]
        table = _predictions(self.plan, self.people, labels, self.splits, results)
        if not (np.isfinite(table["score"]).all() and table["predicted"].isin([0, 1]).all()):
            raise InputError(
                f"{self.name} gave a score that is not finite, or a class other than 0 and 1."
            )
        return table.astype({"predicted": int}), [result.learned for result in results], notices

    def refit(self, labellings: Sequence[np.ndarray], cv: Any, seed: int) -> list[pd.DataFrame]:
        """The predictions of the whole procedure, its splitting included, on other labels."""
        task = partial(_run_anew, self.plan, self.people, cv, seed)
        key = self.key and joblib.hash((self.key, cv, seed))
        name = f"{self.name}, shuffled"
        return execute(name, task, labellings, self.prepare, key, self.workers, self.threads)[0]


def _batches(
    plan: Plan, splits: list[Split], labels: np.ndarray, explain: bool = False
) -> list[list[Fold]]:
    step = -(-len(splits) // LEAVE_ONE_OUT_EXPLAINED) if plan.leave_one_out else 1
    folds = [
        Fold(split.train, labels[split.train], split.test, explain and not place % step)
        for place, split in enumerate(splits)
    ]
    return [folds] if plan.together else [[fold] for fold in folds]


def _run(plan: Plan, people: pd.DataFrame, folds: list[Fold], data: Any) -> list[FoldResult]:
    return plan.run(data, people, folds)


def _run_anew(
    plan: Plan, people: pd.DataFrame, cv: Any, seed: int, labels: np.ndarray, data: Any
) -> pd.DataFrame:
    splits = split_people(labels, people, cv, seed)
    batches = _batches(plan, splits, labels)
    results = [result for folds in batches for result in plan.run(data, people, folds)]
    return _predictions(plan, people, labels, splits, results)


def _predictions(
    plan: Plan,
    people: pd.DataFrame,
    labels: np.ndarray,
    splits: list[Split],
    results: list[FoldResult],
) -> pd.DataFrame:
    tested = np.concatenate([split.test for split in splits])
    sizes = [len(split.test) for split in splits]
    columns = {
        "repeat": np.repeat([split.repeat for split in splits], sizes),
        "fold": np.repeat([split.fold for split in splits], sizes),
        "participant_id": people["participant_id"].astype(str).to_numpy()[tested],
        "label": labels[tested],
        "score": np.concatenate([result.scores for result in results]),
        "predicted": np.concatenate([result.predicted for result in results]),
    }
    if plan.leave_one_out:
        columns["baseline"] = np.array([result.baseline for result in results])
    elif leaves_sites_out(splits, people):
        columns["site"] = people["site"].astype(str).to_numpy()[tested]
    return pd.DataFrame(columns)
