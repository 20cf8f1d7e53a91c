"""CSV files that a spreadsheet opens as data, written whole or not at all."""

import os
from pathlib import Path

import pandas as pd

# A leading apostrophe is escaped too, so that reading can always undo the escape.
FORMULA_START = r"^(?=\s*[=+\-@]|['\t\r])"


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        partial.write_text(text, encoding="utf-8", newline="")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def to_csv(table: pd.DataFrame) -> str:
    """CSV text in which no cell can be taken for a formula."""
    escaped = table.replace(FORMULA_START, "'", regex=True)
    return escaped.to_csv(index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """Read what :func:`to_csv` wrote."""
    unescape = dict.fromkeys(text_columns, lambda cell: cell.removeprefix("'"))
    return pd.read_csv(path, converters=unescape)
