"""The one reader of delimited text and workbooks, and columns that go by several names."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from fcnlab.data.folder.files import MAX_TABLE_LINES, reading, refuse_beyond, some
from fcnlab.errors import InputError

#: Each line that has any cell, by its number, with tabs between the cells.
Lines = dict[int, str]

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
#: The pattern that shows a separator to be in use; its last character is literal. Between spaces,
#: a comma may be a decimal mark.
SIGNS = (
    ("\t", "\t"),
    (";", ";"),
    (r"\|", "|"),
    (r",[-+\deE]+ +[-+−]?\d+,", " "),
    (",", ","),
    (" ", " "),
)
#: These stand for a missing number, but are levels of a column of text.
LEVELS = frozenset({"none", "-"})
MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "null", ".", "?", *LEVELS})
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


def read_lines(path: Path, most: int = MAX_TABLE_LINES, separator: str = "") -> Iterator[Lines]:
    """Each filled sheet, or the text under each separator in use, the likeliest first."""
    if path.suffix.lower() == ".xlsx":
        with reading(path, "an Excel workbook"):
            sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
        yield from (_joined(sheet.to_numpy()) for sheet in sheets.values() if sheet.size)
        return
    with reading(path, "text"):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    refuse_beyond(most, len(lines), "lines")
    for mark in separator or _separators(lines):
        with reading(path, "a table"):
            tabbed = {place: line for place, line in _tabbed(lines, mark) if line.strip()}
        yield tabbed


def cells(line: str) -> list[str]:
    """The cells of one of :func:`read_lines`' lines."""
    return list(map(str.strip, line.split("\t")))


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
    for lines in read_lines(source) if isinstance(source, Path) else [_lines_of(source)]:
        found = {at: _columns(cells(lines[at]), aliases) for at in islice(lines, HEADER_WITHIN)}
        start, columns = max(found.items(), key=lambda each: len(each[1]), default=(0, {}))
        if columns and columns.keys() >= set(required):
            return _below(lines, start, columns)
        tried.append((columns, cells(lines.get(start, ""))))
    columns, header = max(tried, key=lambda each: len(each[0]), default=({}, []))
    absent = next(column for column in [*required, *aliases] if column not in columns)
    listed = some(filter(None, header), 30) or "none"
    raise InputError(
        f"There is no column {aliases[absent][0]}; the columns are {listed}.{remedy(absent)}"
    )


@lru_cache(4096)
def heading(cell: str) -> str:
    """A heading without its unit, case, spaces and punctuation."""
    return plain(re.sub(r"[(\[].*[)\]]", "", cell))


def _separators(lines: list[str]) -> Iterator[str]:
    """Those on most lines, then those on any; last a tab, which leaves other lines whole."""
    sample = [line.strip()[:300] for line in lines[: 4 * HEADER_WITHIN] if line.strip()]
    text, rare = "".join(sample), []
    for sign, mark in (each for each in SIGNS if each[0][-1] in text):
        if (count := sum(map(bool, map(re.compile(sign).search, sample)))) > len(sample) / 2:
            yield mark
        elif count:
            rare.append(mark)
    yield from (*rare, "\t")


def _tabbed(lines: list[str], mark: str) -> Iterator[tuple[int, str]]:
    remaining = enumerate((*lines, ""), 1)
    for place, line in remaining:
        if mark == " ":
            is_even = line.isascii() and "  " not in line and "\t" not in line
            line = line.strip() if is_even else " ".join(line.split())
        if '"' not in line:
            yield place, line if mark == "\t" else line.replace("\t", " ").replace(mark, "\t")
            continue
        # A quoted cell may hold the separator, or go on over the next lines.
        text = (f"{each}\n" for each in chain([line], (later for _, later in remaining)))
        reader = csv.reader(text, delimiter=mark, skipinitialspace=True)
        yield place, "\t".join(cell.replace("\t", " ") for cell in next(reader))
        if place + reader.line_num > len(lines) + 1:
            raise InputError("A quotation mark is never closed. Close or remove it.")


def _joined(rows: Iterable[Iterable[object]]) -> Lines:
    lines = ("\t".join(str(cell).replace("\t", " ") for cell in row) for row in rows)
    return {place: line for place, line in enumerate(lines, 1) if line.strip()}


def _lines_of(table: pd.DataFrame) -> Lines:
    return _joined([table.columns, *table.astype(object).where(table.notna(), "n/a").to_numpy()])


def _columns(header: list[str], aliases: Mapping[str, Sequence[str]]) -> dict[str, int]:
    places = {heading(cell): place for place, cell in enumerate(header)}
    found = {column: [places.get(heading(n)) for n in names] for column, names in aliases.items()}
    return {
        c: known[0] for c, all_ in found.items() if (known := [p for p in all_ if p is not None])
    }


def _below(lines: Lines, start: int, places: dict[str, int]) -> pd.DataFrame:
    header = cells(lines[start])
    counts = Counter(map(heading, header))
    if repeated := [header[p] for p in places.values() if counts[heading(header[p])] > 1]:
        raise InputError(f"Two columns are headed {repeated[0]}. Rename or remove one.")
    width = max(place for place, cell in enumerate(header) if cell) + 1
    body = {}
    for line, row in zip(lines, map(cells, lines.values()), strict=True):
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
