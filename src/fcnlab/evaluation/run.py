"""Score several methods on the same folds."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.cache import code_digest, versions
from fcnlab.data import Cohort
from fcnlab.device import resolve_device
from fcnlab.errors import InputError
from fcnlab.evaluation.folds import (
    FoldResult,
    fit_folds,
    follows_nested_protocol,
    learns_from_people,
    nested_folds,
)
from fcnlab.evaluation.notices import warn_once
from fcnlab.evaluation.results import FORMAT, Evaluation, check_output_folder
from fcnlab.evaluation.settings import describe, is_cacheable
from fcnlab.evaluation.splits import Split, make_splits
from fcnlab.methods import make_method


def evaluate(
    cohort: Cohort,
    methods: Mapping[str, Any] | Iterable[str],
    cv: str = "5x5",
    *,
    seed: int = 0,
    profile: str = "quick",
    device: str = "auto",
    n_jobs: int = -1,
    out: str | Path | None = None,
) -> Evaluation:
    """Cross-validate each method on shared folds.

    Parameters
    ----------
    cohort : Cohort
    methods : dict or list
        Names mapped to scikit-learn classifiers of time series, or just names: those of
        ``make_method``, or ``module:factory`` for a function that returns a classifier. A factory
        is given ``atlas`` and ``seed`` if it has such parameters. Only the library's own methods
        are cached.
    cv : str
        ``"RxK"``, ``"loo"`` or ``"site"``; see :func:`make_splits`.
    seed : int
        Fixes the folds, and seeds the methods given by name.
    profile, device : str
        For the methods given by name.
    n_jobs : int
        Processes for work long enough to need them; -1 is one per core.
    out : path, optional
        Where to save. A folder that would be refused is refused before any work.
    """
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be between 0 and 2**32 - 1, got {seed}.")
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    if not methods:
        raise InputError("Give at least one method.")
    splits = make_splits(cohort, cv, seed)
    estimators = {
        name: _build(method, cohort, seed, profile, device) for name, method in methods.items()
    }
    run = {
        "format": FORMAT,
        "cohort": cohort.name,
        "description": cohort.description,
        "private": cohort.private,
        "patients": int(np.sum(cohort.labels == 1)),
        "controls": int(np.sum(cohort.labels == 0)),
        "exclusions": cohort.exclusions,
        "data_digest": cohort.digest,
        "code_digest": code_digest(),
        "versions": versions(),
        "device": resolve_device(device).type,
        "cv": cv,
        "seed": seed,
        "predictions_per_method": sum(len(split.test) for split in splits),
        "methods": {
            name: {"marks": _marks(estimator, cv), "settings": describe(estimator)}
            for name, estimator in estimators.items()
        },
    }
    if out is not None:
        check_output_folder(Path(out), run)

    folds = {}
    for name, estimator in estimators.items():
        from_factory = isinstance(methods[name], str) and ":" in methods[name]
        use_cache = is_cacheable(estimator) and not from_factory
        if follows_nested_protocol(estimator, cv):
            folds[name] = nested_folds(estimator, cohort, use_cache)
        else:
            folds[name] = fit_folds(name, estimator, cohort, splits, use_cache, n_jobs)

    notices = [notice for results in folds.values() for fold in results for notice in fold.warnings]
    warn_once(notices)
    tables = [_predictions(name, cohort, splits, results, cv) for name, results in folds.items()]
    evaluation = Evaluation(
        pd.concat(tables, ignore_index=True),
        run | {"warnings": list(dict(notices))},
        {name: [fold.details for fold in results] for name, results in folds.items()},
    )
    if out is not None:
        evaluation.save(out)
    return evaluation


def _build(method: Any, cohort: Cohort, seed: int, profile: str, device: str) -> Any:
    estimator = method
    if isinstance(method, str) and ":" in method:
        module, _, attribute = method.partition(":")
        try:
            factory = getattr(import_module(module), attribute)
            accepted = signature(factory).parameters
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"Cannot load the method {method}: {error}.") from error
        offered = {"atlas": cohort.atlas, "seed": seed}
        estimator = factory(**{key: value for key, value in offered.items() if key in accepted})
    elif isinstance(method, str):
        estimator = make_method(method, cohort.atlas, seed, profile, device)
    if not all(hasattr(estimator, needed) for needed in ("fit", "predict", "get_params")):
        raise InputError(f"{method} is not a scikit-learn classifier.")
    if getattr(estimator, "needs_signals", False) and not cohort.has_signals:
        raise InputError(f"{method} needs time series, and this cohort has only matrices.")
    return estimator


def _marks(estimator: Any, cv: str) -> list[str]:
    """What must be said wherever this method's score appears, however deeply it is wrapped."""
    parts = [estimator, *estimator.get_params().values()]
    saw_test_people = follows_nested_protocol(estimator, cv) and learns_from_people(
        estimator.features
    )
    marks = {
        "quick": any(getattr(part, "profile", None) == "quick" for part in parts),
        "transductive": saw_test_people or any(getattr(p, "transductive", False) for p in parts),
    }
    return [mark for mark, applies in marks.items() if applies]


def _predictions(
    name: str, cohort: Cohort, splits: list[Split], results: list[FoldResult], cv: str
) -> pd.DataFrame:
    tested = np.concatenate([split.test for split in splits])
    sizes = [len(split.test) for split in splits]
    people = cohort.participants.iloc[tested]
    table = pd.DataFrame(
        {
            "method": name,
            "repeat": np.repeat([split.repeat for split in splits], sizes),
            "fold": np.repeat([split.fold for split in splits], sizes),
            "participant_id": people["participant_id"].astype(str).to_numpy(),
            "label": cohort.labels[tested],
            "score": np.concatenate([result.scores for result in results]),
            "predicted": np.concatenate([result.predicted for result in results]),
        }
    )
    if not (np.isfinite(table["score"]).all() and table["predicted"].isin([0, 1]).all()):
        raise InputError(f"{name} gave a score that is not finite, or a class other than 0 and 1.")
    return table.assign(site=people["site"].astype(str).to_numpy()) if cv == "site" else table
