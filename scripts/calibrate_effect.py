"""How the simulator's effect size was fixed.

Prints the AUC of correlation + logistic regression (5-fold, mean over three simulated cohorts
other than the default one) for each candidate. ``simulate.EFFECT`` is the one nearest to 0.80.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from fcnlab.data import simulate_cohort


def logistic_auc(cohort):
    upper = np.triu_indices(len(cohort.atlas), 1)
    edges = np.array([np.corrcoef(scan.T)[upper] for scan in cohort.series])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = LogisticRegression(max_iter=1000)
    return cross_val_score(model, edges, cohort.labels, cv=folds, scoring="roc_auc").mean()


if __name__ == "__main__":
    for effect in np.arange(0, 1.01, 0.1):
        scores = [logistic_auc(simulate_cohort(effect=effect, seed=seed)) for seed in (1, 2, 3)]
        print(f"effect {effect:.1f}: AUC {np.mean(scores):.3f}")
