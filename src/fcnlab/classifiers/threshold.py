"""A threshold between the groups that does not lean towards the larger one."""

from typing import Any

import numpy as np
import pandas as pd

from fcnlab.contract.plan import take
from fcnlab.contract.routing import fit_clone, patient_scores

INNER_FOLDS = 3


def held_out_threshold(
    classifier: Any, data: Any, labels: np.ndarray, people: pd.DataFrame | None
) -> float:
    r"""The midpoint :math:`(\bar s_0 + \bar s_1) / 2` of the two groups' mean held-out scores.

    With more features than people, a model separates its training people by a wide margin, but
    gives new people scores near its intercept, which follows the larger group. So the scores are
    those of clones that were fitted without the person. A fitted search keeps its chosen setting.
    """
    model = getattr(classifier, "best_estimator_", classifier)
    # Dealing each group out in turn stratifies the folds, and needs no seed.
    folds = np.argsort(np.argsort(labels, kind="stable")) % INNER_FOLDS
    scores = np.empty(len(labels))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        trained, tested = (
            (None, None) if people is None else (people.iloc[train], people.iloc[test])
        )
        fitted = fit_clone(model, take(data, train), labels[train], trained)
        scores[test] = patient_scores(fitted, take(data, test), tested)
    return float(scores[labels == 0].mean() + scores[labels == 1].mean()) / 2
