"""One file's numbers, with whatever labels its rows and columns carry."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fcnlab.data.files import MAX_TIME_POINTS, reading, refuse_beyond, some
from fcnlab.data.tables import MISSING, Rows, number, read_lines, read_sheets, split_lines
from fcnlab.errors import InputError

SAMPLED_LINES = 200
#: A spreadsheet's #N/A or #DIV/0! is a cell.
COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")


class Grid(NamedTuple):
    """A 2D array that is not yet known to be signals or a matrix, nor which way round."""

    values: np.ndarray
    columns: list[str] | None = None
    rows: list[str] | None = None

    def transposed(self) -> "Grid":
        return Grid(self.values.T, self.rows, self.columns)


def read_grid(path: Path) -> Grid:
    """Read a ``.npy``, ``.mat``, ``.xlsx`` or text file."""
    match path.suffix.lower():
        case ".npy":
            with reading(path, "a plain NumPy array"):
                grid = _from_array(np.lib.format.open_memmap(path, mode="r"))
        case ".mat":
            grid = _from_array(_matlab_array(path))
        case ".xlsx":
            sheets = [sheet for sheet in read_sheets(path) if sheet]
            if len(sheets) != 1:
                raise InputError(f"The workbook has {len(sheets)} filled sheets. Keep one.")
            grid = _from_cells(sheets[0])
        case _:
            lines = read_lines(path)
            refuse_beyond(MAX_TIME_POINTS, len(lines) - SAMPLED_LINES, "time points")
            grid = _from_cells(split_lines(lines, _separator(lines)))
    refuse_beyond(MAX_TIME_POINTS, max(grid.values.shape), "time points")
    return grid


def _from_array(array: np.ndarray) -> Grid:
    array = array.squeeze()
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not array.size:
        raise InputError(
            f"This holds {array.dtype} values of shape {array.shape}. Save one 2D array of real "
            "numbers per person."
        )
    return Grid(np.array(array, dtype=float))


def _matlab_array(path: Path) -> np.ndarray:
    from pymatreader import read_mat

    with reading(path, "a MATLAB file"):
        variables = read_mat(path)
    for name, value in list(variables.items()):
        if isinstance(value, dict):
            variables |= {f"{name}.{field}": item for field, item in value.items()}
    arrays = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.squeeze().ndim > 1
    }
    if "ROISignals" in arrays:
        return arrays["ROISignals"]
    if len(arrays) != 1:
        found = f"the matrices {some(arrays)}" if arrays else "no matrix"
        raise InputError(f"This holds {found}. Save one matrix, or name the signals ROISignals.")
    return arrays.popitem()[1]


def _separator(lines: Sequence[str]) -> str:
    """The separator of most lines. A comma is a decimal mark wherever another one is in use."""
    sample = [line.strip() for line in lines if line.strip()][-SAMPLED_LINES:]
    patterns = {"\t": r"\t", ";": r";", "|": r"\|", " ": r"\d +[-+−.\d]", ",": r","}
    for separator, pattern in patterns.items():
        if sum(bool(re.search(pattern, line)) for line in sample) > len(sample) / 2:
            return separator
    return " "


def _from_cells(rows: Rows) -> Grid:
    header, body = _header_and_body(rows)
    cells = list(body.values())
    index = None
    while len(cells[0]) > 2:
        first = [row[0] for row in cells]
        texts = sum(number(cell) is None for cell in first)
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
    filled = {line: _trimmed(row) for line, row in rows.items() if any(row)}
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
    for line in range(min(body), max(body)):
        if line in rows and line not in filled and len(rows[line]) >= width:
            raise InputError(f"Line {line} has only empty cells. Fill or delete it.")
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


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while not row[end - 1]:
        end -= 1
    return row[:end]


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
    text = "".join(cell for row in cells for cell in row if cell not in MISSING)
    if "," in text and "." in text:
        raise InputError("Numbers use both commas and points. Remove any thousands separators.")
    return np.array(values, dtype=float)
