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

from fcnlab.runtime.writing import IGNORE_ALL, replacing

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

#: Beyond this many bytes, what was used longest ago is dropped.
SIZE_LIMIT = 4 * 2**30
WRITES_PER_TRIM = 100
_writes = count()
#: Within the cache folder, which may be a link to a folder that holds other things too.
ENTRIES = Path("fcnlab/cache/_entry")
NUMERICAL_PACKAGES = (
    "fcnlab", "nilearn", "numba", "numpy", "pandas", "scikit-learn", "scipy", "torch",
    "torch-geometric",
)  # fmt: skip
#: The code that can change a fit. An edit elsewhere, such as to a figure, discards none.
COMPUTING = (
    "networks", "classifiers", "gnn", "contract", "method.py", "sweeps.py", "runtime/executor.py",
    "data/scans.py", "data/covariates.py", "evaluation/folds.py", "evaluation/protocols",
)  # fmt: skip


def versions() -> dict[str, str]:
    """The installed version of each package that can change a number."""
    return {package: version(package) for package in NUMERICAL_PACKAGES}


@cache
def code_digest(whole: bool = False) -> str:
    """SHA-256 of ``versions()`` and of the code that computes, or of the whole library."""
    digest, root = hashlib.sha256(str(versions()).encode()), Path(__file__).parents[1]
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        is_code = path.suffix in (".py", ".csv", ".js") and not name.startswith("_sources")
        if is_code and (whole or name.startswith(COMPUTING)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def cache_folder() -> Path:
    """Inside ``FCNLAB_CACHE`` if that is set, else inside the user's cache folder."""
    try:
        chosen = os.environ.get("FCNLAB_CACHE") or user_cache_path("fcnlab")
        return Path(chosen).expanduser() / "fcnlab-work"
    except RuntimeError:  # As an OSError, it only stops the caching.
        raise FileNotFoundError("There is no home folder for a cache. Set FCNLAB_CACHE.") from None


def recall(key: Any) -> Any:
    """What was kept under this key by this version of the code, or None."""
    try:
        path = _entry(key)
        value = joblib.load(path)
        path.touch()
    except Exception:  # A damaged pickle can raise anything; zlib's checksum sees that it does.
        return None
    return value


def keep(key: Any, value: Any) -> None:
    """Store a result. An entry appears whole or not at all, and failing to store is no error."""
    with suppress(OSError):
        path = _entry(key)
        if next(_writes) % WRITES_PER_TRIM == 0:
            _trim(path.parent)
        with replacing(path, private=True) as file:
            joblib.dump(value, file, compress=1)


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember the results of a function of the computing code, by its arguments."""

    def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = joblib.hash((function, args, kwargs))
        if (result := recall(key)) is None:
            keep(key, result := function(*args, **kwargs))
        return result

    return remembered


def clear_cache() -> None:
    """Delete every entry, and then whichever of the cache's folders are empty."""
    entries = cache_folder() / ENTRIES
    if entries.exists():
        shutil.rmtree(entries)
    _open.cache_clear()
    with suppress(OSError):
        entries.parent.rmdir()
        entries.parents[1].rmdir()
        cache_folder().rmdir()


def _entry(key: Any) -> Path:
    return _open(cache_folder()) / f"{joblib.hash((code_digest(), key))}.pkl"


@cache
def _open(folder: Path) -> Path:
    entries = folder / ENTRIES
    entries.mkdir(parents=True, exist_ok=True)
    for each in (folder, entries):
        each.chmod(0o700)  # Fails in someone else's folder, whose pickles are then never read.
    (entries / ".gitignore").write_text(IGNORE_ALL)
    return entries


def _trim(entries: Path) -> None:
    files, total = [(path.stat(), path) for path in entries.rglob("*.pkl")], 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        total += status.st_size
        if total > SIZE_LIMIT:
            path.unlink()
