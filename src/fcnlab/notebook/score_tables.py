"""Tables of scores: this run's, and beside it the paper's and the reference run's."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from fcnlab.evaluation import METRICS, Evaluation, format_interval
from fcnlab.evaluation.results import HEADINGS
from fcnlab.notebook.display import note, show_table
from fcnlab.publishing.sources import source_root


def show_scores(result: Evaluation, title: str, metrics: tuple[str, ...] = METRICS) -> None:
    """A run's table, with its protocol, the majority-class rate and anything it warned of."""
    run = result.run
    show_table(
        result.table(metrics),
        f"{title} This run, on {run['cohort']}: {run['patients']} patients and {run['controls']} "
        f"controls; cross-validation {run['cv']}. Brackets are 95% intervals from resampling "
        f"people. Always naming the larger group gives an accuracy of {result.majority_rate:.3f}.",
    )
    if run["warnings"]:
        note(" ".join(["About these fits:", *run["warnings"]]))


def show_beside_reference(
    result: Evaluation | None,
    table: str,
    accuracy: Mapping[str, float] | None = None,
    auc: Mapping[str, float] | None = None,
) -> None:
    """The scores that a paper reports, those of ``book/reference/<table>`` and this run's, apart.

    There is a row for each method of this run, or without one, of the reference run.
    """
    path = source_root() / "book" / "reference" / table
    record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    columns, caption = {}, []
    # Pooled over leave-one-out folds, the AUC is biased downwards.
    shown = ("accuracy",) if record["cv"] == "loo" else ("accuracy", "auc")
    for heading, reported in {"ACC": accuracy, "AUC": auc}.items():
        if reported:
            columns["Reported, ADNI", heading] = pd.Series(reported).map("{:.4g}".format)
    if columns:
        caption.append("Reported figures are the paper's own, for MCI.")
    columns |= _columns("Reference run, ABIDE (full)", pd.read_csv(path.with_suffix(".csv")), shown)
    caption.append(
        f"The reference run is stored with the book: cross-validation {record['cv']} on "
        f"{record['patients']} people with autism and {record['controls']} controls from "
        f"{', '.join(record['sites'])}."
    )
    if result is not None:
        profile = "quick" if result.metrics["marks"].str.contains("quick").any() else "full"
        columns |= _columns(f"This run, {result.run['cohort']} ({profile})", result.metrics, shown)
    labels = {
        name: f"{name} (transductive)" if "transductive" in method["marks"] else name
        for name, method in record["methods"].items()
        if result is None or name in result.run["methods"]
    }
    rows = pd.DataFrame(columns).reindex(list(labels)).rename(index=labels).rename_axis(None)
    show_table(rows, " ".join(caption))


def _columns(
    source: str, metrics: pd.DataFrame, shown: tuple[str, ...]
) -> dict[tuple[str, str], Any]:
    scores = metrics.set_index(["metric", "method"])
    return {
        (source, HEADINGS[metric]): scores.loc[metric].apply(format_interval, axis=1)
        for metric in shown
    }
