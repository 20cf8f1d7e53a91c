"""The outcome of an evaluation, and its three files."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.errors import InputError
from fcnlab.evaluation.metrics import METRICS, compute_metrics
from fcnlab.tables import read_csv, to_csv, write_text

FORMAT = 1
#: Two runs are the same run if these entries of ``run.json`` agree.
IDENTITY = ("data_digest", "code_digest", "cv", "seed", "device", "methods")
HEADINGS = dict(zip(METRICS, ("ACC", "SEN", "SPE", "F1", "BAC", "PPV", "NPV", "AUC"), strict=True))


@dataclass(repr=False)
class Evaluation:
    """What :func:`evaluate` returns.

    Attributes
    ----------
    predictions : DataFrame
        ``method, repeat, fold, participant_id, label, score, predicted``; and ``site`` when a
        site was left out.
    run : dict
        Settings, seed, versions, device, data digest, exclusions and warnings.
    details : dict
        For each method, a list with what each fold's fit chose or learned. Not saved.
    """

    predictions: pd.DataFrame
    run: dict[str, Any]
    details: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """``method, metric, estimate, low, high, marks``, with 95% intervals over people."""
        metrics = compute_metrics(self.predictions)
        marks = {name: ", ".join(method["marks"]) for name, method in self.run["methods"].items()}
        return metrics.assign(marks=metrics["method"].map(marks))

    @property
    def majority_rate(self) -> float:
        """The accuracy of always naming the larger group."""
        return float(self.predictions["label"].value_counts(normalize=True).max())

    def label(self, method: str) -> str:
        """The method's name with its marks, such as ``hi-gcn (quick, transductive)``."""
        marks = self.run["methods"][method]["marks"]
        return f"{method} ({', '.join(marks)})" if marks else method

    def score(self, method: str, metric: str = "auc") -> pd.Series:
        """One metric's ``estimate``, ``low`` and ``high``."""
        return self.metrics.set_index(["method", "metric"]).loc[method, metric].drop("marks")

    def table(self, metrics: tuple[str, ...] = METRICS) -> pd.DataFrame:
        """A row per method, with each estimate and its interval as text."""
        cells = {
            self.label(method): [format_interval(self.score(method, metric)) for metric in metrics]
            for method in self.run["methods"]
        }
        return pd.DataFrame(cells, index=[HEADINGS[metric] for metric in metrics]).T

    def __repr__(self) -> str:
        run = self.run
        return (
            f"{run['cohort']}: {run['patients']} patients, {run['controls']} controls; "
            f"cv {run['cv']}. {run['description']}\n\n"
            f"{self.table(('accuracy', 'sensitivity', 'specificity', 'auc')).to_string()}\n\n"
            "Brackets are 95% intervals from resampling people. "
            f"Always naming the larger group gives an accuracy of {self.majority_rate:.3f}."
        )

    def save(self, folder: str | Path) -> None:
        """Write ``run.json``, ``predictions.csv`` and ``metrics.csv``, never over another run."""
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
        if self.run["private"]:
            write_text(folder / ".gitignore", "*\n")
        write_text(folder / "run.json", json.dumps(self.run, indent=2) + "\n")
        write_text(folder / "predictions.csv", to_csv(self.predictions))
        write_text(folder / "metrics.csv", to_csv(self.metrics))

    @classmethod
    def load(cls, folder: str | Path) -> "Evaluation":
        """Read a saved run. Its metrics are computed anew from its predictions."""
        folder = Path(folder)
        try:
            run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
            predictions = read_csv(folder / "predictions.csv", ["method", "participant_id", "site"])
            expected = run["format"], len(run["methods"]) * run["predictions_per_method"]
            complete = predictions[["label", "score", "predicted"]].astype(float).dropna()
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} holds no finished `fcnlab evaluate` run: {error}"
            ) from error
        if expected != (FORMAT, len(complete)):
            raise InputError(f"{folder} is incomplete, edited, or from a newer fcnlab.")
        return cls(predictions, run)


def format_interval(score: Any, signed: bool = False) -> str:
    """``0.712 [0.64, 0.78]``, from anything with ``estimate``, ``low`` and ``high``."""
    sign = "+" if signed else ""
    return f"{score.estimate:{sign}.3f} [{score.low:{sign}.2f}, {score.high:{sign}.2f}]"


def check_output_folder(folder: Path, run: dict[str, Any]) -> None:
    """Refuse anything but a new folder, an empty one, or this same run's."""
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    try:
        earlier = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        differing = [key for key in IDENTITY if json.dumps(earlier[key]) != json.dumps(run[key])]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} is not empty and holds no run. Choose a new folder.") from None
    if differing:
        raise InputError(
            f"{folder} holds another run, which differs in {', '.join(differing)}. "
            "Choose a new folder."
        )
