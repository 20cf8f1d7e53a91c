"""The runner, which knows no model; and metrics, intervals and p-values from its predictions."""

from pkgutil import resolve_name
from typing import Any

from fcnlab.evaluation.controls import learning_curve, permutation_test, sample_people
from fcnlab.evaluation.intervals import (
    compute_metrics,
    format_interval,
    mean_interval,
    paired_differences,
)
from fcnlab.evaluation.metrics import METRICS, roc_curves
from fcnlab.evaluation.protocols import make_splits
from fcnlab.evaluation.results import Evaluation
from fcnlab.evaluation.run import evaluate
from fcnlab.evaluation.shuffles import shuffle_labels
from fcnlab.evaluation.significance import fold_t_tests, permutation_p

#: Ho-FCN_Tops' own protocols, which live with its models and are offered here too.
_ELSEWHERE = {
    **dict.fromkeys(("leave_one_out_scores", "nested_leave_one_out"), "fcnlab.classifiers.nested"),
    **dict.fromkeys(("embedding_sweep", "shuffled_best_cells", "sweep"), "fcnlab.sweeps"),
}


def __getattr__(name: str) -> Any:
    if name not in _ELSEWHERE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(f"{_ELSEWHERE[name]}:{name}")


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "METRICS",
    "Evaluation",
    "compute_metrics",
    "embedding_sweep",
    "evaluate",
    "fold_t_tests",
    "format_interval",
    "learning_curve",
    "leave_one_out_scores",
    "make_splits",
    "mean_interval",
    "nested_leave_one_out",
    "paired_differences",
    "permutation_p",
    "permutation_test",
    "roc_curves",
    "sample_people",
    "shuffle_labels",
    "shuffled_best_cells",
    "sweep",
]
