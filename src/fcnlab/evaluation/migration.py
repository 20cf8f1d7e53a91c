"""Bring a run that was saved in format 1 or 2 up to today's. No file is changed."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fcnlab.data.comparison import COLUMNS, SIDES
from fcnlab.data.disclosure import FEWEST, NOT_SHOWN, counted, is_few
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.protocols import KFold, LeaveOneOut, OtherStudy, Protocol, Sites, of_table
from fcnlab.evaluation.protocols.other_study import was_held_out
from fcnlab.runtime.writing import read_csv

NO_WEIGHTS = "the run was saved without the weights that it needs"
#: With this many degrees of freedom, format 2's test of the edges rests on enough of each group.
ENOUGH_FREEDOM = 3 * FEWEST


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
    for study in filter(None, [run, run.get("test")]):
        study["groups"] = {side: side for side in SIDES}
        if run["private"]:  # Their means and exact p-values may rest on a few people.
            told = study.get("imbalances", [])
            study["imbalances"] = [
                re.sub(r"\([^(]*p = [^)]*\)", "(p < 0.05)", each) for each in told
            ]
    protocol = _protocol(run, predictions).model_dump()
    return run | {"protocol": protocol, "matching": {"covariates": [], "why": NO_WEIGHTS}}


def reportable(findings: Findings, private: bool) -> Findings:
    """The findings of format 2, less whatever may rest on a few people.

    It tested the edges however few they were, but its p-values show their degrees of freedom.
    """
    edges, groups = findings.differences, findings.groups.reindex(columns=["study", *COLUMNS])
    if (edges["p"] > 2 * stats.t.sf(edges["t"].abs(), ENOUGH_FREEDOM) + 1e-6).any():
        edges = edges.iloc[:0]
    sides, is_size = list(SIDES), groups["variable"] == "people"
    sizes = groups[sides].where(is_size).groupby(groups["study"]).transform("first").astype(int)
    for row, size in zip(groups.index[~is_size], sizes[~is_size].to_numpy(), strict=True):
        if private and any(map(_gives_away, groups.loc[row, sides], size)):
            groups.loc[row, [*sides, "test", "p"]] = NOT_SHOWN, NOT_SHOWN, "", np.nan
    groups.loc[is_size, sides] = sizes[is_size].map(counted, private=private)
    return replace(
        findings, differences=edges, groups=groups.drop(columns=["n_patients", "n_controls"])
    )


def _gives_away(cell: str, size: int) -> bool:
    """Whether a cell such as ``F 21, M 1`` has a rare count, or leaves one to subtraction."""
    if "±" in cell:
        return False
    counts = list(map(int, re.findall(r" (\d+)(?:, |$)", cell)))
    return not counts or "other" in cell or is_few([*counts, size - sum(counts)], True).any()


def _protocol(run: dict[str, Any], predictions: pd.DataFrame) -> Protocol:
    if run.get("test"):
        held_out = was_held_out(predictions["participant_id"], run["exclusions"])
        return OtherStudy(name=run["test"]["cohort"], shift=run["shift"], held_out=held_out)
    if k_fold := re.fullmatch(r"(\d+)x(\d+)", run["cv"]):
        return KFold(repeats=int(k_fold[1]), folds=int(k_fold[2]), seed=run["seed"])
    if run["cv"] == "site":
        return Sites(sites=predictions["site"].nunique(), folds=predictions["fold"].nunique())
    return LeaveOneOut() if run["cv"] == "loo" else of_table(predictions, run["cv"])
