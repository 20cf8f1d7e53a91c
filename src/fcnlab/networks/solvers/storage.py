"""Holding many people's networks within the memory that there is."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fcnlab.runtime.memory import copies_that_fit
from fcnlab.runtime.progress import progress

#: People whose high-order networks are held whole at one time.
CHUNK = 64


def correlation_bytes(regions: int) -> int:
    """One person's matrix, and the copies that a classifier makes of it."""
    return 4 * 8 * regions**2


def grid_bytes(firsts: int, settings: int, regions: int) -> int:
    """One person's edges in every setting and a fold's copy, low-order networks, and solver."""
    return 4 * regions**2 * (settings + 2 * firsts + 14)


def stacked(network: Callable[[np.ndarray], np.ndarray], scans: Sequence[np.ndarray]) -> np.ndarray:
    """Each scan's network in one array, which is refused if it would not fit."""
    size = scans[0].shape[1]
    copies_that_fit("Correlation", 8 * size**2, len(scans), size)
    return np.fromiter(map(network, scans), np.dtype((float, (size, size))), len(scans))


def grid_edges(
    low_order: Callable[[], Iterable[np.ndarray]],
    edges_of: Callable[[np.ndarray], np.ndarray],
    scans: Sequence[np.ndarray],
    firsts: int,
    settings: int,
) -> np.ndarray:
    """A grid's edges, of shape (people, settings, edges). It is refused if it would not fit.

    ``low_order()`` gives everyone's networks for each first setting. ``edges_of`` turns those of
    a few people into their edges for each second setting.
    """
    people, regions = len(scans), scans[0].shape[1]
    copies_that_fit("This grid", grid_bytes(firsts, settings, regions), people, regions)
    # A setting's edges lie together in memory, since a classifier reads one at a time.
    edges = np.empty((settings, people, regions * (regions - 1) // 2), np.float32)
    blocks = progress(np.split(edges, firsts), "networks")
    for block, networks in zip(blocks, low_order(), strict=True):
        for start in range(0, people, CHUNK):
            block[:, start : start + CHUNK] = edges_of(networks[start : start + CHUNK])
    return edges.swapaxes(0, 1)
