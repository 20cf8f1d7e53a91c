"""Coverage for Ho-FCN_Tops in the README's own case: NYU's 175 people under 5x5.

Its networks see no label, so each fold's are fitted once. The folds then stay fixed, and labels
are dealt at random among those that leave all 25 of them stratified.
"""

import warnings
from functools import cache

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.coverage import HEAD, Case, coverage_cell, row, summarise, width_cell
from fcnlab import load_cohort, make_method
from fcnlab.classifiers.edge_svm import BestSettingSVM
from fcnlab.evaluation import compute_metrics, make_splits

CASE, COHORTS = Case("5x5", 0, 175, 75 / 175), 300


@cache
def folds():
    return make_splits(load_cohort("abide-nyu"), CASE.cv)


def stratified_labels(number):
    """Random labels with 15 patients in every test fold: swaps are kept unless they do harm."""
    rng = np.random.default_rng(number)
    tested = np.array([np.isin(np.arange(CASE.people), split.test) for split in folds()], int).T
    patients, controls = np.split(rng.permutation(CASE.people), [75])
    excess = tested[patients].sum(axis=0) - 15
    while excess.any():
        a, b = rng.integers([len(patients), len(controls)])
        swapped = excess - tested[patients[a]] + tested[controls[b]]
        if swapped @ swapped <= excess @ excess:
            patients[a], controls[b], excess = controls[b], patients[a], swapped
    return np.isin(np.arange(CASE.people), patients).astype(int)


def _fold(grid, split, labellings):
    warnings.simplefilter("ignore")
    nyu, grid = load_cohort("abide-nyu"), clone(grid)
    trained = grid.fit_transform(nyu.subset(split.train).series)
    tested = grid.transform(nyu.subset(split.test).series)
    rows = {"repeat": split.repeat, "fold": split.fold, "participant_id": split.test}
    return pd.concat(
        pd.DataFrame(rows | {"cohort": number, "label": labels[split.test]}).assign(
            score=BestSettingSVM().fit(trained, labels[split.train]).decision_function(tested)
        )
        for number, labels in enumerate(labellings)
    )


def predictions(numbers, **parameters):
    """A table of the quick `ho-fcn-tops`' predictions for each of these deals of the labels."""
    grid = make_method("ho-fcn-tops", device="cpu", **parameters).features
    labellings = [stratified_labels(number) for number in numbers]
    table = pd.concat(
        joblib.Parallel(-1)(joblib.delayed(_fold)(grid, s, labellings) for s in folds())
    )
    table = table.assign(method="ho-fcn-tops", predicted=1 * (table.score > 0))
    return [rows for _, rows in table.groupby("cohort")]


def rows():
    tables = predictions(range(COHORTS))
    intervals = pd.concat(compute_metrics(table, CASE.protocol()) for table in tables)
    summary = summarise(intervals.assign(paired=False), CASE, "ho-fcn-tops")
    yield f"| `ho-fcn-tops` | {HEAD} |\n" + "| --- " * 9 + "|"
    yield row("Coverage, %", summary, coverage_cell)
    yield row("Width", summary, width_cell)
