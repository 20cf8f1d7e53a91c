"""Ridge regression that penalises a feature less the better it separates the groups."""

import numpy as np
from scipy.linalg import solve


def adaptive_ridge(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    r"""Minimise :math:`\|y - X w\|^2 + \lambda \sum_j w_j^2 / v_j` for centred :math:`X, y`.

    :math:`v_j = 1 + n r_j^2`, where :math:`r_j` is feature :math:`j`'s correlation with the
    labels. The solution is :math:`V X^T (X V X^T + \lambda I)^{-1} y`, with :math:`\lambda` the
    mean diagonal of :math:`X V X^T`.

    Parameters
    ----------
    features : ndarray, shape (people, features)
    labels : ndarray, shape (people,)
        0 or 1, both present.

    Returns
    -------
    ndarray, shape (features,)
    """
    centred, targets = features - features.mean(axis=0), labels - labels.mean()
    squares = np.einsum("ij,ij->j", centred, centred)
    if not squares.any():
        return np.zeros(len(squares))
    evidence = (targets @ centred) ** 2 / (targets.var() * np.where(squares > 0, squares, 1))
    prior_scale = np.sqrt(1 + evidence)
    centred *= prior_scale
    kernel = centred @ centred.T
    kernel += kernel.diagonal().mean() * np.eye(len(kernel))
    return prior_scale * (solve(kernel, targets, assume_a="pos") @ centred)


def held_out_scores(features: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each person's score from ``adaptive_ridge`` on the other folds. Shape (people,)."""
    scores = np.empty(len(labels))
    for fold in np.unique(folds):
        held_out = folds == fold
        training = features[~held_out]
        weights = adaptive_ridge(training, labels[~held_out])
        scores[held_out] = (features[held_out] - training.mean(axis=0)) @ weights
    return scores
