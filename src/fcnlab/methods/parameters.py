"""Set a method's parameters by their short names, wherever in it they live."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from fcnlab.errors import InputError
from fcnlab.method import Method

#: Parameters that hold several values to search, and so take one as a list of one.
LISTS = ("first", "second", "alphas")
#: Those that ``make_method`` sets itself.
RESERVED = ("atlas", "covariates", "device", "grid", "random_state", "seed")

_COUNT, _POSITIVE = Annotated[int, Field(gt=0)], Annotated[float, Field(gt=0, allow_inf_nan=False)]
_WEIGHT = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_SHARE = Annotated[float, Field(ge=0, le=1)]
#: What each of the library's own parameters takes; any other is true or false.
TAKES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("hidden", "max_epochs", "n_components"), (_COUNT, "a positive whole number")),
    **dict.fromkeys(
        ("first", "second", "alphas", "learning_rate", "temperature"),
        (_POSITIVE, "a number that is positive"),
    ),
    **dict.fromkeys(("lam1", "lam2", "penalty", "weight_decay"), (_WEIGHT, "a number from 0 up")),
    **dict.fromkeys(("density", "threshold"), (_SHARE, "a number from 0 to 1")),
    "batch_size": (Annotated[int, Field(gt=1)] | None, "a whole number from 2 up, or None"),
    "patience": (Annotated[int, Field(ge=0)], "a whole number from 0 up"),
}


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
        home, _, parameter = paths[short].rpartition("__")
        owner, each = method.get_params()[home], [value]
        if parameter in LISTS:
            each = list(value) if isinstance(value, list | tuple) else each
            # RidgeClassifierCV writes into a sequence of one.
            value = each if parameter == "alphas" else tuple(each)
        if parameter in LISTS or not hasattr(owner, "_parameter_constraints"):
            rule = TAKES.get(short if short == "threshold" else parameter, (bool, "true or false"))
            _check(f"{short} of {name}", each, *rule)
        owner.set_params(**{parameter: value})
        for holder in ("grid", "param_grid"):
            if grid := getattr(method.classifier, holder, None):
                rest = {key: each for key, each in grid.items() if key.split("__")[-1] != short}
                method.classifier.set_params(**{holder: rest})
        # scikit-learn would find a bad value only when fitting, in every fold.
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


def _check(parameter: str, values: list[Any], kind: Any, wanted: str) -> None:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    try:
        TypeAdapter(Annotated[list[kind], Field(min_length=1)]).validate_python(plain, strict=True)
    except ValidationError:
        given = plain[0] if len(plain) == 1 else plain
        raise InputError(f"{parameter} takes {wanted}, not {given!r}.") from None
