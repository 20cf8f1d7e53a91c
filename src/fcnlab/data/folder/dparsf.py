"""DPARSF's ``ROI_OrderKey`` files, which say what each column of a result is."""

import re
from pathlib import Path, PureWindowsPath

from fcnlab.data.atlas import AAL_SIZES, Atlas
from fcnlab.data.files import naming, sibling, some
from fcnlab.data.folder.grids import Grid
from fcnlab.data.tables import read_table
from fcnlab.errors import InputError

RESULT = re.compile(r"^ROI(Signals|Correlation_FisherZ|Correlation)_", re.I)
COLUMNS = {"order": ("Order",), "label": ("Label in Mask",), "mask": ("ROI Definition",)}


def apply_order_key(grid: Grid, path: Path, atlas: Atlas | None) -> Grid:
    """Label the columns from the key beside ``path``, and keep only the atlas's (or AAL's)."""
    stem, found = RESULT.subn("ROI_OrderKey_", path.stem)
    key_file = sibling(path, (".tsv", ".csv"), stem) if found else None
    if key_file is None:
        return grid
    with naming(key_file):
        key = read_table(key_file, COLUMNS, ["order", "mask"]).reset_index(drop=True)
    if len(key) != grid.values.shape[1]:
        raise InputError(
            f"{key_file.name} lists {len(key)} regions, not this file's {grid.values.shape[1]}. "
            "Copy both from the same run."
        )
    if "label" not in key or key["mask"].is_unique:
        return grid
    masks = key.groupby("mask", sort=False).groups
    names = {mask: PureWindowsPath(str(mask)).name for mask in masks}
    is_aal = atlas is None or atlas.name in AAL_SIZES
    sizes = AAL_SIZES.values() if atlas is None or is_aal else [len(atlas)]
    fitting = [
        list(columns)
        for mask, columns in masks.items()
        if len(columns) in sizes
        and (not is_aal or "aal" in names[mask].lower() or (atlas and len(masks) == 1))
    ]
    if len(fitting) != 1:
        listed = some(f"{names[mask]} ({len(columns)})" for mask, columns in masks.items())
        raise InputError(
            f"Its ROI_OrderKey lists the atlases {listed}, and not exactly one of them fits "
            f"{atlas.name if atlas else 'AAL'}. Set atlas in cohort.toml, or extract one atlas."
        )
    [columns] = fitting
    values = grid.values[:, columns]
    is_matrix = not path.stem.lower().startswith("roisignals")
    if is_matrix and len(values) != len(key):
        raise InputError("The matrix is cut off. Copy or export it again.")
    return Grid(values[columns] if is_matrix else values, list(key["label"][columns]))
