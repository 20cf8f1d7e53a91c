"""Ready-made connectivity matrices, brought to Pearson's r."""

import numpy as np

from fcnlab.data.scans import CorrelationMatrix, is_symmetric
from fcnlab.errors import InputError

ROUNDING = 1e-4
#: Below the arctanh of any 1 that single precision has rounded down.
FISHER_DIAGONAL = 7.0


def as_matrix(values: np.ndarray) -> np.ndarray | None:
    """The whole matrix, if an array holds one or one of its triangles; None for signals."""
    if len(values) != values.shape[1]:
        return None
    below = np.tri(len(values), k=-1, dtype=bool)
    for half in (below, below.T):
        if not np.nan_to_num(values[half]).any():
            return np.where(half, values.T, values)
    if is_symmetric(np.where(below | below.T, values, 0)):
        return values
    diagonal = np.diag(values)
    if np.allclose(diagonal, diagonal[0], rtol=ROUNDING, atol=0, equal_nan=True):
        raise InputError(
            "This looks like a connectivity matrix, but it is not symmetric. Supply the signals, "
            "or their correlations with rows and columns in the same order."
        )
    return None


def to_correlations(
    matrix: np.ndarray, stated: str | None, named: str | None
) -> tuple[CorrelationMatrix, str]:
    """Pearson's r with a unit diagonal, and whether the matrix held ``r`` or ``z``.

    Parameters
    ----------
    stated, named : {"r", "z"} or None
        What ``cohort.toml`` and the file's name say that it holds.
    """
    outside = ~np.eye(len(matrix), dtype=bool)
    flat = np.count_nonzero(np.where(outside, np.nan_to_num(matrix), 0), axis=0) == 0
    edges = np.where(outside & ~flat & ~flat[:, None], matrix, 0)
    if np.isnan(edges).any():
        row, column = np.argwhere(np.isnan(edges))[0] + 1
        raise InputError(f"There is NaN between regions {row} and {column}. Compute it again.")
    diagonal = np.nan_to_num(np.diag(matrix)[~flat], posinf=np.inf)
    largest = np.abs(edges[np.isfinite(edges)]).max()
    unit = np.allclose(diagonal, 1, atol=ROUNDING)
    saturated = ((diagonal > FISHER_DIAGONAL) | (diagonal == 0)).all() or (
        diagonal.min() == diagonal.max() > max(largest, 2)
    )
    if not (unit or saturated) or (largest > FISHER_DIAGONAL and not np.isinf(diagonal).any()):
        raise InputError(
            "This symmetric matrix holds neither correlations nor Fisher z; perhaps covariances. "
            "Supply the signals or their Pearson correlations."
        )
    beyond_r = np.abs(edges).max() > 1 + ROUNDING or (diagonal.any() and not unit)
    scale = stated or named or ("r" if unit else "z" if beyond_r else None)
    if scale is None:
        raise InputError(
            "With an empty diagonal and no value beyond 1, this may hold Pearson r or Fisher z. "
            'Set matrices = "r" or matrices = "z" in cohort.toml.'
        )
    if scale == "r" and beyond_r:
        raise InputError(
            "Its name, diagonal or setting says Pearson r, but it has values beyond 1. If it holds "
            'Fisher z, set matrices = "z" in cohort.toml.'
        )
    correlations = np.tanh(edges) if scale == "z" else edges.clip(-1, 1)
    correlations = (correlations + correlations.T) / 2 + np.eye(len(matrix))
    return correlations.view(CorrelationMatrix), scale
