"""Render executed chapters with Jupyter Book, and put the site in its folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from fcnlab.errors import BuildError, InputError
from fcnlab.publishing.editions import download_edition, page_edition
from fcnlab.publishing.markup import LISTS, list_page, to_myst
from fcnlab.publishing.sources import source_root
from fcnlab.runtime.writing import IGNORE_ALL, write_text

MANIFEST = ".fcnlab-site.json"
CHAPTERS = Path("book/chapters")
#: The chapters as they were executed, from which `--only` renders the others again.
EXECUTED = Path("_executed")
JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


def read_manifest(out: Path) -> dict[str, Any] | None:
    """What made the site in ``out`` and which files it wrote; None for a new or empty folder."""
    try:
        if not out.exists() or not any(out.iterdir()):
            return None
        manifest = json.loads((out / MANIFEST).read_text(encoding="utf-8"))
        return {"run": manifest["run"], "files": list(manifest["files"])}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{out} holds something other than an fcnlab site. Choose a new folder."
        ) from None


def published_chapters(out: Path) -> dict[str, str]:
    """The executed notebooks that a site was made from."""
    notebooks = (out / EXECUTED).glob("*.ipynb")
    return {path.stem: path.read_text(encoding="utf-8") for path in notebooks}


def publish(notebooks: dict[str, str], run: dict[str, Any], out: Path) -> None:
    """Build elsewhere, with warnings as errors; ``out`` changes only if that succeeds."""
    with tempfile.TemporaryDirectory(prefix="fcnlab-") as folder:
        staging = Path(folder)
        executed = {name: nbformat.reads(text, 4) for name, text in notebooks.items()}
        pages = {name: page_edition(notebook) for name, notebook in executed.items()}
        _stage(staging, pages)
        stamp = f"Cohort: {run['cohort']}. Profile: {run['profile']}. Device: {run['device']}."
        sphinx = _render(staging, stamp)
        if sphinx.returncode:
            report = sphinx.stderr.partition("Traceback")[0].strip() or sphinx.stderr
            raise BuildError(f"Jupyter Book failed:\n{_located(report, staging, pages)}")
        built = staging / "_build" / "html"
        (built / EXECUTED).mkdir()
        for name, notebook in executed.items():
            (built / EXECUTED / f"{name}.ipynb").write_text(notebooks[name], encoding="utf-8")
            nbformat.write(
                download_edition(notebook), built / "_sources" / CHAPTERS / f"{name}.ipynb"
            )
        replace_site(built, run, out)


def _render(staging: Path, stamp: str) -> subprocess.CompletedProcess[str]:
    variables = {"FCNLAB_STAMP": stamp, "NO_COLOR": "1", "PYTHONUTF8": "1"}
    return subprocess.run(
        [sys.executable, "-c", JUPYTER_BOOK, "build", ".", "-W", "-n", "--keep-going", "-q"],
        cwd=staging,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _stage(staging: Path, pages: dict[str, Any]) -> None:
    """Lay out the book's sources as Sphinx reads them."""
    root = source_root()
    # File by file, since copying a folder would also copy a read-only install's permissions.
    for path in (*root.glob("_*.yml"), *root.glob("book/**/*"), *root.glob("docs/**/*")):
        if path.is_file() and not path.is_relative_to(root / CHAPTERS):
            (copy := staging / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    for path in staging.rglob("*.md"):
        text = list_page(path.stem) if path.stem in LISTS else to_myst(path.read_text("utf-8"))
        path.write_text(text, encoding="utf-8")
    (staging / CHAPTERS).mkdir()
    for name, notebook in pages.items():
        nbformat.write(notebook, staging / CHAPTERS / f"{name}.ipynb")


def _located(report: str, staging: Path, pages: dict[str, Any]) -> str:
    """Sphinx's complaints, by chapter and cell. It numbers a line as 10,000 times its cell."""

    def place(found: re.Match[str]) -> str:
        cells, index = pages[found[1]].cells, int(found[2] or 0) // 10_000
        cell = f", cell {cells[index - 1].metadata.number}" if 0 < index <= len(cells) else ""
        return f"Chapter {found[1]}{cell}:"

    report = re.sub(r"\x1b\[[\d;]*m", "", report)
    report = re.sub(r"\S*book[/\\]chapters[/\\](\w+)\.ipynb[.\w]*:(\d+)?:?", place, report)
    lines = report.replace(f"{staging.resolve()}{os.sep}", "").splitlines()
    return "\n".join(dict.fromkeys(lines))


def replace_site(built: Path, run: dict[str, Any], out: Path) -> None:
    """Swap the files of the last site for these, and leave every other file in ``out`` alone."""
    if run["private"]:
        (built / ".gitignore").write_text(IGNORE_ALL, encoding="utf-8")
    (built / ".nojekyll").touch()
    new = sorted(path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file())
    present = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    old = present & set((read_manifest(out) or {"files": []})["files"])
    if foreign := (present - old).intersection(new):
        raise InputError(
            f"{out / min(foreign)} is not fcnlab's, and the site needs its name. Move it."
        )

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fcnlab-", dir=out) as folder:
        # Until the last step the site belongs to no run, so `--only` cannot add to half of one.
        listing = {"run": None, "files": sorted({*old, *new})}
        write_text(out / MANIFEST, json.dumps(listing))
        # Copying comes first, so that a full disk stops the swap before it starts.
        shutil.copytree(built, folder, dirs_exist_ok=True)
        for name in new:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).replace(out / name)
    for name in old.difference(new):
        (out / name).unlink()
    write_text(out / MANIFEST, json.dumps({"run": run, "files": new}))
