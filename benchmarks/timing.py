"""Clocks, data and rows shared by the benchmarks."""

import time
from functools import cache

import numpy as np

from fcnlab import load_cohort


def timed(function, repeats=1, clock=time.process_time):
    """The last result and the least time; by default CPU time, for one thread."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = function()
        seconds.append(clock() - start)
    return result, min(seconds)


@cache
def real_scans():
    """137 people of ABIDE's NYU site, the size of the Ho-FCN_Tops study."""
    cohort = load_cohort("abide-nyu")
    return cohort.subset(np.sort(np.random.default_rng(1).permutation(len(cohort))[:137]))


def duration(seconds):
    for limit, unit, size in ((1, "ms", 1e-3), (120, "s", 1), (7200, "min", 60)):
        if seconds < limit:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 3600:.3g} h"


def comparison(work, ours, peer, theirs, target, agreement):
    """A row of a Markdown table."""
    verdict = f"{target}x, {'met' if theirs / ours >= target else '**missed**'}"
    cells = (
        work,
        duration(ours),
        f"{peer}: {duration(theirs)}",
        f"{theirs / ours:.3g}x",
        verdict,
        agreement,
    )
    return f"| {' | '.join(cells)} |"


COMPARISON_HEAD = "| Work | fcnlab | Peer | Ratio | Target | Agreement |\n" + "| --- " * 6 + "|"


def wall_time(function, repeats=1):
    """The same by the clock on the wall, for work on several cores."""
    return timed(function, repeats, time.perf_counter)
