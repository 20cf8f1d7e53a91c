"""Any method's edges and regions, from its folds' activation patterns."""

import numpy as np
import pandas as pd

from fcnlab.data import Atlas
from fcnlab.networks.correlation import from_edges

#: ``stability`` is the share of folds that have an edge, or a region, in this top share.
TOP_EDGES, TOP_REGIONS = 0.01, 0.1


def named_edges(atlas: Atlas) -> pd.DataFrame:
    """Each edge's regions, as the indices ``first`` and ``second`` and by name."""
    first, second = np.triu_indices(len(atlas), 1)
    names = {"region_1": atlas.names[first], "region_2": atlas.names[second]}
    return pd.DataFrame({"first": first, "second": second, **names})


def important_edges(patterns: np.ndarray, atlas: Atlas) -> pd.DataFrame:
    """The mean ``pattern`` and ``stability`` of each edge that was read, strongest first.

    ``patterns`` is (folds, edges), from ``Evaluation.findings.importances``. A pattern is an edge's
    correlation with the model's score, so it is negative where patients' values are lower.
    """
    stability = _stability(np.abs(patterns), TOP_EDGES)
    table = named_edges(atlas).assign(pattern=patterns.mean(axis=0), stability=stability)
    return table.dropna().sort_values("pattern", key=np.abs, ascending=False, kind="stable")


def important_regions(patterns: np.ndarray, atlas: Atlas) -> pd.DataFrame:
    r"""Each region's ``importance`` and ``stability``, highest first.

    The importance is :math:`(\operatorname{mean}_j a_{ij}^4)^{1/4}` of its edges' patterns, in
    which a few strong edges outweigh many that are noise.
    """
    read = from_edges(np.isfinite(patterns[0]).astype(float)).sum(axis=0)
    totals = np.array([from_edges(np.nan_to_num(fold) ** 4).sum(axis=0) for fold in patterns])
    folds = (totals / np.where(read > 0, read, np.nan)) ** 0.25
    table = pd.DataFrame({"region": atlas.names, "network": atlas.networks})
    table = table.assign(importance=folds.mean(axis=0), stability=_stability(folds, TOP_REGIONS))
    return table.dropna().sort_values("importance", ascending=False, kind="stable")


def _stability(values: np.ndarray, share: float) -> np.ndarray:
    return (values > np.nanquantile(values, 1 - share, axis=1, keepdims=True)).mean(axis=0)
