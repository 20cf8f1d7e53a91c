"""What may be said of a private cohort: nothing that rests on fewer than five people.

That includes what a reader could get by subtraction, so a rare value is never hidden alone.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

FEWEST = 5
NOT_SHOWN = "not shown"
RARE_REASONS = "reasons too rare to name"
#: What is about one person in a reason for exclusion.
PARTICULARS = {
    r"(?<=visit or run) of .*": "",
    r"^\d+ of \d+": "most",
    r"for \S+ s$": "for too long",
}


def is_few(count: Any, private: bool) -> Any:
    """Whether this many people, or each of these counts, are too few to speak of. Nobody is not."""
    return np.greater(count, 0) & np.less(count, FEWEST) & private


def counted(count: int, private: bool) -> str:
    """A number of people, as it may be printed."""
    return f"fewer than {FEWEST}" if is_few(count, private) else str(count)


def counted_among(count: int, total: int, private: bool) -> str:
    """A number of people out of a total that is printed too, and so would give the rest away."""
    if is_few(total - count, private) and count >= FEWEST:
        return f"{total - FEWEST + 1} to {total - 1}"
    return counted(count, private)


def pooled(counts: pd.DataFrame, private: bool) -> pd.DataFrame:
    """Counts of each category in each group, with rare categories joined as ``other``.

    The smallest of the rest join them until that row, too, has enough people in each group.
    """
    rare = is_few(counts, private).any(axis=1)
    while is_few(counts[rare].sum(), private).any() and not rare.all():
        rare[counts[~rare].sum(axis=1).idxmin()] = True
    return counts.groupby(counts.index.where(~rare, "other")).sum()


def reasons_counted(reasons: Iterable[str], private: bool) -> dict[str, int]:
    """How often each reason for exclusion was given, in words that name nobody."""
    for particular, general in PARTICULARS.items():
        reasons = [re.sub(particular, general, reason) for reason in reasons]
    counts = Counter(reasons)
    told = (RARE_REASONS if is_few(counts[reason], private) else reason for reason in reasons)
    return dict(Counter(told).most_common())


def left_out(reasons: dict[str, int], private: bool) -> str:
    """The sentence on :func:`reasons_counted`. It has no total, which could give a rest away."""
    counts = "; ".join(f"{counted(count, private)} ({why})" for why, count in reasons.items())
    return f"Left out: {counts}." if counts else "Nobody was left out."
