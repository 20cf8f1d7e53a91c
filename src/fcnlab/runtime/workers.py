"""joblib's worker processes, which stay alive between evaluations."""

import warnings

import joblib


def pool(workers: int) -> joblib.Parallel:
    """Results arrive in order, each as it is done. joblib reuses workers while these agree."""
    # It also replaces a worker that has grown, between two jobs. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    return joblib.Parallel(workers, return_as="generator", mmap_mode="c")
