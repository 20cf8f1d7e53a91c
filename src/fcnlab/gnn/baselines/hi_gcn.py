"""Hi-GCN (Jiang et al. 2020), reconstructed: its released code does not run."""

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from torch import Tensor, nn
from torch_geometric.nn import DenseGCNConv

from fcnlab.gnn.baselines.population import PopulationClassifier, PopulationNetwork
from fcnlab.gnn.graphs import adjacency
from fcnlab.gnn.network import Inputs

REGIONS_PER_CLUSTER = 20
DEPTH = 3


def spectral_clusters(graphs: Tensor) -> Tensor:
    """Each person's cluster memberships, 0 or 1, of shape (people, regions, clusters).

    Ward's method, which needs no seed, groups the rows of the leading eigenvectors.
    """
    n_clusters = max(graphs.shape[-1] // REGIONS_PER_CLUSTER, 2)
    scale = graphs.sum(dim=2).clamp(min=1).rsqrt()
    vectors = torch.linalg.eigh(scale[..., None] * graphs * scale[:, None])[1][..., -n_clusters:]
    embeddings = nn.functional.normalize(vectors, dim=2, eps=1e-4).numpy()
    labels = [fcluster(linkage(rows, "ward"), n_clusters, "maxclust") - 1 for rows in embeddings]
    return nn.functional.one_hot(torch.tensor(np.array(labels)).long(), n_clusters).float()


def eigenpool(features: Tensor, graphs: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
    """Project on each cluster's first Laplacian eigenvector, which is constant; join clusters."""
    eigenvectors = members / members.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
    between = 1 - torch.eye(members.shape[2], device=members.device)
    return eigenvectors.mT @ features, members.mT @ graphs @ members * between


def graph_kernel(first: Tensor, second: Tensor, bandwidth: float) -> Tensor:
    r""":math:`\sum_{ab} w_a w'_b k(q_a, q'_b)` for each pair of people.

    :math:`q_a` is a region's row of correlations and :math:`k` a Gaussian kernel. A person's
    weights, inverse to :math:`\sum_u k(q_a, q_u)`, sum to one.
    """

    def augmented(matrices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Rows whose dot products are the kernel's exponents, and the weights."""
        scaled = matrices / bandwidth
        lengths = -scaled.square().sum(dim=2, keepdim=True) / 2
        left = torch.cat([scaled, lengths, torch.ones_like(lengths)], dim=2)
        right = torch.cat([scaled, torch.ones_like(lengths), lengths], dim=2)
        return left, right, nn.functional.normalize(1 / (left @ right.mT).exp_().sum(dim=2), p=1)

    (left, _, left_weights), (_, right, right_weights) = augmented(first), augmented(second)
    kernel = first.new_zeros(len(first), len(second))
    for person, (rows, weights) in enumerate(zip(left, left_weights, strict=True)):
        others = slice(person + 1 if first is second else None)
        affinities = (right[others] @ rows.T).exp_() @ weights
        kernel[person, others] = (affinities * right_weights[others]).sum(dim=1)
    return kernel + kernel.tril(-1).T if first is second else kernel


class RegionBlock(nn.Module):
    """Three graph convolutions with unit-length outputs, side by side."""

    def __init__(self, in_features: int, hidden: int) -> None:
        super().__init__()
        sizes = [in_features] + [hidden] * (DEPTH - 1)
        self.convolutions = nn.ModuleList(DenseGCNConv(size, hidden) for size in sizes)
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in sizes[1:])

    def forward(self, features: Tensor, graphs: Tensor) -> Tensor:
        """(people, nodes, in) to (people, nodes, 3 * hidden)."""
        outputs = []
        for depth, convolution in enumerate(self.convolutions):
            features = nn.functional.normalize(convolution(features, graphs), dim=2)
            if depth < len(self.norms):
                features = self.norms[depth](features.relu().flatten(0, 1)).view_as(features)
            outputs.append(features)
        return torch.cat(outputs, dim=2)


class HiGCN(PopulationNetwork):
    """A GCN over each person's regions, trained jointly with a GCN over the people."""

    def __init__(self, n_regions: int, hidden: int) -> None:
        super().__init__(2 * DEPTH * hidden, 16)
        self.fine, self.coarse = RegionBlock(n_regions, hidden), RegionBlock(DEPTH * hidden, hidden)

    def embed(self, *nodes: Tensor) -> Tensor:
        """The maxima over regions and, after eigenpooling, over clusters."""
        matrices, graphs, members = nodes
        fine = self.fine(matrices, graphs)
        coarse = self.coarse(*eigenpool(fine, graphs, members))
        return torch.cat([fine.max(dim=1).values, coarse.max(dim=1).values], dim=1)


class HiGCNClassifier(PopulationClassifier):
    """:class:`HiGCN`, with people joined by :func:`graph_kernel` at the median bandwidth."""

    def _fit_nodes(self, matrices: Tensor, labels: np.ndarray) -> None:
        self.bandwidth_ = float(torch.cdist(matrices, matrices.roll(1, dims=0)).median())

    def _inputs(self, matrices: Tensor) -> Inputs:
        graphs = adjacency(matrices)
        return matrices, graphs, spectral_clusters(graphs)

    def _similarity(self, first: Inputs, second: Inputs) -> Tensor:
        return graph_kernel(first[0], second[0], self.bandwidth_)

    def _population_network(self) -> HiGCN:
        return HiGCN(self.n_regions_, self.hidden)
