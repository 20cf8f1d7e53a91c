"""Each person's scan, from files of signals or matrices."""

import re
from collections.abc import Mapping

import numpy as np

from fcnlab.data.atlas import Atlas, aal
from fcnlab.data.files import some
from fcnlab.data.folder.alignment import (
    NAME_THE_ATLAS,
    guess_aal,
    is_named,
    region_axis,
    region_order,
    runs_across,
)
from fcnlab.data.folder.discovery import ScanFile
from fcnlab.data.folder.dparsf import apply_order_key
from fcnlab.data.folder.findings import Findings
from fcnlab.data.folder.grids import Grid, read_grid
from fcnlab.data.folder.matrices import as_matrix, to_correlations
from fcnlab.data.folder.settings import Settings
from fcnlab.data.scans import CorrelationMatrix
from fcnlab.errors import InputError

MIN_TIME_POINTS = 10
LARGEST_VALUE = 1e100
OTHER_ATLAS = re.compile(r"(?:seg-|atlas-|_rois_)(?![a-z0-9]*aal)([a-z0-9]+)")
#: XCP-D writes n/a throughout a region that the scan does not cover.
XCPD_SIGNALS = re.compile(r"_(seg|atlas)-.*_stat-mean_timeseries$")
SEVERAL_SCANS = (
    "These are different scans of one person, and their names give no order of visits. Keep one, "
    'or choose by a pattern in cohort.toml, such as files = "*seg-Gordon*".'
)


def read_signals(
    files: Mapping[str, list[ScanFile]], atlas: Atlas | None, settings: Settings, findings: Findings
) -> tuple[dict[str, np.ndarray], Atlas | None]:
    """The scans that could be read, by person, and their atlas: AAL where none is given."""
    read = {}
    for person, candidates in files.items():
        if chosen := _one_scan(candidates, atlas, findings):
            read[person] = chosen
    if not read or (settings.atlas and atlas is None):
        return {}, None
    grids = [grid for _, grid in read.values()]
    if atlas is None:
        with findings.about():
            atlas = _assume_aal(list(read.values()), findings)
        if atlas is None:
            return {}, None
    # AAL90 is the start of AAL116, so it can be cut from files of the whole.
    whole = atlas.name == "aal90" and all(grid.values.shape[1] == 116 for grid in grids)
    layout = aal("aal116") if whole and any(len(grid.values) != 90 for grid in grids) else atlas

    axes = {}
    for person, (file, grid) in read.items():
        with findings.about(file.path):
            axes[person] = region_axis(grid, layout)
    usual_axis = 0 if set(axes.values()) - {None} == {0} else 1
    scans: dict[str, np.ndarray] = {}
    for person, axis in axes.items():
        file, grid = read[person]
        with findings.about(file.path):
            if (matrix := as_matrix(grid.values)) is not None:
                order = region_order(grid.columns or grid.rows, layout)[: len(atlas)]
                matrix = matrix[np.ix_(order, order)]
                scans[person], scale = to_correlations(matrix, settings.matrices, file.scale)
                held = "Fisher z, converted back to r" if scale == "z" else "Pearson r"
                findings.note(f"Read the files as matrices of {held}; there are no signals.")
                continue
            transposed = (usual_axis if axis is None else axis) == 0
            grid = grid.transposed() if transposed else grid
            series = grid.values[:, region_order(grid.columns, layout)[: len(atlas)]]
            if XCPD_SIGNALS.search(file.pattern):
                series[:, np.isnan(series).all(axis=0)] = 0
            series = _checked(series)
            guessed = axis is None or (transposed and not settings.atlas)
            if guessed and not is_named(grid, layout):
                _confirm_time_axis(series, transposed, findings)
            scans[person] = series
    matrices = [person for person in scans if isinstance(scans[person], CorrelationMatrix)]
    if 0 < len(matrices) < len(scans):
        fewer = min(matrices, sorted(scans.keys() - set(matrices)), key=len)
        findings.stop(
            "The folder mixes signals and matrices, and this is the rarer kind. Supply one kind "
            "for everyone.",
            *(read[person][0].path for person in fewer),
        )
    return scans, atlas


def _one_scan(
    candidates: list[ScanFile], atlas: Atlas | None, findings: Findings
) -> tuple[ScanFile, Grid] | None:
    """Signals where there are matrices too, and one of several copies."""
    read = []
    for file in candidates:
        with findings.about(file.path):
            grid = apply_order_key(read_grid(file.path), file.path, atlas)
            read.append((file, grid, as_matrix(grid.values) is not None))
    if len(read) < len(candidates):
        return None
    kept = [entry for entry in read if not entry[2]] or read
    first = kept[0][1].values
    if not all(_same(first, grid.values) or _same(first, grid.values.T) for _, grid, _ in kept):
        findings.stop(SEVERAL_SCANS, *(file.path for file, _, _ in kept))
        return None
    return kept[0][:2]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    rounding = 1e-3 * np.abs(first[np.isfinite(first)]).max(initial=0)
    return first.shape == second.shape and np.allclose(first, second, atol=rounding, equal_nan=True)


def _assume_aal(read: list[tuple[ScanFile, Grid]], findings: Findings) -> Atlas:
    others = sorted({name for file, _ in read for name in OTHER_ATLAS.findall(file.pattern)})
    if others:
        raise InputError(f"The files' names give the atlas {some(others)}, so {NAME_THE_ATLAS}.")
    atlas = guess_aal([grid for _, grid in read])
    if not all(is_named(grid, atlas) for _, grid in read):
        findings.note(
            f"{len(atlas)} unnamed columns taken as AAL, in its usual order. For another atlas, "
            f"{NAME_THE_ATLAS}."
        )
    return atlas


def _checked(series: np.ndarray) -> np.ndarray:
    wrong = ~(np.abs(series) < LARGEST_VALUE)
    if wrong.all(axis=0).any():
        raise InputError(
            f"Region {some(np.flatnonzero(wrong.all(axis=0)) + 1)} has only NaN or empty cells. "
            "If it was not covered, write 0 there, and it is treated as flat."
        )
    if wrong.any():
        time, region = np.argwhere(wrong)[0] + 1
        raise InputError(
            f"Time point {time} of region {region} is NaN, infinite or empty ({wrong.sum()} in "
            "all). Extract it again, or remove the censored time points."
        )
    if len(series) < MIN_TIME_POINTS:
        raise InputError(
            f"It has {len(series)} time points, and {MIN_TIME_POINTS} are needed. If it is cut "
            "off, export it again."
        )
    return np.ascontiguousarray(series)


def _confirm_time_axis(series: np.ndarray, transposed: bool, findings: Findings) -> None:
    axis = "rows" if transposed else "columns"
    if runs_across(series):
        raise InputError(
            f"By its shape the {axis} are the regions, but its values suggest that they are time "
            f"points. Label the regions with their names, or if the atlas is another, "
            f"{NAME_THE_ATLAS}."
        )
    findings.note(f"Took the {axis} as the regions where the files do not say.")
