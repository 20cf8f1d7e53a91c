"""A saved run as the tables and figures of a paper."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from fcnlab import plotting
from fcnlab.evaluation import Evaluation, format_interval, paired_differences, roc_curves
from fcnlab.tables import to_csv, write_text


def write_report(folder: Path) -> list[Path]:
    """Write ``report/`` inside a run's folder, from its predictions; return the files."""
    result = Evaluation.load(folder)
    run, labels = result.run, {name: result.label(name) for name in result.run["methods"]}
    caption = (
        f"{run['cohort']}: {run['patients']} patients and {run['controls']} controls, "
        f"cross-validation {run['cv']}. {run['description']} Brackets are 95% intervals from "
        "resampling people."
    )
    differences = pd.concat(
        paired_differences(result.predictions, metric).assign(metric=metric)
        for metric in ("accuracy", "auc")
    )
    rank = {name: place for place, name in enumerate(labels)}
    differences = differences[differences["method"].map(rank) < differences["other"].map(rank)]
    differences = differences.assign(**{c: differences[c].map(labels) for c in ("method", "other")})
    intervals = [format_interval(row, signed=True) for row in differences.itertuples()]
    printed = {
        "scores": result.table().rename_axis("method").reset_index(),
        "differences": differences[["method", "other", "metric"]].assign(difference=intervals),
    }

    out = folder / "report"
    out.mkdir(exist_ok=True)
    write_text(out / "scores.csv", to_csv(printed["scores"]))
    write_text(out / "differences.csv", to_csv(differences))
    for name, table in printed.items():
        write_text(out / f"{name}.tex", _latex(table, caption))
    curves = roc_curves(result.predictions)
    with plt.rc_context(plotting.STYLE):
        figure = plotting.roc(curves.assign(method=curves["method"].map(labels)))
        figure.suptitle(f"{run['cohort']}, cross-validation {run['cv']}")
        for suffix in ("svg", "pdf"):
            figure.savefig(out / f"roc.{suffix}")
    plt.close(figure)
    return sorted(out.iterdir())


def _latex(table: pd.DataFrame, caption: str) -> str:
    """A booktabs table. pandas escapes the cells but not the caption, so that goes as a cell."""
    escaped = pd.DataFrame([caption]).style.format(escape="latex").hide().hide(axis=1).to_string()
    styled = table.style.format(escape="latex").hide()
    return styled.to_latex(hrules=True, caption=escaped.strip())
