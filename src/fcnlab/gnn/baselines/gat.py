"""Graph attention network (Veličković et al. 2018)."""

from torch import Tensor
from torch_geometric.nn import DenseGATConv

from fcnlab.gnn.baselines.two_layer import TwoLayerNetwork
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import adjacency
from fcnlab.gnn.network import Inputs

HEADS = 4


class GATClassifier(NeuralClassifier):
    r"""Two layers in which each of four heads weighs a region's neighbours.

    .. math:: h_i = \sum_j \mathrm{softmax}_j\big(\mathrm{LeakyReLU}(a^\top [W x_i \| W x_j])\big)
              W x_j

    :math:`j` runs over the region itself and its neighbours among the strongest 20% of edges.
    """

    def _inputs(self, matrices: Tensor) -> Inputs:
        return matrices, adjacency(matrices)

    def _network(self) -> TwoLayerNetwork:
        per_head = self.hidden // HEADS
        width = per_head * HEADS
        first, second = (DenseGATConv(size, per_head, HEADS) for size in (self.n_regions_, width))
        return TwoLayerNetwork(first, second, width)
