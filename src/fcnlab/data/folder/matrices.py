"""Ready-made connectivity matrices, brought to Pearson's r."""

import numpy as np

from fcnlab.data.folder.files import cure
from fcnlab.data.scans import CorrelationMatrix, is_symmetric
from fcnlab.errors import InputError

ROUNDING = 1e-4
#: Below the arctanh of any 1 that single precision has rounded down.
FISHER_DIAGONAL = 7.0
#: Correlations have no negative eigenvalue. Rounding gives ones of this size; averaging, larger.
EIGENVALUE_ROUNDING, IMPOSSIBLE_EIGENVALUE = 0.01, -0.5
SUPPLY = " Supply the signals, or their plain Pearson correlations."
STATE = cure('matrices = "r"    # Pearson, or', 'matrices = "z"    # Fisher')


def as_matrix(values: np.ndarray) -> np.ndarray | None:
    """The whole matrix, if an array holds one or one of its triangles; None for signals."""
    if len(values) != values.shape[1] or not (filled := np.abs(values) > 0).any():
        return None
    below = np.tri(len(values), k=-1, dtype=bool)
    for half in (below, below.T):
        if not (filled & half).any():
            return np.where(half, values.T, values)
    edges = np.where(below | below.T, values, 0)
    # A corner is enough to rule out nearly every recording, and is far quicker to compare.
    return values if is_symmetric(edges[:30, :30]) and is_symmetric(edges) else None


def refuse_near_matrix(values: np.ndarray) -> None:
    """Raise where what is no whole matrix is no recording either."""
    size, diagonal = min(values.shape), np.diag(values)
    if size > 4 and any(
        as_matrix(b) is not None for b in (values[:size, :size], values[-size:, -size:])
    ):
        raise InputError(
            f"These {len(values)} by {values.shape[1]} values are a connectivity matrix with parts "
            "added or cut off, not signals. Name the rows and columns to take."
            + cure(f'regions = "1-{size}"')
        )
    level = np.allclose(diagonal, diagonal[0], rtol=ROUNDING, atol=0, equal_nan=True)
    if level and size == max(values.shape) and np.nan_to_num(values).any():
        raise InputError("This looks like a connectivity matrix, but is not symmetric." + SUPPLY)


def from_edges(rows: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Matrices from a triangle, listed by rows or by columns: whichever gives correlations."""
    fits = [
        (n, skip)
        for n in sizes
        for skip in (1, 0)
        if (n - skip) * (n - skip + 1) == 2 * rows.shape[1]
    ]
    if not fits:
        raise InputError(
            f"Its rows of {rows.shape[1]} values are not the edges of {sizes[0]} regions."
        )
    size, skip = fits[0]

    def filled(edges: np.ndarray, order: tuple[np.ndarray, ...]) -> np.ndarray:
        matrices = np.zeros((len(edges), size, size))
        matrices[:, order[0], order[1]] = matrices[:, order[1], order[0]] = edges
        # nilearn divides the diagonal by the root of two.
        return np.where(np.eye(size) * np.isclose(matrices, 0.5**0.5), 1, matrices)

    orders = np.triu_indices(size, skip), np.tril_indices(size, -skip)
    sample = np.nan_to_num(rows[:5].astype(float)).clip(-1, 1)
    lowest = [
        np.mean([_spectrum(matrix)[0] for matrix in filled(sample, order)]) for order in orders
    ]
    if abs(lowest[0] - lowest[1]) < 0.1:
        raise InputError(
            "Its values do not show in which order the edges are. Save whole matrices."
        )
    return filled(rows, orders[np.argmax(lowest)])


def to_correlations(
    matrix: np.ndarray, stated: str | None, named: str | None
) -> tuple[CorrelationMatrix, str]:
    """Pearson's r with a unit diagonal, and whether the matrix held ``r`` or ``z``.

    ``stated`` and ``named`` are what ``cohort.toml`` and the file's name say that it holds.
    """
    outside = ~np.eye(len(matrix), dtype=bool)
    flat = np.count_nonzero(np.where(outside, np.nan_to_num(matrix), 0), axis=0) == 0
    live = outside & ~flat & ~flat[:, None]
    edges, sizes = np.where(live, matrix, 0), np.abs(matrix[live])
    # Rounding leaves fewer zeros than values of the next size, which is small.
    zeros, least = np.sum(~(sizes > 0)), sizes[sizes > 0].min(initial=np.inf)
    if zeros > 0.01 * sizes.size + 2 and (least > 0.1 or zeros > np.sum(sizes == least)):
        raise InputError("The matrix is thresholded or binary, so it is not Pearson's r." + SUPPLY)
    if np.isnan(edges).any():
        row, column = np.argwhere(np.isnan(edges))[0] + 1
        raise InputError(f"There is NaN between regions {row} and {column}. Compute it again.")
    diagonal = np.nan_to_num(np.diag(matrix)[~flat], posinf=np.inf)
    largest = sizes[np.isfinite(sizes)].max(initial=0)
    unit = np.allclose(diagonal, 1, atol=ROUNDING)
    saturated = ((diagonal > FISHER_DIAGONAL) | (diagonal == 0)).all() or (
        diagonal.min() == diagonal.max() > max(largest, 2)
    )
    # Some tools put a region's own coherence on the diagonal. Covariances are told from that by
    # having no negative eigenvalue.
    is_other = not (unit or saturated)
    if (is_other and _is_covariance(edges[~flat][:, ~flat], diagonal)) or (
        largest > FISHER_DIAGONAL and not np.isinf(diagonal).any()
    ):
        raise InputError(
            "This holds neither correlations nor Fisher z; perhaps covariances." + SUPPLY
        )
    if is_other and not (stated or named):
        raise InputError("Its diagonal is not 1, so it does not show what this holds." + STATE)
    beyond_r = np.abs(edges).max() > 1 + ROUNDING or (saturated and diagonal.any())
    scale = stated or named or ("r" if unit else "z" if beyond_r else _proven_scale(edges))
    if scale == "r" and beyond_r:
        raise InputError(
            "It is marked as Pearson r, but has values beyond 1." + cure('matrices = "z"')
        )
    if scale == "z" and unit and not beyond_r and largest:
        raise InputError(
            "It is marked as Fisher z, but its diagonal is 1." + cure('matrices = "r"')
        )
    correlations = np.tanh(edges) if scale == "z" else edges.clip(-1, 1)
    if not stated and _spectrum(correlations)[0] < IMPOSSIBLE_EIGENVALUE:
        raise InputError(
            "No signals have these correlations: they may be partial, absolute or altered."
            f"{SUPPLY} To use them as they are, say what they hold.{STATE}"
        )
    correlations = (correlations + correlations.T) / 2 + np.eye(len(matrix))
    return correlations.view(CorrelationMatrix), scale


def _spectrum(edges: np.ndarray) -> np.ndarray:
    return np.linalg.eigvalsh(np.where(np.eye(len(edges)), 1, edges))


def _is_covariance(edges: np.ndarray, diagonal: np.ndarray) -> bool:
    matrix = (edges + np.diag(diagonal)).clip(-1e100, 1e100)
    return bool(np.linalg.eigvalsh(matrix)[0] > -0.1 * matrix.diagonal().mean())


def _proven_scale(edges: np.ndarray) -> str:
    """The reading under which the matrix is singular, as that of a short or filtered scan is."""
    for scale, correlations in (("r", edges), ("z", np.tanh(edges))):
        if np.abs(_spectrum(correlations)[: len(edges) // 10 + 3]).max() < EIGENVALUE_ROUNDING:
            return scale
    raise InputError("With an empty diagonal and no value beyond 1, this may be r or z." + STATE)
