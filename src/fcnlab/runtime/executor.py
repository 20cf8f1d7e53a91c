"""The one way that repeated fits are run: from the cache, else on joblib's workers or Dask."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from fcnlab.runtime.cache import keep, recall
from fcnlab.runtime.dask import clients, on_cluster
from fcnlab.runtime.notices import Notice, collect_warnings
from fcnlab.runtime.progress import progress
from fcnlab.runtime.workers import pool


def execute(
    name: str,
    task: Callable[[Any, Any], Any],
    jobs: Sequence[Any],
    prepare: Callable[[], Any],
    key: str | None,
    workers: int = -1,
) -> tuple[list[Any], list[Notice]]:
    """``task(job, prepare())`` for each job, and the distinct warnings that they gave.

    Each result is cached as it arrives, under ``key`` and its job, so that a killed run resumes.
    Without a key nothing is cached. ``prepare`` is called once, and only if a job is left to do.
    """
    outcomes = [recall((key, job)) if key else None for job in jobs]
    if missing := [index for index, outcome in enumerate(outcomes) if outcome is None]:
        with collect_warnings() as shared:
            data = prepare()
        work = [partial(_attempt, task, jobs[index]) for index in missing]
        arriving = progress(_map(work, data, workers), name, len(work))
        for (result, notices), index in zip(arriving, missing, strict=True):
            outcomes[index] = result, shared + notices
            if key:
                keep((key, jobs[index]), outcomes[index])
    done: list[Any] = outcomes
    notices = dict.fromkeys(notice for _, notices in done for notice in notices)
    return [result for result, _ in done], list(notices)


def _map(work: Sequence[Callable[[Any], Any]], data: Any, workers: int) -> Iterator[Any]:
    if clients:
        return on_cluster(work, data)
    return pool(workers if len(work) > 1 else 1)(joblib.delayed(each)(data) for each in work)


def _attempt(task: Callable[[Any, Any], Any], job: Any, data: Any) -> tuple[Any, list[Notice]]:
    with one_thread(), collect_warnings() as notices:
        result = task(job, data)
    return result, notices


@contextmanager
def one_thread() -> Iterator[None]:
    """Rounding depends on the thread count, and training amplifies it; so every fit gets one."""
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            if torch:
                torch.set_num_threads(1)
            yield
    finally:
        if torch:
            torch.set_num_threads(threads)


@cache
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Looking for thread pools is slow, and only an import can bring a new one."""
    return ThreadpoolController()
