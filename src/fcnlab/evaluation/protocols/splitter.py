"""A user's scikit-learn splitter, trusted as far as its folds resemble a known protocol."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.utils.metadata_routing import get_routing_for_object

from fcnlab.errors import InputError
from fcnlab.evaluation.protocols.base import MOST_FOLDS, UNMEASURED, Protocol, Split
from fcnlab.evaluation.protocols.cross_validation import (
    AUC_FIRST,
    LUCKY_TOGETHER,
    TEST_FIRST,
    site_codes,
)

Shape = Literal["stratified", "leave-one-out", "sites", "other"]
ONE_FIT = "no interval, since one fit cannot show how far its threshold moves with the training set"


class Splitter(Protocol, frozen=True):
    """The folds of a scikit-learn splitter. One that needs groups gets the sites."""

    kind: Literal["splitter"] = "splitter"
    name: str
    #: What its folds turned out to be.
    shape: Shape = "other"
    folds: int = 0
    splitter: Any = Field(default=None, exclude=True)

    @classmethod
    def of(
        cls, splitter: Any, labels: np.ndarray, people: pd.DataFrame
    ) -> tuple[Self, list[Split]]:
        """The protocol and its folds, which are drawn only once, as the splitter may be random."""
        unexamined = cls(name=" ".join(str(splitter).split()), splitter=splitter)
        splits = unexamined.splits(labels, people)
        rows = pd.DataFrame(
            [
                (split.repeat, split.fold, each, labels[each])
                for split in splits
                for each in split.test
            ],
            columns=["repeat", "fold", "participant_id", "label"],
        )
        shape = shape_of(rows, _leaves_sites_out(splits, people))
        if shape != "sites" and any(len(s.train) + len(s.test) < len(labels) for s in splits):
            shape = "other"
        if shape == "leave-one-out" and (len(rows) != len(labels) or rows["repeat"].any()):
            shape = "other"
        cells = ["repeat", "fold"]
        if shape == "sites":
            cells.append(people["site"].to_numpy()[rows["participant_id"]])
        paired = rows.groupby(cells)["label"].nunique().groupby("repeat").max() > 1
        if shape != "leave-one-out" and not paired.all():
            where = " of one site" * (shape == "sites")
            raise InputError(
                f"In some repeat of {unexamined.name}, no fold tests both a patient and a "
                f"control{where}, so no model's scores can be compared. Use a stratified splitter."
            )
        return unexamined.model_copy(update={"shape": shape, "folds": len(splits)}), splits

    @property
    def cv(self) -> str:
        return self.name

    @property
    def sentence(self) -> str:
        sites = ", in which no tested site was trained on" * self.by_site
        folds = f"{self.folds} fold{'s' * (self.folds > 1)}"
        return f"Scores come from the {folds} of the splitter {self.name}{sites}."

    @property
    def advice(self) -> str:
        return {"leave-one-out": TEST_FIRST, "sites": AUC_FIRST}.get(self.shape, "")

    @property
    def leaves_one_out(self) -> bool:
        return self.shape == "leave-one-out"

    @property
    def by_site(self) -> bool:
        return self.shape == "sites"

    def no_interval(self, metric: str) -> str:
        if self.by_site and self.folds == 1:
            return "" if metric in ("auc", "matched_auc", "balanced_accuracy") else ONE_FIT
        return {"leave-one-out": LUCKY_TOGETHER, "other": UNMEASURED}.get(self.shape, "")

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        by_groups = get_routing_for_object(self.splitter).consumes("split", ["groups"])
        groups = site_codes(labels, people) if by_groups else None
        try:
            return list(self.splitter.split(np.arange(len(labels)), labels, groups))
        except ValueError as error:
            raise InputError(f"{self.name} cannot split this cohort: {error}") from error


def shape_of(rows: pd.DataFrame, by_site: bool) -> Shape:
    """What folds are, from who was tested in each: ``repeat, fold, participant_id, label``."""
    counts = rows.value_counts(["repeat", "fold", "label"]).unstack(fill_value=0).to_numpy()
    repeats = rows["repeat"].nunique()
    if by_site:
        return "sites"
    if len(counts) == len(rows):
        return "leave-one-out"
    whole = len(rows) == repeats * rows["participant_id"].nunique()
    balanced = counts.min() > 0 and np.ptp(counts, axis=0).max() <= 1
    return (
        "stratified" if whole and balanced and 2 <= len(counts) / repeats <= MOST_FOLDS else "other"
    )


def _leaves_sites_out(splits: list[Split], people: pd.DataFrame) -> bool:
    if "site" not in people or people["site"].isna().any():
        return False
    sites = pd.factorize(people["site"].astype(str))[0]
    return not any(np.isin(sites[split.test], sites[split.train]).any() for split in splits)
