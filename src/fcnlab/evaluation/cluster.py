"""Send joblib's work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from fcnlab.cache import code_digest
from fcnlab.errors import InputError


@contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Inside this block, :func:`evaluate` runs its fits on the scheduler at ``address``.

    Scans go to the workers and scores come back, so no folder need be shared.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'a cluster needs the "dask" extra. In a clone: pip install ".[dask]"'
        ) from None
    with Client(address, timeout=15) as client:
        client.wait_for_workers(1)
        # Scores are cached here under this code's digest, so the workers must run the same code.
        if set(client.run(code_digest).values()) != {code_digest()}:
            raise InputError("The workers' fcnlab or its libraries differ in version from these.")
        if max(client.nthreads().values()) > 1:
            raise InputError(
                "Threads would share a random state: start the workers with --nthreads 1."
            )
        with joblib.parallel_config(backend="dask"):
            yield
