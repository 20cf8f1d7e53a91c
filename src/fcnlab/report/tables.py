"""A run's tables, each made once for the page, the spreadsheet and LaTeX."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fcnlab.data import comparison
from fcnlab.evaluation import Evaluation, format_interval
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.results import NO_SCAN

MAJORITY = "Always the larger group"
#: The metrics that a table of scores begins with, and those that the page leaves to the files.
HEADLINE, FURTHER = ("accuracy", "sensitivity", "specificity", "auc"), ("f1", "ppv", "npv")
ABBREVIATIONS = "ACC is accuracy, SEN sensitivity, SPE specificity and BAC balanced accuracy."


class Table(NamedTuple):
    """Cells of text, what they are, and how to read them."""

    cells: pd.DataFrame
    caption: str
    notes: str


def table_one(result: Evaluation, findings: Findings) -> Table:
    """The groups of each study, under their names."""
    studies = result.studies.values()
    names = {
        side: " / ".join(dict.fromkeys(study["groups"][side] for study in studies))
        for side in comparison.SIDES
    }
    cells = findings.groups.filter(comparison.COLUMNS)
    if result.design.one_model:  # Each study's first row names it.
        study = findings.groups["study"].map(result.titles)
        cells["variable"] = cells["variable"].where(study.duplicated(), "people of " + study)
    cells = comparison.as_printed(cells, names)
    notes = comparison.legend(result.run["private"])
    return Table(cells, f"The people of {' and '.join(result.titles.values())}.", notes)


def scores(result: Evaluation, omitted: str) -> Table:
    """The methods, the no-scan model with each one's lead over it, and the majority rate."""
    everyone, main = result, result.main_metric
    if result.findings and len(no_scan := result.findings.no_scan):
        methods = result.run["methods"] | {NO_SCAN: {"marks": [], "reads_scans": False}}
        rows = pd.concat([result.predictions, no_scan.assign(method=NO_SCAN)], ignore_index=True)
        everyone = replace(result, predictions=rows, run=result.run | {"methods": methods})
    order: tuple[str, ...] = (*HEADLINE, "balanced_accuracy", *FURTHER)
    if result.design.leaves_one_out:  # Its test is of the balanced accuracy, and it has no AUC.
        order = ("balanced_accuracy", *HEADLINE[:-1], *FURTHER)
    cells, headings = everyone.table(order), result.columns(order)
    place = 1 + max((at for at, metric in enumerate(headings) if "auc" in metric), default=-1)
    if place:
        for test in cells.filter(regex="^p of"):
            cells.insert(place, test, cells.pop(test))
    leads = result.leads_over_no_scan().dropna(subset="estimate")
    if len(leads) and main not in result.concealed:
        column = {result.label(row.Index): format_interval(row, True) for row in leads.itertuples()}
        cells.insert(place, f"{headings[main]} over no scan", pd.Series(column))
    if result.majority:
        cells.loc[MAJORITY, headings["accuracy"]] = f"{result.majority_rate:.3f}"
    notes = f"{ABBREVIATIONS} {everyone.legend}{omitted}"
    return Table(
        cells.fillna("–").rename_axis("method").reset_index(), f"Scores. {result.people}", notes
    )


def paired(result: Evaluation) -> pd.DataFrame:
    """Each method minus each later one, in the main metric and in accuracy, where both show."""
    rows = result.differences([result.main_metric, "accuracy"]).dropna(subset="estimate")
    order = list(result.run["methods"])
    wanted = [
        order.index(row.method) < order.index(row.other)
        and result.shows(row.method, row.metric)
        and result.shows(row.other, row.metric)
        for row in rows.itertuples()
    ]
    rows = rows[np.array(wanted, bool)]
    first, second = (rows[column].map(result.label).astype(str) for column in ("method", "other"))
    named = rows.assign(method=first, other=second, difference=first + " minus " + second)
    return named[["difference", "method", "other", "estimate", "low", "high", "metric", "why"]]


def differences(result: Evaluation, pairs: pd.DataFrame) -> Table:
    """The rows of :func:`paired`, with a column for each metric."""
    headings, cells = result.columns(), pd.DataFrame(index=pairs["difference"].unique())
    for row in pairs.itertuples():
        cells.loc[row.difference, headings[row.metric]] = format_interval(row, signed=True)
    notes = ["Each row is the first method's score minus the second's, on the same folds."]
    notes += [f"{why[0].upper()}{why[1:]}." for why in pairs["why"].unique() if why]
    notes += ["Brackets are 95% intervals."] * bool(pairs["low"].count())
    if not all(method["reads_scans"] for method in result.run["methods"].values()):
        notes.append("A model that reads no scan counts as at chance if it scored below that.")
    caption = f"Differences between methods. {result.people}"
    return Table(
        cells.fillna("–").rename_axis("difference").reset_index(), caption, " ".join(notes)
    )


def confusion(result: Evaluation) -> Table:
    """How each group was classified. A private run has shares of a group, in place of people."""
    names, private = list(result.run["groups"].values()), result.run["private"]
    cells = []
    for name, own in result.predictions.dropna(subset=["label", "predicted"]).groupby(
        "method", sort=False
    ):
        counts = np.bincount((2 * own["label"] + own["predicted"]).astype(int), minlength=4)[::-1]
        for group, pair in zip(names, counts.reshape(2, 2), strict=True):
            if pair.sum() and result.shows(str(name), "accuracy"):
                people = (f"{count:g}" for count in (pair / own["repeat"].nunique()).round(1))
                shares = (f"{share:.0%}" for share in pair / pair.sum())
                cells.append((result.label(str(name)), group, *(shares if private else people)))
    what = "Shares of each group" if private else "Numbers of people"
    what += ", averaged over the repeats" * bool(result.predictions["repeat"].max())
    columns = ["method", "true group", *(f"called {name}" for name in names)]
    unmatched = " (unmatched)" * bool(result.run.get("adjust"))
    return Table(pd.DataFrame(cells, columns=columns), f"Confusion matrix{unmatched}.", f"{what}.")


def components(edges: pd.DataFrame) -> pd.DataFrame:
    """The three largest components of the network-based statistic."""
    rows = [
        (
            len(part),
            ", ".join(pd.concat([part["region_1"], part["region_2"]]).value_counts().index[:6]),
            part["component_p"].iloc[0],
        )
        for _, part in edges.groupby("component")
    ]
    table = pd.DataFrame(rows, columns=["edges", "its most connected regions", "p"])
    return table.sort_values("edges", ascending=False, kind="stable").head(3)
