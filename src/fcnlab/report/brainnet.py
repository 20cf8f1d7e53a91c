"""BrainNet Viewer's files: six columns a node, and a matrix of edges, with no headers."""

import numpy as np
import pandas as pd

from fcnlab.data import Atlas
from fcnlab.networks.correlation import from_edges


def node_file(atlas: Atlas, sizes: pd.Series) -> str:
    """x, y, z, the network's number as colour, a size up to 5, and a label without spaces."""
    table = atlas.table[["x", "y", "z"]].assign(
        colour=np.unique(atlas.networks, return_inverse=True)[1] + 1,
        size=5 * sizes / (sizes.max() or 1),
        label=atlas.table["name"].str.replace(r"[^\w.]", "_", regex=True),
    )
    return table.fillna(0).to_csv(
        None, sep="\t", header=False, index=False, float_format="%.4g", lineterminator="\n"
    )


def edge_file(edges: np.ndarray) -> str:
    """The symmetric matrix, with zero for an edge that has no value."""
    rows = from_edges(np.nan_to_num(edges))
    return "".join("\t".join(f"{value:.4g}" for value in row) + "\n" for row in rows)
