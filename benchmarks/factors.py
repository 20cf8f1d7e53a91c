"""Set the factors of `fcnlab.evaluation.intervals`, on cohorts that no table of coverage uses.

A metric needs the least factor at which each development case is covered 93% of the time. The
library's must be at least that: raise any in `FACTORS` that this shows to be too low.
"""

from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import confounding, nyu_coverage
from benchmarks.coverage import Case, kernels, pool, ridge_predictions, summarise
from fcnlab.evaluation import compute_metrics, intervals
from fcnlab.evaluation.metrics import HEADINGS, MATCHED

#: The tables of coverage number their cohorts from zero.
DEVELOPMENT = range(500_000, 500_300)
CANDIDATES, LEAST_COVERAGE = np.arange(10, 41) / 10, 0.93
# Repeats remove the noise of one split, and so leave an interval the least room.
LINEAR = [Case("5x5", *each) for each in product((0, 1), (100,), (0.5, 0.15))]
PLACED = [
    Case("5x5", signal, people, 0.15, placed=True) for signal, people in product((0, 1), (100, 200))
]
RATES = ["accuracy", "sensitivity", "specificity"]
PROTOCOL = LINEAR[0].protocol()


def linear(case):
    cohort, (whole, half) = pool(case.signal)[0], kernels(case.signal)[:2]
    models = {"plain": (whole, 0.25, True), "balanced": (half, 1.0, False)}
    sites = cohort.participants.site
    return [ridge_predictions(case, n, models, cohort.labels, sites) for n in DEVELOPMENT]


def matched(case):
    tables = []
    for number in DEVELOPMENT:
        cohort, models = confounding.drawn(case, number)
        if trial := confounding.adjusted_trial(cohort, "5x5", number):
            rows = confounding.predictions(trial, models["Gaussian"], cohort.labels)
            tables.append(trial.table(rows).assign(method="Gaussian"))
    return tables


def lowest_coverage(case, tables, factor):
    with patch.object(intervals, "FACTORS", dict.fromkeys(HEADINGS, factor)):
        return coverage(case, tables)


def coverage(case, tables):
    """Each metric's coverage, for the case's least covered model."""
    found = pd.concat(compute_metrics(table, PROTOCOL) for table in tables)
    if isinstance(case, str):
        own = found[found.metric == MATCHED]
        return pd.Series({MATCHED: ((own.low <= 0.5) & (own.high >= 0.5)).mean()})
    summary = summarise(found.assign(paired=False), case, found.method.iloc[0])
    return summary.groupby("metric").coverage.min()


def needed(case, tables):
    """The least candidate for each metric; infinite if none will do."""
    least = pd.Series(np.inf, lowest_coverage(case, tables[:20], 1).index)
    for factor in CANDIDATES:
        enough = lowest_coverage(case, tables, factor) >= LEAST_COVERAGE
        least[enough & np.isinf(least)] = factor
        if np.isfinite(least).all():
            break
    return least


def needed_share():
    """The least `OF_BALANCED` that covers the rates of a model which places its threshold."""
    cases = {case: [table[table.method == "plain"] for table in linear(case)] for case in PLACED}
    for share in np.arange(4, 21) / 10:
        with patch.object(intervals, "OF_BALANCED", share):
            lowest = [coverage(case, tables)[RATES].min() for case, tables in cases.items()]
        if min(lowest) >= LEAST_COVERAGE:
            return share
    return np.inf


def rows():
    cases = {case: linear(case) for case in LINEAR}
    cases[nyu_coverage.CASE] = nyu_coverage.predictions(DEVELOPMENT, lam1=0.5, lam2=2**-5)
    cases |= {case: matched(case) for case in ("No confound", "20 sites of 7 people")}
    least = pd.DataFrame([needed(case, tables) for case, tables in cases.items()]).max()
    yield f"| Factor | {' | '.join(HEADINGS.values())} |\n" + "| --- " * (len(HEADINGS) + 1) + "|"
    yield f"| Needed | {' | '.join(f'{least[metric]:.1f}' for metric in HEADINGS)} |"
    yield f"| Used | {' | '.join(f'{intervals.FACTORS.get(m, 2):.1f}' for m in HEADINGS)} |"
    least, used = needed_share(), intervals.OF_BALANCED
    yield f"\nThe share of balanced accuracy's variance needs to be {least:.1f}, and is {used:.1f}."
