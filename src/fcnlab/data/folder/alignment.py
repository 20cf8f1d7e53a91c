"""Putting a file's regions in the atlas's order, with time down the rows."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from fcnlab.data.atlas import AAL_SIZES, Atlas, aal
from fcnlab.data.files import some
from fcnlab.data.folder.grids import Grid
from fcnlab.data.tables import number, plain
from fcnlab.errors import InputError

NAME_THE_ATLAS = "set atlas in cohort.toml to its label image or table of regions"
#: By how much neighbours along one axis must be more alike than along the other to count.
SMOOTHNESS_MARGIN = 0.1


def guess_aal(grids: Collection[Grid]) -> Atlas:
    """AAL116 or AAL90, whichever most files fit."""
    fits = {
        name: sum(size in grid.values.shape for grid in grids) for name, size in AAL_SIZES.items()
    }
    if max(fits.values()) <= len(grids) / 2:
        rows, columns = Counter(grid.values.shape for grid in grids).most_common(1)[0][0]
        raise InputError(
            f"The files have shapes such as {rows} by {columns}, not AAL's 116 or 90 regions. For "
            f"another atlas, {NAME_THE_ATLAS}. Several atlases side by side need DPARSF's "
            "ROI_OrderKey files beside them."
        )
    if fits["aal90"] != fits["aal116"]:
        return aal(max(fits, key=lambda name: fits[name]))
    grid = next(grid for grid in grids if set(grid.values.shape) & {*AAL_SIZES.values()})
    for atlas in map(aal, ("aal116", "aal90")):
        if any(_named_order(labels, atlas) is not None for labels in (grid.columns, grid.rows)):
            return atlas
    raise InputError(
        "The files are 116 by 90 or 90 by 116, and either may be the regions. Set "
        'atlas = "aal116" or atlas = "aal90" in cohort.toml.'
    )


def is_named(grid: Grid, atlas: Atlas) -> bool:
    """Whether the file itself says which of the atlas's regions is which."""
    return any(_named_order(labels, atlas) is not None for labels in (grid.columns, grid.rows))


def region_axis(grid: Grid, atlas: Atlas) -> int | None:
    """1 where regions are columns, 0 where they are rows, None where both would fit."""
    labels = grid.rows, grid.columns
    for axis in (1, 0):
        if _named_order(labels[axis], atlas) is not None:
            return axis
    rows, columns = grid.values.shape
    if rows == columns == len(atlas):
        return None
    if columns == len(atlas):
        return 1
    if grid.columns and not _numbered(grid.columns) and number(grid.columns[-1]) is None:
        raise _mismatch(grid.columns, atlas)
    if rows == len(atlas):
        return 0
    raise InputError(
        f"It has {rows} rows and {columns} columns, but the atlas has {len(atlas)} regions. "
        f"Extract it again with the same atlas as the others, or {NAME_THE_ATLAS}."
    )


def region_order(labels: list[str] | None, atlas: Atlas) -> np.ndarray:
    """The place of each of the atlas's regions along an axis with these labels."""
    if (named := _named_order(labels, atlas)) is not None:
        return named
    numbers = _numbered(labels) if labels else list(range(len(atlas)))
    if labels and sorted(numbers) == sorted(atlas.ids):
        return np.array([numbers.index(region) for region in atlas.ids])
    if labels and not (len(numbers) == len(atlas) and _is_counter(numbers)):
        raise _mismatch(labels, atlas)
    if (np.diff(atlas.ids) < 0).any():
        raise InputError(
            "The regions are unnamed and the atlas's table is not in order of id, so either "
            "order may be meant. Sort the table by id, or head the columns with names."
        )
    return np.argsort(numbers)


def runs_across(series: np.ndarray) -> bool:
    """Whether an array is clearly smoother along its rows than down them, as time would be."""
    return _smoothness(series.T) > _smoothness(series) + SMOOTHNESS_MARGIN


def _smoothness(values: np.ndarray) -> float:
    centred = values - values.mean(axis=0)
    power = (centred**2).sum(axis=0)
    return float(np.mean((centred[1:] * centred[:-1]).sum(axis=0) / np.where(power, power, 1)))


def _spelling(name: str) -> str:
    return plain(name).replace("cerebellum", "cerebelum")


def _numbered(labels: list[str]) -> list[int]:
    """The numbers of labels such as 7, #7, V7 or Mean_7; empty if they are of another kind."""
    found = [re.fullmatch(r"(\D*)(\d{1,9})(\.0+)?", label.lstrip("#")) for label in labels]
    matches = [match for match in found if match]
    if len(matches) < len(labels) or len({match[1] for match in matches}) > 1:
        return []
    return [int(match[2]) for match in matches]


def _is_counter(numbers: list[int]) -> bool:
    return sorted(numbers) in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))


def _named_order(labels: list[str] | None, atlas: Atlas) -> np.ndarray | None:
    """Match by name, or by ids that are not a mere count. Further regions are left out."""
    if not labels:
        return None
    candidates: list[tuple[list, list]] = []
    numbers = _numbered(labels)
    if not numbers or (len(labels) == len(atlas) and not labels[0].isdecimal()):
        candidates.append((list(map(_spelling, labels)), list(map(_spelling, atlas.names))))
    if numbers and len(set(np.diff(sorted(numbers)))) > 1 and not _is_counter(list(atlas.ids)):
        candidates.append((numbers, list(atlas.ids)))
    for present, wanted in candidates:
        counts = Counter(present)
        if len(set(wanted)) == len(wanted) and all(counts[region] == 1 for region in wanted):
            return np.array([present.index(region) for region in wanted])
    return None


def _mismatch(labels: list[str], atlas: Atlas) -> InputError:
    known = {*map(_spelling, atlas.names), *map(str, atlas.ids)}
    counts = Counter(map(_spelling, labels))
    if unknown := [repr(label[:30]) for label in labels if _spelling(label) not in known]:
        cause = f"The regions {some(unknown, 3)} are not in the atlas"
    elif repeated := sorted({label for label in labels if counts[_spelling(label)] > 1}):
        cause = f"The region {some(repeated, 3)} is repeated"
    else:
        pairs = zip(atlas.names, atlas.ids, strict=True)
        absent = [name for name, code in pairs if not counts[_spelling(name)] + counts[str(code)]]
        cause = f"The region {some(absent, 3)} is missing"
    return InputError(
        f"{cause}, so its {len(labels)} regions cannot be matched to the {len(atlas)} of "
        f"{atlas.name}. Correct the labels, or set atlas in cohort.toml to a table of them."
    )
