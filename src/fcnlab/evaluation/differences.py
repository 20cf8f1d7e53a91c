"""Group differences in each edge's correlation, adjusted for covariates."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fcnlab.data import Cohort
from fcnlab.data.covariates import covariate_matrix
from fcnlab.evaluation.shuffles import shuffled_order
from fcnlab.evaluation.significance import permutation_p
from fcnlab.networks import correlations, to_edges
from fcnlab.runtime.progress import progress

#: The p below which an edge may join a component of the network-based statistic.
COMPONENT_P = 0.001
#: Below this share of its variance left by the covariates, the diagnosis is one of them.
LEAST_LEFT = 0.02


def edge_differences(
    cohort: Cohort, covariates: pd.DataFrame, permutations: int = 0, seed: int = 0
) -> pd.DataFrame:
    r"""Least squares of :math:`\operatorname{artanh} r = \beta\, y + B^\top c` for each edge.

    A row per edge, in the order of ``to_edges``: ``difference`` (:math:`\beta`, patients minus
    controls), ``t``, ``p``, and Benjamini and Hochberg's ``q``. No row if the covariates
    determine the diagnosis. The standard errors are HC2, so sites and groups may differ in noise.

    With ``permutations``, edges below p = 0.001 that share regions form a ``component``, whose
    ``component_p`` compares its number of edges with the largest in each shuffle (Zalesky et al.
    2010). The residuals under the covariates are shuffled within sites (Freedman and Lane 1983).
    """
    basis = orth(np.c_[np.ones(len(cohort)), covariate_matrix(covariates, covariates)], 1e-8)
    group = cohort.labels - basis @ (basis.T @ cohort.labels)
    freedom = len(cohort) - basis.shape[1] - 1
    if group.var() < LEAST_LEFT * cohort.labels.var() or freedom < 3:
        return pd.DataFrame(columns=["difference", "t", "p", "q"], dtype=float)
    edges = np.arctanh(to_edges(correlations(cohort.series)).clip(-0.9999, 0.9999))
    edges -= basis @ (basis.T @ edges)
    contrast = group / (group @ group)
    weights = contrast**2 / np.maximum(1 - (basis**2).sum(axis=1) - group * contrast, 1e-6)
    # Satterthwaite's degrees of freedom: a small group estimates its own noise badly.
    freedom = min(freedom, weights.sum() ** 2 / (weights**2).sum())

    def test(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = contrast @ values
        residuals = values - basis @ (basis.T @ values) - np.outer(group, slope)
        return slope, slope / np.sqrt(np.maximum(weights @ residuals**2, 1e-20))

    difference, t = test(edges)
    p = 2 * stats.t.sf(np.abs(t), freedom)
    table = pd.DataFrame(
        {"difference": difference, "t": t, "p": p, "q": stats.false_discovery_control(p)}
    )
    if not permutations:
        return table
    limit, regions = stats.t.isf(COMPONENT_P / 2, freedom), len(cohort.atlas)
    rng, sites, largest = np.random.default_rng(seed), cohort.participants.get("site"), []
    for _ in progress(range(permutations), "network-based statistic"):
        passing = np.abs(test(edges[shuffled_order(len(cohort), rng, sites)])[1]) > limit
        largest.append(np.bincount(_components(passing, regions)).max(initial=0))
    component = pd.Series(_components(np.abs(t) > limit, regions), table.index[np.abs(t) > limit])
    sizes = component.map(component.value_counts())
    return table.assign(
        component=component, component_p=pd.Series(permutation_p(sizes, largest), sizes.index)
    )


def _components(passing: np.ndarray, regions: int) -> np.ndarray:
    """The connected component of each passing edge."""
    first, second = (ends[passing] for ends in np.triu_indices(regions, 1))
    graph = coo_array((np.ones(len(first)), (first, second)), (regions, regions))
    return connected_components(graph, directed=False)[1][first]
