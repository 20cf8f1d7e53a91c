"""Plain leave-one-out over network settings (Ho-FCN_Tops Figs. 4 and 5)."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from fcnlab.cache import cached
from fcnlab.classifiers.leave_out import informative_settings
from fcnlab.data import Cohort
from fcnlab.evaluation.nested import leave_one_out_scores
from fcnlab.evaluation.notices import collect_warnings
from fcnlab.evaluation.statistics import site_shuffles
from fcnlab.networks import NetworkGrid, embedding_size
from fcnlab.progress import progress

#: The paper's m = 40, 50, ..., 110 of 116 regions.
EMBEDDING_SHARES = tuple(m / 116 for m in range(40, 111, 10))


def sweep(cohort: Cohort, grid: NetworkGrid) -> pd.DataFrame:
    """A row per setting and person: the setting, ``person``, ``label`` and ``correct``.

    The networks are fitted once on everyone, and picking the best setting from this table uses
    the test labels. It shows how settings differ; it estimates nobody's accuracy. Settings that
    empty everyone's network are left out.
    """
    [scores] = cached(_scores)(cohort.series, [cohort.labels], clone(grid).get_params())
    people = pd.DataFrame({"person": np.arange(len(cohort)), "label": cohort.labels})
    table = grid.settings.merge(people, how="cross")
    return table.assign(correct=(scores.ravel() > 0) == table["label"])[~np.isnan(scores.ravel())]


def embedding_sweep(cohort: Cohort, grid: NetworkGrid) -> pd.DataFrame:
    """:func:`sweep` at each of the paper's embedding sizes, with a column ``m``."""
    shares = {embedding_size(len(cohort.atlas), share): share for share in EMBEDDING_SHARES}
    return pd.concat(
        sweep(cohort, clone(grid).set_params(embedding_share=share)).assign(m=size)
        for size, share in shares.items()
    )


def shuffled_best_cells(
    cohort: Cohort, grid: NetworkGrid, shuffles: int, seed: int = 0
) -> np.ndarray:
    """The accuracy of :func:`sweep`'s best setting, for each shuffle of the labels within sites.

    This is how good the best cell looks when there is nothing to find.
    """
    labels = np.array([shuffled.labels for shuffled in site_shuffles(cohort, shuffles, seed)])
    with collect_warnings():  # On shuffled labels, often no edge passes.
        scores = cached(_scores)(cohort.series, labels, clone(grid).get_params())
    correct = ((scores > 0) == labels[:, None]) & ~np.isnan(scores)
    return correct.mean(axis=2).max(axis=1)


def _scores(series: list[np.ndarray], labellings: Any, parameters: dict) -> np.ndarray:
    """Shape (labellings, settings, people); NaN where a setting empties every network."""
    features = NetworkGrid(**parameters).fit_transform(series).swapaxes(0, 1)
    scores = np.full((len(labellings), *features.shape[:2]), np.nan)
    with collect_warnings():  # The missing rows say it.
        informative = informative_settings(features)
    for target, labels in zip(scores, progress(labellings, "leave-one-out"), strict=True):
        target[informative] = leave_one_out_scores(features, labels)[informative]
    return scores
