"""PyTorch's Adam through its functional form, since the class takes over a second to import."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """The steps of ``torch.optim.Adam``, for all weights in one fused operation."""

    def __init__(self, weights: Sequence[Tensor], weight_decay: float) -> None:
        self.weight_decay = weight_decay
        #: Each weight, the running means of its gradient and of that squared, and its step count.
        self.states = [
            (
                each,
                torch.zeros_like(each),
                torch.zeros_like(each),
                each.new_zeros((), dtype=torch.float32),
            )
            for each in weights
        ]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move each weight that has a gradient, and clear that gradient."""
        moving = [state for state in self.states if state[0].grad is not None]
        weights, means, squares, counts = map(list, zip(*moving, strict=True))
        adam(
            weights, [each.grad for each in weights], means, squares, [], counts, fused=True,
            amsgrad=False, beta1=0.9, beta2=0.999, lr=learning_rate,
            weight_decay=self.weight_decay, eps=1e-8, maximize=False,
        )  # fmt: skip
        for each in weights:
            each.grad = None
