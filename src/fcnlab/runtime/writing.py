"""Files written whole or not at all, and CSV that a spreadsheet opens as data."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

import pandas as pd

# A leading apostrophe is escaped too, so that reading can always undo the escape.
FORMULA_START = r"^(?=\s*[=+\-@]|['\t\r])"
#: The ``.gitignore`` of a folder that holds private results.
IGNORE_ALL = "*\n"


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes this path's place once it is complete. A private one is its owner's."""
    partial = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        partial.touch(0o600 if private else 0o666)
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, private: bool = False) -> None:
    """Replace a file in one step."""
    with replacing(path, private) as file:
        file.write(text.encode())


def file_names(names: Iterable[str], form: str = "{}") -> list[str]:
    """A distinct, harmless file name for each name, also where letter case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        safe = re.sub(r"[^\w-]", "_", name)[:100]
        while safe.casefold() in taken:
            safe += "_"
        taken[safe.casefold()] = form.format(safe)
    return list(taken.values())


def to_csv(table: pd.DataFrame, separator: str = ",") -> str:
    """CSV text in which no cell can be taken for a formula."""
    escaped = table.replace(FORMULA_START, "'", regex=True)
    return escaped.to_csv(sep=separator, index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """Read what :func:`to_csv` wrote."""
    unescape = dict.fromkeys(text_columns, lambda cell: cell.removeprefix("'"))
    return pd.read_csv(path, converters=unescape)
