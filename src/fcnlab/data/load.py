"""One entry point for every cohort, and one for arrays already in memory."""

from collections.abc import Mapping, Set, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fcnlab.data.abide import SITES, load_abide
from fcnlab.data.cohort import Cohort
from fcnlab.data.folder.assemble import Reading, read_study
from fcnlab.data.folder.files import user_path
from fcnlab.data.folder.settings import validated
from fcnlab.data.simulate import simulate_cohort
from fcnlab.errors import InputError

BUILT_IN = ("simulated", *SITES)


def load_cohort(source: str | Path = "simulated", **settings: Any) -> Cohort:
    """Load a built-in cohort or a folder.

    Parameters
    ----------
    source : str or Path
        ``simulated``, ``abide-nyu``, ``abide`` or a folder. A ``Path`` is always a folder.
    **settings
        Any key of ``cohort.toml``, which it overrides: ``name``, ``ids_are_distinct``,
        ``patients``, ``controls``, ``covariates``, ``undiagnosed``, ``max_fd``, ``table``,
        ``columns``, ``codes``, ``files``, ``stack``, ``variable``, ``atlas`` (also an ``Atlas``),
        ``regions``, ``regions_in``, ``matrices``, ``tr`` and ``preset``. The page on your own
        cohort has them. A built-in cohort takes ``max_fd``.

    Raises
    ------
    fcnlab.errors.InputError
        Listing every problem that stops the folder from being read.
    """
    if source not in BUILT_IN:
        return _loaded(read_study(as_folder(source), settings))
    max_fd = validated("max_fd", settings.pop("max_fd", None))
    harmless = ("undiagnosed", "more_covariates")
    if given := [k for k, value in settings.items() if value is not None and k not in harmless]:
        raise InputError(f"{', '.join(given)} can be set for a folder, not for {source}.")
    cohort = simulate_cohort() if source == "simulated" else load_abide(str(source))
    if not max_fd:
        return cohort
    return replace(cohort.without_unusable_scans(max_fd), settings={"max_fd": max_fd})


def make_cohort(scans: Any, participants: pd.DataFrame, **settings: Any) -> Cohort:
    """A private cohort from arrays, read and checked as a folder's files are.

    Parameters
    ----------
    scans : list or Series of arrays or DataFrames, or one array
        Each person's signals or correlation matrix, or a row of edges each, in the table's order.
    participants : DataFrame
        With the columns of a participants table, ``participant_id`` and ``group`` among them.
    **settings
        As for :func:`load_cohort`. The cohort's ``notes`` hold what was assumed or noticed.
    """
    is_sequence = isinstance(scans, Sized) and not isinstance(scans, Mapping | Set | str)
    if not (is_sequence and isinstance(participants, pd.DataFrame)):
        raise InputError(
            "make_cohort takes a list of scans in the table's order, and then the table as a "
            f"DataFrame. It got a {type(scans).__name__} and a {type(participants).__name__}."
        )
    return _loaded(read_study((scans, participants), settings))


def as_folder(source: str | Path) -> Path:
    """The folder that a source names."""
    folder = user_path(source)
    if not source or not folder.is_dir():
        raise InputError(f"{source} is not a folder. Give a folder, or {', '.join(BUILT_IN)}.")
    return folder.absolute()


def _loaded(reading: Reading) -> Cohort:
    if reading.cohort is None:
        problems = "".join(f"\n- {error}" for error in reading.remarks.errors)
        raise InputError(f"The cohort cannot be loaded:{problems}")
    return reading.cohort
