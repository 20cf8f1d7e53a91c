"""Edges that differ between the groups, and how many would by chance."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from fcnlab.cache import cached
from fcnlab.classifiers.edge_svm import t_test
from fcnlab.data import REPORTED_EDGES, Atlas, Cohort
from fcnlab.evaluation import Evaluation
from fcnlab.evaluation.statistics import shuffled_order
from fcnlab.networks import NetworkGrid, correlations, to_edges

#: The level at which Ho-FCN_Tops calls an edge discriminative (its section 4.6).
DISCRIMINATIVE_P = 0.0005


def edge_table(features: np.ndarray, labels: np.ndarray, atlas: Atlas) -> pd.DataFrame:
    r"""A t-test of each column of ``features`` (people, edges), indexed by edge, best first.

    ``first`` and ``second`` are region indices and ``region_1`` and ``region_2`` their names.
    ``d`` is Cohen's, :math:`t \sqrt{1/n_1 + 1/n_0}`, negative where patients are lower. ``q`` is
    the Benjamini-Hochberg false discovery rate over all edges.
    """
    first, second = np.triu_indices(len(atlas), 1)
    t, p = t_test(features, labels)
    table = {
        "first": first,
        "second": second,
        "region_1": atlas.names[first],
        "region_2": atlas.names[second],
        "t": t,
        "d": t * np.sqrt(np.sum(1 / np.bincount(labels))),
        "p": p,
        "q": stats.false_discovery_control(p),
    }
    return pd.DataFrame(table).sort_values("p", kind="stable")


def chance_counts(
    features: np.ndarray,
    labels: np.ndarray,
    permutations: int,
    seed: int = 0,
    sites: ArrayLike | None = None,
) -> np.ndarray:
    """How many edges reach p < 0.0005 under each of several permutations of the labels.

    With ``sites``, labels move within a site, so that a difference between sites counts as chance.
    """
    rng = np.random.default_rng(seed)
    shuffles = np.array(
        [labels[shuffled_order(len(labels), rng, sites)] for _ in range(permutations)]
    ).T
    varying = features[:, np.ptp(features, axis=0) > 0].astype(float)
    # t is a function of the correlation with the label, so one product tests every permutation.
    r = stats.zscore(shuffles).T @ stats.zscore(varying) / len(labels)
    freedom = len(labels) - 2
    critical = stats.t.isf(DISCRIMINATIVE_P / 2, freedom) ** 2
    return np.sum(r**2 > critical / (critical + freedom), axis=1)


def discriminative_edges(
    cohort: Cohort, seed: int = 0, device: str = "auto"
) -> tuple[pd.DataFrame, np.ndarray]:
    """:func:`edge_table` and 999 :func:`chance_counts` of everyone's Ho-FCN_Tops network.

    The setting is the paper's best, fixed beforehand: one tuned on these labels would inflate
    the count.
    """
    features = cached(_paper_setting_edges)(cohort.series, device)
    table = edge_table(features, cohort.labels, cohort.atlas)
    return table, chance_counts(features, cohort.labels, 999, seed, cohort.participants.get("site"))


def selection_frequency(result: Evaluation, method: str, n_edges: int) -> np.ndarray:
    """The share of a k-fold run's training folds in which the t-test kept each edge."""
    kept = [fold["edges"] for fold in result.details[method]]
    return np.bincount(np.concatenate(kept), minlength=n_edges) / len(kept)


def reported_edges(cohort: Cohort) -> pd.DataFrame:
    """:func:`edge_table` rows, on correlations, for HF-BrainGNN's twelve named connections.

    ``q_named`` corrects over those rows alone. An atlas without AAL's names gives no row.
    """
    table = edge_table(to_edges(correlations(cohort.series)), cohort.labels, cohort.atlas)
    wanted = set(map(frozenset, REPORTED_EDGES))
    pairs = map(frozenset, zip(table["region_1"], table["region_2"], strict=True))
    named = table[[pair in wanted for pair in pairs]]
    return named.assign(q_named=stats.false_discovery_control(named["p"]) if len(named) else 1.0)


def _paper_setting_edges(series: list[np.ndarray], device: str) -> np.ndarray:
    networks = NetworkGrid(encoding="embedding", device=device)
    return networks.fit_transform(series)[:, 0]
