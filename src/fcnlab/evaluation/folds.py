"""Fit one estimator on every fold, with the test labels out of reach."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from fcnlab.contract import Fold, FoldResult, Plan, traits
from fcnlab.contract.plan import plan_of
from fcnlab.data.covariates import centred_sites
from fcnlab.errors import InputError
from fcnlab.evaluation.identity import cache_key
from fcnlab.evaluation.placement import on_gpu, settled
from fcnlab.evaluation.protocols import Protocol, Split, Splitter
from fcnlab.evaluation.trial import Trial
from fcnlab.runtime.dask import clients
from fcnlab.runtime.device import processes_on_gpu
from fcnlab.runtime.executor import execute
from fcnlab.runtime.memory import copies_that_fit
from fcnlab.runtime.notices import warn_once

#: Leave-one-out's models are nearly the same, so only this many are explained.
LEAVE_ONE_OUT_EXPLAINED = 10


class Outcome(NamedTuple):
    """One method's predictions, what each fold's model learned, and its scores under the null."""

    predictions: pd.DataFrame
    details: list[dict[str, Any]]
    null: list[float]


class CrossValidation:
    """One estimator on a trial's folds. Making it refuses work that cannot fit in memory.

    Attributes
    ----------
    estimator
        A clone, with its devices settled.
    plan : Plan
    """

    def __init__(
        self, name: str, estimator: Any, trial: Trial, n_jobs: int, cached: bool = True
    ) -> None:
        self.name, self.trial = name, trial
        cohort, leave_one_out = trial.cohort, trial.protocol.leaves_one_out
        self.estimator = settled(estimator, leave_one_out)
        self.plan, self.people = plan_of(self.estimator, leave_one_out), cohort.visible
        self.key = cache_key(self.estimator, trial.digest, leave_one_out) if cached else None
        self.workers: int = joblib.effective_n_jobs(n_jobs)
        if on_gpu(self.plan.fitted_per_fold):
            self.workers = 1 if self.plan.together else min(self.workers, processes_on_gpu())
        if not clients:
            regions = len(cohort.atlas)
            each = traits(self.estimator).bytes_per_person(regions)
            self.workers = min(self.workers, copies_that_fit(name, each, len(cohort), regions))

    @property
    def device(self) -> str:
        """Where it really works."""
        return "cuda" if on_gpu(self.estimator) else "cpu"

    @property
    def marks(self) -> list[str]:
        """What must be said wherever its score appears, as far as that is known before fitting."""
        declared, people = traits(self.estimator), self.people
        centres = "site" in declared.adjusts_for and any(
            centred_sites(people.iloc[split.train], people.iloc[split.test])
            for split in self.trial.splits
        )
        marks = {
            "quick": declared.quick,
            "adjusted": declared.adjusts_for,
            "transductive": centres or self.plan.transductive or declared.transductive,
        }
        return [mark for mark, applies in marks.items() if applies]

    def run(self, labellings: Sequence[np.ndarray] = ()) -> Outcome:
        """Fit and score on the true labels, and then as the protocol asks under these others."""
        trial, labels = self.trial, self.trial.cohort.labels
        prepare = cache(partial(self.plan.prepare, trial.cohort.series))
        jobs = _batches(self.plan, trial.protocol, trial.splits, labels, explain=True)
        task = partial(_run, self.plan, self.people)
        batches, notices = execute(self.name, task, jobs, prepare, self.key, self.workers)
        warn_once(notices)
        results = [result for batch in batches for result in batch]
        rows = _predictions(self.people, labels, trial.splits, results)
        if not (np.isfinite(rows["score"]).all() and rows["predicted"].isin([0, 1]).all()):
            raise InputError(
                f"{self.name} gave a score that is not finite, or a class other than 0 and 1."
            )
        rows = rows.astype({"predicted": int})
        shuffled = trial.protocol.null(rows, labellings, partial(self._refit, prepare))
        null = [trial.null_score(each) for each in shuffled]
        return Outcome(trial.table(rows), [result.learned for result in results], null)

    def _refit(self, prepare: Any, labellings: Sequence[np.ndarray]) -> list[pd.DataFrame]:
        protocol = self.trial.protocol
        task = partial(_run_anew, self.plan, self.people, protocol)
        is_ours = self.key and not isinstance(protocol, Splitter)
        key = joblib.hash((self.key, protocol.model_dump())) if is_ours else None
        return execute(f"{self.name}, shuffled", task, labellings, prepare, key, self.workers)[0]


def _batches(
    plan: Plan, protocol: Protocol, splits: list[Split], labels: np.ndarray, explain: bool = False
) -> list[list[Fold]]:
    step = -(-len(splits) // LEAVE_ONE_OUT_EXPLAINED) if protocol.leaves_one_out else 1
    folds = [
        Fold(split.train, labels[split.train], split.test, explain and not place % step)
        for place, split in enumerate(splits)
    ]
    return [folds] if plan.together else [[fold] for fold in folds]


def _run(plan: Plan, people: pd.DataFrame, folds: list[Fold], data: Any) -> list[FoldResult]:
    return plan.run(data, people, folds)


def _run_anew(
    plan: Plan, people: pd.DataFrame, protocol: Protocol, labels: np.ndarray, data: Any
) -> pd.DataFrame:
    splits = protocol.splits(labels, people)
    batches = _batches(plan, protocol, splits, labels)
    results = [result for folds in batches for result in plan.run(data, people, folds)]
    return _predictions(people, labels, splits, results)


def _predictions(
    people: pd.DataFrame, labels: np.ndarray, splits: list[Split], results: list[FoldResult]
) -> pd.DataFrame:
    """A row per prediction, indexed by the person's place in the cohort."""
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
    return pd.DataFrame(columns, tested)
