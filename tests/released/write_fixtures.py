"""Write the saved runs of one release into this folder. Put that release on PYTHONPATH.

Commit 8b7115b wrote `format-1`, and commit 0c8bb10 wrote `format-2` and `names.txt`.
"""

import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

import fcnlab
from fcnlab.data import simulate_cohort

HERE = Path(__file__).parent
PACKAGES = ("", ".data", ".networks", ".gnn", ".evaluation", ".biomarkers", ".notebook")
DOCUMENTED = (
    *("method.Method", "methods.make_method", "errors.InputError", "report.write_report"),
    *("evaluation.cluster.dask_cluster", "evaluation.findings.Findings", "export.save_networks"),
    *("evaluation.differences.edge_differences", "classifiers.adjustment.Adjustment"),
    *("classifiers.tangent.TangentSpace", "gnn.graphs.as_tensor", "gnn.graphs.fisher_z"),
    *(
        f"classifiers.edge_svm.{n}"
        for n in ("t_test", "edge_svm", "TTestSelector", "BestSettingSVM")
    ),
    *("gnn.trainer.Training", "gnn.trainer.train"),
)


def format_1():
    cohort = simulate_cohort(22, 22, seed=5)
    bare = replace(cohort, participants=cohort.participants[["participant_id", "group"]])
    for people, cv in ((cohort, "2x4"), (cohort, "site"), (bare, "loo")):
        fcnlab.evaluate(people, ["ridge", "pc", "confounds"], cv, out=HERE / "format-1" / cv)


def format_2():
    from sklearn.model_selection import KFold

    whole = simulate_cohort(32, 32, seed=5)
    kept = whole.truth.regions
    whole = replace(
        whole, series=[s[:, kept] for s in whole.series], atlas=whole.atlas.subset(kept)
    )
    cohort, other = whole.subset(np.arange(44)), whole.subset(np.arange(44, 64))
    for name, options in {
        "adjusted": {"cv": "2x4", "adjust": ["site", "age"]},
        "site": {"cv": "site"},
        "loo": {"cv": "loo"},
        "splitter": {"cv": KFold(4)},
        "test": {"test": other},
    }.items():
        out = HERE / "format-2" / name
        fcnlab.evaluate(cohort, ["svm", "pc"], permutations=9, out=out, **options)
    modules = [import_module(f"fcnlab{package}") for package in PACKAGES]
    names = [f"{module.__name__}.{name}" for module in modules for name in module.__all__]
    names += [f"fcnlab.{name}" for name in DOCUMENTED]
    (HERE / "names.txt").write_text("\n".join(names) + "\n")


if __name__ == "__main__":
    write = format_2 if hasattr(fcnlab, "make_cohort") else format_1
    shutil.rmtree(HERE / write.__name__.replace("_", "-"), ignore_errors=True)
    write()
