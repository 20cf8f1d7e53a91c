"""Tables of scores: this run's, and beside it the paper's and the reference run's."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from fcnlab.data import Cohort, comparison
from fcnlab.evaluation import METRICS, Evaluation, format_interval
from fcnlab.evaluation.metrics import HEADINGS
from fcnlab.notebook.display import as_text, glue, note, show_table
from fcnlab.publishing.sources import source_root

#: A score further than this from the reference run's is pointed out.
NOTABLE = 0.08
WHY_IT_DIFFERS = {
    "simulated": "The simulator plants one clean effect in twelve strong edges of every patient, "
    "which is easier to find than autism, and suits some methods more than others.",
    "abide-nyu": "Other folds of the same people can move a score that far.",
    "abide": "It has more people to learn from, or other folds.",
}
MANY_WINS = (
    "A claim of several wins, such as five rivals on seven metrics, shows the comparison that "
    "decides. The worst of many must lose by more than its plain 95% interval, so a row can lie "
    "below zero and still be inconclusive."
)
QUICK_DIFFERS = "The quick profile also tries fewer settings, and repeats nothing."


def reference(name: str) -> Any:
    """A table or a record of the stored reference run, by its file's name."""
    path = source_root() / "book" / "reference" / name
    if path.suffix == ".json":
        return json.loads(path.read_text(encoding="utf-8"))
    return pd.read_csv(path).replace("^'", "", regex=True)


def stored(table: str, method: str, metric: str = "auc") -> str:
    """One score of the reference run, with its interval."""
    scores = reference(f"{table}.csv").set_index(["method", "metric"])
    return format_interval(scores.loc[method, metric])


def show_claims(claims: pd.DataFrame, linked: bool = False) -> None:
    """A table of ``claims_table``, with the reference run's verdict beside this run's."""
    earlier = reference("claims.csv").set_index("claim")
    lines = ["| Claim | Test | This run | Reference run |", "| --- " * 4 + "|"]
    for text, row in claims.iterrows():
        chapter, _, heading = row["evidence"].partition("#")
        name = f"[{text}]({chapter}.ipynb#{heading})" if linked else text
        old = earlier.loc[text]
        test = "–" if row["metric"] == "–" else as_text(f"{row['metric']}: {row['bar']}")
        lines.append(f"| {name} | {test} | {_judged(row)} | {_judged(old)} |")
    glue("\n".join(lines))
    if claims["bar"].str.contains("in all").any():
        note(MANY_WINS)
    if count := (claims["verdict"] != earlier["verdict"][claims.index]).sum():
        note(
            f"This run's verdict differs from the reference run's in {count} of {len(claims)} "
            "rows. A verdict is about one cohort, and a stronger effect or more repeats can "
            "settle what was inconclusive."
        )


def _judged(row: pd.Series) -> str:
    if row["measured"] == "–":
        return as_text(row["verdict"])
    measured = as_text(row["measured"]).replace(", ", ",&nbsp;").replace(" = ", "&nbsp;=&nbsp;")
    return f"**{row['verdict']}**<br>{measured}<br>rival: {as_text(row['rival'])}"


def show_cohort(cohort: Cohort, title: str) -> None:
    """A cohort's Table 1."""
    table = comparison.as_printed(cohort.compare_groups(), cohort.group_names)
    show_table(table, f"{title} {comparison.legend(cohort.private)}", index=False)


def show_scores(result: Evaluation, title: str, metrics: tuple[str, ...] = METRICS) -> None:
    """A run's table, with its protocol, the majority-class rate and anything it warned of."""
    run, caption = result.run, f"{title} This run, on {result.people} {result.legend}"
    show_table(result.table(metrics), f"{caption} {result.majority}".strip())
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
    record = reference(f"{table}.json")
    columns, caption = {}, []
    shown = {"loo": ("accuracy",), "site": ("auc",)}.get(record["cv"], ("accuracy", "auc"))
    for heading, reported in {"ACC": accuracy, "AUC": auc}.items():
        if reported:
            columns["Reported, ADNI", heading] = pd.Series(reported).map("{:.4g}".format)
    if columns:
        caption.append("Reported figures are the paper's own, for MCI.")
    columns |= _columns("Reference run, ABIDE (full)", reference(f"{table}.csv"), shown)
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
    if result is not None:
        _say_where_they_differ(result, reference(f"{table}.csv"), shown[-1])


def _say_where_they_differ(result: Evaluation, earlier: pd.DataFrame, metric: str) -> None:
    both = result.metrics.merge(earlier, on=["method", "metric"], suffixes=("", "_stored"))
    both = both[both["metric"] == metric]
    change = both["estimate"] - both["estimate_stored"]
    sides = {"higher": both["method"][change > NOTABLE], "lower": both["method"][change < -NOTABLE]}
    parts = [
        f"{side} for {', '.join(names) if len(names) < 7 else f'{len(names)} of {len(both)} rows'}"
        for side, names in sides.items()
        if len(names)
    ]
    if parts:
        reasons = [WHY_IT_DIFFERS.get(result.run["cohort"], "These are other people.")]
        reasons += [QUICK_DIFFERS] * bool(both["marks"].str.contains("quick").any())
        note(
            f"This run's {HEADINGS[metric]} is more than {NOTABLE} from the reference run's: "
            f"{'; '.join(parts)}. {' '.join(reasons)}"
        )


def _columns(
    source: str, metrics: pd.DataFrame, shown: tuple[str, ...]
) -> dict[tuple[str, str], Any]:
    scores = metrics.set_index(["metric", "method"])
    return {
        (source, HEADINGS[metric]): scores.loc[metric].apply(format_interval, axis=1)
        for metric in shown
    }
