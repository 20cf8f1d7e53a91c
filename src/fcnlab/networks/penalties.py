"""The penalties: all that differs between this package's regression problems."""

from dataclasses import dataclass, field
from typing import ClassVar

import torch
from torch import Tensor


@dataclass
class Penalty:
    r"""A convex penalty of strength ``lam``, added to :math:`\frac12 \|X - XW\|_F^2`."""

    lam: float
    #: Divides ``rho``.
    stride: float = field(default=1.0, kw_only=True)
    couples_people: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not 0 < self.lam < float("inf"):
            raise ValueError(f"lambda must be positive and finite, got {self.lam}.")

    @property
    def rho(self) -> float:
        """ADMM's step parameter. It sets the speed, never the solution."""
        raise NotImplementedError

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        r"""Write :math:`\arg\min_Z \mathrm{penalty}(Z) + \frac\rho2 \|Z - V\|^2` to ``out``.

        Both have shape (people, regions, regions).
        """
        raise NotImplementedError


class L1(Penalty):
    r""":math:`\lambda \sum_{ij} |w_{ij}|`: each person gets their own zeros."""

    @property
    def rho(self) -> float:
        return 4.5 * self.lam / self.stride

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
        threshold = self.lam / self.rho
        return torch.sub(values, torch.clamp(values, -threshold, threshold, out=out), out=out)


@dataclass
class GroupL21(Penalty):
    r""":math:`\lambda \sum_{ij} \|(w^1_{ij}, \dots, w^n_{ij})\|_2`: everyone shares the zeros."""

    n_people: int
    couples_people: ClassVar[bool] = True

    @property
    def rho(self) -> float:
        return 15 * self.lam / (self.n_people + 10) ** 0.5 / self.stride

    def prox(self, values: Tensor, out: Tensor) -> Tensor:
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
