"""The rules by which every page of the book judges a claim."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fcnlab.evaluation import Evaluation, format_interval, paired_differences, permutation_p
from fcnlab.evaluation.metrics import HEADINGS

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
ALPHA = 0.05


class Verdict(NamedTuple):
    """A judgement, and the one measurement that decides it."""

    verdict: str
    rival: str = "–"
    metric: str = "–"
    bar: str = "–"
    measured: str = "–"
    #: The numbers of a test against shuffled labels: the true value, the shuffles' mean, and p.
    observed: float = np.nan
    by_chance: float = np.nan
    p: float = np.nan


def judge(low: ArrayLike, allowed_high: ArrayLike, bar: float) -> str:
    """The verdict on a claim that all of several quantities exceed a bar.

    It is supported if every 95% interval lies above the bar, which needs no correction since all
    must. One failure contradicts it, so ``allowed_high`` are the upper bounds at the level
    ``1 - 0.05 / comparisons``.
    """
    if np.isnan(low).any():
        return "not judged: no interval"
    if np.min(low) > bar:
        return SUPPORTED
    return CONTRADICTED if np.min(allowed_high) < bar else INCONCLUSIVE


def leads(
    result: Evaluation | pd.DataFrame,
    methods: Iterable[str],
    rivals: Iterable[str],
    metrics: Iterable[str] = ("accuracy",),
) -> Verdict:
    """Whether each of ``methods`` beats each of ``rivals`` on each metric, in a k-fold run.

    The comparison shown is the one that contradicts the claim, or else the least sure. A network
    that was cut off while improving is not judged, nor judged against.
    """
    predictions: Any = result
    protocol, cut_off = None, []
    if isinstance(result, Evaluation):
        predictions, protocol, cut_off = result.predictions, result.design, result.cut_off
    pairs, metrics = [(a, b) for a, b in product(methods, rivals) if a != b], list(metrics)
    named = {name for pair in pairs for name in pair}
    if unfinished := named.intersection(cut_off):
        return Verdict(f"not judged: {', '.join(sorted(unfinished))} cut off")
    if not pairs or not named <= set(predictions["method"]):
        return Verdict("not judged: a network is empty")
    rows, count = predictions[predictions["method"].isin(list(named))], len(pairs) * len(metrics)

    def differences(level: float) -> pd.DataFrame:
        table = paired_differences(rows, metrics, level, protocol)
        return table[table.set_index(["method", "other"]).index.isin(pairs)]

    plain = differences(1 - ALPHA)
    allowed = differences(1 - ALPHA / count) if count > 1 else plain
    verdict = judge(plain["low"], allowed["high"], 0)
    deciding = allowed["high"] if verdict == CONTRADICTED else plain["low"]
    row = plain.iloc[np.argmin(deciding.to_numpy())]
    rival = (
        row["other"] if len(set(plain["method"])) == 1 else f"{row['other']}, for {row['method']}"
    )
    bar = "lead > 0" + (f" in all {count}" if count > 1 else "")
    return Verdict(verdict, rival, HEADINGS[row["metric"]], bar, format_interval(row, signed=True))


def beats_shuffles(metric: str, observed: float, shuffled: Any) -> Verdict:
    """Whether a quantity exceeds its values on shuffled labels. This can contradict nothing."""
    p = float(permutation_p(observed, shuffled))
    measured = f"{observed:.3g} against {np.mean(shuffled):.3g}; p = {p:.2g}"
    verdict = SUPPORTED if p <= ALPHA else INCONCLUSIVE
    rival, numbers = f"{np.size(shuffled)} shuffles", (observed, float(np.mean(shuffled)), p)
    return Verdict(verdict, rival, metric, f"p ≤ {ALPHA}", measured, *numbers)


def exceeds(metric: str, score: pd.Series, bar: float, rival: str) -> Verdict:
    """Whether one quantity, with ``estimate``, ``low`` and ``high``, exceeds a bar."""
    verdict = judge(score["low"], score["high"], bar)
    return Verdict(verdict, rival, metric, f"> {bar:.2g}", format_interval(score))
