"""Everything in a run's ``report/``."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from fcnlab import plotting
from fcnlab.biomarkers.importance import important_edges, important_regions, named_edges
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, format_interval
from fcnlab.evaluation.findings import Findings
from fcnlab.report.brainnet import edge_file, node_file
from fcnlab.report.page import Explained, render, roc_figure
from fcnlab.runtime.writing import file_names, replacing, to_csv, write_text

GROUPS = "group-differences"


def write_report(folder: str | Path) -> list[Path]:
    """Write ``report/`` inside a run's folder, from what the run saved; return the files."""
    result, omitted = _without_blind_methods(Evaluation.load(folder))
    run, labels = result.run, {name: result.label(name) for name in result.run["methods"]}
    cautions = " ".join(result.cautions)
    caption = f"{result.protocol} {result.legend}{omitted} {cautions}".rstrip()
    differences = result.differences(["accuracy"] * (not result.withheld) + [result.main_metric])
    rank = {name: place for place, name in enumerate(labels)}
    differences = differences[differences["method"].map(rank) < differences["other"].map(rank)]
    differences = differences.assign(**{c: differences[c].map(labels) for c in ("method", "other")})
    intervals = [format_interval(row, signed=True) for row in differences.itertuples()]
    printed = {
        "scores": result.table().rename_axis("method").reset_index(),
        "differences": differences[["method", "other", "metric"]].assign(difference=intervals),
    }
    reasons = "; ".join(filter(None, result.metrics["why"].unique()))
    remarks = {"why": reasons, "cautions": cautions}
    scores = printed["scores"].assign(**{column: text for column, text in remarks.items() if text})
    columns = ["method", "other", "estimate", "low", "high", "metric", "why"]

    texts = {"scores.csv": to_csv(scores), "differences.csv": to_csv(differences[columns])}
    texts |= {f"{name}.tex": _latex(table, caption) for name, table in printed.items()}
    edges, explained = _explain(result.findings, texts) if result.findings else (None, {})

    out, private = Path(folder, "report"), run["private"]
    out.mkdir(0o700 if private else 0o777, exist_ok=True)
    with plt.rc_context(plotting.STYLE):
        texts["index.html"] = render(result, explained, edges, printed["differences"], omitted)
        figure = roc_figure(result)
        figure.suptitle(result.protocol.partition(". ")[0], wrap=True)
        for suffix in ("svg", "pdf"):
            with replacing(out / f"roc.{suffix}", private) as file:
                figure.savefig(file, format=suffix)
    plt.close(figure)
    for name, text in texts.items():
        write_text(out / name, text, private)
    return sorted(out.iterdir())


def _explain(
    findings: Findings, texts: dict[str, str]
) -> tuple[pd.DataFrame, dict[str, Explained]]:
    """The group differences and each method's edges and regions; their files join ``texts``."""
    atlas, explained = findings.atlas, {}
    edges = (
        named_edges(atlas).join(findings.differences, how="inner").sort_values("p", kind="stable")
    )
    texts["table-1.csv"], drawn = to_csv(findings.groups), {}
    if len(edges):
        texts[f"{GROUPS}.csv"], found = to_csv(edges), edges[edges["q"] < 0.05]
        degrees = pd.concat([found["first"], found["second"]]).value_counts()
        drawn[GROUPS] = found["t"].reindex(findings.differences.index).to_numpy(), degrees
    stems = file_names([GROUPS, *findings.importances])[1:]
    for stem, (name, patterns) in zip(stems, findings.importances.items(), strict=True):
        own, regions = important_edges(patterns, atlas), important_regions(patterns, atlas)
        explained[name] = Explained(stem, own.join(edges["q"]), regions)
        texts[f"{stem}-edges.csv"] = to_csv(explained[name].edges)
        texts[f"{stem}-regions.csv"] = to_csv(regions)
        drawn[stem] = patterns.mean(axis=0), regions["importance"]
    for stem, (values, sizes) in drawn.items():
        texts[f"{stem}.edge"] = edge_file(values)
        if atlas.has_coordinates:
            texts[f"{stem}.node"] = node_file(atlas, sizes)
    return edges, explained


def _without_blind_methods(result: Evaluation) -> tuple[Evaluation, str]:
    """Drop a saved ``confounds`` that had no covariate: its scores follow the folds alone."""
    blind = []
    for name, rows in result.predictions.groupby("method", sort=False):
        folds = rows.groupby(["repeat", "fold"])["label"]
        make_up = [folds.transform("sum"), folds.transform("size")]
        spread = rows["score"].groupby(make_up).agg(lambda scores: scores.max() - scores.min())
        if not result.run["methods"][name]["reads_scans"] and spread.max() < 1e-9:
            blind.append(str(name))
    methods = {name: each for name, each in result.run["methods"].items() if name not in blind}
    if not methods:
        raise InputError(f"{', '.join(blind)} had nothing to read, so there is nothing to report.")
    kept = result.predictions[result.predictions["method"].isin(list(methods))]
    note = f" Omitted, since it had nothing to read: {', '.join(blind)}." if blind else ""
    return replace(result, predictions=kept, run=result.run | {"methods": methods}), note


def _latex(table: pd.DataFrame, caption: str) -> str:
    """A booktabs table. pandas escapes the cells but not the caption, so that goes as a cell."""
    escaped = pd.DataFrame([caption]).style.format(escape="latex").hide().hide(axis=1).to_string()
    styled = table.style.format(escape="latex").hide()
    return styled.to_latex(hrules=True, caption=escaped.strip())
