"""Score several methods on the same folds."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from fcnlab.data import Cohort, load_cohort
from fcnlab.data.cohort import further_columns
from fcnlab.errors import InputError
from fcnlab.evaluation import record
from fcnlab.evaluation.findings import gather
from fcnlab.evaluation.folds import CrossValidation, Outcome
from fcnlab.evaluation.identity import source_digest
from fcnlab.evaluation.results import Evaluation
from fcnlab.evaluation.saved import COLUMNS, check_output_folder
from fcnlab.evaluation.trial import Trial
from fcnlab.methods import make_method
from fcnlab.methods.descriptions import chosen, description
from fcnlab.methods.resolving import by_name, is_factory, resolved, unusable, with_covariates
from fcnlab.runtime.device import resolve_device
from fcnlab.runtime.notices import collect_warnings, warn_once

MOST_PERMUTATIONS = 9999


def evaluate(
    cohort: Cohort,
    methods: Mapping[str, Any] | Iterable[str],
    cv: Any = "5x5",
    *,
    seed: int = 0,
    profile: str = "quick",
    device: str = "auto",
    n_jobs: int = -1,
    permutations: int = 0,
    adjust: Sequence[str] = (),
    test: Cohort | str | Path | None = None,
    out: str | Path | None = None,
    command: str | None = None,
) -> Evaluation:
    """Cross-validate each method on shared folds.

    The scores are those of a plain loop that clones, fits and scores, unless they are marked
    ``transductive``.

    Parameters
    ----------
    cohort : Cohort
    methods : dict or list
        Names mapped to scikit-learn classifiers of time series, or just names: those of
        ``make_method``, or ``module:factory`` for a function that returns a classifier. A factory
        is given ``atlas`` and ``seed`` if it has such parameters. Only the library's own methods
        are cached.
    cv : str or scikit-learn splitter
        ``"RxK"``, ``"loo"``, ``"site"``, or a splitter; see :func:`make_splits`.
    seed : int
        Fixes the folds, and seeds the methods given by name.
    profile, device : str
        For the methods given by name.
    n_jobs : int
        Worker processes; -1 is one per core.
    permutations : int
        Repeat the whole procedure on this many shuffles of the labels within sites, for a
        p-value of each method's AUC, or under leave-one-out of its balanced accuracy. With
        ``adjust``, the labels are drawn to follow the covariates, and the matched AUC is tested.
    adjust : list of str
        Columns, such as ``site`` and ``age``, whose effects are removed from each method's
        features within each fold. ``length`` is the scan's. The matched AUC then takes the AUC's
        place, and adjusting is refused if the groups overlap too little to have one.
    test : Cohort or folder, optional
        In place of ``cv``, fit once on ``cohort`` and score these people. Those without a
        diagnosis get scores and no metrics. If they lie far outside the training data, they get
        no classes, unless ``adjust`` has ``site``. Permutations then shuffle their labels alone.
    out : path, optional
        Where to save. A folder that would be refused is refused before any work.
    command : str, optional
        The command line that asked for this run, for its record.
    """
    _check_options(seed, permutations, device)
    adjust, options = _listed(adjust), {"seed": seed, "profile": profile, "device": device}
    with collect_warnings() as notices:
        trial, runs = Trial(cohort, _test_cohort(test, adjust), cv, adjust, seed), {}
        told = {}
        for name, method in by_name(methods).items():
            estimator = resolved(name, method, trial.cohort, trial.adjust, **options)
            runs[name] = CrossValidation(name, estimator, trial, n_jobs, not is_factory(method))
            code = estimator, is_factory(method) and resolve_name(method)
            told[name] = description(estimator) | {"source_digest": source_digest(*code)}
        run = record.planned(trial, runs, told, permutations, command)
        if out is not None:
            check_output_folder(Path(out), run)
        labellings = trial.labellings(int(permutations))
        outcomes = {name: each.run(labellings) for name, each in runs.items()}
    warn_once(notices)

    details = {name: outcome.details for name, outcome in outcomes.items()}
    choices = {name: chosen(each.estimator, details[name]) for name, each in runs.items()}
    run = record.finished(run, trial, outcomes, choices, notices)
    findings = partial(gather, trial.studies, run, details, partial(_no_scan, trial))
    evaluation = Evaluation(_stacked(outcomes), run, details, findings)
    if out is not None:
        evaluation.save(out)
    return evaluation


def _check_options(seed: int, permutations: int, device: str) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be between 0 and 2**32 - 1, got {seed}.")
    if permutations not in range(MOST_PERMUTATIONS + 1):
        raise InputError(f"permutations must be 0 to {MOST_PERMUTATIONS}, got {permutations}.")
    if device not in ("auto", "cpu"):
        resolve_device(device)


def _listed(columns: Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _test_cohort(test: Cohort | str | Path | None, adjust: list[str]) -> Cohort | None:
    if not isinstance(test, str | Path):
        return test
    return load_cohort(test, undiagnosed=True, more_covariates=further_columns(adjust))


def _no_scan(trial: Trial) -> pd.DataFrame:
    """The predictions of the model that sees no scan, on the same folds."""
    estimator = with_covariates(make_method("confounds"), trial.cohort)
    if any(unusable(estimator, trial.cohort.subset(split.train)) for split in trial.splits[:25]):
        return pd.DataFrame(columns=COLUMNS)
    return _stacked({"confounds": CrossValidation("confounds", estimator, trial, 1).run()})


def _stacked(outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    tables = {name: outcome.predictions for name, outcome in outcomes.items()}
    return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)
