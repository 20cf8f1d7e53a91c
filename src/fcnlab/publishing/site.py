"""Render executed chapters with Jupyter Book, and put the site in its folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from fcnlab.errors import BuildError, InputError
from fcnlab.publishing.sources import source_root
from fcnlab.writing import write_text

MANIFEST = ".fcnlab-site.json"
CHAPTERS = Path("book/chapters")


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
    """The executed notebooks that a site offers for download."""
    notebooks = (out / "_sources" / CHAPTERS).glob("*.ipynb")
    return {path.stem: path.read_text(encoding="utf-8") for path in notebooks}


def publish(notebooks: dict[str, str], run: dict[str, Any], out: Path) -> None:
    """Build elsewhere, with warnings as errors; ``out`` changes only if that succeeds."""
    with tempfile.TemporaryDirectory(prefix="fcnlab-") as folder:
        staging, root = Path(folder), source_root()
        shutil.copytree(root / "book", staging / "book", ignore=shutil.ignore_patterns("chapters"))
        for name in ("_config.yml", "_toc.yml"):
            shutil.copyfile(root / name, staging / name)
        (staging / CHAPTERS).mkdir()
        for name, text in notebooks.items():
            (staging / CHAPTERS / f"{name}.ipynb").write_text(text, encoding="utf-8")
        command = "from jupyter_book.cli.main import main; main()"
        stamp = f"Cohort: {run['cohort']}. Profile: {run['profile']}. Device: {run['device']}."
        result = subprocess.run(
            [sys.executable, "-c", command, "build", ".", "-W", "-n", "--keep-going", "-q"],
            cwd=staging,
            env=os.environ | {"FCNLAB_STAMP": stamp, "NO_COLOR": "1"},
            capture_output=True,
            text=True,
        )
        if result.returncode:
            report = result.stderr.partition("Traceback")[0].strip() or result.stderr
            raise BuildError(f"Jupyter Book failed:\n{report}")
        replace_site(staging / "_build" / "html", run, out)


def replace_site(built: Path, run: dict[str, Any], out: Path) -> None:
    """Swap the files of the last site for these, and leave every other file in ``out`` alone."""
    if run["private"]:
        (built / ".gitignore").write_text("*\n")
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
