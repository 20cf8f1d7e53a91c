import os

import pytest


@pytest.fixture(autouse=True)
def own_cache():
    """Overrides the fresh cache: these tests reuse the fits of the books built before them."""
    if "FCNLAB_SITES" not in os.environ:
        pytest.skip("FCNLAB_SITES lists the built sites to check, separated by colons")
