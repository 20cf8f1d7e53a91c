"""One file's numbers, with whatever labels its rows and columns carry."""

import re
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fcnlab.data.folder.files import (
    MAX_FILE_BYTES,
    MAX_TIME_POINTS,
    cure,
    reading,
    refuse_beyond,
    some,
)
from fcnlab.data.folder.tables import HEADER_WITHIN, Rows, number, read_cells
from fcnlab.errors import InputError

#: A spreadsheet's #N/A or #DIV/0! is a cell.
COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
DECIMAL = re.compile(r"[-+]?\d*[.,]\d")
REGION_LABELS = re.compile(r"label|name|roi|region|node", re.I)


class Grid(NamedTuple):
    """A 2D array that is not yet known to be signals or a matrix, nor which way round."""

    values: np.ndarray
    columns: list[str] | None = None
    rows: list[str] | None = None

    def transposed(self) -> "Grid":
        return Grid(self.values.T, self.rows, self.columns)


def read_grid(path: Path, variable: str | None) -> Grid:
    """Read an array file, a workbook or text."""
    if path.suffix.lower() in (".npy", ".npz", ".mat"):
        return grid_of(*read_arrays(path, variable))
    readings = read_cells(path, MAX_TIME_POINTS + HEADER_WITHIN)
    rows = next(readings, {})
    if path.suffix.lower() == ".xlsx" and next(readings, None):
        raise InputError("The workbook has several filled sheets. Keep one.")
    return _from_cells(rows)


def read_arrays(
    path: Path, variable: str | None, limit: int = MAX_FILE_BYTES
) -> tuple[Any, dict[str, list[str]]]:
    """The named or only array of a ``.npy``, ``.npz`` or ``.mat``, and its lists of labels."""
    suffix = path.suffix.lower()
    with reading(path, "a MATLAB file" if suffix == ".mat" else "plain NumPy arrays", limit):
        if suffix == ".npy":
            return np.lib.format.open_memmap(path, mode="r"), {}
        variables = (
            import_module("pymatreader").read_mat(path) if suffix == ".mat" else dict(np.load(path))
        )
    for name, value in list(variables.items()):
        if isinstance(value, dict):
            variables |= {f"{name}.{field}": item for field, item in value.items()}
    arrays, lists = {}, {}
    for name, value in variables.items():
        items = value if isinstance(value, list) else np.atleast_1d(np.squeeze(value))
        if len(items) > 1 and np.size(items[0]) > 1:
            arrays[name] = value
        elif len(items) > 1:
            lists[name] = [str(item).strip().removesuffix(".0") for item in items]
    variable = variable or ("ROISignals" if "ROISignals" in arrays else some(arrays))
    if variable not in arrays:
        found = f"the arrays {some(arrays, 12)}" if arrays else "no array of numbers"
        raise InputError(f"This holds {found}. Name the one to read." + cure('variable = "NAME"'))
    return arrays[variable], lists


def grid_of(array: Any, lists: dict[str, list[str]]) -> Grid:
    """One person's array, labelled by its own columns or by a list of regions that fits."""
    if isinstance(array, pd.DataFrame):
        return grid_of(array.to_numpy(), {})._replace(columns=list(map(str, array.columns)))
    values = np.squeeze(np.array(array, dtype=object) if isinstance(array, list) else array)
    if values.ndim != 2 or values.dtype.kind not in "fiub" or not values.size:
        raise InputError(
            f"This holds {values.dtype} values of shape {values.shape}, not one person's 2D array "
            "of real numbers. If it holds everyone, say so." + cure('stack = "PATH"')
        )
    refuse_beyond(MAX_TIME_POINTS, max(values.shape), "time points")
    named = [
        labels
        for name, labels in lists.items()
        if REGION_LABELS.search(name) and len(set(labels)) == len(labels)
    ]
    rows, columns = (next((x for x in named if len(x) == size), None) for size in values.shape)
    return Grid(np.array(values, dtype=float), columns, rows)


def _from_cells(rows: Rows) -> Grid:
    header, body = _header_and_body(rows)
    cells = list(body.values())
    index = None
    while len(cells[0]) > 2:
        first = [row[0] for row in cells]
        texts = sum(number(cell) is None and not DECIMAL.match(cell) for cell in first)
        if texts == len(first):
            index = first
        elif any(first):
            untitled = header and not header[0] and not texts
            if not (untitled or _counts(first, [row[-1] for row in cells])):
                break
            index = first if index is None or number(index[0]) is not None else index
        elif header and header[0]:
            break
        header, cells = header and header[1:], [row[1:] for row in cells]
    values = _numbers(cells, list(body))
    if header and index and sorted(header) == sorted(index) and len(set(index)) == len(index):
        return Grid(values[[index.index(label) for label in header]], header, header)
    return Grid(values, header, index)


def _header_and_body(rows: Rows) -> tuple[list[str] | None, Rows]:
    """Set titles and comments aside, and require rows of one length."""
    filled = {
        line: row[: max(np.flatnonzero(row)) + 1] if not row[-1] else row
        for line, row in rows.items()
    }
    if not filled:
        raise InputError("The file is empty. Export it again.")
    width = Counter(map(len, filled.values())).most_common(1)[0][0]
    header = None
    body: Rows = {}
    for line, row in filled.items():
        commented, wide = COMMENT.match(row[0]), len(row) > max(width / 2, 1)
        if commented and not (wide and body):
            row = [row[0].lstrip("# "), *row[1:]]
            header = (row if row[0] else row[1:]) if wide else header
        elif body or _is_data(row if not wide else row[len(row) // 2 :]):
            body[line] = row
        elif wide:
            header = row
    if len(body) < 2 or width < 2:
        raise InputError("There is no table of numbers in it. Export it again, or move it away.")
    (line, first), second = list(body.items())[:2]
    if _counts(first[1:], second[1][1:]):
        header = body.pop(line)
    if header and len(header) == width + 1 and all(len(rows[line]) > width for line in body):
        width += 1
    for line, row in body.items():
        if len(row) > width or len(rows[line]) < width:
            cause = "is cut off" if line == max(body) and len(row) < width else "is ragged"
            raise InputError(
                f"The file {cause}: line {line} has {len(row)} cells where the others have "
                f"{width}. Copy or export it again."
            )
    if header and len(header) not in (width, width - 1):
        raise InputError(
            f"The header has {len(header)} cells but the rows have {width}. Give each column one "
            "heading, and put a # before any title."
        )
    header = header and [""] * (width - len(header)) + header
    return header, {line: rows[line][:width] for line in body}


def _is_data(cells: Sequence[str]) -> bool:
    return sum(number(cell) is not None for cell in cells) > len(cells) / 2


def _counts(cells: Sequence[str], data: Sequence[str]) -> bool:
    """Whether numbers are labels: evenly spaced, or distinct integers beside data that are not."""
    values, others = (np.array(list(map(number, line)), dtype=float) for line in (cells, data))
    if len(values) < 2 or not np.isfinite(values).all() or len(set(values)) < len(values):
        return False
    steps = np.diff(values)
    if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0):
        return True
    fractional = (others[np.isfinite(others)] % 1).any()
    return bool(not (values % 1).any() and (fractional or (steps > 0).all()))


def _numbers(cells: list[list[str]], lines: list[int]) -> np.ndarray:
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        pass
    values = [[number(cell) for cell in row] for row in cells]
    for line, row, parsed in zip(lines, cells, values, strict=True):
        if None in parsed:
            raise InputError(
                f"Line {line} has {row[parsed.index(None)][:30]!r} where a number belongs. "
                "Correct the cell, or remove the line if it is not data."
            )
    text = "".join(cell for row in cells for cell in row if len(cell) > 1)
    if "," in text and "." in text:
        raise InputError("Numbers use both commas and points. Remove any thousands separators.")
    return np.array(values, dtype=float)
