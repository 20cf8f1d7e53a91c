"""What an estimator is: for the run's record, and for the cache's keys."""

import hashlib
import inspect
import re
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedShuffleSplit

from fcnlab.contract.declaring import parts
from fcnlab.data import Atlas
from fcnlab.method import Method

PLAIN_DATA = (str, int, float, type(None), list, tuple, dict, np.generic, np.ndarray)
#: Packages whose version the record holds, so that their source need not be digested.
VERSIONED = {
    *sys.stdlib_module_names,
    "fcnlab",
    "nilearn",
    "numpy",
    "pandas",
    "scipy",
    "sklearn",
    "torch",
}


def cache_key(estimator: Any, *context: Any) -> str | None:
    """The hash of an estimator that the library built; None for any other.

    The cache knows the versions of fcnlab and of scikit-learn, and nothing of a user's code, which
    a function, a scorer or any other object may hold. So every part must be plain data, one of the
    library's own, or in a named method one of scikit-learn's estimators.
    """
    is_named = isinstance(estimator, Method) and estimator.name is not None

    def is_known(part: Any) -> bool:
        package = type(part).__module__.partition(".")[0]
        if package == "sklearn":
            return is_named and isinstance(part, BaseEstimator | StratifiedShuffleSplit)
        return package == "fcnlab" or (
            package in ("builtins", "numpy") and isinstance(part, PLAIN_DATA)
        )

    return (
        joblib.hash((clone(estimator), context)) if all(map(is_known, parts(estimator))) else None
    )


def describe(estimator: Any) -> dict[str, Any]:
    """An estimator's class and every nested parameter, in full, as JSON can hold them."""

    def plain(value: Any, listed: bool = False) -> Any:
        if hasattr(value, "get_params") and not isinstance(value, type):
            name = f"{type(value).__module__}.{type(value).__qualname__}"
            # get_params does not look inside the estimators that a grid lists.
            return {name: plain(value.get_params(deep=False), True)} if listed else name
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [plain(item, listed) for item in value]
        if isinstance(value, dict):
            return {str(key): plain(item, True) for key, item in value.items()}
        if isinstance(value, Atlas):
            return joblib.hash(repr([plain(getattr(value, f.name)) for f in fields(value)]))
        if isinstance(value, np.random.RandomState):
            return f"RandomState {joblib.hash(value)}"
        if isinstance(value, str | int | float | None):
            return value
        return getattr(value, "__qualname__", None) or re.sub(r" at 0x\w+", "", repr(value))

    parameters = {name: plain(value) for name, value in estimator.get_params().items()}
    return {"class": plain(estimator), **parameters}


def source_digest(*code: Any) -> str | None:
    """SHA-256 of the user's own code in these estimators or functions; None if they have none.

    A class or function that was imported stands for its whole file, helpers included. One that was
    written in the running script or notebook stands for itself.
    """
    own = set()
    for part in parts(list(code)):
        part = part.func if isinstance(part, partial) else part
        kinds = (
            [part]
            if inspect.isroutine(part)
            else (part if inspect.isclass(part) else type(part)).__mro__
        )
        own |= {kind for kind in kinds if _module(kind).partition(".")[0] not in VERSIONED}
    sources = sorted({source for kind in own for source in _sources(kind)})
    return hashlib.sha256(b"".join(sources)).hexdigest() if own else None


def _module(code: Any) -> str:
    return getattr(code, "__module__", None) or "builtins"


def _sources(code: Any) -> list[bytes]:
    path = Path(getattr(sys.modules.get(_module(code)), "__file__", None) or "")
    if _module(code) != "__main__" and path.is_file():
        return [path.read_bytes()]
    functions = vars(code).values() if inspect.isclass(code) else [code]
    return [_instructions(each.__code__) for each in functions if hasattr(each, "__code__")]


def _instructions(code: Any) -> bytes:
    """A notebook's cell has no file, but its functions' bytecode changes with any real edit."""
    if isinstance(code, frozenset):  # Its order differs from one process to the next.
        return b"".join(sorted(map(_instructions, code)))
    if not inspect.iscode(code):
        return repr(code).encode()
    return b"".join([code.co_code, *map(_instructions, (code.co_names, *code.co_consts))])
