"""Differential focus pooling (HF-BrainGNN Eqs. 6-12)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Pooled(NamedTuple):
    """A pooled batch. Regions keep their places, so index i is always the same region."""

    #: (batch, regions, features); zero where a region was dropped.
    features: Tensor
    #: (batch, regions), in [0, 1]; zero where a region was absent before this layer.
    focus: Tensor
    #: (batch, regions); 1 where a region is kept, else 0.
    kept: Tensor


def top_mask(scores: Tensor, keep: int, present: Tensor | None) -> Tensor:
    """1 at each row's ``keep`` highest scores among those present, else 0."""
    scores = scores.detach()
    ranked = scores if present is None else scores.masked_fill(present == 0, -torch.inf)
    return torch.zeros_like(scores).scatter(1, ranked.topk(keep, sorted=False).indices, 1.0)


class DFPool(nn.Module):
    r"""Keep the regions that score high in this person and differ between the groups.

    .. math:: f = H v / \|v\|, \qquad \tilde f = \frac{f - \min f}{\max f - \min f}, \qquad
              D = |F_1 - F_0| \odot \frac{F_1 + F_0}{2}

    :math:`F_c` is the mean of :math:`\tilde f` in class :math:`c`. The ``keep`` regions highest in
    :math:`\tilde f \odot D` go on, their features scaled by :math:`\tilde f`.

    Attributes
    ----------
    difference : Tensor, shape (regions,)
        :math:`D`. All ones, which is plain top-k, until ``update_difference`` is called.
    """

    difference: Tensor

    def __init__(self, n_features: int, n_regions: int, keep: int) -> None:
        super().__init__()
        self.keep = keep
        self.direction = nn.Parameter(torch.empty(n_features))
        self.register_buffer("difference", torch.empty(n_regions))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """A random direction, and no group difference yet."""
        bound = len(self.direction) ** -0.5
        nn.init.uniform_(self.direction, -bound, bound)
        self.difference.fill_(1)

    def focus(self, hidden: Tensor, present: Tensor | None = None) -> Tensor:
        """Eqs. 6 and 7, over each person's present regions: (batch, regions)."""
        scores = hidden @ (self.direction / self.direction.norm())
        if present is None:
            lowest, highest = scores.amin(1, keepdim=True), scores.amax(1, keepdim=True)
            return (scores - lowest) / (highest - lowest + 1e-8)
        hide = (1 - present) * 1e30
        lowest = (scores + hide).amin(1, keepdim=True)
        highest = (scores - hide).amax(1, keepdim=True)
        return (scores - lowest) / (highest - lowest + 1e-8) * present

    def update_difference(self, focus: Tensor, present: Tensor | None, labels: Tensor) -> None:
        """Eqs. 8 and 9, from the focus scores of training people.

        A region is averaged over those who still have it, and gets zero if a class has nobody.
        """
        classes = torch.stack([1 - labels, labels]).to(focus.dtype)
        counts = classes @ (torch.ones_like(focus) if present is None else present)
        controls, patients = classes @ focus / counts.clamp(min=1)
        difference = (patients - controls).abs() * (patients + controls) / 2
        self.difference.copy_(difference * (counts.amin(dim=0) > 0))

    def forward(self, hidden: Tensor, present: Tensor | None = None) -> Pooled:
        """Eqs. 10-12, for ``hidden`` of shape (batch, regions, features). Takes no label."""
        focus = self.focus(hidden, present)
        # The floor lets the focus score rank the regions whose D is zero.
        kept = top_mask(focus.detach() * self.difference.clamp(min=1e-12), self.keep, present)
        return Pooled(hidden * (focus * kept)[..., None], focus, kept)

    def extra_repr(self) -> str:
        return f"{len(self.direction)}, keep={self.keep}"
