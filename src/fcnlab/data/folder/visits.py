"""What a name or a row says about when a scan was made, and which of two came first."""

import re
from itertools import groupby, zip_longest
from typing import NamedTuple

import pandas as pd

#: A way of counting, and a place in that count.
Mark = tuple[str, int]

#: A row and a scan this close in time are of one visit.
MOST_DAYS = 90
NAMED = (
    dict.fromkeys(("sc", "scmri", "screening"), ("month", -1))
    | dict.fromkeys(("bl", "baseline", "pre", "test"), ("month", 0))
    # ADNI 3 opens with init, years after the same person's bl or v02.
    | dict.fromkeys(("init", "initial"), ("year", 0))
    | dict.fromkeys(("post", "retest", "fu", "followup"), ("later", 1))
)
COUNTS = {"m": "month", "month": "month", "y": "year", "year": "year", "run": "run", "i": "image"}
COUNTS |= dict.fromkeys(
    ("", "ses", "session", "visit", "scan", "time", "tp", "s", "t", "v"), "visit"
)
DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?!\d)")
MARK = re.compile(
    rf"(?<![a-z0-9])(?:(?:ses-)?(?P<name>{'|'.join(NAMED)})"
    rf"|(?:ses-)?(?P<count>{'|'.join(filter(None, COUNTS))}|(?<=ses-)[a-z]+)[_-]?(?P<place>\d+)"
    r"|(?:ses|session|visit)[_-](?P<letter>[a-z])"
    r"|(?:^|(?<=@[_-]))(?P<bare>0*[12]?\d)$)(?![a-z0-9])"
)


class Visit(NamedTuple):
    """A date, the known names of visits and runs in their order, and the words that are left."""

    day: pd.Timestamp | None = None
    marks: tuple[Mark, ...] = ()
    rest: str = ""

    @property
    def is_baseline(self) -> bool:
        return any(count == "month" and place <= 0 for count, place in self.marks)


def are_apart(one: Visit, other: Visit) -> bool:
    """Whether their dates, or else the names of their visits, show two different times."""
    if one.day is not None and other.day is not None:
        return abs((one.day - other.day).days) > MOST_DAYS
    first, second = (
        Visit(marks=tuple(mark for mark in each.marks if mark[0] not in ("run", "image")))
        for each in (one, other)
    )
    if not (first.marks and second.marks) or (first.is_baseline and second.is_baseline):
        return False
    return precedes(first, second) or precedes(second, first)


def visit_of(text: str) -> Visit:
    """Read a date, ADNI's visit codes and image ids, sessions and runs from a name."""
    date = DATE.search(text)
    day = pd.to_datetime("".join(date.groups()), format="%Y%m%d", errors="coerce") if date else None
    text = DATE.sub("", text.lower())
    marks = tuple(mark for mark, _ in groupby(map(_mark, MARK.finditer(text))))
    rest = " ".join(re.findall(r"@|[^\W_]+", MARK.sub(" ", text)))
    return Visit(None if pd.isna(day) else day, marks, rest.removesuffix(" ses"))


def precedes(first: Visit, second: Visit) -> bool:
    """Whether one is proven earlier: by dates, or else by names that differ only in known marks."""
    dated = first.day is not None and second.day is not None
    if dated and first.day != second.day:
        return bool(first.day < second.day)  # type: ignore[operator]
    differing = [pair for pair in zip_longest(first.marks, second.marks) if pair[0] != pair[1]]
    if first.rest != second.rest or not differing or differing[0][1] is None:
        return False
    one, (count, place) = differing[0]
    if one is None:
        return count != "image" and place > (count in ("visit", "run"))
    if one[0] == count:
        # Image ids follow uploads, so they order only the scans of one day.
        return one[1] < place and (dated or count != "image")
    if count == "later":
        return one[0] in ("month", "year") and one[1] <= 0
    return (one[0], count) == ("month", "year") and one[1] < 12 * place


def _mark(found: re.Match[str]) -> Mark:
    if found["name"]:
        return NAMED[found["name"]]
    if found["letter"]:
        return "letter", ord(found["letter"])
    count, place = found["count"] or "", int(found["place"] or found["bare"])
    count = COUNTS.get(count, count)
    # A number too large for a count may be a date with its day first, so it has no order.
    is_count = count == "image" or place < (100 if count == "visit" else 10_000)
    return (count, place) if is_count else (f"{count} {place}", 0)
