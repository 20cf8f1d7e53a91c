"""The two penalties of the shared topology: the group's, and that for one more person."""

from dataclasses import dataclass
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
    r""":math:`\lambda \sum_{ij} \|(w^1_{ij}, \dots, w^n_{ij})\|_2`: everyone shares the zeros."""

    lam: float
    n_people: int
    couples_people: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_lambda(self.lam)

    @property
    def rho(self) -> float:
        """ADMM's step parameter. It sets the speed, never the solution."""
        return 15 * self.lam / (self.n_people + 10) ** 0.5

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        r"""Write :math:`\arg\min_Z \mathrm{penalty}(Z) + \frac\rho2 \|Z - V\|^2` to ``out``.

        Both have shape (people, regions, regions).
        """
        norms = torch.mul(values, values, out=out).sum(dim=0).sqrt_()
        return torch.mul(values, (1 - self.lam / self.rho / norms).clamp_(min=0), out=out)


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
        self.shrinkage = self.group_norms / (self.group_norms + self.lam / self.rho)

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        return torch.mul(values, self.shrinkage, out=out)
