"""Fit and score any classifier, and get the participants table to each part that asks for it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fcnlab.contract.base import BinaryClassifier
from fcnlab.contract.declaring import parts, traits
from fcnlab.errors import InputError

SCORING = ("decision_function", "predict_proba", "predict")


def check_classifier(estimator: Any, name: str) -> None:
    """Refuse what is no classifier, and one with a part that the participants cannot reach."""
    complete = all(hasattr(estimator, needed) for needed in ("fit", "predict", "get_params"))
    if not complete or (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)):
        raise InputError(f"{name} is not a scikit-learn classifier.")
    if has_fit_parameter(estimator, "participants") or not (reading := readers(estimator)):
        return
    routing = get_routing_for_object(_requesting(estimator))
    if not all(routing.consumes(step, ["participants"]) for step in ("fit", "predict")):
        raise InputError(
            f"In {name}, {type(reading[0]).__name__} reads the participants table, which "
            f"{type(estimator).__name__} cannot pass on to it when predicting. Use it alone, or "
            "in a Pipeline."
        )


def fit_clone(estimator: Any, data: Any, labels: ArrayLike, people: pd.DataFrame | None) -> Any:
    """A clone of the estimator, fitted."""
    model = _requesting(estimator) if _is_routed(estimator) else clone(estimator)
    call(model, "fit", people, data, labels)
    return model


def call(model: Any, method: str, people: pd.DataFrame | None, *arguments: Any) -> Any:
    """``model.method(*arguments)``, with ``participants=people`` if some part reads them."""
    function = getattr(model, method)
    if people is not None and has_fit_parameter(model, "participants"):
        return function(*arguments, participants=people)
    if people is not None and _is_routed(model):
        with config_context(enable_metadata_routing=True):
            return function(*arguments, participants=people)
    return function(*arguments)


def patient_scores(model: Any, data: Any, people: pd.DataFrame | None) -> np.ndarray:
    """Any fitted classifier's score for each person; higher means patient."""
    method = next(name for name in SCORING if hasattr(model, name))
    output = np.asarray(call(model, method, people, data), dtype=float)
    if method == "predict_proba":
        output = output[:, 1]
    return output if method == "decision_function" else output - 0.5


def scores_and_classes(
    model: Any, data: Any, people: pd.DataFrame | None
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and the classes, from one pass where the second follow from the first."""
    scores = patient_scores(model, data, people)
    if type(model).predict is BinaryClassifier.predict:
        return scores, (scores > 0).astype(int)
    return scores, np.asarray(call(model, "predict", people, data))


def readers(estimator: Any) -> list[Any]:
    """The parts whose ``fit`` takes the table for their own use, or to hand to such a part."""
    takers = [part for part in parts(estimator) if has_fit_parameter(part, "participants")]
    return [part for part in takers if not traits(part).only_passes_participants]


def _is_routed(estimator: Any) -> bool:
    return not has_fit_parameter(estimator, "participants") and bool(readers(estimator))


def _requesting(estimator: Any) -> Any:
    """A clone in which each such part asks for the table, wherever a method of it takes one."""
    model = clone(estimator)
    with config_context(enable_metadata_routing=True):
        for reader in readers(model):
            for method in ("fit", "transform", *SCORING):
                if request := getattr(reader, f"set_{method}_request", None):
                    request(participants=True)
    return model
