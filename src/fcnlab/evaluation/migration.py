"""Bring the record of a run that was saved in format 1 or 2 up to today's. No file is changed."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from fcnlab.evaluation.protocols import KFold, LeaveOneOut, OtherStudy, Protocol, Sites, of_table
from fcnlab.runtime.writing import read_csv

NO_WEIGHTS = "the run was saved without the weights that it needs"


def migrated(run: dict[str, Any], predictions: pd.DataFrame, folder: Path) -> dict[str, Any]:
    """The record with its protocol and all else that format 3 added. ``format`` stays as it was."""
    for name, method in run["methods"].items():
        model = str(method["settings"].get("classifier", method["settings"].get("class")))
        method["reads_scans"] = not model.endswith("ConfoundClassifier")
        # Format 2 corrected this metric for the tilt of leave-one-out, on true and shuffled labels
        # alike. Its test is sound only with the value that it saved.
        if (null := run.get("shuffled", {}).get(name)) and null["metric"] == "balanced_accuracy":
            saved = read_csv(folder / "metrics.csv", ["method"]).set_index(["method", "metric"])
            null["observed"] = float(saved.loc[(name, null["metric"]), "estimate"])
    protocol = _protocol(run, predictions).model_dump()
    return run | {"protocol": protocol, "matching": {"covariates": [], "why": NO_WEIGHTS}}


def _protocol(run: dict[str, Any], predictions: pd.DataFrame) -> Protocol:
    if run.get("test"):
        return OtherStudy(name=run["test"]["cohort"], shift=run["shift"])
    if k_fold := re.fullmatch(r"(\d+)x(\d+)", run["cv"]):
        return KFold(repeats=int(k_fold[1]), folds=int(k_fold[2]), seed=run["seed"])
    if run["cv"] == "site":
        return Sites(sites=predictions["site"].nunique(), folds=predictions["fold"].nunique())
    return LeaveOneOut() if run["cv"] == "loo" else of_table(predictions, run["cv"])
