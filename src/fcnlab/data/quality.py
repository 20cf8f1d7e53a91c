"""What might mislead in a cohort that loads: odd scans and impossible values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from fcnlab.data.atlas import Atlas
from fcnlab.data.folder.files import some
from fcnlab.data.scans import CorrelationMatrix, flat_regions, pearson, unit_signals

#: Two scans are one where this many of their correlations all agree this closely.
FINGERPRINT_EDGES, FINGERPRINT_TOLERANCE = 64, 2e-3
HIGHEST = {"age": 120, "education": 40, "mmse": 30, "srs": 195, "mean_fd": 10}


def too_much_motion(mean_fd: float | None, max_fd: float | None) -> str | None:
    """The reason for an exclusion, if there is one."""
    return f"mean_fd is above {max_fd:g}" if max_fd and mean_fd and mean_fd > max_fd else None


def copies(scans: Mapping[Any, np.ndarray]) -> list[tuple[Any, Any]]:
    """Pairs of people with one scan, even if it was rescaled, rounded or saved another way."""
    people = [person for person, scan in scans.items() if flat_regions(scan).mean() <= 0.5]
    if not people:
        return []
    tree = KDTree([_edges(scans[person], FINGERPRINT_EDGES) for person in people])
    same = tree.query_ball_tree(tree, FINGERPRINT_TOLERANCE, p=np.inf)
    return [(people[min(twins)], people[one]) for one, twins in enumerate(same) if min(twins) < one]


def oddities(scans: Sequence[np.ndarray], participants: pd.DataFrame, atlas: Atlas) -> list[str]:
    """A sentence for each kind of implausible scan or covariate, naming the people."""
    found: dict[str, list[str]] = {}
    ids = participants["participant_id"].tolist()
    shared = "Time points that are also in another scan"
    trimmed = [(shared, person, ids[other]) for other, person in trimmed_copies(scans)]
    for what, person, detail in (*_odd_scans(scans, atlas), *trimmed):
        found.setdefault(what, []).append(f"{ids[person]} ({detail})")
    for column, values in participants.filter(HIGHEST).select_dtypes("number").items():
        for person in np.flatnonzero(values > HIGHEST[str(column)]).tolist():
            found.setdefault(f"Impossible {column}", []).append(
                f"{ids[person]} ({values.iloc[person]:g})"
            )
    return [f"{what}: {some(who, 20)}." for what, who in found.items()]


def _edges(scan: np.ndarray, count: int) -> np.ndarray:
    edges = pearson(scan)[~np.tri(scan.shape[1], dtype=bool)]
    return edges[np.linspace(0, len(edges) - 1, count, dtype=int)]


def _odd_scans(scans: Sequence[np.ndarray], atlas: Atlas) -> Iterator[tuple[str, int, object]]:
    """The limits lie well outside ABIDE's scans, whose extremes are in the comments."""
    edges = np.array([_edges(scan, 2000) for scan in scans])
    usual = np.median([len(scan) for scan in scans])
    likeness = (unit_signals(edges.T) * unit_signals((edges.sum(axis=0) - edges).T)).sum(axis=0)
    typical = np.median(likeness) if len(atlas) >= 20 else 0
    for person, scan in enumerate(scans):
        if len(regions := atlas.names[flat_regions(scan)]):
            yield "Flat regions, which count as unconnected", person, some(regions, 3)
        if typical > 0.3 and likeness[person] < typical / 3:  # 0.33, where 0.60 is typical
            yield "Connections unlike everyone else's", person, f"r = {likeness[person]:.2f}"
        if (strength := np.sqrt(np.mean(edges[person] ** 2))) < 0.04:  # 0.16
            yield "Almost no correlations, as in an identity matrix", person, f"{strength:.3f}"
        if isinstance(scan, CorrelationMatrix):
            continue
        signals = unit_signals(scan)
        energy = (signals**2).sum(axis=1) / max(np.sum(signals**2), 1)
        if energy.max() > max(0.25, 6 / len(scan)):  # 0.06
            yield "One time point dominates the scan", person, f"number {energy.argmax() + 1}"
        memory = np.median((signals[1:] * signals[:-1]).sum(axis=0))
        if abs(memory) < 0.1 and strength < 1.1 / np.sqrt(len(scan)):  # 0.45
            yield "Like white noise, in time and between regions", person, f"{strength:.3f}"
        if len(scan) < usual * 0.6:
            yield f"Far fewer time points than the usual {usual:g}", person, len(scan)


def trimmed_copies(scans: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs that share time points: whether each region rises at a step survives rescaling."""
    first: dict[bytes, int] = {}
    for person, scan in enumerate(scans):
        rises, steps = np.packbits(np.diff(scan, axis=0) > 0, axis=1), -(-100 // scan.shape[1])
        marks = {rises[time : time + steps].tobytes() for time in range(len(rises) - steps + 1)}
        for other, shared in Counter(first.setdefault(mark, person) for mark in marks).items():
            if other != person and shared >= 8 and not isinstance(scan, CorrelationMatrix):
                yield other, person
