"""The two editions of an executed chapter: the one that Sphinx renders, and the download."""

import os
import re
from copy import deepcopy
from itertools import groupby

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from fcnlab.publishing.commit import commit_of
from fcnlab.publishing.markup import entries, for_download, to_myst
from fcnlab.publishing.sources import source_root

#: A cell's tag that the index of the papers links to, such as ``tops-fig-4``.
TARGET = re.compile(r"(tops|hf)-(fig|table)-\d+")
MARKDOWN = "text/markdown"
INSTALL = """\
import sys
import tempfile
from importlib import metadata
from pathlib import Path

if not any(metadata.distributions(name="fcnlab")):
    # A package that this kernel has loaded would break if it were replaced, so pip must keep it.
    owners = metadata.packages_distributions()
    loaded = {name for module in list(sys.modules) for name in owners.get(module, [])}
    with tempfile.TemporaryDirectory() as folder:
        keep = Path(folder, "loaded.txt")
        keep.write_text("\\n".join(f"{name}=={metadata.version(name)}" for name in loaded))
        %pip install --constraint "{keep}" "REQUIREMENT"
"""


def page_edition(executed: NotebookNode) -> NotebookNode:
    """Computed prose becomes prose, and each cell's ``number`` is that of its source."""
    notebook, cells = deepcopy(executed), []
    for number, cell in enumerate(notebook.cells, 1):
        tags = cell.metadata.get("tags", [])
        parts = [new_markdown_cell(f"({tag})=") for tag in tags if TARGET.fullmatch(tag)]
        if cell.cell_type == "markdown":
            parts.append(new_markdown_cell(to_myst(cell.source, in_chapter=True)))
        else:
            parts += _code_and_prose(cell)
        for part in parts:
            part.metadata.number = number
        cells += parts
    notebook.cells = cells
    return notebook


def download_edition(executed: NotebookNode) -> NotebookNode:
    """It says how to install the library, and brings the terms and sources that it links to."""
    notebook, site = deepcopy(executed), os.environ.get("FCNLAB_SITE_URL", "")
    wanted: list[tuple[str, str]] = []

    def relink(text: str) -> str:
        return for_download(text, site, lambda *entry: wanted.append(entry))

    for cell in notebook.cells:
        cell.source = relink(cell.source)
        for output in filter(_is_prose, cell.get("outputs", [])):
            output.data[MARKDOWN] = relink(output.data[MARKDOWN])
        if "jupyter" in cell.metadata:  # Colab collapses a cell by these instead.
            cell.metadata.cellView, cell.source = "form", f"# @title\n{cell.source}"
    brought: dict[tuple[str, str], str] = {}
    for page, anchor in wanted:  # An entry's own links lengthen the list.
        if (page, anchor) not in brought:
            heading, body = entries(page)[anchor]
            brought[page, anchor] = f"#### {heading}\n\n{relink(body)}"
    if brought:
        texts = ["## Terms and sources", *(brought[key] for key in sorted(brought))]
        notebook.cells.append(new_markdown_cell("\n\n".join(texts)))
    notebook.cells[1:1] = _installation(bool(site))
    return notebook


def _code_and_prose(cell: NotebookNode) -> list[NotebookNode]:
    """The cell, cut wherever an output is prose."""
    outputs, cell.outputs, parts = cell.outputs, [], [cell]
    if "jupyter" in cell.metadata and not {"remove-input", "remove-cell"} & set(cell.metadata.tags):
        cell.metadata.tags.append("hide-input")
    for is_prose, group in groupby(outputs, _is_prose):
        if is_prose:
            parts += [new_markdown_cell(to_myst(each.data[MARKDOWN], True)) for each in group]
            continue
        if len(parts) > 1:  # Sphinx would skip a cell without code, and its outputs.
            parts.append(new_code_cell("...", metadata=cell.metadata | {"tags": ["remove-input"]}))
        parts[-1].outputs = list(group)
    return parts


def _is_prose(output: NotebookNode) -> bool:
    return MARKDOWN in output.get("data", {})


def _installation(has_site: bool) -> list[NotebookNode]:
    repository, commit = os.environ.get("FCNLAB_REPOSITORY"), commit_of(source_root())
    beside = "" if has_site else " A link to another chapter opens it if it is in this folder."
    opening = "> **To run this notebook.** It needs Python 3.11 or later and the fcnlab library"
    if not repository:
        clone = "a clone of its repository" + (commit and f" at commit `{commit[:12]}`")
        how = f": run `%pip install PATH`, where `PATH` is {clone}, and restart the kernel."
        return [new_markdown_cell(opening + how + beside)]
    requirement = f"fcnlab @ git+{repository}" + (commit and f"@{commit}")
    how = (
        ", which the next cell installs. If pip reports a conflict with a loaded package, "
        f'run `%pip install "{requirement}"` instead, and restart the kernel.'
    )
    return [
        new_markdown_cell(opening + how + beside),
        new_code_cell(INSTALL.replace("REQUIREMENT", requirement).strip()),
    ]
