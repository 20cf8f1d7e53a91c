"""Run one chapter with papermill, and make the result fit to publish."""

import ast
import logging
from typing import Any, NamedTuple

import jupytext
import nbformat
import papermill
from nbformat import NotebookNode

from fcnlab.errors import BuildError
from fcnlab.publishing.kernel import ThisInterpreter

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}

#: What a chapter's parameters cell holds until a reader edits it.
DEFAULTS = {"cohort": "simulated", "profile": "quick", "device": "auto", "seed": 0}


class Executed(NamedTuple):
    """A chapter's notebook as JSON, and what the reader should be told."""

    notebook: str
    messages: str


def execute_chapter(
    name: str,
    source: str,
    parameters: dict[str, Any],
    private: bool,
    cores: int,
    scheduler: str | None = None,
) -> Executed:
    """Execute a py:percent notebook in a fresh kernel that may use this many cores, or Dask."""
    notebook = jupytext.reads(source, "py:percent")
    declared = "".join(cell.source for cell in _tagged(notebook, "parameters"))
    if missing := [key for key in parameters if f"{key} =" not in declared]:
        raise BuildError(f"Chapter {name} has no parameters cell that sets {', '.join(missing)}.")
    overridden = _set_parameters(notebook, parameters)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), str(cores))
    variables = limits | {"FCNLAB_BUILDING": "1", "FCNLAB_SCHEDULER": scheduler or ""}
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name="python3",
            kernel_manager_class=ThisInterpreter.with_variables(variables),
            progress_bar=False,
            start_timeout=300,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        # papermill counts from zero and has inserted one cell, so this counts the source from one.
        raise BuildError(
            f"Chapter {name} failed in cell {error.cell_index}:\n\n"
            f"{error.source}\n\n{error.ename}: {error.evalue}"
        ) from None
    except RuntimeError as error:
        raise BuildError(
            f"Chapter {name} lost its kernel, perhaps for lack of memory: {error}"
        ) from None
    if private:
        _set_parameters(notebook, {"cohort": DEFAULTS["cohort"]})
    messages = "".join(overridden) + _tidy(notebook)
    return Executed(nbformat.writes(notebook), messages)


def code_of(source: str) -> list[tuple[str, Any]]:
    """All in a chapter that can change its outputs: each code cell's text and how it is shown."""
    cells = jupytext.reads(source, "py:percent").cells
    return [(c.source, _kept(c.metadata)) for c in cells if c.cell_type == "code"]


def with_prose(executed: str, source: str) -> str:
    """The executed notebook, with the prose of a source that has the same code."""
    notebook = nbformat.reads(executed, as_version=4)
    code = (cell for cell in notebook.cells if cell.cell_type == "code")
    cells = jupytext.reads(source, "py:percent").cells
    notebook.cells = [next(code) if cell.cell_type == "code" else cell for cell in cells]
    return nbformat.writes(notebook)


def placeholder(name: str, source: str) -> str:
    """A chapter that this build did not run: no outputs, but all that other pages link to."""
    notebook = jupytext.reads(source, "py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    for cell in notebook.cells:
        cell.metadata = _kept(cell.metadata)
    title, _, opening = notebook.cells[0].source.partition("\n")
    notice = f"> **Not run in this build.** `fcnlab book --only {name}` adds its results."
    notebook.cells[0].source = f"{title}\n\n{notice}\n{opening}"
    return nbformat.writes(notebook)


def _set_parameters(notebook: NotebookNode, parameters: dict[str, Any]) -> list[str]:
    """Rewrite these assignments and keep the cell's others. Return the edits that this undid."""
    undone = []
    for cell in _tagged(notebook, "parameters"):
        lines = cell.source.splitlines()
        try:
            statements = ast.parse(cell.source).body
        except SyntaxError:
            continue  # Running the cell will say where.
        for statement in reversed(statements):
            name, _, old = ast.unparse(statement).partition(" = ")
            if name in parameters:
                new = repr(parameters[name])
                lines[statement.lineno - 1 : statement.end_lineno] = [f"{name} = {new}"]
                if old not in (new, repr(DEFAULTS.get(name))):
                    undone.append(
                        f"Its parameters cell sets {name} = {old}, but this build uses {new}. "
                        f"To change that, pass --{name}.\n"
                    )
        cell.source = "\n".join(lines)
        if len(statements) <= len(DEFAULTS):  # A reader's own variables stay on the page.
            cell.metadata.tags.append("remove-cell")
    return undone


def _kept(metadata: NotebookNode) -> dict[str, Any]:
    collapsed = metadata.get("jupyter", {}).get("source_hidden")
    shown = {"jupyter": {"source_hidden": True}} if collapsed else {}
    return shown | {"tags": metadata.get("tags", [])}


def _tidy(notebook: NotebookNode) -> str:
    """Drop all that could name a path or a person, and return what went to standard error."""
    notebook.metadata = {"kernelspec": KERNEL, "language_info": notebook.metadata.language_info}
    for cell in _tagged(notebook, "injected-parameters"):
        notebook.cells.remove(cell)
    messages = []
    for cell in notebook.cells:
        cell.metadata = _kept(cell.metadata)
        for output in list(cell.get("outputs", [])):
            if output.get("name") == "stderr":
                messages.append(output.text)
                cell.outputs.remove(output)
            elif alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata.setdefault("mystnb", {})["image"] = {"alt": alt}
    return "".join(messages)


def _tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]
