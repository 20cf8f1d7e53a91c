"""The sentences under a table of scores, made from the run's record."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fcnlab.data.comparison import TITLES
from fcnlab.evaluation.metrics import HEADINGS, MATCHED
from fcnlab.evaluation.protocols import Protocol

SHUFFLES = "shuffles of the labels within sites"


def of_intervals(metrics: pd.DataFrame, protocol: Protocol) -> Iterator[str]:
    """What the brackets are, why any are missing, and who is missing from the AUC."""
    if metrics["low"].notna().any():
        yield protocol.brackets
    for why, rows in metrics[metrics["why"] != ""].groupby("why", sort=False):
        names = [HEADINGS[metric] for metric in rows["metric"].unique()]
        yield f"{' and '.join(names) if len(names) < 3 else 'Scores'}: {why}."
    people = metrics.groupby("metric")["people"].max()
    if 0 < people["auc"] < people["accuracy"]:
        yield (
            f"The AUC rests on {people['auc']} of the {people['accuracy']} people, since the "
            f"others' {'site' if protocol.by_site else 'fold'} has only one group."
        )


def of_matching(run: dict[str, Any], metrics: pd.DataFrame, withheld: list[str]) -> Iterator[str]:
    """What the matched AUC rests on or why there is none, and what is not matched."""
    matching, matched = run["matching"], metrics[metrics["metric"] == MATCHED]
    if matched["estimate"].count():
        names = ", ".join(TITLES.get(name, name) for name in matching["covariates"])
        yield (
            f"The matched AUC weighs patients and controls to be alike in {names}, and rests on an "
            f"effective {matched['people'].max()} people."
        )
    elif matching["why"]:
        yield f"There is no matched AUC: {matching['why']}."
    if run.get("adjust"):
        yield "An unmatched score may still owe something to the covariates, despite adjusting."
    if withheld:
        yield (
            f"The accuracy and rates of {', '.join(withheld)} are not shown: the unmatched AUC "
            "lies clearly above the matched one, so the covariates inflate them."
        )


def of_tests(run: dict[str, Any], metrics: pd.DataFrame) -> str:
    """Where the p-values come from, or how to get one."""
    if metrics["p"].count():
        follows = run.get("adjust") and run["matching"]["covariates"]
        how = "draws of labels that follow the covariates" if follows else SHUFFLES
        return f"p is from {run['permutations']} {how}."
    if metrics["low"].isna().all() and not run.get("test"):
        return "This run has no p-value: ask for permutations to get one."
    return ""
