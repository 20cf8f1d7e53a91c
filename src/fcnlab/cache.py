"""Finished work, shared by chapters and commands."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import joblib
from platformdirs import user_cache_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

#: Beyond this, what was used longest ago is dropped.
SIZE_LIMIT = "4G"
WRITES_PER_TRIM = 100
_writes = count()
NUMERICAL_PACKAGES = (
    "fcnlab", "nilearn", "numba", "numpy", "pandas", "scikit-learn", "scipy", "torch",
    "torch-geometric",
)  # fmt: skip


def versions() -> dict[str, str]:
    """The installed version of each package that can change a number."""
    return {package: version(package) for package in NUMERICAL_PACKAGES}


@cache
def code_digest() -> str:
    """SHA-256 of the library's own files and of ``versions()``."""
    digest = hashlib.sha256(str(versions()).encode())
    for path in sorted(Path(__file__).parent.rglob("*")):
        if path.suffix in (".py", ".csv") and "_sources" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def cache_folder() -> Path:
    """Inside ``FCNLAB_CACHE`` if that is set, else inside the user's cache folder."""
    return Path(os.environ.get("FCNLAB_CACHE") or user_cache_path("fcnlab")) / "fcnlab-work"


def recall(key: Any) -> Any:
    """What was kept under this key by this version of the code, or None."""
    try:
        return _entries()(code_digest(), key, value=None)
    except (LookupError, OSError):
        return None


def keep(key: Any, value: Any) -> None:
    """Store a result. An entry appears whole or not at all, and failing to store is no error."""
    with suppress(OSError):
        if next(_writes) % WRITES_PER_TRIM == 0:
            _open(cache_folder())[0].reduce_size(SIZE_LIMIT)
        _entries()(code_digest(), key, value=value)


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember a library function's results by its arguments."""

    def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = joblib.hash((function, args, kwargs))
        if (result := recall(key)) is None:
            keep(key, result := function(*args, **kwargs))
        return result

    return remembered


def clear_cache() -> None:
    """Delete every entry."""
    shutil.rmtree(cache_folder(), ignore_errors=True)
    _open.cache_clear()


def _entries() -> Callable[..., Any]:
    return _open(cache_folder())[1]


@cache
def _open(folder: Path) -> tuple[joblib.Memory, Callable[..., Any]]:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    (folder / ".gitignore").write_text("*\n")
    # zlib's checksum turns a damaged entry into a miss.
    memory = joblib.Memory(folder, compress=1, verbose=0)
    return memory, memory.cache(_entry, ignore=["value"])


def _entry(code: str, key: Any, value: Any) -> Any:
    if value is None:
        raise LookupError
    return value
