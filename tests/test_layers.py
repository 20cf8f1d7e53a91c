"""Imports run one way, from the later layers to the earlier."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import fcnlab

LAYERS = [
    *("errors", "runtime", "data", "contract", "networks", "classifiers", "gnn", "method"),
    *("methods", "evaluation", "sweeps", "biomarkers", "plotting", "report", "export"),
    *("publishing", "notebook", "cli", "__main__", "__init__"),
]
ROOT = Path(fcnlab.__file__).parent


def test_no_module_imports_a_later_layer():
    for path in ROOT.rglob("*.py"):
        layer = LAYERS.index(path.relative_to(ROOT).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    parts = [*filter(None, [getattr(node, "module", "")]), alias.name]
                    package, used, *_ = [*".".join(parts).split("."), ""]
                    assert package != "fcnlab" or LAYERS.index(used) <= layer, (path, used)


def test_the_runner_knows_no_model_and_only_its_front_door_knows_their_names():
    for path in (ROOT / "evaluation").rglob("*.py"):
        used = set(re.findall(r"from fcnlab\.(classifiers|gnn|methods)\b", path.read_text()))
        assert used == ({"methods"} if path.name == "run.py" else set()), path


def test_few_modules_lie_loose():
    assert len(list(ROOT.glob("*.py"))) <= 8


def test_a_linear_model_loads_neither_torch_nor_numba():
    code = (
        "import sys, fcnlab; from fcnlab.data import simulate_cohort;"
        "fcnlab.evaluate(simulate_cohort(10, 10), ['ridge'], '1x2');"
        "assert not {'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
