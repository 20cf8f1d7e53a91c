"""The two penalties of the shared topology: the group's, and that for one more person."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor

from fcnlab.errors import InputError


def check_lambda(lam: float) -> float:
    """Refuse a strength that no solver can use."""
    if not 0 < lam < float("inf"):
        raise InputError(f"lambda must be positive and finite, got {lam}.")
    return lam


@dataclass
class GroupL21:
    r""":math:`\lambda \sum_{ij} \|(w^1_{ij}, \dots, w^n_{ij})\|_2`: everyone shares the zeros.

    ``scale``, of shape (regions,), multiplies the :math:`\lambda` of each predicted region.
    """

    lam: float
    n_people: int
    scale: Tensor | float = field(default=1.0, kw_only=True)
    couples_people: ClassVar[bool] = True

    def __post_init__(self) -> None:
        typical = check_lambda(self.lam) * (float(torch.as_tensor(self.scale).mean()) or 1)
        #: ADMM's step parameter. It sets the speed, never the solution.
        self.rho = 15 * typical / (self.n_people + 10) ** 0.5
        self.threshold = self.lam * self.scale / self.rho

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        r"""Write :math:`\arg\min_Z \mathrm{penalty}(Z) + \frac\rho2 \|Z - V\|^2` to ``out``.

        Both have shape (people, regions, regions).
        """
        norms = torch.mul(values, values, out=out).sum(dim=0).sqrt_()
        return torch.mul(values, (1 - self.threshold / norms).clamp_(min=0), out=out)


@dataclass
class FixedTopology(GroupL21):
    r""":math:`\frac\lambda2 \sum_{ij} w_{ij}^2 / g_{ij}`, with :math:`g` a group fit's norms.

    Its gradient :math:`\lambda w_{ij} / g_{ij}` is that of the group penalty for one person. So
    it returns a training person's own weights, and treats a new person in the same way.
    """

    group_norms: Tensor
    couples_people: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shrinkage = self.group_norms / (self.group_norms + self.threshold)

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        return torch.mul(values, self.shrinkage, out=out)
