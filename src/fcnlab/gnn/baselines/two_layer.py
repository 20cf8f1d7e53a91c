"""The frame that GCN and GAT share."""

from torch import Tensor, nn

from fcnlab.gnn.integration import DROPOUT, HEAD_SIZE, readout
from fcnlab.gnn.network import Network


class TwoLayerNetwork(Network):
    """Two graph layers, then the readout and MLP of HF-BrainGNN, without pooling."""

    def __init__(self, first: nn.Module, second: nn.Module, hidden: int) -> None:
        super().__init__()
        self.first, self.second = first, second
        self.head = nn.Sequential(
            nn.Linear(2 * hidden, HEAD_SIZE),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HEAD_SIZE, 2),
        )

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        """Two tensors of shape (batch, regions, regions) to logits."""
        hidden = self.second(self.first(features, edges).relu(), edges).relu()
        return self.head(readout(hidden, hidden.shape[1]))
