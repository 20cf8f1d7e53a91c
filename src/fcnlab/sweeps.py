"""Every setting of a grid, scored on networks that were fitted once (Ho-FCN_Tops Figs. 4, 5)."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.classifiers.solvers.leave_out import LeaveOut, informative_settings
from fcnlab.data import Cohort
from fcnlab.evaluation.identity import cache_key
from fcnlab.evaluation.placement import settled
from fcnlab.evaluation.protocols import Split, make_splits
from fcnlab.evaluation.shuffles import site_shuffles
from fcnlab.networks import NetworkGrid, embedding_size
from fcnlab.runtime.cache import cached
from fcnlab.runtime.executor import execute
from fcnlab.runtime.notices import collect_warnings

#: The paper's m = 40, 50, ..., 110 of 116 regions.
EMBEDDING_SHARES = tuple(m / 116 for m in range(40, 111, 10))


def shared_edges(cohort: Cohort, grid: NetworkGrid) -> np.ndarray:
    """The grid fitted on everyone, without labels: (settings, people, edges). It is cached."""
    grid = settled(grid)
    return (cached(_edges) if cache_key(grid) else _edges)(cohort.series, grid)


def sweep(cohort: Cohort, grid: NetworkGrid, cv: Any = "loo", seed: int = 0) -> pd.DataFrame:
    """A row per setting and prediction: the setting, ``person`` and ``correct``.

    The other columns are those of ``Evaluation.predictions``. The networks are fitted once on
    everyone, so the scores are transductive, and picking the best setting from this table uses the
    test labels. Settings that empty everyone's network are left out.
    """
    splits = make_splits(cohort, cv, seed)
    person = np.concatenate([split.test for split in splits])
    folds = [(split.repeat, split.fold) for split in splits for _ in split.test]
    people = pd.DataFrame(folds, columns=["repeat", "fold"]).assign(
        person=person,
        participant_id=cohort.participants["participant_id"].astype(str).to_numpy()[person],
        label=cohort.labels[person],
    )
    [scores] = _scores(cohort, grid, [cohort.labels], None if cv == "loo" else splits)
    table = grid.settings.merge(people, how="cross").assign(score=scores.ravel()).dropna()
    predicted = (table["score"] > 0).astype(int)
    return table.assign(predicted=predicted, correct=predicted == table["label"])


def embedding_sweep(
    cohort: Cohort, grid: NetworkGrid, cv: Any = "loo", seed: int = 0
) -> pd.DataFrame:
    """:func:`sweep` at each of the paper's embedding sizes, with a column ``m``."""
    shares = {embedding_size(len(cohort.atlas), share): share for share in EMBEDDING_SHARES}
    return pd.concat(
        sweep(cohort, clone(grid).set_params(embedding_share=share), cv, seed).assign(m=size)
        for size, share in shares.items()
    )


def shuffled_cells(cohort: Cohort, grid: NetworkGrid, shuffles: int, seed: int = 0) -> np.ndarray:
    """Leave-one-out accuracy for each shuffle of the labels within sites: (shuffles, settings).

    It is NaN where a setting empties everyone's network.
    """
    labels = np.array([shuffled.labels for shuffled in site_shuffles(cohort, shuffles, seed)])
    scores = np.array(_scores(cohort, grid, list(labels), None))
    return np.where(np.isnan(scores), np.nan, (scores > 0) == labels[:, None]).mean(axis=2)


def shuffled_best_cells(
    cohort: Cohort, grid: NetworkGrid, shuffles: int, seed: int = 0
) -> np.ndarray:
    """The best setting's leave-one-out accuracy, for each shuffle of the labels within sites."""
    return np.nanmax(shuffled_cells(cohort, grid, shuffles, seed), axis=1)


def _edges(series: list[np.ndarray], grid: NetworkGrid) -> np.ndarray:
    return clone(grid).fit_transform(series).swapaxes(0, 1)


def _scores(
    cohort: Cohort, grid: NetworkGrid, labellings: list[np.ndarray], splits: list[Split] | None
) -> list[np.ndarray]:
    key = cache_key(settled(grid), "sweep", cohort.digest, splits)
    task, prepare = partial(_score_settings, splits), partial(shared_edges, cohort, grid)
    return execute("sweep", task, labellings, prepare, key)[0]


def _score_settings(splits: list[Split] | None, labels: np.ndarray, features: Any) -> np.ndarray:
    """Shape (settings, predictions); without splits, by leave-one-out."""

    def held_out(edges: np.ndarray) -> np.ndarray:
        if splits is None:
            return LeaveOut(edges, labels).scores
        models = [edge_svm().fit(edges[split.train], labels[split.train]) for split in splits]
        pairs = zip(models, splits, strict=True)
        return np.concatenate([model.decision_function(edges[s.test]) for model, s in pairs])

    with collect_warnings():  # A missing row says that a setting is empty.
        scores = {index: held_out(features[index]) for index in informative_settings(features)}
    missing = np.full_like(next(iter(scores.values())), np.nan)
    return np.array([scores.get(index, missing) for index in range(len(features))])
