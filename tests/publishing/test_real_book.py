"""The book itself, as readers build and download it."""

import ast
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import jupytext
import nbformat
import numpy as np
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from fcnlab.cli import main
from fcnlab.publishing.editions import download_edition
from fcnlab.publishing.execute import placeholder
from fcnlab.publishing.sources import chapters, find_chapter

WITHOUT_TORCH = ("brain", "cohort", "time_series", "confounds", "instead", "project")


def test_one_chapter_builds_into_a_new_folder(tmp_path):
    assert main(["book", "--only", "04", "--out", str(tmp_path / "site")]) == 0
    pages = {
        chapter.stem: (tmp_path / f"site/book/chapters/{chapter.stem}.html").read_text("utf-8")
        for chapter in chapters()
    }
    ran = [name for name, page in pages.items() if "Not run in this build" not in page]
    assert ran == ["04_sparse_representation"]
    assert "_images/" in pages[ran[0]]
    assert 'id="hf-eq-5"' in "".join(pages.values())


def test_a_chapter_that_needs_no_torch_does_not_import_it():
    code = "import sys, fcnlab.publishing.build, fcnlab.notebook\n"
    for name in WITHOUT_TORCH:
        cells = jupytext.read(find_chapter(name)).cells
        tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
        imports = (node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom))
        code += "\n".join(map(ast.unparse, imports))
        code += f"\nassert 'torch' not in sys.modules, '{name}'\n"
    code += "fcnlab.notebook.start('simulated', 'quick', 'cpu', 0)\n"
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("is_installed", [False, True])
def test_the_install_cell_holds_pip_to_what_is_loaded(is_installed, monkeypatch):
    monkeypatch.setenv("FCNLAB_REPOSITORY", "https://github.com/owner/name")
    chapter = placeholder("04", find_chapter("04").read_text("utf-8"))
    cell = download_edition(nbformat.reads(chapter, 4)).cells[2].source
    if not is_installed:
        every = metadata.distributions
        monkeypatch.setattr(metadata, "distributions", lambda name=None: [] if name else every())
    kept = []

    def pip(magic, line):
        assert line.startswith('install --constraint "{keep}" "fcnlab @ git+https://github.com/')
        kept.extend(Path(names["keep"]).read_text().splitlines())

    names = {"get_ipython": lambda: SimpleNamespace(run_line_magic=pip)}
    exec(TransformerManager().transform_cell(cell), names)
    assert (f"numpy=={np.__version__}" in kept) != is_installed
    assert not any(line.startswith("pip==") for line in kept)
