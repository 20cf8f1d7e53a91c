"""A saved run as the tables and figures of a paper."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from fcnlab import plotting
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, format_interval, paired_differences, roc_curves
from fcnlab.writing import replacing, to_csv, write_text


def write_report(folder: Path) -> list[Path]:
    """Write ``report/`` inside a run's folder, from its predictions; return the files."""
    result, omitted = _without_blind_methods(Evaluation.load(folder))
    run, labels = result.run, {name: result.label(name) for name in result.run["methods"]}
    caption = (
        f"{run['cohort']}: {run['patients']} patients and {run['controls']} controls, "
        f"cross-validation {run['cv']}. {run['description']} {result.legend}{omitted} "
        f"{result.cautions}"
    ).rstrip()
    differences = paired_differences(result.predictions, ("accuracy", "auc"))
    rank = {name: place for place, name in enumerate(labels)}
    differences = differences[differences["method"].map(rank) < differences["other"].map(rank)]
    differences = differences.assign(**{c: differences[c].map(labels) for c in ("method", "other")})
    intervals = [format_interval(row, signed=True) for row in differences.itertuples()]
    printed = {
        "scores": result.table().rename_axis("method").reset_index(),
        "differences": differences[["method", "other", "metric"]].assign(difference=intervals),
    }
    reasons = "; ".join(filter(None, result.metrics["why"].unique()))
    remarks = {"why": reasons, "cautions": result.cautions}
    scores = printed["scores"].assign(**{column: text for column, text in remarks.items() if text})
    columns = ["method", "other", "estimate", "low", "high", "metric", "why"]

    out, private = folder / "report", run["private"]
    out.mkdir(0o700 if private else 0o777, exist_ok=True)
    write_text(out / "scores.csv", to_csv(scores), private)
    write_text(out / "differences.csv", to_csv(differences[columns]), private)
    for name, table in printed.items():
        write_text(out / f"{name}.tex", _latex(table, caption), private)
    curves = roc_curves(result.predictions)
    with plt.rc_context(plotting.STYLE):
        figure = plotting.roc(curves.assign(method=curves["method"].map(labels)))
        figure.suptitle(f"{run['cohort']}, cross-validation {run['cv']}")
        for suffix in ("svg", "pdf"):
            with replacing(out / f"roc.{suffix}", private) as file:
                figure.savefig(file, format=suffix)
    plt.close(figure)
    return sorted(out.iterdir())


def _without_blind_methods(result: Evaluation) -> tuple[Evaluation, str]:
    """Drop a saved ``confounds`` that had no covariate: its scores follow the folds alone."""
    blind = []
    for name, rows in result.predictions.groupby("method", sort=False):
        folds = rows.groupby(["repeat", "fold"])["label"]
        make_up = [folds.transform("sum"), folds.transform("size")]
        spread = rows["score"].groupby(make_up).agg(lambda scores: scores.max() - scores.min())
        model = str(result.run["methods"][name]["settings"].get("classifier"))
        if model.endswith("ConfoundClassifier") and spread.max() < 1e-9:
            blind.append(str(name))
    methods = {name: each for name, each in result.run["methods"].items() if name not in blind}
    if not methods:
        raise InputError(f"{', '.join(blind)} had nothing to read, so there is nothing to report.")
    kept = result.predictions[result.predictions["method"].isin(list(methods))]
    note = f" Omitted, since it had nothing to read: {', '.join(blind)}." if blind else ""
    return Evaluation(kept, result.run | {"methods": methods}), note


def _latex(table: pd.DataFrame, caption: str) -> str:
    """A booktabs table. pandas escapes the cells but not the caption, so that goes as a cell."""
    escaped = pd.DataFrame([caption]).style.format(escape="latex").hide().hide(axis=1).to_string()
    styled = table.style.format(escape="latex").hide()
    return styled.to_latex(hrules=True, caption=escaped.strip())
