"""Score several methods on the same folds."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.contract.base import declared
from fcnlab.contract.routing import check_classifier
from fcnlab.data import Cohort, check_scans, load_cohort
from fcnlab.data.cohort import STANDARD
from fcnlab.data.covariates import centred_sites
from fcnlab.errors import InputError
from fcnlab.evaluation import transfer
from fcnlab.evaluation.adjusting import adjusted, with_covariates
from fcnlab.evaluation.findings import gather, importances_of
from fcnlab.evaluation.folds import CrossValidation
from fcnlab.evaluation.metrics import estimates
from fcnlab.evaluation.record import describe
from fcnlab.evaluation.results import Evaluation
from fcnlab.evaluation.saved import COLUMNS, FORMAT, check_output_folder
from fcnlab.evaluation.splits import Split, make_splits, site_shuffles
from fcnlab.methods import make_method
from fcnlab.runtime.cache import code_digest, versions
from fcnlab.runtime.device import resolve_device
from fcnlab.runtime.notices import warn_once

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
    adjust : list of str
        Columns, such as ``site`` and ``age``, whose effects are removed from each method's
        features within each fold. ``length`` is the scan's.
    test : Cohort or folder, optional
        In place of ``cv``, fit once on ``cohort`` and score these people. Those without a
        diagnosis get scores and no metrics. If they lie far outside the training data, they get
        no classes, unless ``adjust`` has ``site``. Permutations then shuffle their labels alone.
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
    adjust = list(dict.fromkeys([adjust] if isinstance(adjust, str) else adjust))
    studies = _studies(cohort, test, adjust)
    cohort, other = studies["training"], studies.get("test")
    if other is None:
        everyone, splits = cohort, make_splits(cohort, cv, seed)
    else:
        everyone, *splits = transfer.joined(cohort, other)
    runs = {}
    for name, method in methods.items():
        estimator = build(method, cohort, seed, profile, device)
        check_classifier(estimator, name)
        if reason := unusable(estimator, everyone):
            raise InputError(f"{name} {reason}.")
        estimator = adjusted(estimator, adjust, name) if adjust else estimator
        runs[name] = CrossValidation(name, estimator, everyone, splits, n_jobs)
        if isinstance(method, str) and ":" in method:
            runs[name].key = None  # A factory is the user's own code.
    record = {
        "format": FORMAT,
        **_described(cohort),
        "test": other and _described(other),
        "private": any(study.private for study in studies.values()),
        "data_digest": everyone.digest,
        "code_digest": code_digest(),
        "versions": versions(),
        "device": "cuda" if any(run.device == "cuda" for run in runs.values()) else "cpu",
        "cv": "test" if other else " ".join(str(cv).split()),
        "seed": seed,
        "permutations": int(permutations),
        "adjust": adjust,
        "differences_adjusted_for": list(dict.fromkeys([*cohort.confounds, *adjust])),
        "predictions_per_method": sum(len(split.test) for split in splits),
        "methods": {
            name: {"marks": _marks(run), "device": run.device, "settings": describe(run.estimator)}
            for name, run in runs.items()
        },
    }
    if out is not None:
        check_output_folder(Path(out), record)

    tables, details, notices, nulls = {}, {}, [], {}
    shift = transfer.shift(everyone, splits[0], adjust) if other else 0.0
    shuffles = [each.labels for each in site_shuffles(cohort, int(permutations), seed)]
    for name, run in list(runs.items()):
        tables[name], details[name], warned = run.fit()
        notices += warned
        if other is not None:
            tables[name] = transfer.tested(tables[name], other, shift, cohort.labels.mean())
        if shuffles and other is None:
            nulls[name] = _null(tables[name], run.refit(shuffles, cv, seed))
        elif other and shuffles and {0, 1} <= set(other.labels):
            nulls[name] = _null(
                tables[name], transfer.shuffled(tables[name], other, permutations, seed)
            )
        run.prepare.cache_clear()
    warn_once(notices)
    record |= {"warnings": list(dict(notices)), "shuffled": nulls, "shift": shift}
    importances = {
        name: importances_of(folds, _regions(runs[name]), len(cohort.atlas))
        for name, folds in details.items()
        if "pattern" in folds[0]
    }
    no_scan = partial(_no_scan, everyone, splits, other)
    findings = partial(gather, studies, record, importances, no_scan)
    evaluation = Evaluation(_stacked(tables), record, details, findings)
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


def _studies(cohort: Cohort, test: Any, adjust: list[str]) -> dict[str, Cohort]:
    if (cohort.labels < 0).any():
        raise InputError("Only a test cohort may have people without a diagnosis.")
    if isinstance(test, str | Path):
        named = [column for column in adjust if column not in (*STANDARD, "length")]
        test = load_cohort(test, undiagnosed=True, more_covariates=named)
    studies = {"training": cohort} | ({} if test is None else {"test": test})
    for name, study in studies.items():
        check_scans(study.series, "series")
        study = transfer.with_site(study, name) if test and "site" in adjust else study
        studies[name] = with_covariates(study, adjust)
    return studies


def _described(cohort: Cohort) -> dict[str, Any]:
    counts = {"patients": 1, "controls": 0, "undiagnosed": -1}
    return {
        "cohort": cohort.name,
        "description": cohort.description,
        **{name: int(np.sum(cohort.labels == label)) for name, label in counts.items()},
        "atlas": cohort.atlas.name,
        "regions": len(cohort.atlas),
        "exclusions": cohort.exclusions,
        "imbalances": cohort.imbalances(),
    }


def _marks(run: CrossValidation) -> list[str]:
    """What must be said wherever this method's score appears, however deeply it is wrapped."""
    adjusting = set().union(*declared(run.estimator, "adjusts_for"))
    folds = ((run.people.iloc[split.train], run.people.iloc[split.test]) for split in run.splits)
    centres = "site" in adjusting and any(centred_sites(*fold) for fold in folds)
    marks = {
        "quick": "quick" in declared(run.estimator, "profile"),
        "adjusted": bool(adjusting),
        "transductive": centres
        or run.plan.transductive
        or any(declared(run.estimator, "transductive")),
    }
    return [mark for mark, applies in marks.items() if applies]


def _regions(run: CrossValidation) -> np.ndarray:
    """The regions whose edges the method reads."""
    kept = np.arange(len(run.cohort.atlas))
    for regions in declared(getattr(run.estimator, "features", None), "regions"):
        kept = kept if regions is None else kept[regions]
    return kept


def _no_scan(cohort: Cohort, splits: list[Split], other: Cohort | None) -> pd.DataFrame:
    """The predictions of the model that sees no scan, on these folds."""
    estimator = make_method("confounds")
    if any(unusable(estimator, cohort.subset(split.train)) for split in splits[:25]):
        return pd.DataFrame(columns=COLUMNS)
    table = CrossValidation("confounds", estimator, cohort, splits, 1).fit()[0]
    return _stacked({"confounds": transfer.tested(table, other) if other else table})


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)


def _null(true: pd.DataFrame, shuffled: list[pd.DataFrame]) -> dict[str, Any]:
    """The metric that a permutation test uses, and its value on each shuffle."""
    metric = "auc" if np.isfinite(estimates(true)["auc"]) else "balanced_accuracy"
    # A shuffle that leaves no score counts as one that did as well.
    scores = np.nan_to_num([estimates(table)[metric] for table in shuffled], nan=1.0)
    return {"metric": metric, "scores": scores.tolist()}
