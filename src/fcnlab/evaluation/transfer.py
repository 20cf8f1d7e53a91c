"""Fitting on one study and scoring another, as one cohort with a single fold."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fcnlab.data import Cohort
from fcnlab.data.cohort import MIN_TRAINING
from fcnlab.data.covariates import centred_sites
from fcnlab.data.files import cure, some
from fcnlab.data.folder.names import ADNI_ID, person_key
from fcnlab.data.quality import copies, trimmed_copies
from fcnlab.errors import InputError
from fcnlab.evaluation.splits import Split, shuffled_order

#: By :func:`shift`: people from the training population lie below the first, ABIDE's sites
#: between the two, and scans cleaned in another way mostly beyond the second.
DIFFERENT, FAR = 0.1, 0.75
#: People who differ, and of whom a group is named less than this share as often as it occurs in
#: training, are far along the model's own direction.
RARELY = 1 / 3


def with_site(cohort: Cohort, name: str) -> Cohort:
    """A study that names no sites is one site."""
    sites = cohort.participants.reindex(columns=["site"])["site"].astype(object).fillna(name)
    return replace(cohort, participants=cohort.participants.assign(site=sites))


def joined(cohort: Cohort, other: Cohort) -> tuple[Cohort, Split]:
    """Both studies' people, and the fold that trains on the first and tests the second."""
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
        warnings.warn(
            f"{len(same)} ids are in both studies. They were taken to be different people.",
            stacklevel=3,
        )
    return both, Split(0, 0, np.arange(size), np.arange(size, len(both)))


def tested(
    predictions: pd.DataFrame, other: Cohort, how_far: float = 0, patients: float = 0.5
) -> pd.DataFrame:
    """The fold's table, marked with its ``study``, and with NaN for what is not known or said.

    ``patients`` is their share of the training people.
    """
    table = predictions.drop(columns="site", errors="ignore").assign(study=other.name)
    table["label"] = table["label"].mask(table["label"] < 0)
    called = table["predicted"].mean()
    one_sided = min(called / patients, (1 - called) / (1 - patients)) < RARELY
    return table.assign(predicted=np.nan) if how_far > (DIFFERENT if one_sided else FAR) else table


def shuffled(predictions: pd.DataFrame, other: Cohort, count: int, seed: int) -> list[pd.DataFrame]:
    """The same scores against labels shuffled within the other study's sites."""
    known, rng = predictions.dropna(subset="label"), np.random.default_rng(seed)
    sites = other.participants.reindex(columns=["site"])["site"][other.labels >= 0]
    orders = (shuffled_order(len(known), rng, sites) for _ in range(count))
    return [known.assign(label=known["label"].to_numpy()[order]) for order in orders]


def shift(both: Cohort, split: Split, adjust: Sequence[str]) -> float:
    r"""How far the new people's mean correlations lie, in units of how far one person's do.

    .. math:: \sqrt{\|\bar x - m\|^2 / \operatorname{tr} \Sigma - 2 v}

    :math:`m` is the nearest mixture of the training groups' means, so that another share of
    patients is no shift. :math:`v` is what chance gives, so that a few people are not far by luck.
    The shift is zero where every new site is centred on itself.
    """
    trained, new = (both.visible.iloc[people] for people in (split.train, split.test))
    if "site" in adjust and new["site"].astype(str).isin(centred_sites(trained, new)).all():
        return 0.0
    (known, others), labels = np.split(both.edges(), [len(trained)]), both.labels[split.train]
    controls, patients = (known[labels == side].mean(axis=0) for side in (0, 1))
    offset, effect = others.mean(axis=0) - controls, patients - controls
    share = np.clip(offset @ effect / (effect @ effect), 0, 1)
    ratio = np.sum((offset - share * effect) ** 2) / known.var(axis=0, ddof=1).sum()
    chance = np.sum(np.square([1 - share, share]) / np.bincount(labels)) + 1 / len(others)
    return float(np.sqrt(max(ratio - 2 * chance, 0)))
