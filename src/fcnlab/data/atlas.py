"""Brain regions: their names, positions and functional networks."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fcnlab.errors import InputError

N_NETWORKS = 8
AAL_SIZES = {"aal90": 90, "aal116": 116}


@dataclass(frozen=True, eq=False, repr=False)
class Atlas:
    """The regions of a parcellation, in the order of a scan's columns.

    Attributes
    ----------
    name : str
    names : ndarray of str, shape (regions,)
    ids : ndarray of int, shape (regions,)
        Each region's value in the label image.
    coordinates : ndarray, shape (regions, 3)
        Centroids in MNI millimetres; NaN where they are not known.
    networks : ndarray of str, shape (regions,)
        The functional network that each region belongs to.
    """

    name: str
    names: np.ndarray
    ids: np.ndarray
    coordinates: np.ndarray
    networks: np.ndarray

    @classmethod
    def from_table(cls, name: str, table: pd.DataFrame) -> "Atlas":
        """Build from the columns ``id`` and ``name`` and, if present, ``x, y, z`` and ``network``.

        Without networks, seeded k-means on the coordinates forms eight.
        """
        coordinates = table.reindex(columns=["x", "y", "z"]).to_numpy(float)
        networks = table["network"] if "network" in table else _cluster(coordinates)
        return cls(
            name,
            np.array(list(table["name"]), dtype=str),
            table["id"].to_numpy(int),
            coordinates,
            np.array(list(networks), dtype=str),
        )

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Atlas({self.name!r}, {len(self)} regions)"

    @property
    def table(self) -> pd.DataFrame:
        """What :meth:`from_table` reads."""
        table = pd.DataFrame({"id": self.ids, "name": self.names, "network": self.networks})
        return table.join(pd.DataFrame(self.coordinates, columns=["x", "y", "z"]))

    @property
    def has_coordinates(self) -> bool:
        return not np.isnan(self.coordinates).any()

    @property
    def cerebral(self) -> np.ndarray:
        """Indices of the regions outside AAL's cerebellum, which HF-BrainGNN leaves out."""
        return np.flatnonzero(
            [not name.startswith(("Cerebelum_", "Vermis_")) for name in self.names]
        )

    def require_coordinates(self, user: str) -> None:
        """Raise, naming what needs them, where the regions' positions are not known."""
        if not self.has_coordinates:
            raise InputError(f"{user} needs positions. Add x, y and z to the atlas's table.")

    def subset(self, regions: ArrayLike) -> "Atlas":
        """The atlas of the given region indices."""
        kept = np.asarray(regions)
        parts = (self.names, self.ids, self.coordinates, self.networks)
        return Atlas(self.name, *(part[kept] for part in parts))

    def index(self, name: str) -> int:
        """The column of the region with this name."""
        return self.names.tolist().index(name)


def aal(name: str) -> Atlas:
    """``aal116``, or ``aal90``, its first 90 regions (Tzourio-Mazoyer et al. 2002)."""
    with files("fcnlab.data").joinpath("aal116.csv").open("rb") as table:
        return Atlas.from_table(name, pd.read_csv(table, nrows=AAL_SIZES[name]))


def _cluster(coordinates: np.ndarray) -> list[str]:
    from sklearn.cluster import KMeans

    if np.isnan(coordinates).any():
        return ["Unassigned"] * len(coordinates)
    clusters = KMeans(min(N_NETWORKS, len(coordinates)), n_init=10, random_state=0)
    return [f"Cluster {label + 1}" for label in clusters.fit_predict(coordinates)]
