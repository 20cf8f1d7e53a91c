"""People, their scans and their diagnoses."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fcnlab.data.atlas import Atlas
from fcnlab.data.files import some
from fcnlab.data.scans import CorrelationMatrix, flat_regions
from fcnlab.errors import InputError

#: People of each group in a training fold: a stratified fifth, kept for validation, must hold one.
MIN_TRAINING = 5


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
        0 for a control, 1 for a patient.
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

    def __post_init__(self) -> None:
        sizes = len(self.series), len(self.labels), len(self.participants)
        if len(set(sizes)) > 1:
            raise InputError(f"Scans, labels and participants differ in number: {sizes}.")
        if not np.isin(self.labels, (0, 1)).all():
            raise InputError("Labels must be 0 (control) or 1 (patient).")
        if self.participants["participant_id"].duplicated().any():
            raise InputError("A participant_id is repeated, so one person could straddle a split.")

    def __len__(self) -> int:
        return len(self.series)

    def __repr__(self) -> str:
        patients = int(np.sum(self.labels))
        return f"Cohort({self.name!r}, {patients} patients, {len(self) - patients} controls)"

    @property
    def has_signals(self) -> bool:
        """False where only correlation matrices were supplied."""
        return not any(isinstance(scan, CorrelationMatrix) for scan in self.series)

    @property
    def digest(self) -> str:
        """SHA-256 of the scans, labels, participants and atlas."""
        digest = hashlib.sha256(self.participants.to_csv(index=False).encode())
        atlas = self.atlas.names, self.atlas.coordinates, self.atlas.networks
        for array in (*self.series, np.asarray(self.labels), *atlas):
            digest.update(str(array.shape).encode())
            digest.update(array.tobytes())
        return digest.hexdigest()

    def subset(self, people: ArrayLike) -> "Cohort":
        """The cohort of the given people, by index or by mask."""
        kept = np.arange(len(self))[np.asarray(people)]
        return replace(
            self,
            series=[self.series[person] for person in kept],
            labels=self.labels[kept],
            participants=self.participants.iloc[kept].reset_index(drop=True),
        )

    def without_unusable_scans(self) -> "Cohort":
        """Exclude, with the reason, whoever has no signal in more than half of the regions."""
        flat = np.array([flat_regions(scan).sum() for scan in self.series])
        unusable = flat > len(self.atlas) / 2
        ids = self.participants["participant_id"].to_numpy()
        reasons = {
            person: f"{count} of {len(self.atlas)} regions are flat"
            for person, count in zip(ids[unusable], flat[unusable], strict=True)
        }
        return replace(self.subset(~unusable), exclusions=self.exclusions | reasons)

    def oddities(self) -> list[str]:
        """A sentence each on flat regions and on unusually short scans, where there are any."""
        ids = self.participants["participant_id"]
        usual = np.median([len(scan) for scan in self.series])
        flat, short = [], []
        for person, scan in zip(ids, self.series, strict=True):
            if len(regions := self.atlas.names[flat_regions(scan)]):
                flat.append(f"{person} ({some(regions, 3)})")
            if len(scan) < usual * 0.6:
                short.append(f"{person} ({len(scan)})")
        sentences = {
            "Flat regions, which count as unconnected": flat,
            f"Far fewer time points than the usual {usual:g}, as if cut off": short,
        }
        return [f"{what}: {some(who, 20)}." for what, who in sentences.items() if who]
