"""One file's numbers, with whatever labels its rows and columns carry."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import islice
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
from fcnlab.data.folder.tables import HEADER_WITHIN, Lines, cells, number, read_lines
from fcnlab.errors import InputError

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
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
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return grid_of(*read_arrays(path, variable))
    readings = read_lines(path, MAX_TIME_POINTS + HEADER_WITHIN)
    lines = next(readings, {})
    if path.suffix.lower() == ".xlsx" and next(readings, None):
        raise InputError("The workbook has several filled sheets. Keep one.")
    return _from_lines(lines)


def read_arrays(
    path: Path, variable: str | None, limit: int = MAX_FILE_BYTES
) -> tuple[Any, dict[str, list[str]]]:
    """The named or only array of a ``.npy``, ``.npz`` or ``.mat``, and its lists of labels."""
    suffix, arrays, lists = path.suffix.lower(), {}, {}
    with reading(path, "a MATLAB file" if suffix == ".mat" else "plain NumPy arrays", limit):
        if suffix not in ARRAY_SUFFIXES:
            raise InputError(f"A stack ends in {', '.join(ARRAY_SUFFIXES)}. Save it as one.")
        if suffix == ".npy":
            return np.lib.format.open_memmap(path, mode="r"), {}
        variables = (
            import_module("pymatreader").read_mat(path) if suffix == ".mat" else dict(np.load(path))
        )
        for name, value in list(variables.items()):
            if isinstance(value, dict):
                variables |= {f"{name}.{field}": item for field, item in value.items()}
        for name, value in variables.items():
            items = value if isinstance(value, list) else np.atleast_1d(np.squeeze(value))
            if len(items) > 1 and (isinstance(items[0], list) or np.size(items[0]) > 1):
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
    named = [
        labels
        for name, labels in lists.items()
        if REGION_LABELS.search(name) and len(set(labels)) == len(labels)
    ]
    if isinstance(array, list):
        array = _from_cell_array(array, list(map(len, named)))
    values = np.squeeze(array)
    if values.ndim != 2 or values.dtype.kind not in "fiub" or not values.size:
        raise InputError(
            f"This holds {values.dtype} values of shape {values.shape}, not one person's 2D array "
            "of real numbers. If it holds everyone, say so." + cure('stack = "PATH"')
        )
    refuse_beyond(MAX_TIME_POINTS, max(values.shape), "time points")
    rows, columns = (next((x for x in named if len(x) == size), None) for size in values.shape)
    return Grid(np.array(values, dtype=float), columns, rows)


def _from_cell_array(items: list, sizes: list[int]) -> np.ndarray:
    """CONN has a named cell per region. The few wider ones, such as CSF, start with the mean."""
    arrays = [item for item in items if isinstance(item, np.ndarray) and item.ndim in (1, 2)]
    are_signals = sum(array.ndim == 1 for array in arrays) > len(items) / 2
    if len(arrays) == len(items) in sizes and are_signals and len(set(map(len, arrays))) == 1:
        return np.column_stack([array.reshape(len(array), -1)[:, 0] for array in arrays])
    return np.empty(len(items), object)


def _from_lines(lines: Lines) -> Grid:
    header, body, width = _header_and_body(lines)
    index, start = None, 0
    while width - start > 2:
        first = _column(body, start)
        texts = sum(not DECIMAL.match(cell) and number(cell) is None for cell in first)
        if texts == len(first):
            index = first
        elif any(first):
            untitled = header and not header[start] and not texts
            if not (untitled or _counts(first, lambda: _column(body, width - 1))):
                break
            index = first if index is None or number(index[0]) is not None else index
        elif header and header[start]:
            break
        start += 1
    values, header = _numbers(body, start, width), header and header[start:]
    if header and index and sorted(header) == sorted(index) and len(set(index)) == len(index):
        return Grid(values[[index.index(label) for label in header]], header, header)
    return Grid(values, header, index)


def _column(body: Lines, place: int) -> list[str]:
    return [line.split("\t", place + 1)[place].strip() for line in body.values()]


def _header_and_body(lines: Lines) -> tuple[list[str] | None, Lines, int]:
    """Set titles and comments aside, and require rows of one width."""
    if not lines:
        raise InputError("The file is empty. Export it again.")
    filled = {place: line.rstrip().count("\t") + 1 for place, line in lines.items()}
    width = Counter(filled.values()).most_common(1)[0][0]
    header = None
    body: Lines = {}
    for place, line in lines.items():
        wide = filled[place] > max(width / 2, 1)
        if body and (wide or not COMMENT.match(cells(line)[0])):
            body[place] = line
            continue
        row = cells(line.rstrip())
        if COMMENT.match(row[0]):
            row[0] = row[0].lstrip("# ")
            header = (row if row[0] else row[1:]) if wide else header
        elif _is_data(row[len(row) // 2 :] if wide else row):
            body[place] = line
        elif wide:
            header = row
    if len(body) < 2 or width < 2:
        raise InputError("There is no table of numbers in it. Export it again, or move it away.")
    (place, first), (_, second) = islice(body.items(), 2)
    if _counts(cells(first.rstrip())[1:], lambda: cells(second)[1:]):
        header = cells(body.pop(place).rstrip())
    if header and len(header) == width + 1 and all(x.count("\t") >= width for x in body.values()):
        width += 1
    for place, line in body.items():
        if filled[place] != width and (filled[place] > width or line.count("\t") + 1 < width):
            cause = "is cut off" if place == max(body) and filled[place] < width else "is ragged"
            raise InputError(
                f"The file {cause}: line {place} has {filled[place]} cells where the others have "
                f"{width}. Copy or export it again."
            )
    if header and len(header) not in (width, width - 1):
        raise InputError(
            f"The header has {len(header)} cells but the rows have {width}. Give each column one "
            "heading, and put a # before any title."
        )
    return header and [""] * (width - len(header)) + header, body, width


def _is_data(row: Sequence[str]) -> bool:
    return sum(number(cell) is not None for cell in row) > len(row) / 2


def _counts(row: Sequence[str], beside: Callable[[], Sequence[str]]) -> bool:
    """Whether numbers are labels: evenly spaced, or distinct integers beside data that are not."""
    start = [number(cell) or 0 for cell in row[:6]]
    if start != sorted(start) and any(value % 1 for value in start):  # Signals end here.
        return False
    values = np.array(list(map(number, row)), dtype=float)
    if len(values) < 2 or not np.isfinite(values).all() or len(set(values)) < len(values):
        return False
    steps = np.diff(values)
    if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0):
        return True
    if (values % 1).any():
        return False
    others = np.array(list(map(number, beside())), dtype=float)
    return bool((others[np.isfinite(others)] % 1).any() or (steps > 0).all())


def _numbers(body: Lines, start: int, width: int) -> np.ndarray:
    with suppress(ValueError):
        lines, columns = list(body.values()), range(start, width)
        return np.loadtxt(lines, delimiter="\t", comments=None, usecols=columns, ndmin=2)
    # Some cell is missing, has a decimal comma, or is no number.
    rows = [cells(line)[start:width] for line in body.values()]
    values = [list(map(number, row)) for row in rows]
    for line, row, parsed in zip(body, rows, values, strict=True):
        if None in parsed:
            raise InputError(
                f"Line {line} has {row[parsed.index(None)][:30]!r} where a number belongs. "
                "Correct the cell, or remove the line if it is not data."
            )
    text = "".join(cell for row in rows for cell in row if len(cell) > 1)
    if "," in text and "." in text:
        raise InputError("Numbers use both commas and points. Remove any thousands separators.")
    return np.array(values, dtype=float)
