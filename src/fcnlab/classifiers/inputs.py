"""What the classifiers do to scans before using them."""

from collections.abc import Iterable

import numpy as np

from fcnlab.data import CorrelationMatrix, check_scans
from fcnlab.data.scans import unit_signals
from fcnlab.errors import InputError

NEEDS_SIGNALS = (
    "This model needs time series, but {} has only a correlation matrix. Supply the signals, or "
    "fit a method that works from correlations."
)


def standardise(scan: np.ndarray) -> np.ndarray:
    """Give each region of a (time, regions) scan zero mean and unit sample variance; flat: 0."""
    return unit_signals(scan) * np.sqrt(len(scan) - 1)


def usable_scans(
    series: Iterable[np.ndarray], regions: int | None = None, needs_signals: bool = False
) -> list[np.ndarray]:
    """``check_scans``, also refusing correlations where signals are needed."""
    scans = check_scans(series, "series", regions)
    for person, scan in enumerate(scans):
        if needs_signals and isinstance(scan, CorrelationMatrix):
            raise InputError(NEEDS_SIGNALS.format(f"person {person}"))
    return scans
