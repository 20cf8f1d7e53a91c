"""Progress and time left, for a terminal or a live notebook, and never for a built page."""

import os
import sys
from collections.abc import Iterable
from multiprocessing import parent_process
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar on standard error once the work has taken a second; workers show none."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    hidden = not watched or "FCNLAB_BUILDING" in os.environ or parent_process() is not None
    return tqdm(items, description, total, leave=False, delay=1, disable=hidden)
