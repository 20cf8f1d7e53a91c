"""The shape of ``fcnlab.data``."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import fcnlab.data
from fcnlab.runtime.cache import COMPUTING

ROOT = Path(fcnlab.data.__file__).parent


def module(path):
    parts = path.relative_to(ROOT.parents[1]).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {module(path): path for path in ROOT.rglob("*.py")}


def imported(path):
    """The modules that a file imports anywhere: in a function or for type checking too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_imports_form_no_circle():
    graph = {name: set(imported(path)) & set(MODULES) for name, path in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("fcnlab.data.quality") < order.index("fcnlab.data.cohort")


def test_the_reader_is_no_part_of_a_fits_key():
    names = [f"data/folder/{path.name}" for path in (ROOT / "folder").glob("*.py")]
    assert names and not [name for name in names if name.startswith(COMPUTING)]
