"""Finished work, shared by chapters and commands."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import ParamSpec, TypeVar

import joblib
from platformdirs import user_cache_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SIZE_LIMIT = "4G"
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
        if path.suffix in (".py", ".csv"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def store() -> joblib.Memory:
    """The cache: in ``FCNLAB_CACHE`` if that is set, else in the user's cache folder."""
    folder = Path(os.environ.get("FCNLAB_CACHE") or user_cache_path("fcnlab")) / "fcnlab-work"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    # zlib's checksum turns a damaged entry into a miss. joblib writes a .gitignore there.
    return joblib.Memory(folder, compress=1, verbose=0)


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remember a library function's results, by its arguments and the library's code."""

    def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return store().cache(_call)(code_digest(), function, args, kwargs)

    return remembered


def _call(code: str, function: Callable[..., Result], args: tuple, kwargs: dict) -> Result:
    return function(*args, **kwargs)
