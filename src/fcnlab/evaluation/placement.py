"""Which parts of an estimator work on a GPU."""

from typing import Any

from sklearn.base import clone

from fcnlab.contract.declaring import parts, traits
from fcnlab.contract.plan import plan_of
from fcnlab.runtime.device import resolve_device


def settled(estimator: Any, leave_one_out: bool | None = None) -> Any:
    """A clone in which each part's ``device`` is the one on which it will work.

    Given the protocol's kind, ``auto`` takes the GPU only for work that serves all folds at once:
    shared features, and a stack of networks. What each fold fits alone is too small to fill a GPU,
    and stays on the CPU, where every core can take a fold.
    """
    model, alone = clone(estimator), set()
    if leave_one_out is not None and not (plan := plan_of(model, leave_one_out)).together:
        alone = set(map(id, parts(plan.fitted_per_fold)))
    for part in filter(_has_device, parts(model)):
        stays = "cuda" not in traits(part).devices or (part.device == "auto" and id(part) in alone)
        part.device = "cpu" if stays else resolve_device(part.device).type
    return model


def on_gpu(estimator: Any) -> bool:
    """Whether any part of a settled estimator, or of a list of them, works on CUDA."""
    return any(part.device == "cuda" for part in filter(_has_device, parts(estimator)))


def _has_device(part: Any) -> bool:
    return hasattr(part, "device") and bool(traits(part).devices)
