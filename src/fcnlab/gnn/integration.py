"""The hierarchical integration classifier (HF-BrainGNN Eqs. 13-16)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

HEAD_SIZE = 32
DROPOUT = 0.5


def readout(features: Tensor, count: int) -> Tensor:
    r""":math:`\mathrm{mean}(X) \,\|\, \max(X)` over ``count`` kept regions (Eq. 13).

    ``features`` (batch, regions, width) are non-negative, and zero for dropped regions, which
    therefore change neither sum nor maximum. Shape (batch, 2 * width).
    """
    # On the CPU, pooling over this view finds the maxima several times faster than argmax.
    channels_last = features.detach().contiguous()[:, None].permute(0, 3, 1, 2)
    _, where = nn.functional.max_pool2d(channels_last, (1, features.shape[1]), return_indices=True)
    highest = features.gather(1, where.flatten(1)[:, None])
    return torch.cat([features.sum(dim=1) / count, highest.flatten(1)], dim=1)


class HierarchicalIntegration(nn.Module):
    r"""Classify from a learned mixture of every layer's readout.

    .. math:: \Psi = \sum_l \mathrm{softmax}(e)_l \, \mathrm{Proj}_l(S^{(l)}), \qquad
              \mathrm{logits} = \mathrm{MLP}(\Psi)
    """

    def __init__(self, width: int, n_layers: int) -> None:
        super().__init__()
        self.importance = nn.Parameter(torch.zeros(n_layers))
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(n_layers))
        self.hidden = nn.Linear(width, HEAD_SIZE)
        self.output = nn.Linear(HEAD_SIZE, 2)

    def forward(self, readouts: Sequence[Tensor], noise: Tensor | None = None) -> Tensor:
        """Readouts of shape (batch, width) to logits (batch, 2).

        In training, ``noise`` (batch, 32), uniform on [0, 1), says which units drop out. It is an
        argument so that models trained as a stack each follow their own seed.
        """
        layers = zip(self.projections, readouts, strict=True)
        projected = torch.stack([project(layer) for project, layer in layers], dim=2)
        hidden = self.hidden(projected @ self.importance.softmax(dim=0)).relu_()
        if noise is not None:
            hidden = hidden * ((noise >= DROPOUT) / (1 - DROPOUT))
        return self.output(hidden)
