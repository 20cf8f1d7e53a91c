"""Every metric, from predictions alone (Ho-FCN_Tops Eqs. 11-17, and the AUC)."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

METRICS = ("accuracy", "sensitivity", "specificity", "f1", "balanced_accuracy", "ppv", "npv", "auc")
N_RESAMPLES = 2000


def resampled_metrics(predictions: pd.DataFrame) -> dict[str, np.ndarray]:
    """One method's metrics, each of shape (1 + resamples, repeats); row 0 is the cohort itself.

    A repeat's folds are pooled. The other rows resample people within each class, with all their
    repeats, and are the same for every method, so that differences are paired. If there is a
    ``site`` column, the AUC counts only pairs of people from one site. A predictive value is
    zero when its class is never predicted.
    """
    table = predictions.pivot(index="participant_id", columns="repeat")
    is_patient = table["label"].to_numpy()[:, 0] == 1
    scores, predicted = table["score"].to_numpy(float), table["predicted"].to_numpy(float)
    rng = np.random.default_rng(0)
    patients, controls = (_weights(n, rng) for n in (is_patient.sum(), (~is_patient).sum()))

    tp, fn = patients @ predicted[is_patient], patients @ (1 - predicted[is_patient])
    fp, tn = controls @ predicted[~is_patient], controls @ (1 - predicted[~is_patient])
    sites = table["site"].to_numpy()[:, 0] if "site" in predictions else np.zeros(len(table))
    counted = (sites[is_patient, None] == sites[~is_patient]).astype(float)

    def pair_total(values: np.ndarray) -> np.ndarray:
        return np.sum(patients @ (values * counted) * controls, axis=1)

    wins = [pair_total((np.sign(s[is_patient, None] - s[~is_patient]) + 1) / 2) for s in scores.T]
    pairs = pair_total(counted)[:, None]
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    return {
        "accuracy": (tp + tn) / len(table),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "f1": 2 * tp / (2 * tp + fn + fp),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "ppv": tp / np.maximum(tp + fp, 1),
        "npv": tn / np.maximum(tn + fn, 1),
        "auc": np.column_stack(wins) / np.where(pairs > 0, pairs, np.nan),
    }


def summarise(resampled: np.ndarray) -> dict[str, float]:
    """The mean over repeats, with its 95% percentile interval."""
    means = resampled.mean(axis=1)
    low, high = np.nanquantile(means[1:], [0.025, 0.975])
    return {"estimate": means[0], "low": low, "high": high}


def mean_interval(values: pd.Series) -> pd.Series:
    """The mean of one value per person, as ``estimate``, ``low`` and ``high``."""
    means = _weights(len(values), np.random.default_rng(0)) @ values.to_numpy(float) / len(values)
    return pd.Series(summarise(means[:, None]))


def compute_metrics(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row per method and metric: ``estimate``, ``low`` and ``high``."""
    return pd.DataFrame(
        {"method": method, "metric": metric, **summarise(resampled)}
        for method, rows in predictions.groupby("method", sort=False)
        for metric, resampled in resampled_metrics(rows).items()
    )


def roc_curves(predictions: pd.DataFrame) -> pd.DataFrame:
    """Sensitivity at 21 fixed false-positive rates, averaged over repeats.

    The fixed rates keep single people out of the curve. With a ``site`` column each site has its
    own curve, weighted by its pairs of people, as in the AUC.
    """
    rates = np.linspace(0, 1, 21)
    curves = []
    for method, rows in predictions.groupby("method", sort=False):
        parts = [part for _, part in rows.groupby(list(rows.filter(["repeat", "site"])))]
        parts = [part for part in parts if part["label"].nunique() == 2]
        heights = [np.interp(rates, *roc_curve(p["label"], p["score"])[:2]) for p in parts]
        pairs = [part["label"].value_counts().prod() for part in parts]
        mean = np.average(heights, axis=0, weights=pairs)
        curves.append(pd.DataFrame({"method": method, "fpr": [0, *rates], "tpr": [0, *mean]}))
    return pd.concat(curves, ignore_index=True)


def _weights(n: int, rng: np.random.Generator) -> np.ndarray:
    return np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), N_RESAMPLES)])
