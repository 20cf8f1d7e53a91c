"""Group differences in each edge's correlation, adjusted for covariates."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fcnlab.data import Cohort
from fcnlab.data.covariates import covariate_matrix
from fcnlab.data.disclosure import FEWEST
from fcnlab.evaluation.shuffles import shuffled_order
from fcnlab.evaluation.significance import permutation_p
from fcnlab.networks import correlations, to_edges
from fcnlab.runtime.progress import progress

#: The p below which an edge may join a component of the network-based statistic.
COMPONENT_P = 0.001


def edge_differences(
    cohort: Cohort, covariates: pd.DataFrame, permutations: int = 0, seed: int = 0
) -> pd.DataFrame:
    r"""Least squares of :math:`\operatorname{artanh} r = \beta\, y + B^\top c` for each edge.

    A row per edge, in the order of ``to_edges``: ``difference`` (:math:`\beta`, patients minus
    controls), ``t``, ``p``, and Benjamini and Hochberg's ``q``. The standard errors are HC2, with
    the degrees of freedom of Bell and McCaffrey (2002), so sites and groups may differ in noise.

    :math:`\beta` is a weighted sum :math:`\sum_i a_i z_i` over people, in which someone counts
    only as far as the covariates leave their diagnosis open. Each group's side of it is worth
    :math:`(\sum a_i^2)^2 / \sum a_i^4` people. If either is worth fewer than five there is no row:
    a test would rest on a few people, and the differences would be their own networks.

    With ``permutations``, edges below p = 0.001 that share regions form a ``component``, whose
    ``component_p`` compares its number of edges with the largest in each shuffle (Zalesky et al.
    2010). The residuals under the covariates are shuffled within sites (Freedman and Lane 1983).
    """
    basis = orth(np.c_[np.ones(len(cohort)), covariate_matrix(covariates, covariates)], 1e-8)
    group = cohort.labels - basis @ (basis.T @ cohort.labels)
    spare = len(cohort) - basis.shape[1] - 1
    if spare < 3 or min(_worth(group[cohort.labels == side]) for side in (0, 1)) < FEWEST:
        return pd.DataFrame(columns=["difference", "t", "p", "q"], dtype=float)
    edges = np.arctanh(to_edges(correlations(cohort.series)).clip(-0.9999, 0.9999))
    edges -= basis @ (basis.T @ edges)
    contrast, design = group / (group @ group), np.c_[basis, group / np.linalg.norm(group)]
    leverage = (design**2).sum(axis=1)
    weights = contrast**2 / np.maximum(1 - leverage, 1e-6)
    # The variance estimate's squared mean over half its variance, were everyone's noise the same.
    spread = weights**2 @ (1 - 2 * leverage) + np.sum(((design.T * weights) @ design) ** 2)
    freedom = (weights @ (1 - leverage)) ** 2 / spread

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


def _worth(shares: np.ndarray) -> float:
    """How many people of equal weight would spread a sum's variance as evenly as these do."""
    variances = shares.round(8) ** 2  # Where the covariates give the diagnosis, rounding is left.
    return round(variances.sum() ** 2 / (variances @ variances), 4) if variances.any() else 0


def _components(passing: np.ndarray, regions: int) -> np.ndarray:
    """The connected component of each passing edge."""
    first, second = (ends[passing] for ends in np.triu_indices(regions, 1))
    graph = coo_array((np.ones(len(first)), (first, second)), (regions, regions))
    return connected_components(graph, directed=False)[1][first]
