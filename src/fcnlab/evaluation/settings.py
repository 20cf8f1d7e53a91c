"""What an estimator is, written down: for the run's record and for the cache's keys."""

import re
from dataclasses import fields
from typing import Any

import joblib
import numpy as np

from fcnlab.data import Atlas
from fcnlab.method import Method

VERSIONED = ("fcnlab", "sklearn", "builtins", "numpy")


def describe(estimator: Any) -> dict[str, Any]:
    """An estimator's class and every nested parameter, in full, as JSON can hold them."""

    def plain(value: Any) -> Any:
        if hasattr(value, "get_params"):
            return f"{type(value).__module__}.{type(value).__qualname__}"
        if isinstance(value, list | tuple | np.ndarray):
            return [
                plain(item) for item in (value.tolist() if isinstance(value, np.ndarray) else value)
            ]
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, Atlas):
            return joblib.hash(repr([plain(getattr(value, f.name)) for f in fields(value)]))
        if isinstance(value, str | int | float | None):
            return value
        return getattr(value, "__qualname__", None) or re.sub(r" at 0x\w+", "", repr(value))

    return {"class": plain(estimator), **plain(estimator.get_params())}


def is_cacheable(estimator: Any) -> bool:
    """Whether this is a :class:`Method` whose every part is code that the cache's key covers."""

    def versioned(value: Any) -> bool:
        if isinstance(value, list | tuple | dict):
            return all(map(versioned, value.values() if isinstance(value, dict) else value))
        owner = value if isinstance(value, type) or callable(value) else type(value)
        return str(getattr(owner, "__module__", "")).partition(".")[0] in VERSIONED

    return type(estimator) is Method and versioned(estimator.get_params())
