"""Atlases from a user's label image or table of regions."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.atlas import AAL_SIZES, Atlas, aal
from fcnlab.data.folder.files import (
    IMAGE_SUFFIXES,
    MAX_REGIONS,
    naming,
    reading,
    refuse_beyond,
    sibling,
    some,
    split_name,
    user_path,
)
from fcnlab.data.folder.tables import (
    MISSING,
    TABLE_SUFFIXES,
    heading,
    number,
    plain,
    read_lines,
    read_table,
)
from fcnlab.errors import InputError

MIN_REGIONS = 3
COLUMNS = {
    "id": ("id", "index", "ROI label", "ROI id", "ROI number", "region id", "label id", "number"),
    "name": ("name", "ROI name", "region", "region name", "label name", "label", "ROI"),
    "x": ("x", "MNI x", "x MNI", "R"),
    "y": ("y", "MNI y", "y MNI", "A"),
    "z": ("z", "MNI z", "z MNI", "S"),
    "network": ("network", "network label", "network name", "Yeo network", "community"),
}
AXES = ["x", "y", "z"]


def load_atlas(source: str | Path = "aal116") -> Atlas:
    """Load ``aal90``, ``aal116``, a label image or a table of regions.

    A table has whichever are known of ``id``, ``name``, ``x, y, z`` and ``network``, or is a list
    of names. An image and a table that share a stem are read together: the table then needs only
    ``id``, and the image gives the centroids. Without networks, the centroids are clustered.
    """
    if str(source).lower() in AAL_SIZES:
        return aal(str(source).lower())
    path = user_path(source)
    if split_name(path)[1] not in IMAGE_SUFFIXES + TABLE_SUFFIXES or not path.is_file():
        cause = "is not a kind of file that is read" if path.exists() else "was not found"
        raise InputError(
            f"The atlas {source} {cause}. Give aal90, aal116, or the path of a label image "
            "(.nii, .nii.gz) or of a table of regions (.tsv, .csv, .txt, .xlsx)."
        )
    image = _part(path, IMAGE_SUFFIXES)
    listing = _part(path, (".tsv", ".csv", ".xlsx") if path == image else TABLE_SUFFIXES)
    with naming(listing or path):
        table = _read_regions(listing, ["id"] if image else []) if listing else None
    if image and (table is None or not set(AXES) <= set(table)):
        with naming(image):
            table = _with_centroids(table, *read_labels(image))
    assert table is not None
    with naming(path):
        return _complete(table)


def labels_image_of(source: str | Path) -> Path:
    """The label image of an atlas that ``load_atlas`` accepts; AAL's is downloaded once."""
    if str(source).lower() not in AAL_SIZES:
        if image := _part(user_path(source), IMAGE_SUFFIXES):
            return image
        raise InputError("Images need a label image, not a table alone. Set atlas to one.")
    from nilearn.datasets import fetch_atlas_aal

    try:
        return Path(fetch_atlas_aal(version="SPM12", verbose=0).maps)
    except OSError as error:
        raise InputError(
            f"Could not download the AAL image ({error}). Connect to the internet, or set atlas "
            "in cohort.toml to a label image."
        ) from error


def read_labels(image: Any) -> tuple[np.ndarray, np.ndarray]:
    """The whole-number voxels and the affine of a label image, given as a path or an image."""
    import nibabel

    if isinstance(image, str | Path):
        with reading(Path(image), "a NIfTI image"):
            return read_labels(nibabel.load(image))
    if len(image.shape) < 3 or np.prod(image.shape[3:]) > 1:
        raise InputError(f"A label image is 3D, not of shape {image.shape}. Supply one that is.")
    voxels = np.nan_to_num(np.asarray(image.dataobj)).reshape(image.shape[:3])
    labels = np.rint(voxels).astype(np.int32)
    if np.abs(voxels - labels).max() > 0.01 or labels.min() < 0 or not labels.any():
        raise InputError(
            "A label image holds 0 for the background and a positive whole number per region, "
            "and this does not. Resample labels by nearest neighbour only."
        )
    return labels, image.affine


def _part(path: Path, suffixes: tuple[str, ...]) -> Path | None:
    return path if split_name(path)[1] in suffixes else sibling(path, suffixes)


def _read_names(path: Path) -> pd.DataFrame | None:
    """The regions of a file that has one name on each line, with or without a heading."""
    lines = pd.Series(next(read_lines(path, separator="\t"), {}), dtype=str).str.strip(" \t,;")
    lines = lines[lines.str.contains(r"\w") & ~lines.str.startswith("#")]
    if len(headed := lines.index[lines.map(heading).isin(map(heading, COLUMNS["name"]))]):
        lines = lines.loc[headed[0] + 1 :]
    elif lines.map(_is_header).any():
        return None
    has_columns = lines.str.contains(r"\t|(?:^|[,;|] *)[-+]?[\d.]+(?:[ ,;|]|$)").mean() >= 0.5
    return None if has_columns else lines.to_frame("name")


def _is_header(line: str) -> bool:
    """Whether a cell is a heading. One word proves less, as in "Left frontal region"."""
    headings = {heading(name) for names in COLUMNS.values() for name in names if name[1:]}
    cells, words = ({*map(heading, re.split(mark, line))} & headings for mark in ("[,;|]", " "))
    return bool(cells) or len(words) > 1 or "name" in words


def _read_regions(path: Path, required: list[str]) -> pd.DataFrame:
    table = None if required else _read_names(path)
    table = read_table(path, COLUMNS, required) if table is None else table
    table = table[[column for column in table if column in required or any(table[column])]]
    if 0 < len(table.columns.intersection(AXES)) < len(AXES):
        raise InputError("The table has only some of the columns x, y and z. Give all or none.")
    if "id" not in table and "name" in table and table["name"].str.isdecimal().all():
        table = table.rename(columns={"name": "id"})
    if "name" in table:
        table = table[table["name"].map(plain) != "background"]
    for column in table.columns.intersection(["id", *AXES]):
        values = table[column].map(number).astype(float)
        wrong = ~(values.abs() < 2**31) | ((values % 1 != 0) & (column == "id"))
        if wrong.any():
            line = wrong.idxmax()
            raise InputError(f"Line {line} has {table[column][line]!r} as {column}. Give a number.")
        table[column] = values.astype(int) if column == "id" else values
    return table


def _with_centroids(
    table: pd.DataFrame | None, labels: np.ndarray, affine: np.ndarray
) -> pd.DataFrame:
    positions = np.argwhere(labels) @ affine[:3, :3].T + affine[:3, 3]
    centroids = pd.DataFrame(positions, columns=AXES).groupby(labels[labels > 0]).mean()
    if table is None:
        table = aal("aal116").table
        if not centroids.index.isin(table["id"]).all():
            return centroids.rename_axis("id").reset_index()
        table = table[table["id"].isin(centroids.index)]
    if absent := sorted(set(table["id"]) - set(centroids.index)):
        raise InputError(
            f"No voxel has the id {some(absent)}, which the table beside the image lists. "
            "Give the table the image's ids."
        )
    return table.drop(columns=AXES, errors="ignore").join(centroids, on="id")


def _complete(table: pd.DataFrame) -> Atlas:
    refuse_beyond(MAX_REGIONS, len(table), "regions")
    if len(table) < MIN_REGIONS:
        raise InputError(f"An atlas needs {MIN_REGIONS} regions or more, not {len(table)}.")
    if "id" not in table:
        table["id"] = np.arange(1, len(table) + 1)
    if "name" not in table:
        table["name"] = [f"Region {region}" for region in table["id"]]
    for column in ("id", "name"):
        if len(repeated := table[column][table[column].duplicated()]):
            raise InputError(f"The {column} {some(repeated)} is repeated. Give each its own.")
    if "network" in table:
        unknown = table["network"].str.casefold().isin(MISSING)
        table["network"] = table["network"].mask(unknown, "Unassigned")
        table = table.drop(columns="network") if unknown.all() else table
    return Atlas.from_table(f"custom{len(table)}", table)
