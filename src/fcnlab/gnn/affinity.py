"""Where each region sits among the functional networks (HF-BrainGNN Eqs. 1-4)."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from fcnlab.data import Atlas

ENCODING_SIZE = 6


def regional_affinity(atlas: Atlas) -> np.ndarray:
    r""":math:`\alpha_i = [d_{i1}, \dots, d_{iK}, \sin c_i, \cos c_i]` (Eqs. 1 and 2).

    :math:`c_i` is a region's centred position over the largest absolute coordinate, and
    :math:`d_{ik}` its distance to the centroid of network :math:`k`; :math:`\tau = 1`. Networks
    are in alphabetical order. Shape (regions, K + 6).
    """
    atlas.require_coordinates("HF-BrainGNN")
    positions = atlas.coordinates - atlas.coordinates.mean(axis=0)
    positions = positions / np.abs(positions).max()
    centroids = [positions[atlas.networks == name].mean(0) for name in np.unique(atlas.networks)]
    return np.hstack([cdist(positions, centroids), np.sin(positions), np.cos(positions)])


def network_memberships(affinity: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    r""":math:`\mathrm{softmax}_k(-d_{ik} / T)`, the weights of Eq. 3. Shape (regions, K).

    As published, :math:`T = 1`, and the weights are nearly equal.
    """
    return softmax(-affinity[:, :-ENCODING_SIZE] / temperature, axis=1)


def edge_gate(affinity: np.ndarray, standardise: bool = False) -> np.ndarray:
    r""":math:`\sigma(\alpha_i^\top \alpha_j)`, the factor of Eq. 4. Shape (regions, regions).

    As published it is close to 1 everywhere. ``standardise`` repairs that: it z-scores each
    column of the affinity and divides the product by the root of their number.
    """
    if not standardise:
        return expit(affinity @ affinity.T)
    scores = (affinity - affinity.mean(axis=0)) / np.maximum(affinity.std(axis=0), 1e-12)
    return expit(scores @ scores.T / np.sqrt(affinity.shape[1]))
