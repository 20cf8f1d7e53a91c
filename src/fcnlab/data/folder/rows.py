"""Which of a person's rows goes with their scan, and what diagnoses it leaves open."""

from fcnlab.data.folder.groups import agree
from fcnlab.data.folder.participants import Row
from fcnlab.data.folder.visits import MOST_DAYS, Visit, are_apart, precedes, visit_of

BASELINE = visit_of("bl")


def rows_of_scan(rows: list[Row], scan: Visit) -> tuple[list[Row], str]:
    """The rows that an image id, a date or a visit's name ties to a scan, and which it was."""
    if same := [row for row in rows if ("image", row.image) in scan.marks]:
        return same, "its image id"
    if scan.day is not None and (dated := [row for row in rows if row.visit.day is not None]):
        days = [abs((row.visit.day - scan.day).days) for row in dated]  # type: ignore[operator]
        nearest = [row for row, gap in zip(dated, days, strict=True) if gap == min(days)]
        return nearest if min(days) <= MOST_DAYS else [], "the nearest date"
    words = set(scan.rest.split())
    same = [
        row
        for row in rows
        if (row.visit.marks or row.visit.rest)
        and set(row.visit.marks) <= set(scan.marks)
        and set(row.visit.rest.split()) <= words
    ]
    return same or [row for row in rows if row.visit.is_baseline and scan.is_baseline], "its visit"


def is_of_another_time(row: Row, scan: Visit) -> bool:
    """Whether a row is known not to be the scan's. One that names only a baseline is of that."""
    only_baseline = row.said and not row.visit.marks and all(at for _, at in row.said)
    return are_apart(row.visit._replace(marks=BASELINE.marks) if only_baseline else row.visit, scan)


def earliest(rows: list[Row]) -> list[Row]:
    """The rows that no other is known to precede."""
    return [row for row in rows if not any(precedes(r.visit, row.visit) for r in rows)] or rows


def diagnoses(chosen: list[Row], rows: list[Row], scan: Visit) -> list[str]:
    """The group that the chosen rows give, and then each diagnosis that contradicts it."""
    said = [_at(row, rows, scan) for row in chosen]
    if not any(current for _, current in said):
        said += [_at(row, rows, scan) for row in rows]
    names = list(dict.fromkeys(name for each, _ in said for name in each))
    return names[:1] + [name for name in names[1:] if not agree(names[0], name)]


def _at(row: Row, rows: list[Row], scan: Visit) -> tuple[list[str], bool]:
    """What a row's columns say of its own visit, and whether any of them is about that visit."""
    names = [name for name, _ in row.said]
    current = [name for name, at_baseline in row.said if not at_baseline]
    before = [BASELINE, *(other.visit for other in rows)]
    if not row.visit.is_baseline and any(precedes(visit, row.visit) for visit in before):
        # A baseline's finer name stands until the visit's diagnosis contradicts it.
        stands = not current or agree(names[0], current[0])
        return names[:1] * stands + current, bool(current)
    if names and row.said[0][1] and (row.visit.is_baseline or scan.is_baseline):
        return names[:1], True
    return names, bool(names)
