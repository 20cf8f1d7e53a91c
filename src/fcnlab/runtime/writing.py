"""Files written whole or not at all, and CSV that a spreadsheet opens as data."""

import re
import shutil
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
PARTIAL = ".fcnlab-part"
#: Without this mark at its start, Excel reads a CSV file in the system's old encoding.
FOR_EXCEL = "\N{BYTE ORDER MARK}"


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


@contextmanager
def filling(folder: Path, private: bool = False) -> Iterator[Path]:
    """A folder whose content appears at this path, which is new or empty, once it is complete."""
    # An empty folder that exists is kept, since it may be a link, a mount or the working directory.
    exists = folder.is_dir()
    partial = folder / PARTIAL if exists else folder.with_name(f".{folder.name}{PARTIAL}")
    shutil.rmtree(partial, ignore_errors=True)  # What a killed command left.
    partial.mkdir(0o700 if private else 0o777, parents=True)
    try:
        yield partial
        if not exists:
            partial.rename(folder)
            return
        if private:
            folder.chmod(0o700)
        for path in sorted(partial.iterdir()):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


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
    header = [re.sub(FORMULA_START, "'", str(name)) for name in table]
    return escaped.to_csv(sep=separator, header=header, index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """Read what :func:`to_csv` wrote. A ValueError says how it was saved otherwise."""
    unescape = dict.fromkeys(text_columns, lambda cell: cell.removeprefix("'"))
    try:
        if "," not in path.read_text(encoding="utf-8").partition("\n")[0]:
            raise ValueError("its columns are not separated by commas")
        return pd.read_csv(path, converters=unescape, keep_default_na=False, na_values=[""])
    except ValueError as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise ValueError(f"{path.name} was saved in another way: {cause}") from error
