"""What ran, as ``run.json`` holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fcnlab.contract import traits
from fcnlab.data import Cohort
from fcnlab.evaluation.folds import CrossValidation, Outcome
from fcnlab.evaluation.identity import describe
from fcnlab.evaluation.saved import FORMAT
from fcnlab.evaluation.trial import Trial
from fcnlab.runtime.cache import code_digest, versions
from fcnlab.runtime.notices import Notice

#: Warnings to programmers, which say nothing about a run.
NOT_RECORDED = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def planned(trial: Trial, runs: Mapping[str, CrossValidation], permutations: int) -> dict[str, Any]:
    """All that is known before any fit, which is enough to tell one run from another."""
    training, test = trial.studies["training"], trial.studies.get("test")
    return {
        "format": FORMAT,
        **_study(training),
        "test": test and _study(test),
        "private": any(study.private for study in trial.studies.values()),
        "data_digest": trial.cohort.digest,
        "code_digest": code_digest(),
        "versions": versions(),
        "device": "cuda" if any(run.device == "cuda" for run in runs.values()) else "cpu",
        "cv": trial.protocol.cv,
        "protocol": trial.protocol.model_dump(),
        "seed": trial.seed,
        "permutations": int(permutations),
        "adjust": trial.adjust,
        "matching": trial.matched,
        "differences_adjusted_for": list(training.confounds),
        "predictions_per_method": sum(len(split.test) for split in trial.splits),
        "shift": getattr(trial.protocol, "shift", 0.0),
        "methods": {name: _method(run) for name, run in runs.items()},
    }


def finished(
    record: dict[str, Any], trial: Trial, outcomes: Mapping[str, Outcome], notices: list[Notice]
) -> dict[str, Any]:
    """The record with what only the fits could tell."""
    methods = {}
    for name, outcome in outcomes.items():
        cut_off = np.mean([fold.get("cut_off", False) for fold in outcome.details]) > 0.5
        method = record["methods"][name]
        methods[name] = method | {"marks": method["marks"] + ["cut off"] * bool(cut_off)}
    return record | {
        "methods": methods,
        "warnings": [
            text for text, kind in dict(notices).items() if not issubclass(kind, NOT_RECORDED)
        ],
        "shuffled": {
            name: {"metric": trial.tested_metric, "scores": outcome.null}
            for name, outcome in outcomes.items()
            if outcome.null
        },
    }


def _study(cohort: Cohort) -> dict[str, Any]:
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


def _method(run: CrossValidation) -> dict[str, Any]:
    return {
        "marks": run.marks,
        "device": run.device,
        "reads_scans": traits(run.estimator).reads_scans,
        "settings": describe(run.estimator),
    }
