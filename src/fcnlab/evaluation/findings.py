"""What a report needs beyond the predictions, so that it needs no scan."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fcnlab.data import Atlas, Cohort
from fcnlab.data.comparison import COLUMNS
from fcnlab.errors import InputError
from fcnlab.evaluation.differences import edge_differences
from fcnlab.runtime.writing import read_csv, replacing, to_csv, write_text

#: Each table's file, and its columns of text.
TABLES = {
    "regions": ["name", "network"],
    "groups": ["study", *COLUMNS[:-1]],
    "differences": [],
    "no_scan": ["method", "participant_id", "site", "study"],
}
#: The column that numbers each table's rows, so that sorting the file changes nothing.
KEY = "row"
#: The columns without which a table is of no use.
NEEDED = {
    "regions": ["id", "name", "network", "x", "y", "z"],
    "groups": ["study", "variable", "patients", "controls", "test", "p"],
    "differences": ["difference", "t", "p", "q"],
    "no_scan": ["repeat", "fold", "participant_id", "label", "score", "predicted"],
}


@dataclass
class Findings:
    """The part of a saved run, in ``findings/``, that explains it.

    Attributes
    ----------
    regions : DataFrame
        The atlas: ``id, name, network, x, y, z``.
    groups : DataFrame
        ``Cohort.compare_groups()`` of each ``study``.
    differences : DataFrame
        ``edge_differences`` of the training cohort.
    no_scan : DataFrame
        The predictions of ``confounds`` on the same folds; no row if it has nothing to read.
    importances : dict of ndarray, each (folds, edges)
        Each explained method's activation patterns; NaN for an edge that it does not read.
    """

    regions: pd.DataFrame
    groups: pd.DataFrame
    differences: pd.DataFrame
    no_scan: pd.DataFrame
    importances: dict[str, np.ndarray]

    @property
    def atlas(self) -> Atlas:
        return Atlas.from_table("saved", self.regions)

    def save(self, folder: str | Path, private: bool) -> None:
        """Write the tables as CSV, and the importances as plain NumPy arrays."""
        folder = Path(folder)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)
        for name in TABLES:
            table = getattr(self, name).reset_index(drop=True).reset_index(names=KEY)
            write_text(folder / f"{name}.csv", to_csv(table), private)
        with replacing(folder / "importances.npz", private) as file:
            np.savez(file, *self.importances.values(), methods=list(self.importances))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what :meth:`save` wrote."""
        folder = Path(folder)
        try:
            tables = {name: _in_order(folder / f"{name}.csv") for name in TABLES}
            with np.load(folder / "importances.npz") as saved:
                arrays = {str(name): saved[f"arr_{at}"] for at, name in enumerate(saved["methods"])}
            found = cls(**tables, importances=arrays)
            edges = len(found.atlas) * (len(found.atlas) - 1) // 2
            if {len(found.differences), *(each.shape[1] for each in arrays.values())} - {0, edges}:
                raise ValueError("its files differ in their number of edges")
        except Exception as error:  # A damaged archive can raise anything.
            raise InputError(f"{folder} is incomplete or edited: {error}") from error
        return found


def gather(
    studies: dict[str, Cohort],
    record: dict[str, Any],
    details: dict[str, list[dict[str, Any]]],
    no_scan: Callable[[], pd.DataFrame],
) -> Findings:
    """The findings of a run whose first study is the one trained on."""
    cohort = next(iter(studies.values()))
    groups = pd.concat(
        {name: study.compare_groups() for name, study in studies.items()}, names=["study"]
    )
    differences = edge_differences(cohort, cohort.confounds, record["permutations"], record["seed"])
    importances = {
        name: np.array(patterns)
        for name, folds in details.items()
        if (patterns := [_in_atlas(f, len(cohort.atlas)) for f in folds if "pattern" in f])
    }
    return Findings(
        cohort.atlas.table, groups.reset_index("study"), differences, no_scan(), importances
    )


def _in_order(path: Path) -> pd.DataFrame:
    """A table with its rows as they were written, however they have been sorted since."""
    table = read_csv(path, TABLES[path.stem])
    if missing := [column for column in NEEDED[path.stem] if column not in table]:
        raise ValueError(f"{path.name} lacks the column {missing[0]}")
    for column in set(NEEDED[path.stem]) - set(TABLES[path.stem]) - {"id"}:
        if len(table) and not pd.api.types.is_numeric_dtype(table[column]):
            raise ValueError(f"{path.name} has text among the numbers of {column}")
    if KEY in table:
        if sorted(table[KEY]) != list(range(len(table))):
            raise ValueError(f"{path.name} has lost or gained rows")
        return table.sort_values(KEY, ignore_index=True).drop(columns=KEY)
    # Format 2 has no key, so all that can be done is to notice. Its regions mostly rise by id.
    is_suspect = path.stem == "regions" and not table["id"].is_monotonic_increasing
    if path.stem == "differences" or is_suspect:
        for column, values in table.items():
            ranks = values.dropna().rank()
            varies = len(values) - values.value_counts(dropna=False).max() > 5
            is_sorted = ranks.is_monotonic_increasing or ranks.is_monotonic_decreasing
            if varies and is_sorted and values.iloc[: len(ranks)].notna().all():
                raise ValueError(
                    f"{path.name} was sorted by {column}, and has no column {KEY} by which to put "
                    "it back in order. Restore it, or evaluate again"
                )
    return table


def _in_atlas(fold: dict[str, Any], size: int) -> np.ndarray:
    """A fold's pattern among all edges of an atlas of this size; NaN for those it did not read."""
    places, (first, second) = np.zeros((size, size), int), np.triu_indices(size, 1)
    places[first, second] = places[second, first] = range(len(first))
    regions = np.arange(size) if fold["regions"] is None else np.arange(size)[fold["regions"]]
    whole = np.full(len(first), np.nan, np.float32)
    whole[places[np.ix_(regions, regions)][np.triu_indices(len(regions), 1)]] = fold["pattern"]
    return whole
