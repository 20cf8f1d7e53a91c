"""An install that cannot be written to, run by someone who has no home folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fcnlab

CODE = """
import os, pwd
pwd.getpwuid = {}.__getitem__
import fcnlab, fcnlab.networks.solvers.lasso
from fcnlab.data import simulate_cohort
assert fcnlab.__file__.startswith(os.getcwd())
print(fcnlab.evaluate(simulate_cohort(10, 10), ["pc"], "1x2"))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="every account there has a home")
def test_methods_run_with_nowhere_to_cache(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    library = shutil.copytree(Path(fcnlab.__file__).parent, tmp_path / "fcnlab", ignore=ignore)
    for package in list(library.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # Unlike a permission, this also stops root.
    (tmp_path / "~").touch()
    places = ("HOME", "FCNLAB_CACHE", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    variables = {name: value for name, value in os.environ.items() if name not in places}
    printed = subprocess.check_output([sys.executable, "-c", CODE], cwd=tmp_path, env=variables)
    assert b"pc (quick)" in printed
    assert not list(tmp_path.rglob("*.nbi"))
