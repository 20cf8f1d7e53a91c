"""Fitting on one study and scoring another, as one cohort with a single fold."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from fcnlab.data import Cohort
from fcnlab.data.cohort import MIN_TRAINING
from fcnlab.data.covariates import centred_sites
from fcnlab.data.folder.files import cure, some
from fcnlab.data.folder.names import ADNI_ID, person_key
from fcnlab.data.quality import copies, trimmed_copies
from fcnlab.errors import InputError
from fcnlab.evaluation.protocols.base import Protocol
from fcnlab.networks import correlations, to_edges

#: By :func:`measure_shift`: people from the training population lie below the first, ABIDE's sites
#: between the two, and scans cleaned in another way mostly beyond the second.
DIFFERENT, FAR = 0.1, 0.75
#: People who differ, and of whom a group is named less than this share as often as it occurs in
#: training, are far along the model's own direction.
RARELY = 1 / 3


class OtherStudy(Protocol, frozen=True):
    """Fit once on the first so many people of a joined cohort, and score the others."""

    kind: Literal["other study"] = "other study"
    #: That of the cohort which is scored.
    name: str
    trained: int = 0
    #: How far its people lie from the training data; see :func:`measure_shift`.
    shift: float = 0.0
    #: Whether they were set aside from the cohort that is trained on.
    held_out: bool = False

    @classmethod
    def of(cls, cohort: Cohort, other: Cohort, adjust: Sequence[str]) -> tuple[Self, Cohort]:
        """The protocol, and both studies' people as one cohort."""
        both = _joined(cohort, other)
        shift = measure_shift(both, len(cohort), adjust)
        held_out = was_held_out(other.participants["participant_id"], cohort.exclusions)
        return cls(name=other.name, trained=len(cohort), shift=shift, held_out=held_out), both

    @property
    def cv(self) -> str:
        return "test"

    @property
    def sentence(self) -> str:
        whom = "people of the same cohort who had been set aside"
        whom = whom if self.held_out else f"a separate test set ({self.name})"
        return f"Each method was fitted once, and then scored {whom}."

    @property
    def brackets(self) -> str:
        return "Brackets are 95% intervals for this one fit, on people like those of the test set."

    @property
    def one_model(self) -> bool:
        return True

    def pairs(self, labels: np.ndarray, people: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
        return [(np.arange(self.trained), np.arange(self.trained, len(labels)))]

    def annotate(self, rows: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
        """With the ``study``, and with NaN for an unknown label or a class that would not hold."""
        rows = rows.assign(label=rows["label"].mask(rows["label"] < 0), study=self.name)
        called, patients = rows["predicted"].mean(), cohort.labels[: self.trained].mean()
        one_sided = min(called / patients, (1 - called) / (1 - patients)) < RARELY
        too_far = self.shift > (DIFFERENT if one_sided else FAR)
        return rows.assign(predicted=np.nan) if too_far else rows

    def relabelled(self, cohort: Cohort) -> np.ndarray:
        """The test people who have a diagnosis."""
        return self.trained + np.flatnonzero(cohort.labels[self.trained :] >= 0)

    def null(
        self,
        rows: pd.DataFrame,
        labellings: Sequence[np.ndarray],
        refit: Callable[[Sequence[np.ndarray]], list[pd.DataFrame]],
    ) -> Iterable[pd.DataFrame]:
        """The same scores against the other labels, since no fit read a test person's."""
        return (rows.assign(label=labels[rows.index]) for labels in labellings)


def was_held_out(tested: Iterable[Any], exclusions: Mapping[str, str]) -> bool:
    """Whether the training cohort lists all of these people as left out, as ``subset`` does."""
    return set(map(str, tested)) <= set(exclusions)


def with_site(cohort: Cohort, name: str) -> Cohort:
    """A study that names no sites is one site."""
    sites = cohort.participants.reindex(columns=["site"])["site"].astype(object).fillna(name)
    return replace(cohort, participants=cohort.participants.assign(site=sites))


def _joined(cohort: Cohort, other: Cohort) -> Cohort:
    """Both studies' people, the first study's first. Anyone who may be in both is refused."""
    if cohort.atlas.names.tolist() != other.atlas.names.tolist():
        raise InputError(
            f"The studies have different atlases: {cohort.atlas.name} and {other.atlas.name}, or "
            "the same in another order. Give both the same one." + cure('atlas = "NAME OR PATH"')
        )
    if (fewest := np.bincount(cohort.labels, minlength=2).min()) < MIN_TRAINING:
        raise InputError(f"Training needs {MIN_TRAINING} people of each group, not {fewest}.")
    trained, new = (each.participants["participant_id"].astype(str) for each in (cohort, other))
    people = [
        cohort.participants.assign(participant_id=trained + " (training)"),
        other.participants,
    ]
    both = replace(
        cohort,
        series=[*cohort.series, *other.series],
        labels=np.concatenate([cohort.labels, other.labels]),
        participants=pd.concat(people, ignore_index=True),
        covariates=tuple(dict.fromkeys([*cohort.covariates, *other.covariates])),
    )
    size, ids = len(cohort), both.participants["participant_id"]
    pairs = [*copies(dict(enumerate(both.series))), *trimmed_copies(both.series)]
    if twice := [
        f"{ids[second]} is {ids[first]}" for first, second in pairs if first < size <= second
    ]:
        raise InputError(
            f"A scan is in both studies: {some(dict.fromkeys(twice))}. Remove it from one."
        )
    if len(same := new[new.map(person_key).isin(set(trained.map(person_key)))]):
        if any(map(ADNI_ID.search, same)):
            raise InputError(
                f"These people are in both studies: {some(same)}. Remove them from one."
            )
        if not (cohort.ids_are_distinct or other.ids_are_distinct):
            raise InputError(
                f"These ids are in both studies: {some(same)}. A model recognises a person whom "
                "it was trained on, even in another scan, so remove them from one study. If they "
                "are different people who only share their ids, say so for either study."
                + cure("ids_are_distinct = true")
            )
        warnings.warn(
            f"{len(same)} ids are in both studies. They were taken to be different people, as "
            "ids_are_distinct states.",
            stacklevel=3,
        )
    return both


def measure_shift(both: Cohort, n_trained: int, adjust: Sequence[str]) -> float:
    r"""How far the new people's mean correlations lie, in units of how far one person's do.

    .. math:: \sqrt{\|\bar x - m\|^2 / \operatorname{tr} \Sigma - 2 v}

    :math:`m` is the nearest mixture of the training groups' means, so that another share of
    patients is no shift. :math:`v` is what chance gives, so that a few people are not far by luck.
    The shift is zero where every new site is centred on itself.
    """
    trained, new = both.visible.iloc[:n_trained], both.visible.iloc[n_trained:]
    if "site" in adjust and new["site"].astype(str).isin(centred_sites(trained, new)).all():
        return 0.0
    known, others = np.split(to_edges(correlations(both.series)), [n_trained])
    labels = both.labels[:n_trained]
    controls, patients = (known[labels == side].mean(axis=0) for side in (0, 1))
    offset, effect = others.mean(axis=0) - controls, patients - controls
    share = np.clip(offset @ effect / (effect @ effect), 0, 1)
    ratio = np.sum((offset - share * effect) ** 2) / known.var(axis=0, ddof=1).sum()
    chance = np.sum(np.square([1 - share, share]) / np.bincount(labels)) + 1 / len(others)
    return float(np.sqrt(max(ratio - 2 * chance, 0)))
