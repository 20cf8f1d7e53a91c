"""Functional affinity region convolution (HF-BrainGNN Eqs. 3 and 5)."""

import torch
from torch import Tensor, nn


def region_messages(features: Tensor, kernels: Tensor) -> Tensor:
    """Apply each region's own kernel: (batch, regions, in) and (regions, in, out)."""
    return torch.bmm(features.transpose(0, 1), kernels).transpose(0, 1)


class FARConv(nn.Module):
    r"""A graph convolution with a kernel for each region.

    .. math:: W_i = W_{\mathrm{share}} + \sum_k m_{ik} B_k, \qquad
              h_i = \mathrm{ReLU}\Big(W_i x_i + \sum_{j \in N(i)} e_{ij} W_j x_j\Big)

    Parameters
    ----------
    in_features, out_features : int
    memberships : Tensor of shape (regions, K), or None
        :math:`m`. ``None`` leaves the shared kernel alone: the paper's Standard-Conv.
    average : bool
        Divide the sum by the number of neighbours. Not in the paper.
    """

    memberships: Tensor | None

    def __init__(
        self, in_features: int, out_features: int, memberships: Tensor | None, average: bool = False
    ) -> None:
        super().__init__()
        self.average = average
        self.register_buffer("memberships", memberships, persistent=False)
        self.shared = nn.Parameter(torch.empty(in_features, out_features))
        if memberships is not None:
            self.bases = nn.Parameter(torch.empty(memberships.shape[1], in_features, out_features))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw every kernel as ``nn.Linear`` would."""
        bound = len(self.shared) ** -0.5
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)

    def forward(self, features: Tensor, edges: Tensor, present: Tensor | None = None) -> Tensor:
        """(batch, regions, in) to (batch, regions, out).

        ``edges`` (batch, regions, regions) holds :math:`e`. ``present`` (batch, regions) is 1 for
        the regions that pooling kept. The others must have zero features, so that they send
        nothing; what they receive is for the next pooling to ignore.
        """
        if self.memberships is None:
            messages = features @ self.shared
        else:
            kernels = torch.addmm(self.shared.flatten(), self.memberships, self.bases.flatten(1))
            messages = region_messages(features, kernels.view(-1, *self.shared.shape))
        if not self.average:
            return torch.baddbmm(messages, edges, messages).relu_()
        neighbours = edges.sign().abs_()
        degree = (
            neighbours.sum(2, keepdim=True) if present is None else neighbours @ present[..., None]
        )
        return torch.addcmul(messages, edges @ messages, 1 / degree.clamp(min=1)).relu_()

    def extra_repr(self) -> str:
        networks = 0 if self.memberships is None else len(self.bases)
        return f"{self.shared.shape[0]}, {self.shared.shape[1]}, networks={networks}"
