"""Opening a user's files: the stated limits, and failures as messages."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fcnlab.errors import InputError

MAX_PEOPLE = 5_000
MAX_REGIONS = 1_200
MAX_TIME_POINTS = 20_000
MAX_TABLE_LINES = 100_000
MAX_FILES = 200_000
MAX_FILE_BYTES = 100 * 10**6
MAX_STACK_BYTES = 4 * 10**9
MAX_IMAGE_VALUES = 2 * 10**9
IMAGE_SUFFIXES = (".nii", ".nii.gz")
WHERE = "\n  In: "


def split_name(path: Path) -> tuple[str, str]:
    """A file's stem and its lower-case extension, of which ``.nii.gz`` is one."""
    length = len(".nii.gz") if path.name.lower().endswith(".nii.gz") else len(path.suffix)
    cut = len(path.name) - length
    return path.name[:cut], path.name[cut:].lower()


def user_path(path: str | Path) -> Path:
    """A path as typed, with ``~`` expanded."""
    # Path.expanduser raises where the name after ~ is no user's.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def sibling(path: Path, suffixes: Iterable[str], stem: str | None = None) -> Path | None:
    """The file beside ``path`` with one of these extensions and its stem, or the given one."""
    stem = stem or split_name(path)[0]
    names = (stem + case for suffix in suffixes for case in (suffix, suffix.upper()))
    return next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)


def refuse_beyond(limit: int, count: int, what: str) -> None:
    """Raise where a count passes its limit."""
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}. Supply fewer.")


def some(items: Iterable[object], shown: int = 5) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - shown} more" if len(texts) > shown else ""
    return ", ".join(texts[:shown]) + more


def cure(*lines: str) -> str:
    """The end of a refusal: the lines that would settle it, or alternatives to choose from."""
    return " In cohort.toml:" + "".join(f"\n    {line}" for line in lines)


@contextmanager
def reading(path: Path, kind: str, limit: int = MAX_FILE_BYTES) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an ``InputError``."""
    try:
        if path.is_dir():
            raise InputError("This is a folder. Give the path of a file.")
        if not path.is_file():
            raise InputError("There is no such file. Correct the path, or the link.")
        if split_name(path)[1] not in IMAGE_SUFFIXES:
            refuse_beyond(limit, path.stat().st_size, "bytes")
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError("This is not UTF-8 text. Save it as UTF-8 (Excel: CSV UTF-8).") from error
    except Exception as error:
        # NumPy advises unpickling whatever it does not recognise, which would run code.
        cause = "it holds objects, or is another format" if "pickle" in str(error) else error
        raise InputError(
            f"This cannot be read as {kind} ({cause}). If it is damaged or cut off, copy or "
            "export it again."
        ) from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name after any ``InputError`` that names none."""
    try:
        yield
    except InputError as error:
        if WHERE in str(error):
            raise
        raise InputError(f"{error}{WHERE}{path.name}") from error
