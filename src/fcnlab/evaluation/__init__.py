"""Protocols, metrics and statistics."""

from fcnlab.evaluation.controls import learning_curve, permutation_test, sample_people
from fcnlab.evaluation.metrics import METRICS, compute_metrics, mean_interval, roc_curves
from fcnlab.evaluation.nested import leave_one_out_scores, nested_leave_one_out
from fcnlab.evaluation.results import Evaluation, format_interval
from fcnlab.evaluation.run import evaluate
from fcnlab.evaluation.splits import make_splits
from fcnlab.evaluation.statistics import fold_t_tests, paired_differences, shuffle_labels
from fcnlab.evaluation.sweeps import embedding_sweep, shuffled_best_cells, sweep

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
    "permutation_test",
    "roc_curves",
    "sample_people",
    "shuffle_labels",
    "shuffled_best_cells",
    "sweep",
]
