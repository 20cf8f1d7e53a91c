"""A run's folder: which may be written to, and what a saved run must hold."""

import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from fcnlab.errors import InputError
from fcnlab.evaluation.migration import migrated
from fcnlab.evaluation.protocols import AnyProtocol, restored
from fcnlab.runtime.writing import IGNORE_ALL, read_csv

FORMAT = 3
#: Two runs are the same run if these entries of ``run.json`` agree, and their methods' settings.
IDENTITY = ("data_digest", "code_digest", "cv", "seed", "device", "permutations", "adjust")
COLUMNS = ["method", "repeat", "fold", "participant_id", "label", "score", "predicted"]


class _Method(BaseModel, strict=True):
    marks: list[str]
    reads_scans: bool
    settings: dict[str, Any]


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
        whole = _is_whole(predictions, run)
    except ValidationError as error:
        entry = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{folder}/run.json was edited: {entry} is missing or wrong.") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds no finished `fcnlab evaluate` run: {error}") from error
    if not whole:
        raise InputError(f"{folder}/predictions.csv is incomplete or edited.")
    return predictions, run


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
    methods = {name: method["settings"] for name, method in run["methods"].items()}
    return {key: json.dumps(run.get(key)) for key in IDENTITY} | {"methods": json.dumps(methods)}


def _is_whole(predictions: pd.DataFrame, run: dict[str, Any]) -> bool:
    protocol, matching = restored(run["protocol"]), run["matching"]
    needed = [*COLUMNS, *["site"] * protocol.by_site]
    needed += ["weight"] * bool(matching["covariates"] and not matching["why"])
    if not set(needed) <= set(predictions):
        return False
    if protocol.one_model:  # Another study's people may lack a diagnosis, or a class.
        known = predictions["label"].notna()
        predictions = predictions.fillna({"label": 0, "predicted": 0})
        predictions.loc[~known, predictions.columns == "weight"] = 0
    numbers = predictions.filter(["repeat", "fold", "label", "score", "predicted", "weight"])
    expected = dict.fromkeys(run["methods"], run["predictions_per_method"])
    return bool(
        all(map(pd.api.types.is_numeric_dtype, numbers.dtypes))
        and np.isfinite(numbers).all(axis=None)
        and predictions[["label", "predicted"]].isin([0, 1]).all(axis=None)
        and predictions["method"].value_counts().to_dict() == expected
        and set(run.get("shuffled", ())) <= set(expected)
        and not predictions.duplicated(["method", "repeat", "participant_id"]).any()
        and predictions.groupby("participant_id")["label"].nunique().max() == 1
    )
