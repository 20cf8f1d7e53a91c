"""Fresh processes for chapters and Sphinx. On Linux they are forks of one that has the imports."""

import multiprocessing
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any

import psutil

FORKS = sys.platform == "linux"
NAME = "fcnlab book"


def warm_up() -> None:
    """Start on those imports now, in the background."""
    if FORKS:
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["fcnlab.publishing.preloaded"])
        forkserver.ensure_running()


def start_process(task: Callable[[], Any], environment: dict[str, str]) -> BaseProcess:
    """Run a task with these environment variables. It ends if this process does."""
    warm_up()
    context: Any = multiprocessing.get_context("forkserver" if FORKS else "spawn")
    process = context.Process(target=_run, args=(task, environment), name=NAME)
    process.start()
    return process


def stop_processes() -> None:
    """End those that are still running, and their workers."""
    for process in multiprocessing.active_children():
        if process.name == NAME and process.pid:
            _kill(process.pid)


def _run(task: Callable[[], Any], environment: dict[str, str]) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        _kill(os.getpid())

    Thread(target=end_with_parent, daemon=True).start()
    multiprocessing.set_start_method(None, force=True)  # As in any new interpreter.
    os.environ.clear()
    os.environ.update(environment)
    task()


def _kill(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for each in (*process.children(recursive=True), process):
            each.terminate()
