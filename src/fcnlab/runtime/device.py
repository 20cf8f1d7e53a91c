"""Where tensors live. torch is imported on use, since a linear model never needs it."""

from typing import TYPE_CHECKING

from fcnlab.errors import InputError

if TYPE_CHECKING:
    import torch

GPU_BYTES_PER_PROCESS = 4 * 2**30


def has_gpu() -> bool:
    """Whether PyTorch finds one."""
    import torch

    return torch.cuda.is_available()


def resolve_device(device: str) -> "torch.device":
    """``"auto"`` is CUDA where there is one, else the CPU."""
    import torch

    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device must be auto, cpu or cuda, got {device!r}.")
    if device == "cuda" and not has_gpu():
        raise InputError(
            "The device cuda was requested, but PyTorch finds no GPU. Use cpu or auto."
        )
    return torch.device("cuda" if device != "cpu" and has_gpu() else "cpu")


def processes_on_gpu() -> int:
    """How many worker processes the GPU's memory holds, each with a context of its own."""
    import torch

    return max(1, torch.cuda.get_device_properties("cuda").total_memory // GPU_BYTES_PER_PROCESS)


def device_name(device: str) -> str:
    """``"cpu"`` or ``"cuda"``. Only a question about the GPU loads torch."""
    return device if device == "cpu" else resolve_device(device).type
