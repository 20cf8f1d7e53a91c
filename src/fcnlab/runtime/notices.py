"""Warnings that would otherwise come once per fit."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Notice = tuple[str, type[Warning]]


@contextmanager
def collect_warnings() -> Iterator[list[Notice]]:
    """Hold back the warnings raised inside. On leaving, the list has each distinct one."""
    notices: list[Notice] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notices
    notices.extend(dict.fromkeys((str(warning.message), warning.category) for warning in caught))


def warn_once(notices: Iterable[Notice]) -> None:
    """Give each distinct warning."""
    for message, category in dict.fromkeys(notices):
        warnings.warn(message, category, stacklevel=3)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Hold back the warnings raised inside, then give each distinct one once."""
    with collect_warnings() as notices:
        yield
    warn_once(notices)
