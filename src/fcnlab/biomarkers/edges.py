"""Edges that differ between the groups, and how many would by chance."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from fcnlab.biomarkers.importance import named_edges
from fcnlab.classifiers.edge_svm import t_test
from fcnlab.data import REPORTED_EDGES, Atlas, Cohort
from fcnlab.evaluation import Evaluation, permutation_p
from fcnlab.evaluation.shuffles import shuffled_order
from fcnlab.networks import correlations, to_edges

#: The level at which Ho-FCN_Tops calls an edge discriminative (its section 4.6).
DISCRIMINATIVE_P = 0.0005
SHUFFLES = 999


def edge_table(features: np.ndarray, labels: np.ndarray, atlas: Atlas) -> pd.DataFrame:
    r"""A t-test of each column of ``features`` (people, edges), indexed by edge, best first.

    ``first`` and ``second`` are region indices and ``region_1`` and ``region_2`` their names.
    ``d`` is Cohen's, :math:`t \sqrt{1/n_1 + 1/n_0}`, negative where patients are lower, with the
    95% interval ``low`` to ``high``. ``q`` is the Benjamini-Hochberg false discovery rate over all
    edges. These hold for features that are roughly normal, such as correlations.
    """
    t, p = t_test(features, labels)
    inverse_sizes, freedom = np.sum(1 / np.bincount(labels)), len(labels) - 2
    d = t * np.sqrt(inverse_sizes)
    reach = stats.t.isf(0.025, freedom) * np.sqrt(inverse_sizes + d**2 / (2 * freedom))
    table = {
        "t": t,
        "d": d,
        "low": d - reach,
        "high": d + reach,
        "p": p,
        "q": stats.false_discovery_control(p),
    }
    return named_edges(atlas).assign(**table).sort_values("p", kind="stable")


def shuffled_t(
    features: np.ndarray, labels: np.ndarray, permutations: int, seed: int, sites: ArrayLike | None
) -> np.ndarray:
    """Each edge's absolute t under shuffles of the labels within sites: (permutations, edges)."""
    rng = np.random.default_rng(seed)
    shuffles = [labels[shuffled_order(len(labels), rng, sites)] for _ in range(permutations)]
    varying = np.ptp(features, axis=0) > 0
    # t is a function of the correlation with the label, so one product tests every permutation.
    r = np.zeros((permutations, len(varying)))
    if varying.any():
        scores = stats.zscore(features[:, varying].astype(float))
        r[:, varying] = stats.zscore(shuffles, axis=1) @ scores / len(labels)
    return np.abs(r) * np.sqrt((len(labels) - 2) / np.maximum(1 - r**2, 1e-12))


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
    return _passing(shuffled_t(features, labels, permutations, seed, sites), len(labels))


def edges_against_shuffles(
    cohort: Cohort, seed: int = 0, device: str = "auto"
) -> tuple[pd.DataFrame, np.ndarray]:
    """:func:`edge_table` of Ho-FCN_Tops' networks, and each edge's absolute t in 999 shuffles.

    The setting is the paper's best, fixed beforehand: one tuned on these labels would flatter it.
    These edges are mostly zeros, for which the t distribution does not hold. So ``p`` only serves
    the paper's cut-off, ``q`` comes from the shuffles, and ``d`` has no interval.
    """
    from fcnlab.networks import NetworkGrid  # These load torch, which the rest does not need.
    from fcnlab.sweeps import shared_edges

    [features] = shared_edges(cohort, NetworkGrid(encoding="embedding", device=device))
    table = edge_table(features, cohort.labels, cohort.atlas).drop(columns=["low", "high"])
    null = shuffled_t(features, cohort.labels, SHUFFLES, seed, cohort.participants.get("site"))
    q = stats.false_discovery_control(permutation_p(table["t"].abs(), null.ravel()))
    # No edge is a discovery unless the best one beats the best of the shuffles.
    gate = permutation_p(table["t"].abs().max(), null.max(axis=1))
    return table.assign(q=np.maximum(q, gate)), null


def discriminative_edges(
    cohort: Cohort, seed: int = 0, device: str = "auto"
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table of :func:`edges_against_shuffles`, and its :func:`chance_counts`."""
    table, null = edges_against_shuffles(cohort, seed, device)
    return table, _passing(null, len(cohort))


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


def _passing(t: np.ndarray, people: int) -> np.ndarray:
    return np.sum(t > stats.t.isf(DISCRIMINATIVE_P / 2, people - 2), axis=1)
