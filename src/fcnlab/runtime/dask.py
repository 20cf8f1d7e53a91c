"""Run jobs on the workers of a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fcnlab.errors import InputError
from fcnlab.runtime.cache import code_digest

#: The Dask clients in use, the innermost last.
clients: list[Any] = []


def on_cluster(tasks: Iterable[Callable[[Any], Any]], data: Any) -> Iterator[Any]:
    """Each task's result on the data, in order."""
    client = clients[-1]
    # Sent as a task, the data outlive any worker. Scattered, as joblib would, they die with it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(pickle.loads, pickle.dumps(data), pure=False)
    futures = [client.submit(_run, task, shared, code_digest(), pure=False) for task in tasks]
    for future in futures:
        yield future.result()


def _run(task: Callable[[Any], Any], data: Any, digest: str) -> Any:
    # The result will be cached under the sender's digest.
    if code_digest() != digest:
        raise InputError("A worker's fcnlab or its libraries differ in version from these.")
    return task(data)
