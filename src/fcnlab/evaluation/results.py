"""The outcome of an evaluation, and its files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.covariates import FEWEST_TO_CENTRE
from fcnlab.data.disclosure import NOT_SHOWN, is_few, left_out, reasons_counted
from fcnlab.errors import InputError
from fcnlab.evaluation import legend
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.intervals import compute_metrics, format_interval, paired_differences
from fcnlab.evaluation.metrics import HEADINGS, MATCHED, METRICS, RATIOS, by_method
from fcnlab.evaluation.protocols import Protocol, restored
from fcnlab.evaluation.saved import check_output_folder, has_other_scores, read_findings, read_run
from fcnlab.evaluation.significance import permutation_p
from fcnlab.runtime.writing import IGNORE_ALL, to_csv, write_text

FAR_OUTSIDE = (
    "{} gives scores and no classes: the new people lie far outside its training data (a shift of "
    "{:.2f}), so its threshold would not hold. Adjusting for site centres a new site on itself."
)
CENTRED = (
    "Any new site of at least {} people was centred on its own scans, without their diagnoses. "
    "That assumes about the training people's share of patients; with another share, the classes "
    "are wrong but the order within a site holds."
)
#: A model that names a group less than this share as often as it occurs is flagged.
ONE_SIDED = 0.25
#: An adjusted run's rates are not shown where the AUC exceeds the matched one by more than this.
CLEARLY_ABOVE = 0.08
NO_SCAN = "No scan: covariates alone"


@dataclass(repr=False)
class Evaluation:
    """What :func:`evaluate` returns.

    Attributes
    ----------
    predictions : DataFrame
        ``method, repeat, fold, participant_id, label, score, predicted``; and ``site`` when sites
        were left out, ``study`` for another study's people, and the matched AUC's ``weight``.
    run : dict
        Settings, protocol, seed, versions, device, data digest, exclusions, imbalances, warnings
        and shuffled scores.
    details : dict
        For each method, a list with what each fold's fit chose or learned. Not saved.
    """

    predictions: pd.DataFrame
    run: dict[str, Any]
    details: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    _gather: Callable[[], Findings] | None = None

    @cached_property
    def findings(self) -> Findings | None:
        """Importances, group differences and aggregates; None for a run saved in format 1."""
        return self._gather() if self._gather else None

    @cached_property
    def design(self) -> Protocol:
        """The protocol that made the folds."""
        return restored(self.run["protocol"])

    @property
    def main_metric(self) -> str:
        """``matched_auc`` in an adjusted run that has it, and otherwise ``auc``."""
        matching = self.run["matching"]
        is_matched = matching["covariates"] and not matching["why"]
        return MATCHED if is_matched and self.run.get("adjust") else "auc"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """``method, metric, estimate, low, high, marks, p, why, people``.

        ``low`` and ``high`` bound a 95% interval, or are NaN for the reason in ``why``. After
        permutations, the metric that they tested has a ``p``. ``people`` is how many a metric rests
        on. In an adjusted run, every metric but ``matched_auc`` is marked ``unmatched``.
        """
        metrics = compute_metrics(self.predictions, self.design)
        marks = [
            ", ".join(self.run["methods"][name]["marks"] + ["unmatched"] * self._unmatched(metric))
            for name, metric in zip(metrics["method"], metrics["metric"], strict=True)
        ]
        metrics = metrics.assign(marks=marks, p=np.nan)
        for name, null in self.run.get("shuffled", {}).items():
            row = (metrics["method"] == name) & (metrics["metric"] == null["metric"])
            observed = null.get("observed", metrics.loc[row, "estimate"])
            metrics.loc[row, "p"] = permutation_p(observed, null["scores"])
        columns = ["method", "metric", "estimate", "low", "high", "marks", "p", "why", "people"]
        return metrics[columns]

    @cached_property
    def withheld(self) -> list[str]:
        """The methods of an adjusted run whose rates are not shown, as the covariates lift them."""
        return [
            name
            for name in self.run["methods"]
            if self.score(name, "auc")["estimate"] - self.score(name)["estimate"] > CLEARLY_ABOVE
        ]

    @cached_property
    def concealed(self) -> list[str]:
        """The metrics of a private run that would tell about fewer than five people of a group."""
        _, scored = next(by_method(self.predictions, self.design), (None, None))
        if scored is None or not self.run["private"]:
            return []
        people = pd.DataFrame({"person": scored.person, "label": scored.label})
        paired = people[people["label"].groupby(scored.cell).transform("nunique") > 1]
        few, few_paired = (
            is_few(np.bincount(each.drop_duplicates()["label"], minlength=2), True)
            for each in (people, paired)
        )
        if not few.any():
            return ["auc", MATCHED] * bool(few_paired.any())
        own = dict(zip(("specificity", "sensitivity"), few, strict=True))
        return [metric for metric in HEADINGS if own.get(metric, True)]

    def shows(self, method: str, metric: str) -> bool:
        """Whether tables and reports may print this score."""
        return metric not in self.concealed and not (metric in RATIOS and method in self.withheld)

    @property
    def legend(self) -> str:
        """How to read :meth:`table`: what its brackets and p-values are, or why there are none."""
        sentences = [self.design.advice, legend.of_concealed(self.concealed)]
        sentences += legend.of_intervals(self.metrics, self.design, self.run["private"])
        sentences += legend.of_matching(self.run, self.metrics, self.withheld)
        return " ".join(filter(None, [*sentences, legend.of_tests(self.run, self.metrics)]))

    @property
    def studies(self) -> dict[str, dict[str, Any]]:
        """What the record says of the ``training`` cohort, and of any ``test`` cohort."""
        return {"training": self.run} | ({"test": test} if (test := self.run.get("test")) else {})

    @property
    def titles(self) -> dict[str, str]:
        """What to call each of :attr:`studies`: its name, and its role if that does not tell."""
        names = {role: study["cohort"] for role, study in self.studies.items()}
        if len(set(names.values())) == len(names):
            return names
        return {role: f"{name}, {role} set" for role, name in names.items()}

    @property
    def people(self) -> str:
        """Who was scored and how, in one sentence."""
        trained, *tested = (
            f"{self.titles[role]}: {legend.sizes(study, self.run['private'])}"
            for role, study in self.studies.items()
        )
        how = f"fitted once and tested on {tested[0]}" if tested else f"cv {self.run['cv']}"
        how += f"; adjusted for {', '.join(columns)}" if (columns := self.run.get("adjust")) else ""
        return f"{trained}; {how}."

    @property
    def protocol(self) -> str:
        """Who was scored and how, and what a reader must know of them."""
        descriptions = dict.fromkeys(study["description"] for study in self.studies.values())
        return " ".join([self.people, *descriptions])

    @property
    def excluded(self) -> dict[str, int]:
        """How many people or scans were left out for each reason, in words that name nobody."""
        first, *second = (study["exclusions"] for study in self.studies.values())
        if getattr(self.design, "held_out", False):  # Each part lists the other as left out.
            reasons = [why for who, why in first.items() if who in second[0]]
        else:
            reasons = [why for exclusions in (first, *second) for why in exclusions.values()]
        return reasons_counted(reasons, self.run["private"])

    @property
    def cautions(self) -> list[str]:
        """Exclusions in counts, unequal groups, one-sided models, and what was assumed of sites."""
        private = self.run["private"]
        sentences = [left_out(self.excluded, private)] if self.excluded else []
        for role, study in self.studies.items():
            where = f"In {self.titles[role]}: " * self.design.one_model
            sentences += [where + sentence for sentence in study.get("imbalances", [])]
        for name, rows in self.predictions.groupby("method", sort=False):
            called, true = rows["predicted"].mean(), np.nan_to_num(rows["label"].mean(), nan=0.5)
            is_one_sided = called < ONE_SIDED * true or 1 - called < ONE_SIDED * (1 - true)
            if np.isnan(called):
                sentences.append(FAR_OUTSIDE.format(name, self.run.get("shift", 0)))
            elif (
                is_one_sided
                and self.shows(str(name), "accuracy")
                and not is_few(len(rows), private)
            ):
                group = self.run["groups"]["patients" if called > true else "controls"]
                sentences.append(f"{name} nearly always names one group: {group}.")
        marks = [method["marks"] for method in self.run["methods"].values()]
        if "site" in self.run.get("adjust", ()) and all("transductive" in each for each in marks):
            is_new = self.design.by_site or self.design.one_model
            sentences += [CENTRED.format(FEWEST_TO_CENTRE)] * is_new
        return sentences

    @property
    def majority_rate(self) -> float:
        """The accuracy of always naming the larger group."""
        return float(self.predictions["label"].value_counts(normalize=True).max())

    @property
    def majority(self) -> str:
        """The sentence on :attr:`majority_rate`, where there is one to tell."""
        if not self.predictions["label"].count() or "accuracy" in self.concealed:
            return ""
        return f"Always naming the larger group gives an accuracy of {self.majority_rate:.3f}."

    @property
    def cut_off(self) -> list[str]:
        """The networks that, in most folds, were still improving when their epochs ran out."""
        return [name for name, each in self.run["methods"].items() if "cut off" in each["marks"]]

    def label(self, method: str) -> str:
        """The method's name with its marks, such as ``hi-gcn (quick, transductive)``."""
        marks = self.run["methods"][method]["marks"]
        return f"{method} ({', '.join(marks)})" if marks else method

    def score(self, method: str, metric: str | None = None) -> pd.Series:
        """One metric's ``estimate``, ``low`` and ``high``; by default the :attr:`main_metric`'s.

        They are NaN for ``matched_auc`` in a run that has none.
        """
        rows = self.metrics.set_index(["method", "metric"]).loc[method]
        rows = rows.reindex(list(HEADINGS))[["estimate", "low", "high"]].astype(float)
        return rows.loc[metric or self.main_metric]

    def differences(
        self, metric: str | Sequence[str] | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """:func:`paired_differences` between the methods; by default in the :attr:`main_metric`."""
        blind = [name for name, each in self.run["methods"].items() if not each["reads_scans"]]
        metric = metric or self.main_metric
        return paired_differences(self.predictions, metric, level, self.design, blind)

    def leads_over_no_scan(self, metric: str | None = None) -> pd.DataFrame:
        """Each method's lead over the covariates alone, or over chance if that is higher.

        It is indexed by method, and has no row where there is no such model to compare with.
        """
        no_scan = self.findings.no_scan.assign(method=NO_SCAN) if self.findings else []
        readers = [name for name, each in self.run["methods"].items() if each["reads_scans"]]
        rows = self.predictions[self.predictions["method"].isin(readers)]
        rows = pd.concat([rows, no_scan]) if len(no_scan) else rows
        leads = paired_differences(rows, metric or self.main_metric, 0.95, self.design, [NO_SCAN])
        return leads[leads["other"] == NO_SCAN].drop(columns="other").set_index("method")

    def columns(self, metrics: Sequence[str] = METRICS) -> dict[str, str]:
        """The heading of each metric that :meth:`table` shows for these, in the order to read."""
        has_matched = (self.metrics["metric"] == MATCHED).any() and not self.design.leaves_one_out
        aucs = [self.main_metric] if self.run.get("adjust") else ["auc", MATCHED][: 1 + has_matched]
        shown = [each for metric in metrics for each in (aucs if metric == "auc" else [metric])]
        if self.design.by_site or self.run.get("adjust"):
            shown.sort(key=RATIOS.__contains__)
        return {each: HEADINGS[each] + " (unmatched)" * self._unmatched(each) for each in shown}

    def table(self, metrics: tuple[str, ...] = METRICS) -> pd.DataFrame:
        """A row per method, with each estimate and its interval as text, and any p-value.

        The matched AUC stands beside the AUC, or in an adjusted run in its place.
        """
        rows = {}
        for method, scores in self.metrics.groupby("method", sort=False):
            cells = {
                heading: format_interval(self.score(str(method), metric))
                if self.shows(str(method), metric)
                else NOT_SHOWN
                for metric, heading in self.columns(metrics).items()
            }
            tested = scores[~scores["metric"].isin(self.concealed)].dropna(subset="p").itertuples()
            tests = {f"p of {HEADINGS[row.metric]}": f"{row.p:.3g}" for row in tested}
            rows[self.label(str(method))] = (
                tests | cells if self.design.leaves_one_out else cells | tests
            )
        return pd.DataFrame(rows).T

    def _unmatched(self, metric: str) -> bool:
        return bool(self.run.get("adjust")) and metric != MATCHED

    def __repr__(self) -> str:
        shown = ("accuracy", "sensitivity", "specificity", "auc")
        if self.design.leaves_one_out:
            shown = ("balanced_accuracy", *shown[:3])
        notes = f"{self.legend} {self.majority}".strip()
        parts = [self.protocol, self.table(shown).to_string(), notes, "\n".join(self.cautions)]
        return "\n\n".join(parts).rstrip()

    def save(self, folder: str | Path) -> None:
        """Write ``run.json``, the predictions, metrics and findings, never over another run."""
        folder = Path(folder)
        check_output_folder(folder, self.run)
        if has_other_scores(folder, self.predictions):
            raise InputError(
                f"{folder} holds other scores for these settings. Choose a new folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        if private := self.run["private"]:
            folder.chmod(0o700)
            write_text(folder / ".gitignore", IGNORE_ALL, private)
        write_text(folder / "run.json", json.dumps(self.run, indent=2) + "\n", private)
        if self.findings:
            self.findings.save(folder / "findings", private)
        write_text(folder / "predictions.csv", to_csv(self.predictions), private)
        write_text(folder / "metrics.csv", to_csv(self.metrics), private)

    @classmethod
    def load(cls, folder: str | Path) -> "Evaluation":
        """Read a saved run. Its metrics are computed anew from its predictions."""
        predictions, run = read_run(Path(folder))
        findings = partial(read_findings, Path(folder), predictions) if run["format"] > 1 else None
        return cls(predictions, run, {}, findings)
