"""The scikit-learn face of every neural network."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fcnlab.contract import Fold, FoldResult, Plan, Traits, traits
from fcnlab.contract.base import BinaryClassifier, encode_labels, validation_split
from fcnlab.contract.plan import known_labels, take
from fcnlab.errors import InputError
from fcnlab.gnn.graphs import as_tensor
from fcnlab.gnn.network import Inputs, Network
from fcnlab.gnn.trainer import Training, train_all
from fcnlab.runtime.device import resolve_device

PREDICTION_BATCH = 64


class StackPlan(Plan):
    """All folds through ``fit_folds``."""

    together = True

    def run(self, data: Any, people: pd.DataFrame, folds: Sequence[Fold]) -> list[FoldResult]:
        labels = known_labels(folds, len(data))
        models = self.estimator.fit_folds(data, labels, [fold.train for fold in folds])
        return [
            self.score(model, take(data, fold.train), take(data, fold.test), people, fold)
            for model, fold in zip(models, folds, strict=True)
        ]


# A dataclass writes the constructor that scikit-learn asks for: one that only stores arguments.
@dataclass(repr=False, eq=False, kw_only=True)
class NeuralClassifier(BinaryClassifier):
    """Train a network on correlation matrices, of shape (people, regions, regions).

    Parameters
    ----------
    hidden : int
        The width of the layers.
    learning_rate, weight_decay, batch_size
        For Adam.
    max_epochs, patience : int
        Training stops after ``patience`` epochs without a better validation result.
    grid : dict, optional
        Values to try for parameters of the network or its training. The setting that does best on
        the validation part is kept.
    seed : int
        Fixes the validation part, the first weights, the batches and dropout.
    device : {"auto", "cpu", "cuda"}

    Attributes
    ----------
    network_ : Network
    history_ : DataFrame
        A row per epoch.
    best_params_ : dict
    validation_accuracy_ : float
        That of the best epoch, and therefore optimistic.
    cut_off_ : bool
        Whether ``max_epochs`` ended the training while it was still improving.
    """

    hidden: int = 32
    learning_rate: float = 1e-3
    weight_decay: float = 5e-4
    batch_size: int | None = 32
    max_epochs: int = 120
    patience: int = 15
    grid: Mapping[str, Sequence[Any]] | None = None
    seed: int = 0
    device: str = "auto"

    #: Parameters that shape the inputs or the batches, which all settings of a grid share.
    shared_parameters: ClassVar[tuple[str, ...]] = ("batch_size", "device", "seed")

    def _network(self) -> Network:
        raise NotImplementedError

    def _inputs(self, matrices: Tensor) -> Inputs:
        """What the network reads, with each person's row computed from that person alone."""
        raise NotImplementedError

    def _read(self, matrices: Any, regions: int | None) -> Inputs:
        tensor = as_tensor(matrices, regions)
        self.n_regions_ = tensor.shape[-1]
        return self._inputs(tensor)

    def fit(self, matrices: Any, y: ArrayLike) -> Self:
        """Train on four fifths of these people, and stop on the other fifth."""
        return self._fit_everyone(self._read(matrices, None), y)

    def fit_folds(self, matrices: Any, y: ArrayLike, folds: Sequence[np.ndarray]) -> list[Self]:
        """A clone fitted on each set of people. On a GPU they train as one stacked model."""
        models = [clone(self) for _ in folds]
        return self._fit_folds(models, self._read(matrices, None), y, folds)

    def __fcnlab_traits__(self) -> Traits:
        return Traits(devices=("cpu", "cuda"), learned=self._learned, plan=self._plan)

    def _plan(self, leave_one_out: bool) -> Plan:
        """On a GPU, all folds train together."""
        stacks = traits(self).stackable and resolve_device(self.device).type == "cuda"
        return StackPlan(self) if stacks else Plan(self)

    def decision_function(self, matrices: Any) -> np.ndarray:
        """The log-odds of being a patient."""
        logits = torch.cat(self._apply(matrices, "forward"))
        return (logits[:, 1] - logits[:, 0]).double().cpu().numpy()

    def predict_proba(self, matrices: Any, **participants: pd.DataFrame | None) -> np.ndarray:
        """Eq. 16: shape (people, 2)."""
        scores = self.decision_function(matrices, **participants)
        return expit(np.column_stack([-scores, scores]))

    def _learned(self, matrices: Any) -> dict[str, Any]:
        """The training's ``history`` and ``validation_accuracy``, and if it was ``cut_off``."""
        names = ("history", "validation_accuracy", "cut_off")
        return {name: getattr(self, f"{name}_") for name in names}

    def _apply(self, matrices: Any, method: str) -> list[Any]:
        """The results of one of the network's methods, batch by batch."""
        check_is_fitted(self, "network_")
        device = resolve_device(self.device)
        function = getattr(self._on_device(self.network_), method)
        inputs = self._read(matrices, self.n_regions_)
        batches = zip(*(tensor.split(PREDICTION_BATCH) for tensor in inputs), strict=True)
        with torch.no_grad():
            return [function(*(tensor.to(device) for tensor in batch)) for batch in batches]

    def _on_device(self, network: Any) -> Any:
        """A GPU gets a copy, so that a fitted model stays on the CPU."""
        device = resolve_device(self.device)
        return network if device.type == "cpu" else deepcopy(network).to(device)

    def _fit_everyone(self, inputs: Inputs, y: ArrayLike) -> Self:
        [model] = self._fit_folds([self], inputs, y, [np.arange(len(inputs[0]))])
        return model

    def _fit_folds(
        self, models: list[Self], inputs: Inputs, y: ArrayLike, folds: Sequence[np.ndarray]
    ) -> list[Self]:
        """Fit each model on its fold."""
        if fixed := set(self.grid or ()) & set(self.shared_parameters):
            raise InputError(f"grid cannot vary {sorted(fixed)}; use GridSearchCV for that.")
        if self.max_epochs < 1:
            raise InputError(f"max_epochs must be at least 1, got {self.max_epochs}.")
        classes, labels = encode_labels(y, len(inputs[0]), fewest=3)
        device = resolve_device(self.device)
        inputs = [tensor.to(device) for tensor in inputs]
        targets = torch.as_tensor(labels, device=device)
        settings = list(ParameterGrid(dict(self.grid or {})))
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            runs = [[self._training(each, fold, labels) for each in settings] for fold in folds]
            members = [run for fold in runs for run in fold]
            train_all(members, inputs, targets, self.batch_size, traits(self).stackable)
        for model, candidates in zip(models, runs, strict=True):
            best = max(candidates, key=Training.merit)
            model.classes_, model.n_regions_ = classes, self.n_regions_
            model.best_params_ = settings[candidates.index(best)]
            model.network_, model.history_ = best.network.cpu(), pd.DataFrame(best.history)
            model.validation_accuracy_, model.cut_off_ = best.merit()[0], not best.stalled
        return models

    def _training(self, setting: dict[str, Any], fold: np.ndarray, labels: np.ndarray) -> Training:
        variant = copy(self).set_params(**setting)
        parts = next(validation_split(self.seed).split(fold, labels[fold]))
        train_part, validation_part = (torch.as_tensor(fold[part]) for part in parts)
        torch.manual_seed(self.seed)
        return Training(
            variant._network(), train_part, validation_part, self.seed, variant.learning_rate,
            variant.weight_decay, variant.max_epochs, variant.patience,
        )  # fmt: skip
