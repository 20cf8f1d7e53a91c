"""A device that is not the CPU as far as torch can tell, and computes on it all the same.

It shows that tensors are moved where they must be. It says nothing of a GPU's speed or rounding.
"""

from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.optim.adam import adam
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

LABEL, aten = torch.device("meta"), torch.ops.aten
#: As on CUDA, these take their indices, or their source, from the CPU.
MAY_MIX = {aten.copy_, aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}


class Elsewhere(torch.Tensor):
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        wrapper = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=LABEL, **layout
        )
        wrapper.values_on_cpu = values
        return wrapper

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError("A tensor was left on the stand-in device.")

    def tolist(self):
        return self.cpu().tolist()

    def __deepcopy__(self, memo):
        return self.detach().clone().requires_grad_(self.requires_grad)


class Computing(TorchDispatchMode):
    """Runs each operation on the CPU, refuses a mixture of devices, and counts all but views."""

    operations = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        there = [isinstance(each, Elsewhere) for each in tensors]
        stays = kwargs["device"] == LABEL if kwargs.get("device") else any(there)
        if not (stays or any(there)):
            return func(*args, **kwargs)
        here = [each for each in tensors if each.ndim and not isinstance(each, Elsewhere)]
        may_mix = func.overloadpacket in MAY_MIX and (there[0] or func is aten.copy_.default)
        if here and any(there) and not may_mix:
            raise RuntimeError(f"{func} got tensors on two devices.")
        self.operations += not (func.is_view or func is aten._unsafe_view.default)
        plain, options = tree_map_only(Elsewhere, lambda t: t.values_on_cpu, (args, kwargs))
        result = func(*plain, **options | ({"device": "cpu"} if kwargs.get("device") else {}))
        if not stays or (func is aten.copy_.default and not there[0]):
            return result
        wrapped = tree_map_only(torch.Tensor, Elsewhere, result)
        return return_and_correct_aliasing(func, args, kwargs, wrapped)


class Relabelling(TorchFunctionMode):
    """Sends whatever asks for CUDA to the stand-in."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        def relabel(value):
            is_device = isinstance(value, str | torch.device)
            return LABEL if is_device and str(value) == "cuda" else value

        if func is torch.device:
            return func(*args, **kwargs or {})
        args, kwargs = tuple(map(relabel, args)), tree_map(relabel, kwargs or {})
        if func is torch.Tensor.new_tensor:
            func, args, kwargs = torch.tensor, args[1:], {"device": args[0].device}
        if func in (torch.tensor, torch.as_tensor) and kwargs.get("device") == LABEL:
            return func(*args, **kwargs | {"device": None}).to(LABEL)
        return func(*args, **kwargs)


class UnfusedAdam(torch.optim.Adam):
    def __init__(self, *args, fused=None, **kwargs):
        super().__init__(*args, foreach=True, **kwargs)


def unfused(*args, fused, **kwargs):
    """Unlike the fused form, this one keeps its step counts on the CPU."""
    counts = [count.cpu() for count in args[5]]
    adam(*args[:5], counts, foreach=True, **kwargs)
    torch._foreach_add_(args[5], 1)


@contextmanager
def stand_in():
    """Within this, fcnlab finds a GPU. Yields what counts the device's operations."""
    memory = SimpleNamespace(total_memory=80 * 2**30)
    with (
        patch("fcnlab.runtime.device.has_gpu", lambda: True),
        patch("torch.cuda.get_device_properties", lambda device: memory),
        patch("torch.random.fork_rng", partial(lambda fork, _: fork([]), torch.random.fork_rng)),
        patch("torch.optim.Adam", UnfusedAdam),
        patch("fcnlab.gnn.adam.adam", unfused),
        patch("torch.inference_mode", torch.no_grad),
        Relabelling(),
        Computing() as computing,
    ):
        yield computing
