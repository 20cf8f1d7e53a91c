"""What DPARSF's order keys and XCP-D's outlier tables say about the file beside them."""

import re
from pathlib import Path, PureWindowsPath

import numpy as np

from fcnlab.data.atlas import AAL_SIZES, Atlas
from fcnlab.data.folder.files import cure, naming, sibling, some, split_name
from fcnlab.data.folder.grids import Grid
from fcnlab.data.folder.layout import ATLAS_LINE
from fcnlab.data.folder.tables import number, read_table
from fcnlab.errors import InputError

RESULT = re.compile(r"^ROI(Signals|Correlation_FisherZ|Correlation)_", re.I)
COLUMNS = {"order": ("Order",), "label": ("Label in Mask",), "mask": ("ROI Definition",)}
DERIVED = re.compile(r"_(space|cohort|res|den|seg|atlas|desc|stat)-[^_]+|_(bold|timeseries)$")


def beside_run(path: Path, *endings: str) -> Path | None:
    """The table of the same BIDS run with one of these endings."""
    run = DERIVED.sub("", split_name(path)[0])
    return next(filter(None, (sibling(path, [".tsv"], run + ending) for ending in endings)), None)


def apply_order_key(grid: Grid, path: Path, atlases: list[Atlas], regions: list[int]) -> Grid:
    """Keep and label the one mask in DPARSF's key that fits, or hold ``regions`` against it."""
    stem, found = RESULT.subn("ROI_OrderKey_", path.stem)
    if not (found and (key_file := sibling(path, (".tsv", ".csv"), stem))):
        return grid
    with naming(key_file):
        key = read_table(key_file, COLUMNS, ["order", "mask"]).reset_index(drop=True)
    if len(key) != grid.values.shape[1]:
        raise InputError(f"Its ROI_OrderKey lists {len(key)} regions. Copy both from one run.")
    if "label" not in key or key["mask"].is_unique:
        return grid
    masks = {
        PureWindowsPath(m).name: list(at)
        for m, at in key.groupby("mask", sort=False).groups.items()
    }
    sized = [name for name in masks if len(masks[name]) in map(len, atlases)]
    is_aal, fitting = atlases[0].name in AAL_SIZES, sized
    if regions and (not is_aal or any(set(regions) <= set(masks[name]) for name in sized)):
        return grid
    if is_aal and (len(atlases) > 1 or len(masks) > 1):
        # DPARSF reslices each mask to FCROI_n, a name that tells nothing.
        fitting = [name for name in sized if re.search(r"aal|^fcroi", name, re.I)]
    if regions or len(fitting) != 1:
        spans = {name: f"{at[0] + 1}-{at[-1] + 1}" for name, at in masks.items()}
        offers = (f'regions = "{spans[name]}"    # if {name} is that atlas' for name in sized)
        raise InputError(
            f"Its ROI_OrderKey has masks in the columns {some(spans.values(), 12)}, and the "
            f"columns of {atlases[0].name} are not among them for certain."
            + cure(*offers, ATLAS_LINE)
        )
    columns = masks[fitting[0]]
    is_matrix = not path.stem.lower().startswith("roisignals")
    if is_matrix and len(grid.values) != len(key):
        raise InputError("The matrix is cut off. Copy or export it again.")
    values = grid.values[:, columns]
    return Grid(values[columns] if is_matrix else values, list(key["label"][columns]))


def interpolated(path: Path, length: int) -> np.ndarray:
    """Which of a scan's time points XCP-D filled in, where it has not already removed them."""
    if not (table := beside_run(path, "_outliers")):
        return np.zeros(length, bool)
    with naming(table):
        flags = read_table(table, {"flag": ("framewise_displacement",)}, ["flag"])["flag"]
        flagged = flags.map(number).to_numpy(float) != 0
        if length not in (len(flagged), np.sum(~flagged)):
            raise InputError(
                "The outliers are not this scan's time points. Copy both from one run."
            )
    return flagged if length == len(flagged) else np.zeros(length, bool)
