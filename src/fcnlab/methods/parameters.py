"""Set a method's parameters by their short names, wherever in it they live."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from fcnlab.errors import InputError
from fcnlab.method import Method

#: Parameters that hold several values to search, and so take one as a list of one.
LISTS = ("first", "second", "alphas")
#: Those that ``make_method`` sets itself.
RESERVED = ("atlas", "device", "grid", "random_state", "seed")


def parameter_paths(method: Method) -> dict[str, str]:
    """Each short name, and the parameter of ``set_params`` that it stands for."""
    everything = method.get_params()
    if "features__first" in everything:
        grid = method.features
        names = {"threshold": "first"}
        if grid.low_order != "correlation":
            names = {"lam": "first", "lam1": "first", "relative": "relative"}
        names |= {"lam2": "second"} if grid.encoding else {}
        names |= {"m": "n_components"} if grid.encoding == "embedding" else {}
        return {short: f"features__{name}" for short, name in names.items()}
    homes = ("classifier__estimator__model", "classifier__model", "classifier")
    home = next(path for path in homes if path in everything)
    return {
        "alpha" if name == "alphas" else name: f"{home}__{name}"
        for name in everything[home].get_params(deep=False)
        if name not in RESERVED
    }


def set_parameters(method: Method, name: str, values: Mapping[str, Any]) -> Method:
    """Fix these values in the method, and take them out of any search."""
    paths = parameter_paths(method)
    for short, value in values.items():
        if short not in paths:
            choices = ", ".join(paths) or "none"
            raise InputError(f"{name} has no parameter {short!r}. Its parameters: {choices}.")
        current, given = method.get_params()[paths[short]], (value,)
        if paths[short].endswith(LISTS):
            value = given = tuple(value) if isinstance(value, list | tuple) else (value,)
            current = float(current[0])
        kind = Integral if short == "m" or isinstance(current, Integral) else Real
        is_number = short == "m" or isinstance(current, Real)
        if is_number and not (given and all(isinstance(each, kind) for each in given)):
            wanted = "a whole number" if kind is Integral else "a number"
            raise InputError(f"{short} of {name} takes {wanted}, not {value!r}.")
        # RidgeClassifierCV writes into a sequence of one.
        method.set_params(
            **{paths[short]: list(value) if paths[short].endswith("alphas") else value}
        )
        for holder in ("grid", "param_grid"):
            if grid := getattr(method.classifier, holder, None):
                rest = {key: each for key, each in grid.items() if key.split("__")[-1] != short}
                method.classifier.set_params(**{holder: rest})
        # scikit-learn would find a bad value only when fitting, in every fold.
        owner = method.get_params()[paths[short].rpartition("__")[0]]
        if hasattr(owner, "_parameter_constraints"):
            try:
                owner._validate_params()
            except ValueError as error:
                raise InputError(str(error)) from None
    return method


def set_where_known(methods: dict[str, Method], values: Mapping[str, Any]) -> dict[str, Method]:
    """Fix each value in every method that has such a parameter; at least one must."""
    known = {name: parameter_paths(method) for name, method in methods.items()}
    for short in values:
        if not any(short in paths for paths in known.values()):
            lists = "".join(f"\n- {name}: {', '.join(known[name]) or 'none'}" for name in known)
            raise InputError(f"No named method here has a parameter {short!r}.{lists}")
    return {
        name: set_parameters(method, name, {k: v for k, v in values.items() if k in known[name]})
        for name, method in methods.items()
    }
