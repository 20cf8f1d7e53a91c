"""The one reader of delimited text and workbooks, and columns that go by several names."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from fcnlab.data.folder.files import MAX_TABLE_LINES, reading, refuse_beyond, some
from fcnlab.errors import InputError

#: The cells of each line that has any, by line number.
Rows = dict[int, list[str]]

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
#: What shows that a separator is in use. Between spaces, a comma may be a decimal mark.
SIGNS = (
    ("\t", "\t"),
    (";", ";"),
    (r"\|", "|"),
    (r",[-+\deE]+ +[-+−]?\d+,", " "),
    (",", ","),
    (" ", " "),
)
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


def read_cells(path: Path, most_lines: int = MAX_TABLE_LINES) -> Iterator[Rows]:
    """The cells of each filled sheet, or under each separator in use, the likeliest first."""
    if path.suffix.lower() == ".xlsx":
        with reading(path, "an Excel workbook"):
            sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
        yield from (_filled(enumerate(s.to_numpy(), 1)) for s in sheets.values() if s.size)
        return
    with reading(path, "text"):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    refuse_beyond(most_lines, len(lines), "lines")
    sample = [line.strip()[:300] for line in lines[: 4 * HEADER_WITHIN] if line.strip()]
    shares = [(sum(bool(re.search(sign, line)) for line in sample), mark) for sign, mark in SIGNS]
    usual = [mark for count, mark in shares if count > len(sample) / 2]
    for separator in dict.fromkeys([*usual, *(mark for count, mark in shares if count), "\t"]):
        spaced = (" ".join(line.split()) if separator == " " else line for line in (*lines, ""))
        reader = csv.reader((f"{s}\n" for s in spaced), delimiter=separator, skipinitialspace=True)
        with reading(path, "a table"):
            rows = [(reader.line_num, row) for row in reader]
        if rows[-1][1]:
            raise InputError("A quotation mark is never closed. Close or remove it.")
        yield _filled(rows)


def read_table(
    source: Path | pd.DataFrame,
    aliases: Mapping[str, Sequence[str]],
    required: Collection[str],
    remedy: Callable[[str], str] = lambda column: " Name it in a header line.",
) -> pd.DataFrame:
    """The columns that ``aliases`` names, from below the line that has most of their headings.

    Parameters
    ----------
    aliases : mapping
        The headings that each column may have, the preferred one first.
    remedy : callable
        What to advise where a required column is absent.

    Returns
    -------
    DataFrame of str
        Indexed by line number. ``attrs`` has each column's ``headings`` and the whole ``header``.
    """
    tried = []
    for rows in read_cells(source) if isinstance(source, Path) else [_cells_of(source)]:
        lines = [
            (_columns(row, aliases), -line) for line, row in islice(rows.items(), HEADER_WITHIN)
        ]
        columns, line = max(lines, key=lambda each: (len(each[0]), each[1]), default=({}, 0))
        if columns and columns.keys() >= set(required):
            return _below(rows, -line, columns)
        tried.append((columns, rows.get(-line, [])))
    columns, header = max(tried, key=lambda each: len(each[0]), default=({}, []))
    absent = next(column for column in [*required, *aliases] if column not in columns)
    found = some(filter(None, header), 30) or "none"
    raise InputError(
        f"There is no column {aliases[absent][0]}; the columns are {found}.{remedy(absent)}"
    )


def heading(cell: str) -> str:
    """A heading without its unit, case, spaces and punctuation."""
    return plain(re.sub(r"[(\[].*[)\]]", "", cell))


def _filled(rows: Iterable[tuple[int, Iterable[str]]]) -> Rows:
    stripped = {line: list(map(str.strip, row)) for line, row in rows}
    return {line: row for line, row in stripped.items() if any(row)}


def _cells_of(table: pd.DataFrame) -> Rows:
    body = table.astype(object).where(table.notna(), "n/a").map(str).to_numpy()
    return _filled(enumerate([map(str, table.columns), *body], 1))


def _columns(header: list[str], aliases: Mapping[str, Sequence[str]]) -> dict[str, int]:
    places = {heading(cell): place for place, cell in enumerate(header)}
    found = {column: [places.get(heading(n)) for n in names] for column, names in aliases.items()}
    return {
        c: known[0] for c, all_ in found.items() if (known := [p for p in all_ if p is not None])
    }


def _below(rows: Rows, start: int, places: dict[str, int]) -> pd.DataFrame:
    header = rows[start]
    counts = Counter(map(heading, header))
    if repeated := [header[p] for p in places.values() if counts[heading(header[p])] > 1]:
        raise InputError(f"Two columns are headed {repeated[0]}. Rename or remove one.")
    width = max(place for place, cell in enumerate(header) if cell) + 1
    body = {}
    for line, row in rows.items():
        if line <= start or row == header or (row[0].startswith("#") and not any(row[1:])):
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
    table.attrs = {"headings": {c: header[p] for c, p in places.items()}, "header": header}
    return table
