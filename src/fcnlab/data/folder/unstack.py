"""Everyone's scans from one array, in the order of the table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.atlas import Atlas
from fcnlab.data.folder.matrices import as_matrix, from_edges
from fcnlab.data.folder.names import person_key
from fcnlab.data.folder.participants import Table
from fcnlab.errors import InputError


def unstack(
    array: Any, lists: dict[str, list[str]], table: Table, atlases: list[Atlas]
) -> Sequence[Any]:
    """An array for each row, from a list of them, a 3D array, or a row of edges each."""
    if isinstance(array, pd.Series | pd.DataFrame):
        array, lists = array.to_numpy(), {"index": list(map(str, array.index))}
    if isinstance(array, np.ndarray) and array.dtype != object:
        array = array.squeeze()
        axes = [axis for axis, length in enumerate(array.shape) if length == table.length]
        if len(axes) > 1 and array.ndim == 3:
            axes = [
                axis for axis in axes if as_matrix(array.take(0, axis).astype(float)) is not None
            ]
        if len(axes) != 1:
            raise InputError(
                f"The stack has shape {array.shape}, and not exactly one axis has the table's "
                f"{table.length} rows. Give a row for each scan, in the same order."
            )
        array = np.moveaxis(array, axes[0], 0)
        array = from_edges(array, list(map(len, atlases))) if array.ndim == 2 else array
    if len(array) != table.length:
        raise InputError(f"There are {len(array)} scans, but the table has {table.length} rows.")
    keys = [row.key for row in sorted(table.readings[0], key=lambda row: row.place)]
    for name, labels in lists.items():
        held = list(map(person_key, labels))
        # Numbers may be a count of rows, so they are ids only if all of them are.
        least = len({*keys}) if all(map(str.isdecimal, labels)) else len({*keys}) / 2
        if held != keys and len(held) == len(keys) and len({*held} & {*keys}) >= least:
            raise InputError(
                f"The scans' {name} has the table's ids in another order, or some other ids. Give "
                "the table a row for each scan, in the same order."
            )
    return array
