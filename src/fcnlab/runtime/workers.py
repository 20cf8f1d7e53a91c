"""joblib's worker processes, which stay alive between evaluations."""

import gc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import joblib

#: With more cores than this, most workers might load everything and then get no fold.
MOST_STARTED = 8


def pool(workers: int) -> joblib.Parallel:
    """Results arrive in order, each as it is done. joblib reuses workers while these agree."""
    # It also replaces a worker that has grown, between two jobs. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    return joblib.Parallel(workers, return_as="generator", mmap_mode="c")


@contextmanager
def starting_workers(imports: Callable[[], Any]) -> Iterator[None]:
    """Have each worker call this while the block runs, so that the first fit does not wait."""
    if not 1 < (cores := joblib.cpu_count()) <= MOST_STARTED:
        yield
        return
    ready = pool(cores)(joblib.delayed(_load)(imports) for _ in range(cores))
    try:
        yield
        list(ready)  # Closing it unread would stop the workers.
    finally:
        with warnings.catch_warnings(action="ignore"):  # That their results were not read.
            ready.close()


def _load(imports: Callable[[], Any]) -> None:
    gc.disable()
    with suppress(Exception):  # The same fault will be reported where it matters.
        imports()
    gc.freeze()
    gc.enable()
