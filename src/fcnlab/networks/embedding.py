"""Two ways to describe a region by its place in a low-order network."""

import torch
from torch import Tensor

from fcnlab.errors import InputError

#: Eigenvalues closer than this are one repeated eigenvalue.
TIE = 1e-9
PAPER_EMBEDDING_SHARE = 80 / 116


def embedding_size(regions: int, share: float = PAPER_EMBEDDING_SHARE) -> int:
    """A share of the regions, by default the paper's 80 of 116."""
    return min(max(round(share * regions), 1), regions - 1)


def cope_spectrum(networks: Tensor) -> tuple[Tensor, Tensor]:
    r"""Ascending eigenvalues, and eigenvectors in columns, of :math:`L = (I - H)(I - H)^\top`."""
    residual = torch.eye(networks.shape[-1], device=networks.device) - networks.double()
    return torch.linalg.eigh(residual @ residual.mT)


def check_embedding_size(n_components: int, regions: int) -> None:
    """With as many dimensions as regions, every high-order network would be empty."""
    if not 0 < n_components < regions:
        raise InputError(
            f"n_components must be between 1 and {regions - 1} for {regions} regions, "
            f"got {n_components}."
        )


def embedding_gram(networks: Tensor, n_components: int) -> Tensor:
    r""":math:`E^\top E` of the correlation-preserving embedding (Ho-FCN_Tops Eqs. 7-9).

    .. math:: \min_E \mathrm{tr}(E L E^\top), \qquad E E^\top = \tfrac{p}{m} I

    The rows of :math:`E` are the :math:`m` lowest eigenvectors of :math:`L`, scaled. Their signs
    and rotations cancel in :math:`E^\top E`, which is all that Eq. 10 needs. If the cut falls
    inside a repeated eigenvalue, as in a nearly empty network, its eigenvectors share the places
    left equally, so that the result does not depend on the eigensolver.

    Parameters
    ----------
    networks : Tensor, shape (people, p, p)
    n_components : int
        :math:`m`, below :math:`p`.

    Returns
    -------
    Tensor of float64, shape (people, p, p)
    """
    regions = networks.shape[-1]
    check_embedding_size(n_components, regions)
    values, vectors = cope_spectrum(networks)
    gap = values - values[:, n_components - 1, None]
    below, tied = (gap < -TIE).double(), (gap.abs() <= TIE).double()
    places = (n_components - below.sum(dim=1, keepdim=True)) / tied.sum(dim=1, keepdim=True)
    shares = (below + places * tied) * (regions / n_components)
    return (vectors * shares[:, None]) @ vectors.mT


def profile_gram(networks: Tensor) -> Tensor:
    """Correlations between the columns of each network: the input of "+ SR".

    An all-zero column stays zero. Shape (people, regions, regions).
    """
    profiles = networks.double()
    profiles = torch.nn.functional.normalize(profiles - profiles.mean(dim=1, keepdim=True), dim=1)
    return profiles.mT @ profiles
