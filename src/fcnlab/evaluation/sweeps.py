"""Plain leave-one-out over network settings (Ho-FCN_Tops Figs. 4 and 5)."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from fcnlab.cache import cached
from fcnlab.classifiers.leave_out import informative_settings
from fcnlab.data import Cohort
from fcnlab.evaluation.nested import leave_one_out_scores
from fcnlab.evaluation.notices import collect_warnings
from fcnlab.networks import NetworkGrid, embedding_size

#: The paper's m = 40, 50, ..., 110 of 116 regions.
EMBEDDING_SHARES = tuple(m / 116 for m in range(40, 111, 10))


def sweep(cohort: Cohort, grid: NetworkGrid) -> pd.DataFrame:
    """A row per setting and person: the setting, ``person``, ``label`` and ``correct``.

    The networks are fitted once on everyone, and picking the best setting from this table uses
    the test labels. It shows how settings differ; it estimates nobody's accuracy. Settings that
    empty everyone's network are left out.
    """
    scores = cached(_scores)(cohort.series, cohort.labels, clone(grid).get_params())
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


def _scores(series: list[np.ndarray], labels: np.ndarray, parameters: dict) -> np.ndarray:
    features = NetworkGrid(**parameters).fit_transform(series).swapaxes(0, 1)
    scores = np.full(features.shape[:2], np.nan)
    with collect_warnings():  # The missing rows say it.
        informative = informative_settings(features)
    scores[informative] = leave_one_out_scores(features, labels)[informative]
    return scores
