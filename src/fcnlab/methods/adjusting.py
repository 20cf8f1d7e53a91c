"""``adjust=``: where in an estimator the covariates' effects are removed."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.contract.base import BinaryClassifier
from fcnlab.contract.routing import call, fit_clone, patient_scores
from fcnlab.errors import InputError
from fcnlab.method import Method


def adjusted(estimator: Any, columns: Sequence[str], name: str) -> Any:
    """A clone that removes these columns' effects from what its classifier reads."""
    if isinstance(estimator, Method) and estimator.features is not None:
        return clone(estimator).set_params(adjust=tuple(columns))
    if type(estimator) is Pipeline and len(estimator) > 1:
        *features, last = clone(estimator).steps
        return Pipeline([*features, ("adjustment", Adjustment(tuple(columns))), last])
    if hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions"):
        inner = _Unpacking(adjusted(estimator.estimator, columns, name))
        return AdjustedSearch(clone(estimator).set_params(estimator=inner))
    raise InputError(
        f"{name} exposes no features, so it cannot be adjusted. Score it without adjusting, or "
        "give it as a Method, a Pipeline whose last step is the classifier, or a search of one."
    )


class AdjustedSearch(BinaryClassifier):
    """A search whose candidates each adjust within its inner folds.

    A search passes nothing but the data to ``predict``, so each scan travels with its person's row.
    """

    def __init__(self, search: Any) -> None:
        self.search = search

    def fit(self, scans: Any, y: ArrayLike, participants: pd.DataFrame | None = None) -> Self:
        """Search, and keep the best candidate as it was refitted on all of these people."""
        rows = pd.DataFrame(participants).to_dict("records")
        self.search_ = clone(self.search).fit(list(zip(scans, rows, strict=True)), y)
        self.best_estimator_, self.classes_ = self.search_.best_estimator_.model_, np.unique(y)
        self.best_params_ = self.search_.best_params_
        return self

    def decision_function(self, scans: Any, participants: pd.DataFrame | None = None) -> np.ndarray:
        """The best candidate's scores."""
        return patient_scores(self.best_estimator_, scans, participants)

    def predict(self, scans: Any, participants: pd.DataFrame | None = None) -> np.ndarray:
        """The best candidate's classes."""
        return call(self.best_estimator_, "predict", participants, scans)


class _Unpacking(BinaryClassifier):
    """The model on pairs of a scan and a row. A search's settings go straight to the model."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def set_params(self, **settings: Any) -> Self:
        self.model.set_params(**settings)
        return self

    def fit(self, pairs: Any, y: ArrayLike) -> Self:
        scans, people = _unpacked(pairs)
        self.model_, self.classes_ = fit_clone(self.model, scans, y, people), np.unique(y)
        return self

    def decision_function(self, pairs: Any) -> np.ndarray:
        return patient_scores(self.model_, *_unpacked(pairs))

    def predict(self, pairs: Any, participants: None = None) -> np.ndarray:  # type: ignore[override]
        scans, people = _unpacked(pairs)
        return call(self.model_, "predict", people, scans)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, pairs: Any) -> np.ndarray:
        scans, people = _unpacked(pairs)
        return call(self.model_, "predict_proba", people, scans)


def _unpacked(pairs: Any) -> tuple[list[np.ndarray], pd.DataFrame]:
    scans, rows = zip(*pairs, strict=True)
    return list(scans), pd.DataFrame(rows)
