"""Every metric, from predictions alone (Ho-FCN_Tops Eqs. 11-17, the AUC and the matched AUC).

A rate is the standard formula on one repeat's predictions, averaged over the repeats. The AUC
compares a patient only with controls whom the same model scored: models differ in their training
set's share of patients, and pooling across them would punish a model for that.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from fcnlab.evaluation.matching import effective_people
from fcnlab.evaluation.protocols import Protocol, of_table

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
#: The standard metrics, which every run has.
METRICS = (*RATIOS, "auc")
#: The AUC under the overlap weights, which a run has if its groups can be matched.
MATCHED = "matched_auc"
HEADINGS = dict(zip(METRICS, ("ACC", "SEN", "SPE", "F1", "BAC", "PPV", "NPV", "AUC"), strict=True))
HEADINGS[MATCHED] = "Matched AUC"


class Measured(NamedTuple):
    """A metric, and what its uncertainty is computed from."""

    estimate: float
    #: Each prediction's share of the estimate's error, to first order. They sum to zero.
    terms: np.ndarray
    #: The number of people of whom the metric is, in effect, a share.
    size: float
    #: The people who count towards it; for the matched AUC, their effective number.
    people: float


class Scored:
    """One method's predictions for the people with a diagnosis, in an order that methods share."""

    def __init__(self, rows: pd.DataFrame, protocol: Protocol) -> None:
        self.rows = rows = rows.dropna(subset="label").sort_values(["repeat", "participant_id"])
        self.protocol, self.label = protocol, rows["label"].to_numpy(int)
        self.person, self.repeat = _codes(rows["participant_id"]), _codes(rows["repeat"])
        self.fold = _codes(self.repeat, rows["fold"])
        #: The people among whom the AUC takes its pairs.
        self.cell = _codes(self.fold, rows["site"]) if protocol.by_site else self.fold

    def measure(self) -> dict[str, Measured]:
        """Every metric. One that these predictions cannot give is NaN."""
        measured = self._rates() | {"auc": self._auc(None)}
        if "weight" in self.rows:
            measured[MATCHED] = self._auc(self.rows["weight"].to_numpy(float))
        return measured

    def _rates(self) -> dict[str, Measured]:
        """A predictive value is zero in a repeat that never predicts its class."""
        label, hit = self.label, self.rows["predicted"].to_numpy() == self.label
        tp, fn, fp, tn = counts = np.array(
            [
                np.bincount(self.repeat, (label == truth) * (hit == right))
                for truth, right in ((1, True), (1, False), (0, False), (0, True))
            ]
        )
        rates = _share(np.array([tn.sum(), tp.sum()]), np.array([(tn + fp).sum(), (tp + fn).sum()]))
        surprise = (hit - rates[label]) / len(tp)
        # With one group, only its own rate means anything; without classes, none does.
        defined = RATIOS if 0 < label.mean() < 1 else [("specificity", "sensitivity")[label[0]]]
        has_classes = self.rows["predicted"].notna().all()
        # What one more hit among the controls, or among the patients, does to the four counts.
        nudges = 1e-6 * np.array([[0, 0, -1, 1], [1, -1, 0, 0]])
        measured, mean, people = {}, counts.mean(axis=1), self.person.max() + 1
        for metric, ratio in RATIOS.items():
            slopes = (_share(*ratio(*(mean + nudges).T)) - _share(*ratio(*mean))) / 1e-6
            estimate = (
                _share(*ratio(*counts)).mean() if has_classes and metric in defined else np.nan
            )
            measured[metric] = Measured(estimate, slopes[label] * surprise, ratio(*mean)[1], people)
        return measured

    def _auc(self, weights: np.ndarray | None) -> Measured:
        r""":math:`\sum w_i w_j [s_i > s_j] / \sum w_i w_j` over the pairs of one cell.

        :math:`i` is a patient and :math:`j` a control. A tie counts half.
        """
        label, cell = self.label, self.cell
        weight = np.ones(len(label)) if weights is None else weights
        in_cell = _class_sums(cell, label, weight)
        rivals = in_cell[cell, 1 - label]
        if not (pairs := (weight * rivals)[label == 1].sum()):
            return Measured(np.nan, np.zeros(len(label)), 0, 0)
        rank = _codes(cell, self.rows["score"])
        tied = _class_sums(rank, label, weight)
        below = (tied.cumsum(axis=0) - tied / 2)[rank] - (in_cell.cumsum(axis=0) - in_cell)[cell]
        wins = np.where(label == 1, below[:, 0], rivals - below[:, 1])
        auc = float(np.clip((weight * wins)[label == 1].sum() / pairs, 0, 1))

        paired = np.flatnonzero(rivals)
        once = paired[np.unique(self.person[paired], return_index=True)[1]]
        groups = np.bincount(label[once])
        if weights is not None:
            groups = effective_people(weights[once], label[once])
        return Measured(auc, weight * (wins - auc * rivals) / pairs, 2 * groups.min(), groups.sum())


def by_method(predictions: pd.DataFrame, protocol: Protocol | None) -> Iterator[tuple[Any, Scored]]:
    """Each method that scored someone with a diagnosis. Without a protocol, the table's folds."""
    for method, rows in predictions.dropna(subset="label").groupby("method", sort=False):
        yield method, Scored(rows, protocol or of_table(rows))


def roc_curves(
    predictions: pd.DataFrame, protocol: Protocol | None = None, matched: bool = False
) -> pd.DataFrame:
    """Sensitivity at 21 fixed false-positive rates, averaged over folds and sites as the AUC is.

    The fixed rates keep single people out of the curve. Leave-one-out has no curve. ``matched``
    gives the curve under the overlap weights, whose area is the matched AUC.
    """
    rates, curves = np.linspace(0, 1, 21), []
    for method, scored in by_method(predictions, protocol):
        heights, pairs = [], []
        for _, cell in (scored.rows if matched else scored.rows.assign(weight=1)).groupby(
            scored.cell
        ):
            if cell["label"].nunique() > 1:
                curve = roc_curve(cell["label"], cell["score"], sample_weight=cell["weight"])
                heights.append(np.interp(rates, *curve[:2]))
                pairs.append(cell.groupby("label")["weight"].sum().prod())
        if pairs:
            mean = np.average(heights, axis=0, weights=pairs)
            curves += [(method, *point) for point in zip([0, *rates], [0, *mean], strict=True)]
    return pd.DataFrame(curves, columns=["method", "fpr", "tpr"])


def _share(part: Any, whole: Any) -> np.ndarray:
    return part / np.where(whole == 0, 1, whole)


def _codes(*columns: Any) -> np.ndarray:
    """The rank of each row's values among the distinct ones, ordered by the first column first."""
    ranks = [pd.factorize(np.asarray(column), sort=True)[0] for column in columns]
    combined = np.ravel_multi_index(ranks, [each.max() + 1 for each in ranks])
    return np.unique(combined, return_inverse=True)[1]


def _class_sums(groups: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weight of the controls and of the patients in each group: (groups, 2)."""
    return np.bincount(2 * groups + label, weight, 2 * groups.max() + 2).reshape(-1, 2)
