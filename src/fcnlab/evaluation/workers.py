"""Use this machine's cores for independent fits, without changing any result."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import torch
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

#: What a worker process spends on its imports.
START_SECONDS = 5
#: Threads start at once but queue for the interpreter, so two train a network this much faster.
THREAD_SPEEDS = {1: 1.0, 2: 1.6}


def here_then_workers(
    here: Generator[Result, None, None],
    speed: float,
    tasks: Sequence[Callable[[Any], Result]],
    data: Any,
    workers: int,
) -> Iterator[Result]:
    """Each task's result on the data, in order.

    They come from ``here``, which is worth ``speed`` workers, until it is clear that worker
    processes would save more time than they take to start.
    """
    start, done = time.perf_counter(), 0
    with closing(here):
        for done, result in enumerate(here, 1):
            yield result
            spent = time.perf_counter() - start
            saving = spent / done * (len(tasks) - done) * (1 - speed / workers)
            # The first results also pay for imports, so they overstate what is left.
            if saving > START_SECONDS and spent > START_SECONDS / 2:
                break
    if waiting := [joblib.delayed(task)(data) for task in tasks[done:]]:
        yield from joblib.Parallel(workers, return_as="generator")(waiting)


@contextmanager
def thread_map(threads: int) -> Iterator[Callable[..., Iterable[Any]]]:
    """A ``map`` over this many threads. On leaving, work that has not begun is dropped."""
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_thread() -> Iterator[None]:
    """Rounding depends on the thread count, and training amplifies it; so every fit gets one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        torch.set_num_threads(threads)


_thread_pools = cache(ThreadpoolController)
