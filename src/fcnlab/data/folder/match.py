"""From a table and a folder to a plain list: each person's file, row and group, and why."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fcnlab.data.folder.discovery import STATE_THE_FILE, SUFFIXES, ScanFile, find_files
from fcnlab.data.folder.files import cure, user_path
from fcnlab.data.folder.kinds import Peek, best_kinds, without_copies
from fcnlab.data.folder.names import Key, owners, pattern_of
from fcnlab.data.folder.participants import Row, Table
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.rows import diagnoses, earliest, is_of_another_time, rows_of_scan
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.visits import Visit, precedes
from fcnlab.errors import InputError

NO_SCAN = "no scan was found"
STATED, UNTIED = "stated", "; the earliest row"
OTHER_TIME = (
    "The table has no row from the time of these scans, and a diagnosis may have changed. Add the "
    "rows, or confirm each person's group in this list and name it as the table:"
    "\n    fcnlab check FOLDER --list list.csv"
)
SEVERAL = (
    "These are different scans of one person, and neither dates nor known names of visits say "
    "which came first. Choose by a pattern, or by a column file in the table (fcnlab check FOLDER "
    "--list list.csv writes one)." + cure('files = "*PART OF THE NAME*"')
)


class Match(NamedTuple):
    """One person. Nothing is settled while there is a ``doubt`` or more than one group."""

    row: Row
    #: The group, and then each diagnosis that contradicts it.
    groups: list[str]
    #: The one file, or those that the doubt is about.
    files: list[ScanFile]
    reason: str
    doubt: str = ""
    later: tuple[ScanFile, ...] = ()


def match_people(
    table: Table, folder: Path, own: set[Path], peek: Peek, settings: Settings, remarks: Remarks
) -> list[Match]:
    """Everyone in the table, in natural order of id. ``own`` are files that are no scans."""
    rows = table.readings[0]
    stated = {row.place: file for row in rows if (file := _stated(row, folder, settings))}
    named = {row.key: [stated[row.place]] for row in rows if row.place in stated}
    found: dict[Key, list[ScanFile]] = {}
    if {row.key for row in rows} - set(named):
        ids = {row.key: row.values["participant_id"] for row in rows}
        taken = own | {file.path for file in stated.values()}
        found, others = find_files(folder, ids, taken, settings, remarks)
        if not found and not stated:
            raise InputError(
                f"No scan has a participant's id in its name; found {others or 'no files'}. Scans "
                f"end in {', '.join(SUFFIXES)}. Give each person's path in a column file of the "
                "table, or name the one file that holds everyone." + cure('stack = "PATH"')
            )
        found = best_kinds(found, named, peek, remarks)
    lists = []
    for reading in table.readings:
        people = groupby(sorted(reading, key=lambda row: row.key), lambda row: row.key)
        lists.append([_match(list(mine), stated, found.get(key, []), peek) for key, mine in people])
    outcomes = [[(m.row.values, m.groups, m.files, m.doubt) for m in each] for each in lists]
    if any(outcome != outcomes[0] for outcome in outcomes):
        raise InputError(
            "The table's dates may be day-first or month-first, which changes someone's scan or "
            "row. Write them as YYYY-MM-DD."
        )
    return lists[0]


def _stated(row: Row, folder: Path, settings: Settings) -> ScanFile | None:
    if settings.stack:
        name = f"{settings.stack} ({row.values['participant_id']})"
        return ScanFile(folder / settings.stack, name, settings.stack.lower(), place=row.place)
    if not row.file:
        return None
    path = user_path(row.file.replace("\\", "/"))
    pattern = pattern_of(path, owners(path, [row.key]).get(row.key, "@"))
    return ScanFile(folder / path, path.as_posix(), pattern)


def _match(
    rows: list[Row], stated: dict[int, ScanFile], files: list[ScanFile], peek: Peek
) -> Match:
    if filed := [row for row in rows if row.place in stated]:
        files = list(dict.fromkeys(stated[row.place] for row in earliest(filed)))
        later = tuple({stated[row.place]: 0 for row in filed if stated[row.place] not in files})
        doubt = "These rows of one person give no order of visits. Keep one." if files[1:] else ""
        own, scan = [row for row in filed if stated[row.place] in files], files[0].visit
        chosen = rows_of_scan(own, scan)[0] or [*earliest(own), *own]
        return Match(chosen[0], diagnoses(chosen, rows, scan), files, STATED, doubt, later)
    visits = {file: _dated(file.visit, rows) for file in files}
    first = [f for f in files if not any(precedes(visit, visits[f]) for visit in visits.values())]
    later = tuple({file.pattern: file for file in files if file not in first}.values())
    first = without_copies(first or files, peek)
    doubt = next((file.doubt + STATE_THE_FILE for file in files if file.doubt), "")
    if doubt or len(first) != 1:
        chosen, reason = [*earliest(rows), *rows], "" if files else NO_SCAN
        groups = diagnoses(chosen, rows, Visit())
        return Match(chosen[0], groups, first, reason, doubt or (SEVERAL if files else ""))
    scan = first[0].visit
    chosen, evidence = rows_of_scan(rows, scan)
    reason = "the first visit with this id" if later else "the file with this id"
    if chosen:
        reason += f"; the row by {evidence}"
    elif all(is_of_another_time(row, scan) for row in rows):
        doubt = OTHER_TIME
    elif rows[1:] or _is_stale(rows[0], scan):
        reason += UNTIED
    chosen = chosen or [*earliest(rows), *rows]
    return Match(chosen[0], diagnoses(chosen, rows, scan), first, reason, doubt, later)


def _dated(scan: Visit, rows: list[Row]) -> Visit:
    """A scan whose name has no date takes that of its row."""
    days = [row.visit.day for row in rows_of_scan(rows, scan)[0] if row.visit.day is not None]
    return scan._replace(day=min(days)) if days and scan.day is None else scan


def _is_stale(row: Row, scan: Visit) -> bool:
    """Whether the scan and the row both speak of a time, in ways that cannot be compared."""
    timed = row.visit.day or row.visit.marks or (row.said and row.said[0][1])
    return bool(
        timed and (scan.day or any(c in ("month", "year") and n > 0 for c, n in scan.marks))
    )
