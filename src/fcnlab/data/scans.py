"""What counts as a scan, and the one validator that tells series from matrices."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from fcnlab.errors import InputError

MIN_TIME_POINTS = 3


class CorrelationMatrix(np.ndarray):
    """A scan of which only the Pearson correlations are left.

    A plain matrix passed in place of a time series is refused as a likely mistake. Marked with
    ``matrix.view(CorrelationMatrix)``, it serves every method that needs only correlations.
    """


def is_symmetric(array: np.ndarray) -> bool:
    """Whether an array is a square, symmetric matrix, as no recording is."""
    if array.shape != array.shape[::-1]:
        return False
    if (array == array.T).all():
        return True
    largest = np.abs(array[np.isfinite(array)]).max(initial=0)
    return np.allclose(array, array.T, rtol=1e-4, atol=1e-6 * largest, equal_nan=True)


def flat_regions(scan: np.ndarray) -> np.ndarray:
    """Which regions carry no signal, whatever the scan's scale. Shape (regions,)."""
    if isinstance(scan, CorrelationMatrix):
        return np.asarray(np.count_nonzero(scan, axis=0) <= 1)
    return np.ptp(scan, axis=0) <= 1e-12 * np.abs(scan).max(axis=0)


def unit_signals(scan: np.ndarray) -> np.ndarray:
    """Centre each column and scale it to unit norm; a flat one becomes zero. (time, regions)."""
    centred = scan - scan.mean(axis=0)
    return centred / np.where(flat_regions(scan), np.inf, np.linalg.norm(centred, axis=0))


def pearson(scan: np.ndarray) -> np.ndarray:
    """One scan's correlations. A flat region has 1 with itself and 0 with every other."""
    if isinstance(scan, CorrelationMatrix):
        matrix = np.array(scan)
    else:
        signals = unit_signals(scan)
        matrix = np.clip(signals.T @ signals, -1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def check_scans(
    scans: Iterable[np.ndarray], kind: Literal["series", "matrices"], regions: int | None = None
) -> list[np.ndarray]:
    """Return one finite float array per person, or raise an error naming the person.

    Parameters
    ----------
    scans : iterable of arrays
        (time, regions) for ``"series"``, (regions, regions) for ``"matrices"``.
    regions : int, optional
        The number of regions required; by default that of the first person.
    """
    shape = "(time, regions)" if kind == "series" else "(regions, regions)"
    checked = [np.asanyarray(scan, dtype=float) for scan in scans]
    if not checked:
        raise InputError(f"Expected one {shape} array per person, got none.")
    for person, scan in enumerate(checked):
        if scan.ndim != 2:
            raise InputError(
                f"Expected one {shape} array per person, but person {person} has shape "
                f"{scan.shape}. Put a single scan in a list."
            )
        if not np.isfinite(scan).all():
            raise InputError(f"Person {person} has NaN or infinite values.")
        if kind == "matrices" and not is_symmetric(scan):
            raise InputError(
                f"Expected symmetric {shape} matrices, but person {person} has what looks like a "
                f"time series, of shape {scan.shape}. Apply fcnlab.networks.Correlation first."
            )
        if kind == "series" and is_symmetric(scan) and not isinstance(scan, CorrelationMatrix):
            raise InputError(
                f"Expected {shape} time series, but person {person} has a symmetric matrix. Pass "
                "the series, or mark correlations with .view(fcnlab.data.CorrelationMatrix)."
            )
        if len(scan) < MIN_TIME_POINTS and kind == "series":
            raise InputError(f"Person {person} has only {len(scan)} time points.")
        if kind == "series" and flat_regions(scan).all():
            raise InputError(f"Person {person} has no signal in any region. Leave them out.")
        regions = regions or scan.shape[1]
        if scan.shape[1] != regions:
            raise InputError(f"Person {person} has {scan.shape[1]} regions, expected {regions}.")
    return checked
