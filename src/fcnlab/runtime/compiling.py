"""numba's machine code, kept between processes wherever there is a folder to keep it in."""

from collections.abc import Callable
from typing import Any

from numba import njit


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``njit(cache=True)``, which also works in a read-only install without a home folder."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # numba found no folder that it may write to.
            return njit(**options)(function)

    return decorate
