"""Write this folder's fixtures. Run it with release 8b7115b on PYTHONPATH, never a later one."""

import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import fcnlab
from fcnlab.data import simulate_cohort

HERE = Path(__file__).parent
PACKAGES = ("", ".data", ".networks", ".gnn", ".evaluation", ".biomarkers", ".notebook")
DOCUMENTED = (
    *("method.Method", "methods.make_method", "errors.InputError"),
    "evaluation.cluster.dask_cluster",
)

if __name__ == "__main__":
    modules = [import_module(f"fcnlab{package}") for package in PACKAGES]
    names = [f"{module.__name__}.{name}" for module in modules for name in module.__all__]
    names += [f"fcnlab.{name}" for name in DOCUMENTED]
    (HERE / "names.txt").write_text("\n".join(names) + "\n")
    cohort = simulate_cohort(22, 22, seed=5)
    bare = replace(cohort, participants=cohort.participants[["participant_id", "group"]])
    for people, cv in ((cohort, "2x4"), (cohort, "site"), (bare, "loo")):
        shutil.rmtree(HERE / cv, ignore_errors=True)
        fcnlab.evaluate(people, ["ridge", "pc", "confounds"], cv, out=HERE / cv)
