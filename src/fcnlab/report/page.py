"""The report as one HTML page that needs no other file, and holds aggregates only."""

import io
import re
from base64 import b64encode
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from fcnlab import plotting
from fcnlab.data import Atlas
from fcnlab.evaluation import Evaluation, format_interval, roc_curves
from fcnlab.evaluation.intervals import compute_metrics
from fcnlab.evaluation.results import NO_SCAN

SHOWN, DRAWN = 10, 20


class Explained(NamedTuple):
    """One method's edges and regions, strongest first, and the stem of its files."""

    stem: str
    edges: pd.DataFrame
    regions: pd.DataFrame


def render(
    result: Evaluation,
    explained: dict[str, Explained],
    edges: pd.DataFrame | None,
    differences: pd.DataFrame,
    omitted: str,
) -> str:
    """The page. ``edges`` are the group differences, and ``differences`` those between methods."""
    findings, run = result.findings, result.run
    atlas: Any = findings and findings.atlas
    environment = Environment(
        loader=PackageLoader("fcnlab.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["cell"] = _cell
    context: dict[str, Any] = {"edges": edges, "brains": {}}
    if edges is not None and len(edges):
        found = edges[edges["q"] < 0.05]
        context |= {"found": found, "components": _components(edges)}
        context["brains"][None] = _brain(found.assign(weight=found["t"]), atlas)
    for name, each in explained.items():
        context["brains"][name] = _brain(each.edges.assign(weight=each.edges["pattern"]), atlas)
    return environment.get_template("page.html").render(
        **context,
        result=result,
        run=run,
        findings=findings,
        explained=explained,
        differences=differences,
        omitted=omitted,
        scores=_scores(result),
        confusion=_confusion(result),
        roc=_image(roc_figure(result))
        if result.metrics.query("metric == 'auc'")["estimate"].count()
        else None,
        shown=SHOWN,
        drawn=DRAWN,
    )


def roc_figure(result: Evaluation) -> Figure:
    """Each method's curve, labelled with its AUC."""
    curves = roc_curves(result.predictions, result.design, result.main_metric != "auc")
    heading = result.columns()[result.main_metric]
    labels = {
        name: f"{result.label(name)}\n{heading} {format_interval(result.score(name))}"
        for name in result.run["methods"]
    }
    return plotting.roc(curves.assign(method=curves["method"].map(labels)))


def _scores(result: Evaluation) -> pd.DataFrame:
    """The methods, the no-scan model with each one's lead over it, and the majority rate."""
    shown = ("accuracy", "sensitivity", "specificity", "balanced_accuracy", "auc")
    table, headings, findings = result.table(shown), result.columns(shown), result.findings
    if findings and len(findings.no_scan):
        for row in compute_metrics(findings.no_scan, result.design).itertuples():
            if row.metric in headings:
                table.loc[NO_SCAN, headings[row.metric]] = format_interval(row)
        over = f"{headings[result.main_metric]} over no scan"
        for row in result.leads_over_no_scan().dropna(subset="estimate").itertuples():
            table.loc[result.label(row.Index), over] = format_interval(row, True)
    if result.predictions["label"].count():
        table.loc["Always the larger group", headings["accuracy"]] = f"{result.majority_rate:.3f}"
    return table.rename_axis("method").reset_index()


def _confusion(result: Evaluation) -> pd.DataFrame:
    """People by diagnosis and by predicted class, averaged over repeats."""
    rows = []
    shown = result.predictions[~result.predictions["method"].isin(result.withheld)]
    for name, own in shown.dropna(subset=["label", "predicted"]).groupby("method", sort=False):
        counts = np.bincount((2 * own["label"] + own["predicted"]).astype(int), minlength=4)[::-1]
        for group, pair in zip(("patients", "controls"), counts.reshape(2, 2), strict=True):
            rows.append(
                (
                    result.label(str(name)),
                    group,
                    *(f"{n:g}" for n in (pair / own["repeat"].nunique()).round(1)),
                )
            )
    return pd.DataFrame(rows, columns=["method", "true group", "called patient", "called control"])


def _components(edges: pd.DataFrame) -> pd.DataFrame | None:
    if "component" not in edges:
        return None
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


def _brain(edges: pd.DataFrame, atlas: Atlas) -> str | None:
    if edges.empty or not edges["weight"].any():
        return None
    draw = plotting.brain_edges if atlas.has_coordinates else plotting.edge_circle
    return _image(draw(edges.head(DRAWN), atlas))


def _image(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150)
    plt.close(figure)
    return "data:image/png;base64," + b64encode(image.getvalue()).decode()


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float | np.floating):
        return f"{value:#.2g}".removesuffix(".")
    return re.sub(r"(\[[-+\d.]+,) ", "\\1\N{NO-BREAK SPACE}", str(value))
