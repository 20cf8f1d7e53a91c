"""Where tensors live."""

import torch

from fcnlab.errors import InputError


def resolve_device(device: str) -> torch.device:
    """``"auto"`` is CUDA where there is one, else the CPU."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, got {device!r}.")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "The device cuda was requested, but PyTorch finds no GPU. Use cpu or auto."
        )
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def people_per_chunk(matrices: torch.Tensor) -> int:
    """How many of these matrices to work on together: what fits the CPU's cache, or the GPU."""
    if matrices.is_cuda:
        budget = torch.cuda.mem_get_info(matrices.device)[0] // 64
    else:
        budget = 2**20 * torch.get_num_threads()
    return max(1, budget // (4 * matrices.shape[-1] ** 2))
