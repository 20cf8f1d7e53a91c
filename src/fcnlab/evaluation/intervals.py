r"""Intervals for a method's expected score at this training size, and for differences of two.

The variance of a cross-validated score is taken as

.. math:: V = c\, V_{\mathrm{people}} + \max(V_{\mathrm{folds}} - V_{\mathrm{rows}}, 0).

The first term is the variance from drawing other test people. Each of them also trains the models
that score the rest, which about doubles it. The second is what a fold's predictions share because
one model made them. ``docs/coverage.md`` gives the reasons, and how often the intervals cover.
"""

from collections.abc import Collection, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from fcnlab.errors import InputError
from fcnlab.evaluation.metrics import MATCHED, METRICS, Measured, Scored, by_method
from fcnlab.evaluation.protocols import Protocol

#: The c of each metric where it is not 2. ``python -m benchmarks factors`` sets them.
FACTORS = {"auc": 2.4, MATCHED: 2.4, "sensitivity": 1.7, "specificity": 1.7}
#: A rate's variance is at least this many times that of a single repeat.
UNSTEADY = {"sensitivity": 1.25, "specificity": 1.25}
#: A threshold that is placed between the groups is only as sure as the smaller group's scores. So
#: a rate's variance is at least this share of balanced accuracy's, where both groups weigh alike.
OF_BALANCED = 0.8
NO_PAIRS = "not defined, since no model scored both a patient and a control"
NO_LABELS = "not defined, since nobody who was scored has a diagnosis"
NO_CLASSES = "none, since the new people lie far outside the training data and were given no class"


class Interval(NamedTuple):
    """An estimate and its bounds. Where there are none, ``why`` says so."""

    estimate: float
    low: float = np.nan
    high: float = np.nan
    why: str = ""


def compute_metrics(predictions: pd.DataFrame, protocol: Protocol | None = None) -> pd.DataFrame:
    """A row per method and metric: ``estimate``, its 95% ``low`` and ``high``, ``why``, ``people``.

    Where no honest interval exists, the bounds are NaN and ``why`` gives the reason. ``people`` is
    how many the metric rests on. Predictions with a ``weight`` also get ``matched_auc``.

    Parameters
    ----------
    protocol : optional
        An evaluation's ``design``. Without it, the folds are taken as the table shows them.
    """
    rows: list[tuple] = [
        (method, metric, *_single(metric, measured, scored, 0.95), round(each.people))
        for method, (scored, measured) in _measured(predictions, protocol).items()
        for metric, each in measured.items()
    ]
    nothing = product(predictions["method"].unique(), METRICS, [Interval(np.nan, why=NO_LABELS)])
    rows = rows or [(method, metric, *interval, 0) for method, metric, interval in nothing]
    return pd.DataFrame(rows, columns=["method", "metric", *Interval._fields, "people"])


def paired_differences(
    predictions: pd.DataFrame,
    metric: str | Sequence[str] = "auc",
    level: float = 0.95,
    protocol: Protocol | None = None,
    without_scans: Collection[str] = ("confounds",),
) -> pd.DataFrame:
    """``method`` minus ``other`` for every ordered pair: ``estimate, low, high, why``.

    The two methods' own intervals are combined with their correlation. Given several metrics, the
    table also has a column ``metric``.

    Parameters
    ----------
    protocol : optional
        As for :func:`compute_metrics`.
    without_scans : list of str
        Methods that read no scan. By luck such a model can score below chance, so a lead over it
        is measured from its score or from chance, whichever is higher.
    """
    metrics, rows = [metric] if isinstance(metric, str) else list(metric), []
    known = (*METRICS, *[MATCHED] * ("weight" in predictions))
    if unknown := set(metrics) - set(known):
        raise InputError(f"There is no metric {min(unknown)!r}. Choose from {', '.join(known)}.")
    measured = _measured(predictions, protocol)
    for name, (a, b) in product(metrics, combinations(measured, 2)):
        ahead, behind = (b, a) if a in without_scans else (a, b)
        (scored, first), (other, second) = measured[ahead], measured[behind]
        if not (np.array_equal(scored.fold, other.fold) and (scored.person == other.person).all()):
            raise InputError(f"{a} and {b} were not scored on the same folds.")
        estimate, low, high, why = _difference(name, first, second, scored, level)
        if behind in without_scans and ahead not in without_scans:
            own = np.array(_single(name, first, scored, level)[:3])
            estimate, low, high = np.minimum([estimate, low, high], own - _chance(name, scored))
        both = [
            (ahead, behind, estimate, low, high, why, name),
            (behind, ahead, 0 - estimate, -high, -low, why, name),
        ]
        rows += both if ahead == a else both[::-1]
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


def _measured(
    predictions: pd.DataFrame, protocol: Protocol | None
) -> dict[Any, tuple[Scored, dict[str, Measured]]]:
    return {name: (each, each.measure()) for name, each in by_method(predictions, protocol)}


def _chance(metric: str, scored: Scored) -> float:
    """What guessing can reach. A single rate has no such level, since guessing can make it 1."""
    if metric == "accuracy":
        return max(scored.label.mean(), 1 - scored.label.mean())
    return 0.5 if metric in ("auc", MATCHED, "balanced_accuracy") else 0


def _refusal(metric: str, estimate: float, scored: Scored) -> str:
    if np.isfinite(estimate):
        return scored.protocol.no_interval(metric)
    lacks_classes = scored.rows["predicted"].isna().any() and metric not in ("auc", MATCHED)
    return NO_CLASSES if lacks_classes else NO_PAIRS


def _variance(metric: str, terms: np.ndarray, scored: Scored) -> tuple[float, float]:
    """The two terms of :math:`V`."""
    by_person = np.bincount(scored.person, terms)
    if scored.protocol.one_model:
        return float(by_person @ by_person), 0
    # Each pair of the AUC enters the terms of two people of its fold.
    by_fold = np.bincount(scored.fold, terms) / (2 if metric in ("auc", MATCHED) else 1)
    folds = by_fold @ by_fold * len(by_fold) / max(len(by_fold) - 1, 1)
    return FACTORS.get(metric, 2) * float(by_person @ by_person), max(folds - terms @ terms, 0)


def _floor(size: float) -> float:
    """The variance that one person's other outcome would give: 20 of 20 is no certainty."""
    return 2 / max(size, 1e-3) ** 2


def _of_threshold(metric: str, measured: dict[str, Measured], scored: Scored) -> float:
    """The least variance of a rate, since its threshold may rest on the smaller group."""
    if metric not in ("accuracy", *UNSTEADY) or scored.protocol.one_model:
        return 0
    balanced = "balanced_accuracy"
    return OF_BALANCED * _variance(balanced, measured[balanced].terms, scored)[0]


def _single(metric: str, measured: dict[str, Measured], scored: Scored, level: float) -> Interval:
    """Jeffreys' interval for as many independent people as would give this variance."""
    estimate, terms, size, _ = measured[metric]
    if why := _refusal(metric, estimate, scored):
        return Interval(estimate, why=why)
    people, shared = _variance(metric, terms, scored)
    # Where repeats disagree, the threshold is unsteady, and it shifts with the cohort as well.
    unsteady = 0 if scored.protocol.one_model else UNSTEADY.get(metric, 0)
    people = max(people, unsteady * (scored.repeat.max() + 1) * (terms @ terms))
    people = max(people, _of_threshold(metric, measured, scored))
    variance, tail = max(people + shared, _floor(size)), (1 - level) / 2
    # Satterthwaite's degrees of freedom, since a few folds or people estimate a variance badly.
    unsure = people**2 / max(size - 1, 1) + shared**2 / max(scored.fold.max(), 1)
    freedom = variance**2 / unsure if unsure else np.inf
    variance *= (special.stdtrit(freedom, tail) / special.ndtri(tail)) ** 2
    count = max(estimate * (1 - estimate), 1 / max(size, 1e-3)) / variance
    shape = count * estimate + 0.5, count * (1 - estimate) + 0.5
    low, high = special.betaincinv(*shape, [tail, 1 - tail])
    if metric == MATCHED:
        # The weights balance everyone, so a test fold leans against what its training people show
        # of the covariates. A model that reads those falls below chance, which is no finding.
        high = max(high, 0.5)
    return Interval(estimate, min(low, estimate), max(high, estimate))


def _difference(
    metric: str,
    ours: dict[str, Measured],
    theirs: dict[str, Measured],
    scored: Scored,
    level: float,
) -> Interval:
    first, second = ours[metric], theirs[metric]
    estimate = first.estimate - second.estimate
    if why := _refusal(metric, estimate, scored):
        return Interval(estimate, why=why)
    a, b = (_single(metric, each, scored, level) for each in (ours, theirs))
    own = np.array([sum(_variance(metric, each.terms, scored)) for each in (first, second)])
    floors = np.array([_floor(each.size) for each in (first, second)])
    apart = max(sum(_variance(metric, first.terms - second.terms, scored)), floors.min() / 4)
    # Each method places its own threshold, so that part of a variance is not shared.
    thresholds = [_of_threshold(metric, each, scored) for each in (ours, theirs)]
    whole = np.maximum(np.maximum(own, floors), thresholds)
    correlation = np.clip((own.sum() - apart) / 2 / np.sqrt(whole.prod()), -1, 1)

    def reach(x: float, y: float) -> float:
        return np.sqrt(max(x**2 + y**2 - 2 * correlation * x * y, 0))

    return Interval(
        estimate,
        estimate - reach(a.estimate - a.low, b.high - b.estimate),
        estimate + reach(a.high - a.estimate, b.estimate - b.low),
    )
