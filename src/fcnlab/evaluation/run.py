"""Score several methods on the same folds."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.cache import code_digest, versions
from fcnlab.classifiers.base import declared
from fcnlab.classifiers.routing import check_classifier
from fcnlab.data import Cohort, check_scans
from fcnlab.device import resolve_device
from fcnlab.errors import InputError
from fcnlab.evaluation.folds import CrossValidation
from fcnlab.evaluation.metrics import estimates
from fcnlab.evaluation.record import describe
from fcnlab.evaluation.results import Evaluation
from fcnlab.evaluation.saved import FORMAT, check_output_folder
from fcnlab.evaluation.splits import make_splits, site_shuffles
from fcnlab.methods import make_method
from fcnlab.notices import warn_once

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
    out: str | Path | None = None,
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
        p-value of each method's AUC, or under leave-one-out of its balanced accuracy.
    out : path, optional
        Where to save. A folder that would be refused is refused before any work.
    """
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be between 0 and 2**32 - 1, got {seed}.")
    if permutations not in range(MOST_PERMUTATIONS + 1):
        raise InputError(f"permutations must be 0 to {MOST_PERMUTATIONS}, got {permutations}.")
    if device not in ("auto", "cpu"):
        resolve_device(device)
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    if not methods:
        raise InputError("Give at least one method.")
    check_scans(cohort.series, "series")
    splits, runs = make_splits(cohort, cv, seed), {}
    for name, method in methods.items():
        estimator = build(method, cohort, seed, profile, device)
        check_classifier(estimator, name)
        if reason := unusable(estimator, cohort):
            raise InputError(f"{name} {reason}.")
        runs[name] = CrossValidation(name, estimator, cohort, splits, n_jobs)
        if isinstance(method, str) and ":" in method:
            runs[name].key = None  # A factory is the user's own code.
    record = {
        "format": FORMAT,
        "cohort": cohort.name,
        "description": cohort.description,
        "private": cohort.private,
        "patients": int(np.sum(cohort.labels == 1)),
        "controls": int(np.sum(cohort.labels == 0)),
        "exclusions": cohort.exclusions,
        "imbalances": cohort.imbalances(),
        "data_digest": cohort.digest,
        "code_digest": code_digest(),
        "versions": versions(),
        "device": "cuda" if any(run.device == "cuda" for run in runs.values()) else "cpu",
        "cv": " ".join(str(cv).split()),
        "seed": seed,
        "permutations": int(permutations),
        "predictions_per_method": sum(len(split.test) for split in splits),
        "methods": {
            name: {"marks": _marks(run), "device": run.device, "settings": describe(run.estimator)}
            for name, run in runs.items()
        },
    }
    if out is not None:
        check_output_folder(Path(out), record)

    tables, details, notices, nulls = {}, {}, [], {}
    shuffles = [each.labels for each in site_shuffles(cohort, int(permutations), seed)]
    for name, run in list(runs.items()):
        tables[name], details[name], warned = run.fit()
        notices += warned
        if shuffles:
            nulls[name] = _null(tables[name], run.refit(shuffles, cv, seed))
        run.prepare.cache_clear()
    warn_once(notices)
    predictions = pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)
    record |= {"warnings": list(dict(notices)), "shuffled": nulls}
    evaluation = Evaluation(predictions, record, details)
    if out is not None:
        evaluation.save(out)
    return evaluation


def unusable(estimator: Any, cohort: Cohort) -> str | None:
    """Why this cohort gives the estimator nothing to read, as the end of a sentence; or None."""
    if not cohort.has_signals and any(declared(estimator, "needs_signals")):
        return "needs time series, and this cohort has only matrices"
    reasons = (lacks(cohort) for lacks in declared(estimator, "lacks"))
    return next(filter(None, reasons), None)


def build(method: Any, cohort: Cohort, seed: int, profile: str, device: str) -> Any:
    """The estimator that a name, ``module:factory`` or an estimator stands for."""
    if not isinstance(method, str):
        return method
    if ":" not in method:
        return make_method(method, cohort.atlas, seed, profile, device)
    module, _, attribute = method.partition(":")
    try:
        factory = getattr(import_module(module), attribute)
        accepted = signature(factory).parameters
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot load the method {method}: {error}.") from error
    offered = {"atlas": cohort.atlas, "seed": seed}
    return factory(**{key: value for key, value in offered.items() if key in accepted})


def _marks(run: CrossValidation) -> list[str]:
    """What must be said wherever this method's score appears, however deeply it is wrapped."""
    marks = {
        "quick": "quick" in declared(run.estimator, "profile"),
        "transductive": run.plan.transductive or any(declared(run.estimator, "transductive")),
    }
    return [mark for mark, applies in marks.items() if applies]


def _null(true: pd.DataFrame, shuffled: list[pd.DataFrame]) -> dict[str, Any]:
    """The metric that a permutation test uses, and its value on each shuffle."""
    metric = "auc" if np.isfinite(estimates(true)["auc"]) else "balanced_accuracy"
    # A shuffle that leaves no score counts as one that did as well.
    scores = np.nan_to_num([estimates(table)[metric] for table in shuffled], nan=1.0)
    return {"metric": metric, "scores": scores.tolist()}
