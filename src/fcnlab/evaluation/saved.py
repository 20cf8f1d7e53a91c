"""A run's folder: which may be written to, and what a saved run must hold."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from fcnlab.errors import InputError
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.migration import migrated
from fcnlab.evaluation.protocols import AnyProtocol, restored
from fcnlab.runtime.writing import IGNORE_ALL, read_csv

FORMAT = 3
#: Two runs are the same run if these entries of ``run.json`` agree, and their methods.
IDENTITY = ("data_digest", "code_digest", "cv", "seed", "device", "permutations", "adjust")
COLUMNS = ["method", "repeat", "fold", "participant_id", "label", "score", "predicted"]


class _Method(BaseModel, strict=True):
    marks: list[str]
    reads_scans: bool
    settings: dict[str, Any]
    regions: int = 0
    steps: list[str] = []
    searched: dict[str, str] = {}
    chosen: dict[str, int] = {}


class _Null(BaseModel, strict=True):
    metric: Literal["auc", "matched_auc", "balanced_accuracy"]
    scores: list[float]


class _Matching(BaseModel, strict=True):
    covariates: list[str]
    patients: float = 0
    controls: float = 0
    why: str


class _Study(BaseModel, strict=True):
    cohort: str
    description: str
    patients: int
    controls: int
    undiagnosed: int = 0
    groups: dict[Literal["patients", "controls"], str]
    exclusions: dict[str, str]
    imbalances: list[str] = []


class _Record(_Study):
    """The entries of ``run.json`` that tables and reports read."""

    private: bool
    cv: str
    protocol: AnyProtocol
    matching: _Matching
    seed: int
    versions: dict[str, str]
    test: _Study | None = None
    adjust: list[str] = []
    shift: float = 0
    predictions_per_method: int
    methods: dict[str, _Method]
    warnings: list[str]
    shuffled: dict[str, _Null] = {}


def read_run(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A saved run's predictions and record, checked against each other."""
    try:
        run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        if run["format"] not in range(1, FORMAT + 1):
            raise InputError(f"its format, {run['format']}, is from a newer fcnlab")
        predictions = read_csv(
            folder / "predictions.csv", ["method", "participant_id", "site", "study"]
        )
        if run["format"] < FORMAT:
            run = migrated(run, predictions, folder)
        _Record.model_validate(run)
        fault = _fault(predictions, run)
    except ValidationError as error:
        entry = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{folder}/run.json was edited: {entry} is missing or wrong.") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds no finished `fcnlab evaluate` run: {error}") from error
    if fault:
        raise InputError(f"{folder}/predictions.csv is incomplete or edited: {fault}.")
    # The file may have been sorted, and tables list the methods in the order of their rows.
    place = predictions["method"].map({name: at for at, name in enumerate(run["methods"])})
    order = np.lexsort((predictions["fold"], predictions["repeat"], place))
    return predictions.iloc[order].reset_index(drop=True), run


def read_findings(folder: Path, predictions: pd.DataFrame) -> Findings:
    """A saved run's findings, checked against its predictions."""
    findings = Findings.load(folder / "findings")
    if len(findings.no_scan) and _people(findings.no_scan) != _people(predictions):
        raise InputError(
            f"{folder} is incomplete or edited: predictions.csv and findings/no_scan.csv differ in "
            "their people or folds, as when a spreadsheet has dropped the ids' leading zeros."
        )
    return findings


def has_other_scores(folder: Path, predictions: pd.DataFrame) -> bool:
    """Whether the folder holds predictions, and they are not these."""
    if not (folder / "predictions.csv").exists():
        return False
    earlier, scores = (
        table.set_index(["method", "repeat", "participant_id"])["score"].sort_index()
        for table in (read_run(folder)[0], predictions)
    )
    return not (earlier.index.equals(scores.index) and np.allclose(earlier, scores, atol=1e-4))


def check_output_folder(folder: Path, run: dict[str, Any]) -> None:
    """Refuse anything but a new folder, an empty one, or this same run's."""
    ignore = folder / ".gitignore"
    if run["private"] and ignore.exists() and ignore.read_bytes() != IGNORE_ALL.encode():
        raise InputError(
            f"{folder} has a .gitignore of its own, and private results need one that hides "
            "them from git. Choose a new folder."
        )
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return
    try:
        earlier = _identity(json.loads((folder / "run.json").read_text(encoding="utf-8")))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{folder} is not empty and holds no run. Choose a new folder.") from None
    if differing := [key for key, value in _identity(run).items() if earlier[key] != value]:
        raise InputError(
            f"{folder} holds another run, which differs in {', '.join(differing)}. "
            "Choose a new folder."
        )


def _identity(run: dict[str, Any]) -> dict[str, str]:
    entries = {key: run.get(key) for key in IDENTITY}
    for entry, key in {"methods": "settings", "the methods' source": "source_digest"}.items():
        entries[entry] = {name: each[key] for name, each in run["methods"].items() if each.get(key)}
    return {key: json.dumps(value) for key, value in entries.items()}


def _people(predictions: pd.DataFrame) -> set[tuple]:
    columns = predictions[["repeat", "fold", "participant_id", "label"]].fillna({"label": -1})
    return set(columns.itertuples(index=False, name=None))


def _fault(predictions: pd.DataFrame, run: dict[str, Any]) -> str:
    """What is wrong with the predictions, if anything."""
    protocol, matching = restored(run["protocol"]), run["matching"]
    needed = [*COLUMNS, *["site"] * protocol.by_site]
    needed += ["weight"] * bool(matching["covariates"] and not matching["why"])
    if missing := [column for column in needed if column not in predictions]:
        return f"it lacks the column {missing[0]}"
    if protocol.one_model:  # Another study's people may lack a diagnosis, or a class.
        known = predictions["label"].notna()
        predictions = predictions.fillna({"label": 0, "predicted": 0})
        predictions.loc[~known, predictions.columns == "weight"] = 0
    numbers = predictions.filter(["repeat", "fold", "label", "score", "predicted", "weight"])
    expected = dict.fromkeys(run["methods"], run["predictions_per_method"])
    if not (
        all(map(pd.api.types.is_numeric_dtype, numbers.dtypes))
        and np.isfinite(numbers).all(axis=None)
    ):
        return "it has text or an empty cell among its numbers"
    if not predictions[["label", "predicted"]].isin([0, 1]).all(axis=None):
        return "a label or a class is neither 0 nor 1"
    counts = predictions["method"].value_counts().to_dict()
    if counts != expected or not set(run.get("shuffled", ())) <= set(expected):
        return "its methods or their numbers of rows are not those of run.json"
    if predictions.duplicated(["method", "repeat", "participant_id"]).any():
        return "someone has two rows in one repeat"
    if predictions.groupby("participant_id")["label"].nunique().max() > 1:
        return "someone has two labels"
    return ""
