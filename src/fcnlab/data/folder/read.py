"""From the matched files to numbers: signals or correlations, in the atlas's order."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fcnlab.data.atlas import AAL_SIZES, Atlas, aal
from fcnlab.data.folder import layout
from fcnlab.data.folder.discovery import ScanFile
from fcnlab.data.folder.files import cure
from fcnlab.data.folder.grids import Grid, grid_of, read_grid
from fcnlab.data.folder.layout import LARGEST_VALUE
from fcnlab.data.folder.matrices import as_matrix, refuse_near_matrix, to_correlations
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.sidecars import apply_order_key, interpolated
from fcnlab.data.scans import CorrelationMatrix, pearson
from fcnlab.errors import InputError
from fcnlab.runtime.progress import progress

MIN_TIME_POINTS = 10
#: The order of regions is judged on about this many scans, taken from the whole cohort.
JUDGED = 200
OTHER_ATLAS = re.compile(
    r"(?:(?<=seg-)|(?<=atlas-))(?![a-z0-9]*aal)[a-z0-9]+|(?<=rois_)(?:ez|ho|tt)(?![a-z])"
    r"|aal[23](?![\dx]|mm)|(?<![a-z])(?:schaefer|craddock|dosenbach|gordon|glasser|brainnetome"
    r"|desikan|destrieux|difumo|aicha|msdl|(?:harvard|yeo|power|shen|basc|cc|tian)_?\d)\d*"
)
SCALES = {
    "z": r"fisher|matrixz|(^|[/_-])z_?@|@[_-]z$|resultsroi_",
    "r": r"roicorrelation|pearson|matrixr|(^|/)r_?@|@[_-]r$",
}


class Scan(NamedTuple):
    """One file's scan, and what was inferred on the way."""

    values: np.ndarray
    axis: int | None
    is_named: bool
    #: The scan before it was cut, where its regions are only taken to be in AAL's order.
    uncut: np.ndarray | None
    scale: str | None = None
    censored: int = 0


@dataclass
class Reader:
    """Reads each file once, whether for matching or for the cohort."""

    atlas: Atlas | None
    settings: Settings
    stack: Sequence = ()
    lists: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # AAL90 is the start of AAL116, so it can be cut from files of the whole.
        others = [self.atlas] if self.atlas and self.atlas.name != "aal90" else []
        self.atlases = others or [aal("aal116"), aal("aal90")]
        # Only a table of regions vouches for their order: AAL's name or image does not.
        atlas, names = self.atlases[0], list(aal("aal116").names)
        is_table = atlas.name not in AAL_SIZES and not self.settings.atlas_is_image
        self.as_aal = not is_table and list(atlas.names) in (names, names[:90])
        self.kept: dict[ScanFile, Scan] = {}

    def peek(self, file: ScanFile) -> np.ndarray | None:
        """A file's scan, or None if it holds none."""
        try:
            return None if file.is_image else self._scan(file).values
        except InputError:
            return None

    def read(
        self, files: Mapping[str, ScanFile], remarks: Remarks
    ) -> tuple[dict[str, np.ndarray], Atlas]:
        """The scans that can be read, by person, and their atlas: AAL where none is given."""
        scans = {}
        for person, file in progress(files.items(), "Reading scans"):
            with remarks.about(file.name):
                scans[person] = self._scan(file)
        by_rows = {scan.axis for scan in scans.values() if not scan.scale} - {None} == {0}
        kinds = {}
        for person, scan in scans.items():
            if scan.axis is None and by_rows:
                with remarks.about(files[person].name):
                    scans[person] = scan = self._interpret(files[person], 0)
            if scan.censored:
                remarks.note("Dropped censored time points", f"{person} ({scan.censored})")
            if scan.scale:
                remarks.note(f"Read matrices of {scan.scale}, as Pearson r; there are no signals.")
            elif scan.axis != 1 and not scan.is_named and not self.settings.regions_in:
                remarks.note(
                    f"Took the {'rows' if by_rows or scan.axis == 0 else 'columns'} as the regions."
                )
            kinds[person] = (
                f"{'matrices' if scan.scale else 'signals'} of {scan.values.shape[1]} regions"
            )
        usual = max(kinds.values(), key=Counter(kinds.values()).__getitem__, default="")
        for person in [person for person in scans if kinds[person] != usual]:
            problem = (
                f"Most files hold {usual}, but these {kinds[person]}. Supply one kind for all."
            )
            remarks.stop(problem, files[person].name)
            del scans[person]
        atlas = self.atlas or self.atlases[" 90 " in usual]
        unnamed = [scan.uncut for scan in scans.values() if scan.uncut is not None]
        if unnamed and not self.atlas:
            remarks.note(f"{len(atlas)} unnamed columns taken as AAL, in its usual order.")
        for size in {scan.shape[1] for scan in unnamed}:
            alike = [scan for scan in unnamed if scan.shape[1] == size]
            with remarks.about():
                judged = alike[:: 1 + len(alike) // JUDGED]
                layout.refuse_other_order(np.mean(list(map(pearson, judged)), axis=0))
        return {person: scan.values for person, scan in scans.items()}, atlas

    def _scan(self, file: ScanFile) -> Scan:
        if file not in self.kept:
            self.kept[file] = self._interpret(file, 1)
        return self.kept[file]

    def _interpret(self, file: ScanFile, usual_axis: int) -> Scan:
        settings, regions = self.settings, self.settings.places
        if file.place is None:
            grid = read_grid(file.path, settings.variable)
        else:
            grid = grid_of(self.stack[file.place], self.lists)
        grid = apply_order_key(grid, file.path, self.atlases, regions)
        is_named = any(layout.named_order(x, self.atlases) is not None for x in grid[1:])
        if self.as_aal and not is_named and (other := OTHER_ATLAS.search(file.pattern)):
            raise InputError(
                f"Its name gives the atlas {other[0]}, not AAL." + cure(layout.ATLAS_LINE)
            )
        within = regions and max(regions) < min(grid.values.shape)
        matrix = as_matrix(grid.values[np.ix_(regions, regions)] if within else grid.values)
        axis: int | None
        if matrix is not None:
            axis, whole = 1, Grid(grid.values if within else matrix, grid.columns or grid.rows)
        else:
            refuse_near_matrix(grid.values)
            axis = layout.region_axis(grid, self.atlases, settings)
            whole = grid if (usual_axis if axis is None else axis) else grid.transposed()
        grid = _cut(whole, regions) if regions else whole
        order = layout.region_order(grid.columns, grid.values.shape[1], self.atlases)
        is_named = layout.named_order(grid.columns, self.atlases) is not None
        is_assumed, uncut = self.as_aal and not is_named, None
        if is_assumed and (regions or len(order) > len(self.atlas or order)):
            places = np.take(regions, order) if regions else order
            uncut = _before_cutting(whole.values, places, matrix is not None)
        order, scale, censored = order[: len(self.atlas or order)], None, 0
        scan: np.ndarray
        if matrix is not None:
            named = next((s for s, sign in SCALES.items() if re.search(sign, file.pattern)), None)
            values = np.pad(matrix, (0, 1))[np.ix_(order, order)]  # ABSENT is the added place.
            scan, scale = to_correlations(values, settings.matrices, named)
        else:
            values = np.where(order == layout.ABSENT, 0, grid.values[:, order])
            scan = _checked(values[~interpolated(file.path, len(values))])
            censored = len(values) - len(scan)
        return Scan(
            scan, axis, is_named, scan if is_assumed and uncut is None else uncut, scale, censored
        )


def _before_cutting(values: np.ndarray, places: np.ndarray, is_matrix: bool) -> np.ndarray:
    """A region's partner may lie beyond the cut, so the columns after it are added, up to 116."""
    width = min(values.shape) if is_matrix else values.shape[1]
    if width in layout.LATER_AAL_SIZES:
        raise InputError(
            f"Its {width} regions are as many as AAL2 or AAL3 has, and no part of those is AAL. "
            "Remove regions, and name its atlas." + cure(layout.ATLAS_LINE)
        )
    places = np.r_[places, np.setdiff1d(np.arange(places.min(), width), places)][:116]
    values = values[np.ix_(places, places)] if is_matrix else values[:, places]
    values = np.where(np.abs(values) < LARGEST_VALUE, values, 0)
    if is_matrix:  # Either triangle may be empty.
        return np.where(values, values, values.T).clip(-1, 1).view(CorrelationMatrix)
    return values[values.any(axis=1) | ~values.any()]


def _cut(grid: Grid, regions: Sequence[int]) -> Grid:
    if max(regions) >= grid.values.shape[1] or len(set(regions)) < len(regions):
        raise InputError(f"regions must name places up to {grid.values.shape[1]}, each once.")
    labels = [grid.columns[region] for region in regions] if grid.columns else []
    return Grid(grid.values[:, regions], None if layout.is_count(grid.columns) else labels)


def _checked(series: np.ndarray) -> np.ndarray:
    """A region without any value is flat, and a time point without any was censored."""
    series = np.where(np.isnan(series).all(axis=0), 0, series)
    empty = (np.isnan(series) | (series == 0)).all(axis=1)
    kept = ~empty | empty.all()
    if (wrong := ~(np.abs(series) < LARGEST_VALUE) & kept[:, None]).any():
        time, region = np.argwhere(wrong)[0] + 1
        raise InputError(
            f"Time point {time} of region {region} is NaN, infinite or empty ({wrong.sum()} in "
            "all). Extract it again."
        )
    if kept.sum() < MIN_TIME_POINTS:
        raise InputError(f"It has {kept.sum()} time points, and {MIN_TIME_POINTS} are needed.")
    return np.ascontiguousarray(series[kept])
