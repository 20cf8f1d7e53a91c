"""How an estimator is cross-validated: the plain way, which a model may override."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from fcnlab.contract.declaring import traits
from fcnlab.contract.patterns import choices, edges_read, explanation
from fcnlab.contract.routing import fit_clone, scores_and_classes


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


@dataclass
class Plan:
    """Clone, fit and score, one fold at a time.

    A model with a faster way to the same answer declares the trait ``plan``, which returns a
    subclass of this.
    """

    estimator: Any
    #: The transformers that turned the scans into the data that this plan is given.
    made_by: Sequence[Any] = ()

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
        learned = traits(model).learned(test)
        if chosen := choices(model):
            learned |= {"chosen": chosen}
        if fold.explain:
            learned |= self.explain(model, train, people.iloc[fold.train])
        return FoldResult(scores, predicted, learned)

    def explain(self, model: Any, train: Any, trained: pd.DataFrame) -> dict[str, Any]:
        """The model's ``pattern`` in its training people, over the edges among its ``regions``."""
        return explanation(edges_read(self.made_by, model, train), model, train, trained)


def plan_of(estimator: Any, leave_one_out: bool) -> Plan:
    """The estimator's own plan, or the plain one."""
    plan = traits(estimator).plan
    return plan(leave_one_out) if plan else Plan(estimator)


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
