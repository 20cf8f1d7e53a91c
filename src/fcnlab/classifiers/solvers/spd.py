"""Geometry of symmetric positive definite matrices: their mean and its tangent space."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning


def map_eigenvalues(function: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray) -> np.ndarray:
    r""":math:`U f(\Lambda) U^T` for a symmetric matrix :math:`U \Lambda U^T`."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * function(values)) @ vectors.T


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """:math:`M^{-1/2}`, which whitens signals of covariance :math:`M`."""
    return map_eigenvalues(lambda values: values**-0.5, matrix)


def tangent_vectors(matrices: Sequence[np.ndarray], whitening: np.ndarray) -> np.ndarray:
    r"""Lower triangle of each :math:`\log(W \Sigma W)`, shape (people, pairs of regions).

    As in nilearn, the diagonal is divided by :math:`\sqrt 2`, so that a vector's length is
    proportional to the matrix's Frobenius norm.
    """
    lower, scale = _triangle(len(whitening))
    vectors = np.empty((len(matrices), len(scale)))
    for vector, matrix in zip(vectors, matrices, strict=True):
        vector[:] = map_eigenvalues(np.log, whitening @ matrix @ whitening)[lower] * scale
    return vectors


def geometric_mean(
    matrices: Sequence[np.ndarray], tol: float = 1e-7, max_iter: int = 50
) -> tuple[np.ndarray, np.ndarray]:
    r"""The :math:`G` at which :math:`\log(G^{-1/2} \Sigma_s G^{-1/2})` averages zero.

    Riemannian gradient descent with Barzilai-Borwein steps, until the norm of that average over
    its number of entries is below ``tol``: nilearn's rule.

    Returns
    -------
    mean : ndarray, shape (regions, regions)
    vectors : ndarray, shape (people, pairs of regions)
        ``tangent_vectors`` at the mean, which the last pass has computed anyway.
    """
    mean = sum(matrices[1:], matrices[0]) / len(matrices)
    lower, scale = _triangle(len(mean))
    step, previous = 1.0, None
    for iteration in range(1, max_iter + 1):
        whitening = inverse_root(mean)
        vectors = tangent_vectors(matrices, whitening)
        descent = np.zeros_like(mean)
        descent[lower] = descent.T[lower] = vectors.mean(axis=0) / scale
        if np.linalg.norm(descent) / mean.size < tol:
            break
        if iteration == max_iter:
            warnings.warn("The geometric mean has not converged.", ConvergenceWarning, stacklevel=2)
            break
        if previous is not None:
            change = previous - descent
            # The curvature is at least 1, so no useful step is longer.
            step = np.clip(step * np.vdot(previous, change) / np.vdot(change, change), 0.05, 1)
        root = mean @ whitening
        mean = root @ map_eigenvalues(np.exp, step * descent) @ root.T
        previous = descent
    return mean, vectors


def _triangle(regions: int) -> tuple[np.ndarray, np.ndarray]:
    lower = np.tri(regions, dtype=bool)
    return lower, np.where(np.eye(regions), 0.5**0.5, 1)[lower]
