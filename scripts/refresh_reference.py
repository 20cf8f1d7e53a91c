"""Rewrite book/reference/: the papers' full protocols on ABIDE. Run it as `make reference`.

Only aggregates are written, with the settings, versions and people that produced them. The front
page's figure and the tables of the README and book/recommended.md are then redrawn from them.
Name some parts as arguments to refresh those alone, or `summary` for only the redrawing.
"""

import json
import re
import sys
from functools import cache, partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from fcnlab import biomarkers, load_cohort, plotting
from fcnlab.evaluation import compute_metrics, format_interval, paired_differences
from fcnlab.networks import correlations, to_edges, unit_signals
from fcnlab.notebook import Run, claims, reference, reported, studies
from fcnlab.notebook.borderline import borderline_votes
from fcnlab.runtime.writing import to_csv
from fcnlab.sweeps import shared_edges, shuffled_cells, sweep

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "book" / "reference"
TABLES = {
    "networks": ("abide-nyu", "loo", lambda run: studies.NETWORK_METHODS),
    "networks-k-fold": ("abide-nyu", "5x5", lambda run: studies.NETWORK_METHODS),
    "readings": ("abide-nyu", "5x5", Run.readings),
    "graphs": ("abide-nyu", "5x5", lambda run: (*studies.GRAPH_METHODS, "hf-braingnn-repaired")),
    "ablations": (
        "abide-nyu",
        "5x5",
        lambda run: {name: run.variant(**each) for name, each in studies.ABLATIONS.items()},
    ),
    "beyond": ("abide-nyu", "5x5", lambda run: (*studies.BEYOND_METHODS, "hf-braingnn")),
    "sites": ("abide", "site", lambda run: studies.CROSS_SITE_METHODS),
}
HEADLINES = {
    "Ho-FCN_Tops": ("beyond", "ho-fcn-tops"),
    "HF-BrainGNN": ("graphs", "hf-braingnn"),
    "HF-BrainGNN with our four repairs": ("graphs", "hf-braingnn-repaired"),
    "Ridge on correlations": ("graphs", "ridge"),
    "Tangent embedding": ("beyond", "tangent"),
    "Age, sex and head motion, with no scan": ("beyond", "confounds"),
    "Ho-FCN_Tops, its own leave-one-out (no interval)": ("networks", "ho-fcn-tops"),
}
REPORTED = {"networks": reported.TOPS_ACCURACY, "graphs": reported.HF_TABLE_3.accuracy}
#: Sites that had no part in developing `recommended`. Each inner list is held out together.
SET_ASIDE = [["CALTECH"], ["OLIN"], ["PITT"], ["UCLA_1", "UCLA_2"]]
ADDED_LATER = ["LEUVEN_1", "LEUVEN_2", "OHSU", "STANFORD", "TRINITY", "USM", "YALE"]


@cache
def full_run(source="abide-nyu"):
    return Run(load_cohort(source), "full", "auto", 0)


def write(name, content):
    if isinstance(content, dict):
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
        (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        (FOLDER / f"{name}.csv").write_text(to_csv(content.round(4)))


def scores(table):
    source, cv, methods = TABLES[table]
    run = full_run(source)
    result = run.evaluate(methods(run), cv)
    sites = run.cohort.participants["site"].value_counts().sort_index().to_dict()
    write(table, result.run | {"sites": sites, "exclusions": len(run.cohort.exclusions)})
    metrics = result.metrics.drop(columns=["p", "why"])
    write(table, metrics.query("metric == 'auc'") if cv == "site" else metrics)
    if table == "beyond":  # What the front page's sentences rest on.
        write("leads", result.differences(("accuracy", "auc", "matched_auc")).drop(columns="why"))
    print(result, end="\n\n", flush=True)


def verdicts(test):
    """Replace the rows of the claims that this function tests."""
    rows, table = (
        claims.claims_table(test(full_run())).drop(columns="evidence"),
        reference("claims.csv"),
    )
    both = pd.concat([table, rows.infer_objects().reset_index()])
    order = both["claim"].drop_duplicates()
    write("claims", order.to_frame().merge(both.drop_duplicates("claim", keep="last")))


def scans():
    """How a typical scan of NYU differs from the papers' kind."""
    series = full_run().cohort.series
    edges = to_edges(correlations(series)[:, :90, :90])
    strongest = np.abs(edges) >= np.quantile(np.abs(edges), 0.8, axis=1, keepdims=True)
    negative = np.sum(strongest & (edges < 0), axis=1) / strongest.sum(axis=1)
    spectra = [np.linalg.svd(unit_signals(scan), compute_uv=False) ** 2 for scan in series]
    rank = np.median([np.sum(each.cumsum() < 0.999 * each.sum()) + 1 for each in spectra])
    write("scans", {"negative": round(np.median(negative), 4), "rank": int(rank)})


def clinical():
    """HF-BrainGNN's focus against the clinical score, and the paper's twelve connections."""
    run = full_run()
    focus = biomarkers.focus_by_person(run.evaluate(["hf-braingnn"]), "hf-braingnn", run.cohort)
    table = biomarkers.clinical_correlations(focus, run.cohort)
    named = biomarkers.reported_edges(run.cohort)
    counts = {"lower": int(np.sum(named.d < 0)), "passing": int(np.sum(named.q_named < 0.05))}
    write("clinical", {who: format_interval(row) for who, row in table.iterrows()} | counts)


def adjusted():
    """The simple methods on NYU, with age, sex and motion removed."""
    columns = ["age", "sex", "mean_fd"]
    result = full_run().evaluate(["ridge", "tangent"], adjust=columns)
    write("adjusted", result.metrics.drop(columns=["p", "why"]))


def luck():
    """The figures of the chapter on leave-one-out."""
    run = full_run()
    cohort, grid = run.cohort, run.method("ho-fcn-tops").features
    cells = sweep(cohort, grid).groupby(["first", "second"], sort=False).correct.mean()
    votes = pd.DataFrame(
        borderline_votes(e, cohort.labels).mean() for e in shared_edges(cohort, grid)
    )
    votes = votes.set_axis(pd.MultiIndex.from_frame(grid.settings)).loc[cells.index]
    net = votes.staying_vote + votes.entering_vote
    write("cells", cells.rename("accuracy").reset_index())
    first, second = cells.idxmax()
    chosen = {
        "the best cell": run.paper_cell.set_params(first=(first,), second=(second,)),
        "the paper's cell": run.paper_cell,
    }
    protocols = {5: "5x5", 10: "5x10", 35: "5x35", 70: "5x70", len(cohort): "loo"}
    rows = [
        (name, folds, sweep(cohort, cell, cv).correct.mean())
        for name, cell in chosen.items()
        for folds, cv in protocols.items()
    ]
    write("luck", pd.DataFrame(rows, columns=["cell", "folds", "accuracy"]))
    null = shuffled_cells(cohort, run.paper_cell, 200)
    figures = {
        "mean cell": cells.mean(),
        "best cell": cells.max(),
        "correlation with the net vote": cells.corr(net),
        "net vote, best cell": net[first, second],
        "net vote, mean cell": net.mean(),
    }
    counts = {"shuffles": len(null), "shuffles beaten": int(np.sum(null < rows[-1][2] - 1e-9))}
    write("luck", {name: round(value, 4) for name, value in figures.items()} | counts)


def unseen():
    """`recommended` on the sites that did not shape it. The later ones never train a model."""
    run, methods = full_run("abide"), ["recommended", "tangent", "ridge"]
    is_later = run.cohort.participants.site.isin(ADDED_LATER)
    earlier = run.cohort.subset(~is_later)
    folds = {site: fold for fold, sites in enumerate(SET_ASIDE) for site in sites}
    held_out = PredefinedSplit(earlier.participants.site.map(folds).fillna(-1))
    first = run.evaluate(methods, held_out, earlier).predictions
    second = run.evaluate(methods, PredefinedSplit(is_later - 1)).predictions.assign(
        fold=len(SET_ASIDE)
    )
    tables = []
    for name, rows in {
        "Set aside": first,
        "Added later": second,
        "Both": pd.concat([first, second]),
    }.items():
        leads = paired_differences(rows).query("method == 'recommended'")
        leads = leads.assign(method="recommended minus " + leads.other)
        both = pd.concat([compute_metrics(rows).query("metric == 'auc'"), leads])
        sites = f"{name} ({rows.participant_id.nunique()} people)"
        tables.append(both.assign(sites=sites, quantity=both.method))
    write("unseen", pd.concat(tables)[["sites", "quantity", "estimate", "low", "high"]])


def summary():
    rows = []
    for name, (table, method) in HEADLINES.items():
        stored = reference(f"{table}.csv").set_index(["method", "metric"])
        score = stored.loc[(method, "accuracy"), ["estimate", "low", "high"]]
        rows.append({"method": name, **score, "paper": REPORTED.get(table, {}).get(method)})
    rows = pd.DataFrame(rows)
    draw_summary(rows)
    lines = [["Method", "Accuracy [95% interval]", "The paper reports, on ADNI"]]
    for row in rows.itertuples():
        lines.append(
            [row.method, format_interval(row), "" if pd.isna(row.paper) else f"{row.paper:.2f}"]
        )
    fill_table(ROOT / "README.md", lines)
    table = reference("unseen.csv")
    table["text"] = [format_interval(row, "minus" in row.quantity) for row in table.itertuples()]
    table = table.pivot_table("text", "quantity", "sites", "first", sort=False)
    fill_table(ROOT / "book/recommended.md", [["Within-site AUC", *table], *table.itertuples()])


def draw_summary(rows):
    record = reference("graphs.json")
    sizes = record["patients"], record["controls"]
    with plt.rc_context(plotting.STYLE):
        majority = {"Accuracy": max(sizes) / sum(sizes)}
        figure = plotting.intervals(rows.assign(metric="Accuracy"), majority)
        axis = figure.axes[0]
        axis.plot(rows.paper, rows.method, "D", color=plotting.COLOURS[1], fillstyle="none")
        labels = "Ours, on ABIDE", "Guessing the larger group", "Reported, on ADNI"
        figure.legend(axis.lines, labels, loc="outside upper right", ncols=3)
        figure.savefig(FOLDER / "summary.png", dpi=150, facecolor="white")


def fill_table(page, rows):
    rows.insert(1, ["---"] * len(rows[0]))
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    between = r"(?s)(?<=<!-- reference -->\n).*?(?=\n<!-- end -->)"
    page.write_text(re.sub(between, lambda _: table, page.read_text()))


PARTS = {
    **{test.__name__: partial(verdicts, test) for test in (*claims.TOPS_CLAIMS, *claims.HF_CLAIMS)},
    **{part.__name__: part for part in (scans, luck, clinical, adjusted, unseen, summary)},
}

if __name__ == "__main__":
    for part in sys.argv[1:] or [*TABLES, *PARTS]:
        scores(part) if part in TABLES else PARTS[part]()
