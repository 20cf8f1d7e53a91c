"""People, their scans and their diagnoses."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fcnlab.data import comparison, quality
from fcnlab.data.atlas import Atlas
from fcnlab.data.covariates import confound_table
from fcnlab.data.scans import CorrelationMatrix, flat_regions
from fcnlab.errors import InputError

#: People of each group in a training fold: a stratified fifth, kept for validation, must hold one.
MIN_TRAINING = 5
UNDIAGNOSED = -1
STANDARD = ("participant_id", "group", "site", "age", "sex", "education", "mmse", "srs", "mean_fd")


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """What a simulated cohort was drawn from.

    Attributes
    ----------
    network : ndarray, shape (regions, regions)
        Weights of the direct connections that everyone shares; zero where there is none.
    edges : ndarray of int, shape (planted, 2)
        The connections that are weaker in patients.
    """

    network: np.ndarray
    edges: np.ndarray

    @property
    def regions(self) -> np.ndarray:
        """Indices of the regions that a planted edge touches."""
        return np.unique(self.edges)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """One scan and one diagnosis per person.

    Attributes
    ----------
    name : str
    series : list of ndarray, each of shape (time, regions)
        Lengths may differ. A cohort of ready-made matrices holds ``CorrelationMatrix`` items.
    labels : ndarray of int, shape (people,)
        0 for a control, 1 for a patient; -1 for someone who is only to be scored.
    participants : DataFrame
        A row per person, in the same order: ``participant_id``, ``group`` and whichever of
        ``site``, ``age``, ``sex``, ``education``, ``mmse``, ``srs`` and ``mean_fd`` are known.
    atlas : Atlas
    description : str
        What a reader must know about these people before reading a score.
    tr : float or None
        Seconds between time points, where all scans share it.
    exclusions : dict
        The reason for each person or scan that was left out.
    notes : tuple of str
        What loading assumed or noticed.
    private : bool
        Whether pages may show aggregates only.
    truth : GroundTruth or None
        Known for simulated cohorts alone.
    covariates : tuple of str
        Further columns of ``participants`` that estimators and reports may see.
    ids_are_distinct : bool
        Whether someone here who has the id of another study's participant is another person.
    settings : dict
        The settings that the cohort was read with, as JSON can hold them, for a run's record.
    """

    name: str
    series: list[np.ndarray]
    labels: np.ndarray
    participants: pd.DataFrame
    atlas: Atlas
    description: str = "A private cohort."
    tr: float | None = None
    exclusions: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    private: bool = True
    truth: GroundTruth | None = None
    covariates: tuple[str, ...] = ()
    ids_are_distinct: bool = False
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sizes = len(self.series), len(self.labels), len(self.participants)
        if len(set(sizes)) > 1:
            raise InputError(f"Scans, labels and participants differ in number: {sizes}.")
        if not np.isin(self.labels, (UNDIAGNOSED, 0, 1)).all():
            raise InputError("Labels must be 0 (control) or 1 (patient).")
        if self.participants["participant_id"].duplicated().any():
            raise InputError("A participant_id is repeated, so one person could straddle a split.")

    def __len__(self) -> int:
        return len(self.series)

    def __repr__(self) -> str:
        patients, controls = np.sum(self.labels == 1), np.sum(self.labels == 0)
        return f"Cohort({self.name!r}, {patients} patients, {controls} controls)"

    @property
    def has_signals(self) -> bool:
        """False where only correlation matrices were supplied."""
        return not any(isinstance(scan, CorrelationMatrix) for scan in self.series)

    @property
    def digest(self) -> str:
        """SHA-256 of the scans, labels, participants and atlas."""
        digest = hashlib.sha256(self.participants.to_csv(index=False, lineterminator="\n").encode())
        digest.update(",".join(self.covariates).encode())
        atlas = self.atlas.names, self.atlas.coordinates, self.atlas.networks
        for array in (*self.series, np.asarray(self.labels), *atlas):
            digest.update(str(array.shape).encode())
            digest.update(array.tobytes())
        return digest.hexdigest()

    @property
    def visible(self) -> pd.DataFrame:
        """The columns that an estimator may see, which are the standard and the named ones.

        They never include ``group``.
        """
        return self.participants.filter(
            list(dict.fromkeys([STANDARD[0], *STANDARD[2:], *self.covariates]))
        )

    @property
    def confounds(self) -> pd.DataFrame:
        """Whichever are known of site, age, sex, motion, scan length and the named covariates."""
        return confound_table(self.series, self.participants, self.covariates)

    def subset(self, people: ArrayLike, reason: str = "left out in Python") -> "Cohort":
        """The cohort of the given people, by index or by mask. The others join ``exclusions``."""
        kept = np.arange(len(self))[np.asarray(people)]
        others = np.delete(self.participants["participant_id"].astype(str).to_numpy(), kept)
        return replace(
            self,
            series=[self.series[person] for person in kept],
            labels=self.labels[kept],
            participants=self.participants.iloc[kept].reset_index(drop=True),
            exclusions=self.exclusions | dict.fromkeys(others, reason),
        )

    def without_unusable_scans(self, max_fd: float | None = None) -> "Cohort":
        """Exclude whoever has no signal in most regions, or a ``mean_fd`` above ``max_fd``."""
        if max_fd and "mean_fd" not in self.participants:
            raise InputError("max_fd is set, but nobody's mean_fd is known. Add the column.")
        reasons = {}
        for row, scan in zip(self.participants.to_dict("records"), self.series, strict=True):
            is_flat = flat_regions(scan).mean() > 0.5
            why = quality.too_much_motion(row.get("mean_fd"), max_fd)
            reasons[row["participant_id"]] = "most regions are flat" if is_flat else why
        excluded = {str(person): why for person, why in reasons.items() if why}
        usable = self.subset([not why for why in reasons.values()])
        return replace(usable, exclusions=self.exclusions | excluded)

    def oddities(self) -> list[str]:
        """A sentence on each kind of implausible scan or covariate, with the people who have it."""
        return quality.oddities(self.series, self.participants, self.atlas)

    @property
    def group_names(self) -> dict[str, str]:
        """What the study calls its ``patients`` and its ``controls``."""
        groups = self.participants.reindex(columns=["group"])["group"].astype(object)
        return comparison.group_names(groups, self.labels, self.private)

    def compare_groups(self) -> pd.DataFrame:
        """A paper's Table 1: each group's size and covariates, with a test of each difference."""
        covariates = pd.DataFrame(dict(self.visible.iloc[:, 1:]) | dict(self.confounds))
        return comparison.compare_groups(covariates, self.labels, self.private)

    def imbalances(self) -> list[str]:
        """A sentence on each confound, scan length included, in which the two groups differ."""
        return comparison.imbalances(self.confounds, self.labels, self.group_names, self.private)


def further_columns(names: Iterable[str]) -> list[str]:
    """Those of these covariates that a table is not read for anyway, and that no scan gives."""
    return [name for name in names if name.casefold() not in (*STANDARD, "length")]
