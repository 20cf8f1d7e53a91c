"""Checks shared by the classifiers that read signals."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from fcnlab.data import CorrelationMatrix, check_scans, flat_regions
from fcnlab.errors import InputError


def standardised_signals(
    series: Iterable[np.ndarray], regions: int | None = None
) -> Iterator[np.ndarray]:
    """Yield each (time, regions) scan with zero mean and unit sample variance; flat regions 0."""
    for person, scan in enumerate(check_scans(series, "series", regions)):
        if isinstance(scan, CorrelationMatrix):
            raise InputError(
                f"This method needs time series, but person {person} has only a correlation "
                "matrix. Supply the signals, or choose a method that works from correlations."
            )
        flat = flat_regions(scan)
        if flat.all():
            raise InputError(f"Person {person} has no signal in any region. Leave them out.")
        yield (scan - scan.mean(axis=0)) / np.where(flat, np.inf, scan.std(axis=0, ddof=1))


def check_labels(labels: ArrayLike, people: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in order, and each person's index (0 or 1) among them."""
    if np.shape(labels) != (people,):
        raise InputError(f"Expected {people} labels, one per scan, got shape {np.shape(labels)}.")
    classes, indices = np.unique(np.asarray(labels), return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"Expected two classes to train on, got {classes.tolist()}.")
    return classes, indices
