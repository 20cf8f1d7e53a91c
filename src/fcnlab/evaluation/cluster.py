"""Send the fits of an evaluation to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fcnlab.errors import InputError
from fcnlab.runtime.dask import clients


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
