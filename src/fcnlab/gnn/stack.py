"""Run one method of several networks of the same shape as a single batched computation."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from fcnlab.gnn.network import Network


class _Call(nn.Module):
    """``functional_call`` runs only ``forward``; this makes any function of a network one."""

    def __init__(self, network: Network, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network = network
        self.function = function

    def forward(self, *arguments: Any) -> Tensor:
        return self.function(self.network, *arguments)


def call_stacked(
    networks: Sequence[Network], function: Callable[..., Tensor], *arguments: Tensor
) -> Tensor:
    """``function(network, *rows)`` for each network and its row of each argument, stacked.

    Gradients reach each network's own parameters. Without gradients, buffers that the function
    updates in place are written back.
    """
    if len(networks) == 1:
        return function(networks[0], *(argument[0] for argument in arguments))[None]
    calls = [_Call(network, function) for network in networks]
    states = [dict(call.named_parameters()) | dict(call.named_buffers()) for call in calls]
    stacked = {name: torch.stack([state[name] for state in states]) for name in states[0]}
    result = torch.vmap(lambda state, *rows: functional_call(calls[0], state, rows))(
        stacked, *arguments
    )
    if not torch.is_grad_enabled():
        for name in dict(calls[0].named_buffers()).keys() & calls[0].state_dict().keys():
            for state, updated in zip(states, stacked[name], strict=True):
                state[name].copy_(updated)
    return result
