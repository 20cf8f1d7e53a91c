"""Graph convolutional network (Kipf and Welling 2017)."""

from dataclasses import replace

from torch import Tensor
from torch_geometric.nn import DenseGCNConv

from fcnlab.contract import Traits
from fcnlab.gnn.baselines.two_layer import TwoLayerNetwork
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.graphs import adjacency
from fcnlab.gnn.network import Inputs


class GCNClassifier(NeuralClassifier):
    r"""Two layers of :math:`H' = \mathrm{ReLU}(\hat D^{-1/2} \hat A \hat D^{-1/2} H W + b)`.

    :math:`\hat A` is the graph of the strongest 20% of edges, with self-loops.
    """

    def __fcnlab_traits__(self) -> Traits:
        return replace(super().__fcnlab_traits__(), stackable=True)

    def _inputs(self, matrices: Tensor) -> Inputs:
        return matrices, adjacency(matrices)

    def _network(self) -> TwoLayerNetwork:
        first, second = (DenseGCNConv(size, self.hidden) for size in (self.n_regions_, self.hidden))
        return TwoLayerNetwork(first, second, self.hidden)
