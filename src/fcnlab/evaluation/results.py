"""The outcome of an evaluation, and its files."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.errors import InputError
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.intervals import compute_metrics, format_interval
from fcnlab.evaluation.metrics import METRICS
from fcnlab.evaluation.saved import check_output_folder, read_run
from fcnlab.evaluation.significance import permutation_p
from fcnlab.runtime.writing import IGNORE_ALL, to_csv, write_text

INTERVALS = "Brackets are 95% intervals for a method's expected score at this training size."
ONE_MODEL = "Brackets are 95% intervals for this one fit, on people like those of the other study."
FAR_OUTSIDE = (
    "{} gives scores and no classes: the new people lie far outside its training data (a shift of "
    "{:.2f}), so its threshold would not hold. Adjusting for site centres a new site on itself."
)
CENTRED = (
    "Each new site was centred on its own scans, without their diagnoses. That assumes about the "
    "training people's share of patients; with another share, the classes are wrong but the order "
    "within a site holds."
)
#: A model that names a group less than this share as often as it occurs is flagged.
ONE_SIDED = 0.25
#: What is about one person in a reason for exclusion.
PARTICULARS = {
    r"(?<=visit or run) of .*": "",
    r"^\d+ of \d+": "most",
    r"for \S+ s$": "for too long",
}
HEADINGS = dict(zip(METRICS, ("ACC", "SEN", "SPE", "F1", "BAC", "PPV", "NPV", "AUC"), strict=True))


@dataclass(repr=False)
class Evaluation:
    """What :func:`evaluate` returns.

    Attributes
    ----------
    predictions : DataFrame
        ``method, repeat, fold, participant_id, label, score, predicted``; and ``site`` when sites
        were left out, ``baseline`` under leave-one-out, or ``study`` for another study's people.
    run : dict
        Settings, seed, versions, device, data digest, exclusions, imbalances, warnings and
        shuffled scores.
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
    def metrics(self) -> pd.DataFrame:
        """``method, metric, estimate, low, high, marks, p, why``.

        ``low`` and ``high`` bound a 95% interval, or are NaN for the reason in ``why``. After
        permutations, the metric that they tested has a ``p``.
        """
        metrics = compute_metrics(self.predictions)
        marks = {name: ", ".join(method["marks"]) for name, method in self.run["methods"].items()}
        metrics = metrics.assign(marks=metrics["method"].map(marks), p=np.nan)
        for name, null in self.run.get("shuffled", {}).items():
            row = (metrics["method"] == name) & (metrics["metric"] == null["metric"])
            metrics.loc[row, "p"] = permutation_p(metrics.loc[row, "estimate"], null["scores"])
        return metrics[["method", "metric", "estimate", "low", "high", "marks", "p", "why"]]

    @property
    def legend(self) -> str:
        """How to read :meth:`table`: what its brackets and p-values are, or why there are none."""
        sentences = (
            [ONE_MODEL if self.run.get("test") else INTERVALS]
            if self.metrics["low"].notna().any()
            else []
        )
        for why, rows in self.metrics[self.metrics["why"] != ""].groupby("why", sort=False):
            names = [HEADINGS[metric] for metric in rows["metric"].unique()]
            sentences.append(f"{names[0] if len(names) == 1 else 'Scores'}: {why}.")
        if count := self.run.get("permutations"):
            sentences.append(f"p is from {count} shuffles of the labels within sites.")
        elif self.metrics["low"].isna().all() and not self.run.get("test"):
            sentences.append("Permutations give a p-value under any protocol.")
        return " ".join(sentences)

    @property
    def studies(self) -> dict[str, dict[str, Any]]:
        """What the record says of the cohort, and of any other that was the test."""
        return {"training": self.run} | ({"test": test} if (test := self.run.get("test")) else {})

    @property
    def protocol(self) -> str:
        """Who was scored and how, and what a reader must know of them."""
        sizes = [
            f"{study['cohort']}: {study['patients']} patients, {study['controls']} controls"
            + f", {study.get('undiagnosed')} without a diagnosis" * bool(study.get("undiagnosed"))
            for study in self.studies.values()
        ]
        how = f"fitted once and tested on {sizes[1]}" if sizes[1:] else f"cv {self.run['cv']}"
        how += f"; adjusted for {', '.join(columns)}" if (columns := self.run.get("adjust")) else ""
        descriptions = dict.fromkeys(study["description"] for study in self.studies.values())
        return f"{sizes[0]}; {how}. {' '.join(descriptions)}"

    @property
    def excluded(self) -> dict[str, int]:
        """How many people or scans were left out for each reason, in words that name nobody."""
        reasons = [why for study in self.studies.values() for why in study["exclusions"].values()]
        for particular, general in PARTICULARS.items():
            reasons = [re.sub(particular, general, reason) for reason in reasons]
        return dict(Counter(reasons).most_common())

    @property
    def cautions(self) -> list[str]:
        """Exclusions in counts, unequal groups, one-sided models, and what was assumed of sites."""
        counts = "; ".join(f"{count} ({reason})" for reason, count in self.excluded.items())
        sentences = [f"Left out: {counts}."] * bool(counts)
        for name, study in self.studies.items():
            where = "In the test study: " * (name == "test")
            sentences += [where + sentence for sentence in study.get("imbalances", [])]
        for name, rows in self.predictions.groupby("method", sort=False):
            called, true = rows["predicted"].mean(), np.nan_to_num(rows["label"].mean(), nan=0.5)
            if np.isnan(called):
                sentences.append(FAR_OUTSIDE.format(name, self.run.get("shift", 0)))
            elif called < ONE_SIDED * true or 1 - called < ONE_SIDED * (1 - true):
                sentences.append(f"{name} nearly always names one group: {called:.0%} patients.")
        marks = [method["marks"] for method in self.run["methods"].values()]
        if "site" in self.run.get("adjust", ()) and all("transductive" in each for each in marks):
            sentences += [CENTRED] * ("site" in self.predictions or "study" in self.predictions)
        return sentences

    @property
    def majority_rate(self) -> float:
        """The accuracy of always naming the larger group."""
        return float(self.predictions["label"].value_counts(normalize=True).max())

    @property
    def cut_off(self) -> list[str]:
        """The networks that, in most folds, were still improving when their epochs ran out."""
        flags = {
            name: [f.get("cut_off", False) for f in each] for name, each in self.details.items()
        }
        return [name for name, each in flags.items() if np.mean(each) > 0.5]

    def label(self, method: str) -> str:
        """The method's name with its marks, such as ``hi-gcn (quick, transductive)``."""
        marks = self.run["methods"][method]["marks"] + ["cut off"] * (method in self.cut_off)
        return f"{method} ({', '.join(marks)})" if marks else method

    def score(self, method: str, metric: str = "auc") -> pd.Series:
        """One metric's ``estimate``, ``low`` and ``high``."""
        row = self.metrics.set_index(["method", "metric"]).loc[method, metric]
        return row[["estimate", "low", "high"]].astype(float)

    def table(self, metrics: tuple[str, ...] = METRICS) -> pd.DataFrame:
        """A row per method, with each estimate and its interval as text, and any p-value."""
        rows: dict[str, dict[str, str]] = {}
        for method, scores in self.metrics.set_index("metric").groupby("method", sort=False):
            cells = {HEADINGS[metric]: format_interval(scores.loc[metric]) for metric in metrics}
            for metric, p in scores["p"].dropna().items():
                cells[f"p of {HEADINGS[str(metric)]}"] = f"{p:.3g}"
            rows[self.label(str(method))] = cells
        return pd.DataFrame(rows).T

    def __repr__(self) -> str:
        table = self.table(("accuracy", "sensitivity", "specificity", "auc")).to_string()
        rate = f" Always naming the larger group gives an accuracy of {self.majority_rate:.3f}."
        legend = self.legend + rate * bool(self.predictions["label"].count())
        return "\n\n".join([self.protocol, table, legend, "\n".join(self.cautions)]).rstrip()

    def save(self, folder: str | Path) -> None:
        """Write ``run.json``, the predictions, metrics and findings, never over another run."""
        folder = Path(folder)
        check_output_folder(folder, self.run)
        if (folder / "predictions.csv").exists():
            earlier = self.load(folder).predictions["score"]
            scores = self.predictions["score"]
            if len(earlier) != len(scores) or not np.allclose(earlier, scores, atol=1e-4):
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
        findings = partial(Findings.load, Path(folder, "findings")) if run["format"] > 1 else None
        return cls(predictions, run, {}, findings)
