r"""Intervals for a method's expected score at this training size, and for differences of two.

The variance of a cross-validated score is taken as

.. math:: V = c\, V_{\mathrm{people}} + \max(V_{\mathrm{folds}} - V_{\mathrm{rows}}, 0).

The first term is the variance from drawing other test people. Each of them also trains the models
that score the rest, which about doubles it. The second is what a fold's predictions share because
one model made them. ``docs/coverage.md`` gives the reasons, and how often the intervals cover.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fcnlab.errors import InputError
from fcnlab.evaluation.metrics import METRICS, MOST_FOLDS, Design, Measured, measure

#: The c of each metric where it is not 2, set on development cohorts.
FACTORS = {"auc": 2.4, "sensitivity": 1.7, "specificity": 1.7}
#: A rate's variance is at least this many times that of a single repeat.
UNSTEADY = {"sensitivity": 1.25, "specificity": 1.25}
LEAVE_ONE_OUT = "no interval, since leave-one-out fits are lucky or unlucky together"
NO_PAIRS = "not defined, since no model scored both a patient and a control"
NO_LABELS = "not defined, since nobody who was scored has a diagnosis"
NO_CLASSES = "none, since the new people lie far outside the training data and were given no class"
ONE_FIT = "no interval, since one fit cannot show how far its threshold moves with the training set"
UNMEASURED = (
    f"no interval, since none is known to cover outside stratified 2- to {MOST_FOLDS}-fold "
    "and leave-site-out"
)


class Interval(NamedTuple):
    """An estimate and its bounds. Where there are none, ``why`` says so."""

    estimate: float
    low: float = np.nan
    high: float = np.nan
    why: str = ""


def compute_metrics(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row per method and metric: ``estimate``, its 95% ``low`` and ``high``, and ``why``.

    Where no honest interval exists, the bounds are NaN and ``why`` gives the reason.
    """
    rows = [
        (method, metric, *_single(metric, each, design, 0.95))
        for method, design, measured in _measured(predictions)
        for metric, each in measured.items()
    ]
    nothing = product(predictions["method"].unique(), METRICS, [Interval(np.nan, why=NO_LABELS)])
    rows = rows or [(method, metric, *interval) for method, metric, interval in nothing]
    return pd.DataFrame(rows, columns=["method", "metric", *Interval._fields])


def paired_differences(
    predictions: pd.DataFrame, metric: str | Sequence[str] = "auc", level: float = 0.95
) -> pd.DataFrame:
    """``method`` minus ``other`` for every ordered pair: ``estimate, low, high, why``.

    The two methods' own intervals are combined with their correlation. Given several metrics, the
    table also has a column ``metric``.
    """
    metrics, rows = [metric] if isinstance(metric, str) else list(metric), []
    if unknown := set(metrics) - set(METRICS):
        raise InputError(f"There is no metric {min(unknown)!r}. Choose from {', '.join(METRICS)}.")
    pairs = list(combinations(_measured(predictions), 2))
    for name, ((a, design, first), (b, other, second)) in product(metrics, pairs):
        if not (np.array_equal(design.fold, other.fold) and (design.person == other.person).all()):
            raise InputError(f"{a} and {b} were not scored on the same folds.")
        estimate, low, high, why = _difference(name, first[name], second[name], design, level)
        rows += [
            (a, b, estimate, low, high, why, name),
            (b, a, 0 - estimate, -high, -low, why, name),
        ]
    table = pd.DataFrame(rows, columns=["method", "other", *Interval._fields, "metric"])
    return table.drop(columns="metric") if isinstance(metric, str) else table


def mean_interval(values: pd.Series) -> pd.Series:
    """The mean of independent values, as ``estimate``, ``low`` and ``high``.

    The interval is Student's, or for zeros and ones the exact binomial. Cross-validated
    predictions are not independent: use :func:`compute_metrics` for them.
    """
    numbers = np.asarray(values, float)
    if np.isin(numbers, (0, 1)).all():
        low, high = stats.binomtest(int(numbers.sum()), len(numbers)).proportion_ci()
    elif np.ptp(numbers):
        low, high = stats.ttest_1samp(numbers, 0).confidence_interval()
    else:
        low = high = np.nan
    return pd.Series({"estimate": numbers.mean(), "low": low, "high": high})


def format_interval(score: Any, signed: bool = False) -> str:
    """``0.712 [0.64, 0.78]``, from anything with ``estimate``, ``low`` and ``high``."""
    sign = "+" if signed else ""
    if np.isnan(score.estimate):
        return "–"
    if np.isnan(score.low):
        return f"{score.estimate:{sign}.3f}"
    digits = 2 if score.high - score.low >= 0.02 else 3
    return (
        f"{score.estimate:{sign}.3f} [{score.low:{sign}.{digits}f}, {score.high:{sign}.{digits}f}]"
    )


def _measured(predictions: pd.DataFrame) -> Iterator[tuple[Any, Design, dict[str, Measured]]]:
    for method, rows in predictions.dropna(subset="label").groupby("method", sort=False):
        aligned = rows.sort_values(["repeat", "participant_id"])
        design = Design(aligned)
        yield method, design, measure(aligned, design)


def _refusal(metric: str, estimate: float, design: Design) -> str:
    if np.isnan(estimate):
        return NO_CLASSES if design.external and 0 < design.label.mean() < 1 else NO_PAIRS
    if design.by_site and not design.fold.any() and metric not in ("auc", "balanced_accuracy"):
        return ONE_FIT
    if design.stratified or design.by_site or design.external:
        return ""
    return LEAVE_ONE_OUT if design.leave_one_out else UNMEASURED


def _variance(metric: str, terms: np.ndarray, design: Design) -> tuple[float, float]:
    """The two terms of :math:`V`."""
    by_person = np.bincount(design.person, terms)
    if design.external:  # The interval is then for this one model, which no test person trained.
        return float(by_person @ by_person), 0
    # Each pair of the AUC enters the terms of two people of its fold.
    by_fold = np.bincount(design.fold, terms) / (2 if metric == "auc" else 1)
    folds = by_fold @ by_fold * len(by_fold) / max(len(by_fold) - 1, 1)
    return FACTORS.get(metric, 2) * float(by_person @ by_person), max(folds - terms @ terms, 0)


def _floor(size: float) -> float:
    """The variance that one person's other outcome would give: 20 of 20 is no certainty."""
    return 2 / max(size, 1e-3) ** 2


def _single(metric: str, measured: Measured, design: Design, level: float) -> Interval:
    """Jeffreys' interval for as many independent people as would give this variance."""
    estimate, terms, size = measured
    if why := _refusal(metric, estimate, design):
        return Interval(estimate, why=why)
    people, shared = _variance(metric, terms, design)
    # Where repeats disagree, the threshold is unsteady, and it shifts with the cohort as well.
    unsteady = 0 if design.external else UNSTEADY.get(metric, 0)
    people = max(people, unsteady * (design.repeat.max() + 1) * (terms @ terms))
    variance, tail = max(people + shared, _floor(size)), (1 - level) / 2
    # Satterthwaite's degrees of freedom, since a few folds or people estimate a variance badly.
    unsure = people**2 / max(size - 1, 1) + shared**2 / max(design.fold.max(), 1)
    freedom = variance**2 / unsure if unsure else np.inf
    variance *= (stats.t.isf(tail, freedom) / stats.norm.isf(tail)) ** 2
    count = max(estimate * (1 - estimate), 1 / max(size, 1e-3)) / variance
    shape = count * estimate + 0.5, count * (1 - estimate) + 0.5
    low, high = stats.beta.ppf([tail, 1 - tail], *shape)
    return Interval(estimate, min(low, estimate), max(high, estimate))


def _difference(
    metric: str, first: Measured, second: Measured, design: Design, level: float
) -> Interval:
    estimate = first.estimate - second.estimate
    if why := _refusal(metric, estimate, design):
        return Interval(estimate, why=why)
    a, b = (_single(metric, each, design, level) for each in (first, second))
    own = np.array([sum(_variance(metric, each.terms, design)) for each in (first, second)])
    floors = np.array([_floor(each.size) for each in (first, second)])
    apart = max(sum(_variance(metric, first.terms - second.terms, design)), floors.min() / 4)
    correlation = np.clip((own.sum() - apart) / 2 / np.sqrt(np.maximum(own, floors).prod()), -1, 1)

    def reach(x: float, y: float) -> float:
        return np.sqrt(max(x**2 + y**2 - 2 * correlation * x * y, 0))

    return Interval(
        estimate,
        estimate - reach(a.estimate - a.low, b.high - b.estimate),
        estimate + reach(a.high - a.estimate, b.estimate - b.low),
    )
