"""Every metric, from predictions alone (Ho-FCN_Tops Eqs. 11-17, and the AUC).

A patient is only ever compared with controls whom the same model scored. Models differ in their
training set's share of patients, and pooling across them would punish a model for that.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

#: Each metric as a numerator and a denominator, from the four counts.
RATIOS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "accuracy": lambda tp, fn, fp, tn: (tp + tn, tp + fn + fp + tn),
    "sensitivity": lambda tp, fn, fp, tn: (tp, tp + fn),
    "specificity": lambda tp, fn, fp, tn: (tn, tn + fp),
    "f1": lambda tp, fn, fp, tn: (tp, tp + (fn + fp) / 2),
    "balanced_accuracy": lambda tp, fn, fp, tn: (
        (smaller := np.minimum(tp + fn, tn + fp)) * (_share(tp, tp + fn) + _share(tn, tn + fp)),
        2 * smaller,
    ),
    "ppv": lambda tp, fn, fp, tn: (tp, tp + fp),
    "npv": lambda tp, fn, fp, tn: (tn, tn + fn),
}
METRICS = (*RATIOS, "auc")
#: With more folds than this, a fold is too small for stratification to keep the balance.
MOST_FOLDS = 10


class Measured(NamedTuple):
    """A metric, and what its uncertainty is computed from."""

    estimate: float
    #: Each prediction's share of the estimate's error, to first order. They sum to zero.
    terms: np.ndarray
    #: The number of people of whom the metric is, in effect, a share.
    size: float


class Design:
    """How one method's predictions were made, as far as their table shows it."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.label = rows["label"].to_numpy(int)
        self.person, self.repeat = _codes(rows, "participant_id"), _codes(rows, "repeat")
        self.fold, self.cell = (
            _codes(rows, "repeat", "fold"),
            _codes(rows, "repeat", "fold", "site"),
        )
        repeats, folds = self.repeat.max() + 1, self.fold.max() + 1
        self.by_site = "site" in rows
        #: Whether one model, fitted on another study, scored everyone.
        self.external = "study" in rows
        self.leave_one_out = folds == len(rows) and not (self.by_site or self.external)
        counts = _class_counts(self.fold, self.label)
        self.stratified = bool(
            not self.by_site
            and len(rows) == repeats * (self.person.max() + 1)
            and 2 <= folds / repeats <= MOST_FOLDS
            and np.ptp(counts, axis=0).max() <= 1
            and counts.min() > 0
        )

    @property
    def weights(self) -> np.ndarray:
        """What each prediction counts for. A repeat's patients sum to their number, as do controls.

        Where folds or sites differ in balance, each is weighted alike for patients and controls,
        by Mantel and Haenszel's :math:`n_1 n_0 / (n_1 + n_0)`.
        """
        if self.stratified or self.leave_one_out or self.external:
            return np.ones(len(self.label))
        counts = _class_counts(self.cell, self.label)
        weights = (counts.prod(axis=1) / counts.sum(axis=1))[self.cell] / counts[
            self.cell, self.label
        ]
        group = 2 * self.repeat + self.label
        total = np.bincount(group, weights)[group]
        return weights * np.bincount(group)[group] / np.where(total > 0, total, np.nan)


def measure(rows: pd.DataFrame, design: Design) -> dict[str, Measured]:
    """One method's metrics: each within a repeat, then averaged over repeats.

    A predictive value is zero in a repeat that never predicts its class. A metric that these
    folds cannot give is NaN.
    """
    label, repeat, weights = design.label, design.repeat, design.weights
    hit = calls(rows, design) == label
    tp, fn, fp, tn = counts = np.array(
        [
            np.bincount(repeat, weights * (label == truth) * (hit == right))
            for truth, right in ((1, True), (1, False), (0, False), (0, True))
        ]
    )
    rates = _share(np.array([tn.sum(), tp.sum()]), np.array([(tn + fp).sum(), (tp + fn).sum()]))
    surprise = weights * (hit - rates[label]) / len(tp)
    # What one more hit among the controls, or among the patients, does to the four counts.
    nudges = 1e-6 * np.array([[0, 0, -1, 1], [1, -1, 0, 0]])
    measured, mean = {}, counts.mean(axis=1)
    for metric, ratio in RATIOS.items():
        slopes = (_share(*ratio(*(mean + nudges).T)) - _share(*ratio(*mean))) / 1e-6
        estimate = float(_share(*ratio(*counts)).mean())
        measured[metric] = Measured(estimate, slopes[label] * surprise, ratio(*mean)[1])
    if design.external:
        # With one group, only its own rate means anything; without classes, none does.
        kept = RATIOS if 0 < label.mean() < 1 else [("specificity", "sensitivity")[label[0]]]
        for metric in RATIOS.keys() - (kept if rows["predicted"].notna().all() else ()):
            measured[metric] = measured[metric]._replace(estimate=np.nan)
    return measured | {"auc": _auc(rows["score"], design, measured["balanced_accuracy"].size)}


def estimates(rows: pd.DataFrame) -> dict[str, float]:
    """One method's metrics, without their uncertainty."""
    rows = rows.dropna(subset="label")
    return {metric: each.estimate for metric, each in measure(rows, Design(rows)).items()}


def calls(rows: pd.DataFrame, design: Design) -> np.ndarray:
    """The classes that the metrics count: those predicted, less the tilt of leave-one-out.

    Leaving a patient out tilts a model towards controls, and the reverse. The tilt shows in the
    ``baseline``, each model's mean score for its own training people, and is added back.
    """
    predicted, score = rows["predicted"].fillna(0).to_numpy(int), rows["score"].to_numpy(float)
    if not design.leave_one_out or "baseline" not in rows:
        return predicted
    tilt = rows["baseline"].groupby(design.label).transform("mean") - rows["baseline"].mean()
    untilted = (score - tilt.to_numpy()).round(12) > 0
    return np.where(untilted == (score.round(12) > 0), predicted, untilted)


def roc_curves(predictions: pd.DataFrame) -> pd.DataFrame:
    """Sensitivity at 21 fixed false-positive rates, averaged over folds and sites as the AUC is.

    The fixed rates keep single people out of the curve. Leave-one-out has no curve.
    """
    rates, curves = np.linspace(0, 1, 21), []
    for method, rows in predictions.dropna(subset="label").groupby("method", sort=False):
        cells = [cell for _, cell in rows.groupby(Design(rows).cell) if cell["label"].nunique() > 1]
        if cells:
            heights = [np.interp(rates, *roc_curve(c["label"], c["score"])[:2]) for c in cells]
            pairs = [cell["label"].value_counts().prod() for cell in cells]
            mean = np.average(heights, axis=0, weights=pairs)
            curves += [(method, *point) for point in zip([0, *rates], [0, *mean], strict=True)]
    return pd.DataFrame(curves, columns=["method", "fpr", "tpr"])


def _auc(score: pd.Series, design: Design, size: float) -> Measured:
    """The share of pairs in which the patient scores higher, among pairs of one fold and site."""
    label, cell = design.label, design.cell
    rivals = _class_counts(cell, label)[cell, 1 - label]
    if not (pairs := rivals[label == 1].sum()):
        return Measured(np.nan, np.zeros(len(label)), size)
    below = (score.groupby(cell).rank() - score.groupby(2 * cell + label).rank()).to_numpy()
    wins = np.where(label == 1, below, rivals - below)
    auc = wins[label == 1].sum() / pairs
    return Measured(float(auc), (wins - auc * rivals) / pairs, size)


def _share(part: Any, whole: Any) -> np.ndarray:
    return part / np.where(whole == 0, 1, whole)


def _codes(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    return rows.groupby([name for name in columns if name in rows]).ngroup().to_numpy()


def _class_counts(groups: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Controls and patients in each group: (groups, 2)."""
    return np.bincount(2 * groups + label, minlength=2 * groups.max() + 2).reshape(-1, 2)
