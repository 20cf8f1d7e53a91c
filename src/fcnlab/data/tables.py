"""Cells from delimited text or a workbook, and tables whose columns go by several names."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from fcnlab.data.files import MAX_TABLE_LINES, reading, refuse_beyond
from fcnlab.errors import InputError

#: The cells of each line, by line number.
Rows = dict[int, list[str]]

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
SEPARATORS = ("\t", ";", "|", ",", " ")
MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "null", "none", "-", ".", "?"})
HEADER_WITHIN = 50


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def number(cell: str) -> float | None:
    """A cell's value, with a decimal point or comma: NaN if missing, None if it is text."""
    if cell.casefold() in MISSING:
        return float("nan")
    cell = unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-")
    try:
        return None if "_" in cell else float(cell)
    except ValueError:
        return None


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file."""
    with reading(path, "text"):
        return path.read_text(encoding="utf-8-sig").split("\n")


def split_lines(lines: Sequence[str], separator: str) -> Rows:
    """The stripped cells of each line that is not blank."""
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    ended = [f"{line}\n" for line in (*lines, "")]
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    rows = {}
    try:
        for row in reader:
            rows[reader.line_num] = [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} cannot be split into cells ({error}). Export the file again."
        ) from error
    if rows[reader.line_num]:
        raise InputError("A quotation mark is never closed. Close or remove it.")
    return {line: row for line, row in rows.items() if row not in ([], [""])}


def read_sheets(path: Path) -> list[Rows]:
    """The cells of each sheet of an Excel workbook, as text."""
    with reading(path, "an Excel workbook"):
        sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
    return [
        {line: [cell.strip() for cell in row] for line, row in enumerate(sheet.to_numpy(), 1)}
        for sheet in sheets.values()
    ]


def read_table(
    path: Path, aliases: Mapping[str, Sequence[str]], required: Collection[str]
) -> pd.DataFrame:
    """Read the columns that ``aliases`` names, from below the line that has the required ones.

    Parameters
    ----------
    aliases : mapping
        The headings that each column may have, the preferred one first.

    Returns
    -------
    DataFrame of str
        Indexed by line number. ``attrs["headings"]`` has each column's heading in the file.
    """
    closest: Collection[str] = ()
    for rows in _readings(path):
        for line, header in list(rows.items())[:HEADER_WITHIN]:
            headings = [plain(re.sub(r"[(\[].*[)\]]", "", cell)) for cell in header]
            columns = {
                column: found[0]
                for column, names in aliases.items()
                if (found := [plain(name) for name in names if plain(name) in headings])
            }
            closest = max(closest, columns.keys() & required, key=len)
            if len(closest) == len(required):
                return _below(rows, line, headings, columns)
    absent = [
        f"{column} (also read as {', '.join(aliases[column][1:4])})"
        for column in required
        if column not in closest
    ]
    raise InputError(f"There is no column {' or '.join(absent)}. Name it in a header line.")


def _readings(path: Path) -> Iterator[Rows]:
    if path.suffix.lower() == ".xlsx":
        yield from read_sheets(path)
        return
    lines = read_lines(path)
    refuse_beyond(MAX_TABLE_LINES, len(lines), "lines")
    for separator in SEPARATORS:
        if any(separator in line for line in lines[:HEADER_WITHIN]):
            yield split_lines(lines, separator)


def _below(rows: Rows, start: int, headings: list[str], columns: dict[str, str]) -> pd.DataFrame:
    header = rows[start]
    if repeated := [heading for heading in columns.values() if headings.count(heading) > 1]:
        raise InputError(f"Two columns are headed {repeated[0]}. Rename or remove one.")
    width = max(place for place, heading in enumerate(header) if heading) + 1
    places = {column: headings.index(heading) for column, heading in columns.items()}
    body = {}
    for line, row in rows.items():
        if line <= start or row == header or not any(row):
            continue
        if row[0].startswith("#") and not any(row[1:]):
            continue
        if len(row) < width or any(row[len(header) :]):
            raise InputError(
                f"Line {line} has {len(row)} cells but the header has {width}. Complete or remove "
                "the line, and quote any cell that holds the separator."
            )
        body[line] = [row[place] for place in places.values()]
    if not body:
        raise InputError("There is nothing below the header. Add the rows.")
    table = pd.DataFrame.from_dict(body, orient="index", columns=list(places))
    table.attrs["headings"] = {column: header[place] for column, place in places.items()}
    return table
