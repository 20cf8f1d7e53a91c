"""Imports run one way, from the later layers to the earlier."""

import ast
from pathlib import Path

import fcnlab

LAYERS = [
    *("errors", "cache", "progress", "tables", "device", "data", "networks", "classifiers", "gnn"),
    *("method", "methods", "studies", "evaluation", "biomarkers", "plotting", "report", "book"),
    *("notebook", "cli", "__main__", "__init__"),
]


def test_no_module_imports_a_later_layer():
    root = Path(fcnlab.__file__).parent
    for path in root.rglob("*.py"):
        layer = LAYERS.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    parts = [*filter(None, [getattr(node, "module", "")]), alias.name]
                    package, used, *_ = [*".".join(parts).split("."), ""]
                    assert package != "fcnlab" or LAYERS.index(used) <= layer, (path, used)
