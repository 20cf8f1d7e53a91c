"""What an estimator is: for the run's record, and for the cache's keys."""

import re
from dataclasses import fields
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone

from fcnlab.contract.base import parts
from fcnlab.data import Atlas
from fcnlab.runtime.device import resolve_device

#: The packages whose versions are part of every key.
VERSIONED = ("fcnlab", "sklearn", "builtins", "numpy", "scipy")


def settle_device(estimator: Any) -> tuple[Any, str]:
    """A clone in which ``auto`` is the device that it stands for, and where it will work."""
    settled = clone(estimator)
    for part in parts(settled):
        is_ours = any(kind.__module__.startswith("fcnlab.") for kind in type(part).__mro__)
        if is_ours and hasattr(part, "device"):
            device = resolve_device(part.device).type
            part.device = "cpu" if getattr(part, "cpu_only", False) else device
    return settled, "cuda" if uses_gpu(settled) else "cpu"


def uses_gpu(estimator: Any) -> bool:
    """Whether any part of a settled estimator, or of a list of them, works on CUDA."""
    return any(str(getattr(part, "device", "")).startswith("cuda") for part in parts(estimator))


def cache_key(estimator: Any, *context: Any) -> str | None:
    """The hash of the library's own estimator; None if any code in it is not versioned."""

    def package(value: Any) -> str:
        owner = value if hasattr(value, "__qualname__") else type(value)
        bound_to = getattr(value, "__self__", None)
        module = getattr(owner, "__module__", None) if bound_to is None else "unknown"
        return str(module).partition(".")[0]

    packages = [package(part) for part in parts(estimator)]
    if packages[0] != "fcnlab" or not set(packages) <= set(VERSIONED):
        return None
    return joblib.hash((clone(estimator), context))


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
