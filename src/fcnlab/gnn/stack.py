"""Several networks of one shape as a single batched computation."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state

from fcnlab.gnn.network import Network

#: A generous count of the bytes that training holds per entry of one person's matrix.
BYTES_PER_ENTRY = 64


class _Call(nn.Module):
    """``functional_call`` runs only ``forward``; this makes any function of a network one."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, function: Callable[..., Tensor], *arguments: Any) -> Tensor:
        return function(self.network, *arguments)


class Stack:
    """The networks' weights and buffers with a leading axis, so that a step's operations are few.

    A single network is run as it is.

    Attributes
    ----------
    parameters : list of Tensor
        What to optimise.
    saved : dict
        The tensors of the networks' ``state_dict``, each with a row per network.
    """

    def __init__(self, networks: Sequence[Network]) -> None:
        self.first, self.alone = networks[0], len(networks) == 1
        if self.alone:
            self.parameters: list[Any] = list(self.first.parameters())
            self.saved = {name: value[None] for name, value in self.first.state_dict().items()}
        else:
            parameters, buffers = stack_module_state([_Call(network) for network in networks])
            self.parameters, self.state = list(parameters.values()), parameters | buffers
            self.saved = {
                name: self.state[f"network.{name}"].detach() for name in self.first.state_dict()
            }

    def call(self, function: Callable[..., Tensor], *arguments: Tensor) -> Tensor:
        """``function(network, *rows)`` for each network and its row of each argument, stacked.

        All get the same dropout, as they would alone under one seed.
        """
        if self.alone:
            return function(self.first, *(argument[0] for argument in arguments))[None]
        call = _Call(self.first)

        def one(state: dict[str, Tensor], *rows: Tensor) -> Tensor:
            return functional_call(call, state, (function, *rows))

        return torch.vmap(one, randomness="same")(self.state, *arguments)


def stack_size(people: int, regions: int, device: torch.device) -> int:
    """How many networks to train at once, each on this many people. On a CPU that gains nothing.

    A stack takes an eighth of the GPU's memory, since up to four chapters share it. What happens to
    be free does not count, so that it cannot change a result.
    """
    if device.type == "cpu":
        return 1
    needed = BYTES_PER_ENTRY * people * regions**2
    return max(1, torch.cuda.get_device_properties(device).total_memory // 8 // needed)
