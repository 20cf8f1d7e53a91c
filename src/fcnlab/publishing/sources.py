"""Where the book's own files are."""

from pathlib import Path

from fcnlab.errors import InputError


def source_root() -> Path:
    """The folder with ``_toc.yml``: inside the installed package, or else the clone."""
    packaged = Path(__file__).parents[1] / "_sources"
    return packaged if packaged.is_dir() else Path(__file__).parents[3]


def chapters() -> list[Path]:
    """The notebooks, in reading order."""
    return sorted((source_root() / "notebooks").glob("[0-9]*.py"))


def find_chapter(name: str) -> Path:
    """The notebook with this number, file name or unique part of a name."""
    stem = Path(name).stem
    exact = [c for c in chapters() if stem.zfill(2) in (c.stem, *c.stem.split("_", 1))]
    matches = exact or [chapter for chapter in chapters() if stem in chapter.stem]
    if len(matches) != 1:
        names = ", ".join(chapter.stem for chapter in matches or chapters())
        raise InputError(f"{name!r} does not name one chapter. Choose from: {names}.")
    return matches[0]
