"""Run the fits of an evaluation on a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fcnlab.cache import code_digest
from fcnlab.errors import InputError

#: The Dask clients in use, the innermost last.
clients: list[Any] = []


def connect(address: str) -> Any:
    """From now on, send every repeated fit to this scheduler. It waits for a first worker."""
    try:
        from distributed import Client
    except ImportError:
        message = 'a cluster needs the "dask" extra. Add it: pip install "fcnlab[dask]"'
        raise InputError(message) from None
    client = Client(address, timeout=15)
    client.wait_for_workers(1)
    if max(client.nthreads().values()) > 1:
        client.close()
        raise InputError("Threads would share a random state: use --nthreads 1 for workers.")
    clients.append(client)
    return client


@contextmanager
def dask_cluster(address: str | None) -> Iterator[None]:
    """Inside this block, :func:`evaluate` runs its fits on the scheduler at ``address``.

    Scans go out and scores come back, so no folder need be shared. Without an address, the fits
    stay on this machine.
    """
    if not address:
        yield
        return
    with connect(address):
        try:
            yield
        finally:
            clients.pop()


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
