"""How an estimator is cross-validated: the plain way, which a model may override."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from fcnlab.contract.base import own
from fcnlab.contract.patterns import activation_pattern
from fcnlab.contract.routing import fit_clone, patient_scores, scores_and_classes


class Fold(NamedTuple):
    """Who trains, with their labels, and who is tested, without theirs."""

    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    #: Whether the model's ``pattern`` is wanted.
    explain: bool = False


class FoldResult(NamedTuple):
    """The test people's scores and classes, and what the model says that it learned."""

    scores: np.ndarray
    predicted: np.ndarray
    learned: dict[str, Any]
    #: Under leave-one-out, the model's mean score for its own training people.
    baseline: float = 0.0


@dataclass
class Plan:
    """Clone, fit and score, one fold at a time.

    A model with a faster way to the same answer defines ``plan(self, leave_one_out)``, which
    returns a subclass of this.
    """

    estimator: Any
    leave_one_out: bool
    #: Turns the data, given a grid's setting, into (people, edges). None if nothing can.
    as_edges: Callable[[Any, int], np.ndarray] | None = None

    #: Whether :meth:`run` wants all folds in one call.
    together = False
    #: Whether features are to be fitted once, on everyone, without labels.
    shares_features = False
    #: Whether :meth:`prepare` lets one person's scan shape another's features.
    transductive = False

    @property
    def fitted_per_fold(self) -> Any:
        """The estimators that :meth:`run` fits."""
        return self.estimator

    def prepare(self, data: Any) -> Any:
        """The work that all folds share. It sees no label, and gives an item per person."""
        return data

    def run(self, data: Any, people: pd.DataFrame, folds: Sequence[Fold]) -> list[FoldResult]:
        """A result for each fold, from what :meth:`prepare` returned."""
        # Copies, so that an estimator which works in place cannot reach other folds.
        return [
            self.fit_and_score(take(data, fold.train), take(data, fold.test), people, fold)
            for fold in folds
        ]

    def fit_and_score(self, train: Any, test: Any, people: pd.DataFrame, fold: Fold) -> FoldResult:
        """Fit a clone on one fold's training people."""
        model = fit_clone(self.estimator, train, fold.labels, people.iloc[fold.train])
        return self.score(model, train, test, people, fold)

    def score(self, model: Any, train: Any, test: Any, people: Any, fold: Fold) -> FoldResult:
        """Score one fold's test people."""
        scores, predicted = scores_and_classes(model, test, people.iloc[fold.test])
        learned = model.learned(test) if hasattr(model, "learned") else {}
        if fold.explain:
            learned |= self.explain(model, train, people.iloc[fold.train])
        if not self.leave_one_out:
            return FoldResult(scores, predicted, learned)
        baseline = patient_scores(model, train, people.iloc[fold.train]).mean()
        return FoldResult(scores, predicted, learned, float(baseline))

    def explain(self, model: Any, train: Any, trained: pd.DataFrame) -> dict[str, Any]:
        """The model's ``pattern`` over the edges of its training people."""
        if self.as_edges is None:
            return {}
        edges = self.as_edges(train, getattr(model, "only_setting", 0))
        scores = getattr(model, "training_scores_", None)
        scores = patient_scores(model, train, trained) if scores is None else scores
        return {"pattern": activation_pattern(edges, scores)}


def plan_of(estimator: Any, leave_one_out: bool) -> Plan:
    """The estimator's own plan, or the plain one."""
    plan = own(estimator, "plan")
    return plan(leave_one_out) if plan else Plan(estimator, leave_one_out)


def take(data: Any, people: np.ndarray) -> Any:
    """A copy of these people's items."""
    items = _safe_indexing(data, people)
    return deepcopy(items) if isinstance(items, list) else items


def known_labels(folds: Sequence[Fold], n_people: int) -> np.ndarray:
    """The label of whoever trains in some fold, and zero for anyone else."""
    labels = np.zeros(n_people, int)
    for fold in folds:
        labels[fold.train] = fold.labels
    return labels
