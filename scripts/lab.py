"""Pair each chapter with a notebook, and open JupyterLab on the list of chapters: `make lab`.

Arguments go to JupyterLab.
"""

import json
import os
import sys
import tempfile
from itertools import count
from pathlib import Path

import jupytext
from jupytext.combine import combine_inputs_with_outputs

ROOT = Path(__file__).parents[1]
#: Links to the glossary and other pages open as pages, not in the editor.
VIEWERS = {"defaultViewers": {"markdown": "Markdown Preview"}}


def pair(source):
    """The .py is the source, and is never written here. Its notebook only adds outputs."""
    path, notebook = source.with_suffix(".ipynb"), jupytext.read(source)
    if path.exists():
        old = jupytext.read(path)
        differs = [cell.source for cell in old.cells] != [cell.source for cell in notebook.cells]
        if differs and (path.stat().st_mtime > source.stat().st_mtime or is_download(old)):
            names = (path.with_name(f"set-aside-{number}-{path.name}") for number in count(1))
            aside = path.rename(next(name for name in names if not name.exists()))
            print(f"{path.name} differs from {source.name}, which is kept. It is now {aside.name}.")
        else:
            notebook = combine_inputs_with_outputs(notebook, old)
    jupytext.write(notebook, path)
    os.utime(path, (source.stat().st_atime, source.stat().st_mtime))


def is_download(notebook):
    return any("**To run this notebook.**" in cell.source for cell in notebook.cells)


def main():
    from jupyterlab.labapp import LabApp

    for source in sorted(ROOT.glob("notebooks/[0-9]*.py")):
        pair(source)
    os.chdir(ROOT)
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # A login shell, which is the default, may reset that path.
    shell = "powershell.exe" if os.name == "nt" else os.environ.get("SHELL", "sh")
    terminal = {"shell_command": [shell]}
    with tempfile.TemporaryDirectory() as settings:
        overrides = {"@jupyterlab/docmanager-extension:plugin": VIEWERS}
        Path(settings, "overrides.json").write_text(json.dumps(overrides))
        LabApp.launch_instance(
            [
                f"--ServerApp.terminado_settings={terminal}",
                f"--LabApp.app_settings_dir={settings}",
                "--LabApp.default_url=/lab/tree/notebooks/README.md",
                *sys.argv[1:],
            ]
        )


if __name__ == "__main__":
    main()
