"""What ran, as ``run.json`` holds it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from fcnlab.contract import traits
from fcnlab.data import Cohort
from fcnlab.data.covariates import sites_treated
from fcnlab.evaluation.folds import CrossValidation, Outcome
from fcnlab.evaluation.identity import describe
from fcnlab.evaluation.saved import FORMAT
from fcnlab.evaluation.trial import Trial
from fcnlab.runtime.cache import code_digest, versions
from fcnlab.runtime.notices import Notice

#: Warnings to programmers, which say nothing about a run.
NOT_RECORDED = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def planned(
    trial: Trial,
    runs: Mapping[str, CrossValidation],
    told: Mapping[str, dict[str, Any]],
    permutations: int,
    command: str | None,
) -> dict[str, Any]:
    """All that is known before any fit, which is enough to tell one run from another.

    ``told`` is what each method is, which the runner cannot know.
    """
    training, test = trial.studies["training"], trial.studies.get("test")
    methods = {name: _method(run) | told[name] for name, run in runs.items()}
    return {
        "format": FORMAT,
        "command": command,
        **_study(training),
        "test": test and _study(test),
        "private": any(study.private for study in trial.studies.values()),
        "data_digest": trial.digest,
        "code_digest": code_digest(),
        "versions": versions(),
        "device": "cuda" if any(run.device == "cuda" for run in runs.values()) else "cpu",
        "cv": trial.protocol.cv,
        "protocol": trial.protocol.model_dump(),
        "seed": trial.seed,
        "permutations": int(permutations),
        "null": trial.null,
        "adjust": trial.adjust,
        "site_adjustment": _sites(trial)
        if any("site" in each["adjusts_for"] for each in methods.values())
        else None,
        "matching": trial.matched,
        "differences_adjusted_for": list(training.confounds),
        "predictions_per_method": sum(len(split.test) for split in trial.splits),
        "shift": getattr(trial.protocol, "shift", 0.0),
        "methods": methods,
    }


def finished(
    record: dict[str, Any],
    trial: Trial,
    outcomes: Mapping[str, Outcome],
    chosen: Mapping[str, dict[str, int]],
    notices: list[Notice],
) -> dict[str, Any]:
    """The record with what only the fits could tell."""
    methods = {}
    for name, outcome in outcomes.items():
        cut_off = np.mean([fold.get("cut_off", False) for fold in outcome.details]) > 0.5
        method = record["methods"][name]
        methods[name] = method | {
            "marks": method["marks"] + ["cut off"] * bool(cut_off),
            "chosen": chosen[name],
        }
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
        "groups": cohort.group_names,
        "cohort_settings": cohort.settings,
        "atlas": cohort.atlas.name,
        "regions": len(cohort.atlas),
        "exclusions": cohort.exclusions,
        "imbalances": cohort.imbalances(),
    }


def _method(run: CrossValidation) -> dict[str, Any]:
    declared, atlas = traits(run.estimator), run.trial.cohort.atlas
    regions = atlas.names if declared.regions is None else atlas.names[declared.regions]
    return {
        "marks": run.marks,
        "device": run.device,
        "reads_scans": declared.reads_scans,
        "regions": len(regions) if declared.reads_scans else 0,
        "adjusts_for": list(declared.adjusts_for),
        "shares_features": run.plan.transductive,
        "scores_together": declared.transductive,
        "settings": describe(run.estimator),
    }


def _sites(trial: Trial) -> dict[str, Any]:
    """In how many of the folds each site was ``scaled``, ``centred`` or left ``untouched``."""
    people = trial.cohort.participants.reindex(columns=["site"])
    treated: dict[str, Counter[str]] = defaultdict(Counter)
    for split in trial.splits:
        for how, sites in sites_treated(people.iloc[split.train], people.iloc[split.test]).items():
            treated[how].update(sites)
    return {
        "sites": people["site"].nunique(),
        "folds": len(trial.splits),
        **{how: dict(sites) for how, sites in treated.items()},
    }
