import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)  # A busy machine is no failure.


@pytest.fixture(autouse=True)
def own_cache():
    """Overrides the fresh cache: these tests reuse the fits of the books built before them."""
    if "FCNLAB_SITES" not in os.environ:
        pytest.skip("FCNLAB_SITES lists the built sites to check, separated as in PATH")


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        yield browser
        browser.close()
