"""Rewrite book/reference/: the papers' full protocols on ABIDE. Run it as `make reference`.

Only aggregate scores are written, with the settings, versions and people that produced them.
The front page's figure and the README's table are then redrawn from them. Name some tables as
arguments to refresh those alone, or `summary` for only the figure and the table.
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from fcnlab import evaluate, load_cohort, plotting, studies
from fcnlab.notebook import reported
from fcnlab.writing import to_csv

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "book" / "reference"
TABLES = {
    "networks": ("abide-nyu", "loo", studies.NETWORK_METHODS),
    "graphs": ("abide-nyu", "5x5", (*studies.GRAPH_METHODS, "hf-braingnn-repaired")),
    "sites": ("abide", "site", studies.CROSS_SITE_METHODS),
    "ablations": ("abide-nyu", "5x5", None),
    "beyond": ("abide-nyu", "5x5", studies.BEYOND_METHODS),
}
HEADLINES = {
    "Ho-FCN_Tops, its own leave-one-out (transductive)": ("networks", "ho-fcn-tops"),
    "Ho-FCN_Tops": ("beyond", "ho-fcn-tops"),
    "HF-BrainGNN": ("graphs", "hf-braingnn"),
    "HF-BrainGNN with our four repairs": ("graphs", "hf-braingnn-repaired"),
    "Ridge on correlations": ("graphs", "ridge"),
    "Tangent embedding": ("beyond", "tangent"),
    "Age, sex and head motion, with no scan": ("beyond", "confounds"),
}
REPORTED = {"networks": reported.TOPS_ACCURACY, "graphs": reported.HF_TABLE_3.accuracy}


def refresh(table):
    source, cv, methods = TABLES[table]
    cohort = load_cohort(source)
    methods = methods or {
        name: studies.hf_variant(cohort.atlas, 0, "full", "auto", **changes)
        for name, changes in studies.ABLATIONS.items()
    }
    result = evaluate(cohort, methods, cv, profile="full")
    sites = cohort.participants["site"].value_counts().sort_index().to_dict()
    record = result.run | {"sites": sites, "exclusions": len(cohort.exclusions)}
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{table}.csv").write_text(to_csv(result.metrics.round(4)))
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    (FOLDER / f"{table}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(result, end="\n\n", flush=True)


def headlines():
    """The stored accuracy of each headline method, beside the paper's where it gives one."""
    rows = []
    for name, (table, method) in HEADLINES.items():
        scores = pd.read_csv(FOLDER / f"{table}.csv", index_col=["method", "metric"])
        score = scores.loc[(method, "accuracy"), ["estimate", "low", "high"]]
        rows.append({"method": name, **score, "paper": REPORTED.get(table, {}).get(method)})
    return pd.DataFrame(rows)


def draw_summary(rows):
    record = json.loads((FOLDER / "graphs.json").read_text())
    sizes = record["patients"], record["controls"]
    with plt.rc_context(plotting.STYLE):
        majority = {"Accuracy": max(sizes) / sum(sizes)}
        figure = plotting.intervals(rows.assign(metric="Accuracy"), majority)
        axis = figure.axes[0]
        axis.plot(rows.paper, rows.method, "D", color=plotting.COLOURS[1], fillstyle="none")
        labels = "Ours, on ABIDE", "Guessing the larger group", "Reported, on ADNI"
        figure.legend(axis.lines, labels, loc="outside upper right", ncols=3)
        figure.savefig(FOLDER / "summary.png", dpi=150, facecolor="white")


def write_readme_table(rows):
    lines = [
        "| Method | Accuracy (95% interval) | The paper reports, on ADNI |",
        "| --- " * 3 + "|",
    ]
    for row in rows.itertuples():
        paper = "" if pd.isna(row.paper) else f"{row.paper:.2f}"
        interval = f"{row.estimate:.2f} ({row.low:.2f} to {row.high:.2f})"
        lines.append(f"| {row.method} | {interval} | {paper} |")
    readme, between = ROOT / "README.md", r"(?s)(?<=<!-- reference -->\n).*?(?=\n<!-- end -->)"
    readme.write_text(re.sub(between, "\n".join(lines), readme.read_text()))


if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        if table != "summary":
            refresh(table)
    rows = headlines()
    draw_summary(rows)
    write_readme_table(rows)
