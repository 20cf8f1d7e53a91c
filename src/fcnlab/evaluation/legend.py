"""The sentences under a table of scores, made from the run's record."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fcnlab.data.comparison import TITLES
from fcnlab.data.disclosure import FEWEST, is_few
from fcnlab.evaluation.metrics import HEADINGS, MATCHED
from fcnlab.evaluation.protocols import Protocol

#: How the labels of a permutation test are dealt, by the record's ``null``. Format 2 has none.
NULLS = {
    "counts": "shuffles of the labels",
    "sites": "shuffles of the labels within sites",
    "covariates": "draws of labels that follow the covariates",
    None: "shuffles of the labels, within any sites",
}


def of_intervals(metrics: pd.DataFrame, protocol: Protocol, private: bool) -> Iterator[str]:
    """What the brackets are, why any are missing, and who is missing from the AUC."""
    if metrics["low"].notna().any():
        yield protocol.brackets
    for why, rows in metrics[metrics["why"] != ""].groupby("why", sort=False):
        names = [HEADINGS[metric] for metric in rows["metric"].unique()]
        yield f"{' and '.join(names) if len(names) < 3 else 'Scores'}: {why}."
    people = metrics.groupby("metric")["people"].max()
    if 0 < people["auc"] < people["accuracy"]:
        where = "site" if protocol.by_site else "fold"
        if is_few([people["auc"], people["accuracy"] - people["auc"]], private).any():
            yield f"The AUC leaves out anyone whose {where} has only one group."
        else:
            # Beside Table 1, a private run's exact number could give away a site's few patients.
            count = f"about {FEWEST * round(people['auc'] / FEWEST)}" if private else people["auc"]
            yield (
                f"The AUC rests on {count} of the {people['accuracy']} people, since the others' "
                f"{where} has only one group."
            )


def of_concealed(concealed: list[str]) -> str:
    """Why a private cohort's scores are not shown."""
    what = "Scores are" if "accuracy" in concealed else "The AUC is"
    why = f"that would tell about fewer than {FEWEST} people of one group"
    return f"{what} not shown where {why}." * bool(concealed)


def sizes(study: dict[str, Any], private: bool) -> str:
    """A study's groups by name, such as ``MCI (n = 68) against CN (n = 69)``."""

    def size(count: int) -> str:
        return f"(n < {FEWEST})" if is_few(count, private) else f"(n = {count})"

    groups = [
        f"{name} {size(study[side])}" for side, name in study["groups"].items() if study[side]
    ]
    unknown = study.get("undiagnosed")
    others = [f"people without a diagnosis {size(unknown)}"] if unknown else []
    return ", and ".join(filter(None, [" against ".join(groups), *others]))


def of_matching(run: dict[str, Any], metrics: pd.DataFrame, withheld: list[str]) -> Iterator[str]:
    """What the matched AUC rests on or why there is none, and what is not matched."""
    matching, matched = run["matching"], metrics[metrics["metric"] == MATCHED]
    if matched["estimate"].count():
        names = ", ".join(TITLES.get(name, name) for name in matching["covariates"])
        yield (
            f"The matched AUC weighs the two groups to be alike in {names}, and rests on an "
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
        return f"p is from {run['permutations']} {NULLS[run.get('null')]}."
    if metrics["low"].isna().all() and not run.get("test"):
        return "This run has no p-value: ask for permutations to get one."
    return ""
