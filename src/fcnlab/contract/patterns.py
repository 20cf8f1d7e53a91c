"""What a fitted model's score follows, among the edges that it reads."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from fcnlab.contract.declaring import traits
from fcnlab.contract.routing import patient_scores
from fcnlab.data.scans import unit_signals


def activation_pattern(edges: np.ndarray, scores: np.ndarray) -> np.ndarray:
    r"""Each edge's correlation with the model's score: (people, edges) to (edges,).

    For a linear model this is :math:`\Sigma w`, standardised (Haufe et al. 2014). A weight may be
    large only to cancel noise in another edge; a pattern is large only where the edge itself
    varies with the score. For any other model it is the pattern of the nearest linear one.
    """
    return (unit_signals(scores[:, None]).T @ unit_signals(edges))[0].astype(np.float32)


def explanation(
    edges: tuple[np.ndarray, Any] | None, model: Any, train: Any, trained: pd.DataFrame
) -> dict[str, Any]:
    """A fitted model's ``pattern`` over what :func:`edges_read` found, and their ``regions``."""
    if edges is None:
        return {}
    if (scores := traits(model).training_scores) is None:
        scores = patient_scores(model, train, trained)
    return {"pattern": activation_pattern(edges[0], scores), "regions": edges[1]}


def edges_read(made_by: Sequence[Any], model: Any, data: Any) -> tuple[np.ndarray, Any] | None:
    """The edges that a fitted model reads in these data, and their regions if not all.

    ``made_by`` are the transformers that turned scans into the data. The edges are those of the
    last transformer up to which each one declares ``as_edges``, since any other step might have
    put them in another order.
    """
    known = list(takewhile(lambda step: traits(step).as_edges, [*made_by, *steps_of(model)]))
    if len(known) < max(len(made_by), 1):
        return None
    for step in known[len(made_by) :]:
        data = step.transform(data)
    last: Any = traits(known[-1])
    chosen = [each.setting for each in map(traits, steps_of(model)) if each.setting is not None]
    if last.transform_setting and not chosen and data.shape[1] > 1:
        return None  # A grid, of which the model does not say which setting it reads.
    return last.as_edges(data, chosen[0] if chosen else 0), traits(known).regions


def steps_of(model: Any) -> list[Any]:
    """The estimators through which data pass, inside any pipelines and fitted searches."""
    if model is None or isinstance(model, str):  # A pipeline's "passthrough".
        return []
    inner = _inside(model)
    return [step for stage in inner for step in steps_of(stage)] if inner else [model]


def choices(model: Any) -> dict[str, Any]:
    """What any search in a fitted model chose, by scikit-learn's names for that."""
    chosen = dict(getattr(model, "best_params_", {}))
    if np.size(getattr(model, "alphas", ())) > 1 and hasattr(model, "alpha_"):
        chosen["alpha"] = model.alpha_
    return chosen | {key: value for part in _inside(model) for key, value in choices(part).items()}


def _inside(model: Any) -> Sequence[Any]:
    if type(model) is Pipeline:
        return [step for _, step in model.steps]
    return [model.best_estimator_] if hasattr(model, "best_estimator_") else traits(model).stages
