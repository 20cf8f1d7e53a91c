"""What an estimator is: for the run's record, and for the cache's keys."""

import re
from dataclasses import fields
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import StratifiedShuffleSplit

from fcnlab.contract.declaring import parts
from fcnlab.data import Atlas
from fcnlab.method import Method

PLAIN_DATA = (str, int, float, type(None), list, tuple, dict, np.generic, np.ndarray)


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
