"""BIDS' ``sessions.tsv``, which extends a person's row of the participants table to each visit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from fcnlab.data.folder.discovery import walk
from fcnlab.data.folder.files import naming
from fcnlab.data.folder.names import Key, owners, person_key
from fcnlab.data.folder.tables import read_table
from fcnlab.data.folder.values import tidy

NAME = re.compile(r"(\w.*_)?sessions\.tsv", re.I)


def read_sessions(
    folder: Path | None, table: object, aliases: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    """The rows of every sessions table but ``table``, each with its ``path`` from the folder."""
    tables, headings = [pd.DataFrame()], dict[str, str]()
    for path in walk(folder) if folder else []:
        if NAME.fullmatch(path.name) and path != table:
            with naming(path):
                rows = read_table(path, aliases, ["visit"])
            headings |= rows.attrs.pop("headings")
            tables.append(rows.assign(path=path.relative_to(str(folder)).as_posix()))
    sessions = pd.concat(tables, ignore_index=True).apply(tidy)
    sessions.attrs = {"headings": headings}
    return sessions


def with_sessions(table: pd.DataFrame, sessions: pd.DataFrame, at_baseline: bool) -> Iterator[dict]:
    """Each row of the table, once for each of that person's sessions.

    Where a person's sessions fill a column, it replaces the table's. A row that states its file
    stands as it is, unless the table's groups are only those ``at_baseline``.
    """
    visits: dict[Key, list[dict]] = {key: [] for key in table["key"]}
    for path, own in sessions.groupby("path"):
        for visit in own.dropna(axis="columns", how="all").drop(columns="path").to_dict("records"):
            written = visit.pop("participant_id", None)
            keys = (
                [person_key(written)]
                if isinstance(written, str)
                else owners(Path(str(path)), visits)
            )
            for key in visits.keys() & keys:
                visits[key].append(visit)
    for row in (cells.dropna().to_dict() for _, cells in table.iterrows()):
        own = visits[row["key"]] if at_baseline or "file" not in row else []
        if not own or row.keys() & {"visit", "date"}:
            # A row of one visit stands, and says nothing of the diagnosis at another.
            yield row
            own = [v for v in own if any(c.startswith("says ") and pd.notna(v[c]) for c in v)]
        yield from (row | {"date": None, "image": None} | visit for visit in own)
