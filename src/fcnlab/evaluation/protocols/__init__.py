"""One object for each protocol. It makes the folds and the null, and says what may be claimed."""

import re
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, TypeAdapter

from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.evaluation.protocols.base import Protocol, Split
from fcnlab.evaluation.protocols.cross_validation import KFold, LeaveOneOut, Sites
from fcnlab.evaluation.protocols.other_study import OtherStudy
from fcnlab.evaluation.protocols.splitter import Splitter, shape_of

AnyProtocol = Annotated[
    KFold | LeaveOneOut | Sites | OtherStudy | Splitter, Field(discriminator="kind")
]


def make_splits(cohort: Cohort, cv: Any, seed: int = 0) -> list[Split]:
    """The folds of a protocol. They depend on the cohort and the seed, never on the method.

    Parameters
    ----------
    cv : str or scikit-learn splitter
        ``"RxK"`` for R repeats of stratified K-fold, ``"loo"`` for leave-one-out, ``"site"`` for
        leaving sites out. A splitter that needs groups gets the sites, and starts a new repeat
        whenever it tests someone again.
    """
    return cross_validation(cohort, cv, seed)[1]


def cross_validation(cohort: Cohort, cv: Any, seed: int) -> tuple[Protocol, list[Split]]:
    """The protocol that ``cv`` stands for, and its folds."""
    labels, people = cohort.labels, cohort.participants
    if hasattr(cv, "get_n_splits"):
        return Splitter.of(cv, labels, people)
    protocol: Protocol
    if k_fold := parse_k_fold(cv):
        protocol = KFold(repeats=k_fold[0], folds=k_fold[1], seed=seed)
    else:
        protocol = LeaveOneOut() if cv == "loo" else Sites.of(labels, people)
    return protocol, protocol.splits(labels, people)


def parse_k_fold(cv: str) -> tuple[int, int] | None:
    """Repeats and folds of ``"RxK"``; None for ``"loo"`` and ``"site"``."""
    if cv in ("loo", "site"):
        return None
    match = re.fullmatch(r"(\d{1,3})x(\d{1,4})", str(cv))
    if not match or int(match[1]) < 1 or int(match[2]) < 2:
        raise InputError(
            f"cv must be loo, site or RxK (R repeats of K >= 2 folds, such as 5x5), got {cv!r}."
        )
    return int(match[1]), int(match[2])


def restored(record: dict[str, Any]) -> Protocol:
    """The protocol that ``run.json`` holds."""
    return _SAVED.validate_python(record)


def of_table(predictions: pd.DataFrame, name: str = "a table of predictions") -> Protocol:
    """For predictions that come with no record of their protocol: the folds that they show."""
    if "study" in predictions:
        return OtherStudy(name=name)
    rows = predictions.drop_duplicates(["repeat", "participant_id"])
    folds = len(rows.drop_duplicates(["repeat", "fold"]))
    return Splitter(name=name, shape=shape_of(rows, "site" in rows), folds=folds)


_SAVED: TypeAdapter[Protocol] = TypeAdapter(AnyProtocol)
