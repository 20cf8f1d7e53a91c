from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from fcnlab import evaluate, make_method
from fcnlab.classifiers.edge_svm import edge_svm
from fcnlab.errors import InputError
from fcnlab.evaluation import (
    Evaluation,
    learning_curve,
    make_splits,
    nested_leave_one_out,
    permutation_test,
    shuffle_labels,
    shuffled_best_cells,
    sweep,
)
from fcnlab.networks import Correlation, Edges

pytestmark = pytest.mark.filterwarnings("ignore:In some splits")


def with_sites(cohort, sites):
    return replace(cohort, participants=cohort.participants.assign(site=sites))


@pytest.mark.parametrize(("cv", "times"), [("3x4", 3), ("loo", 1), ("site", 1)])
def test_everyone_is_tested_once_a_repeat_and_never_trained_on_then(cv, times, toy_cohort):
    splits = make_splits(toy_cohort(), cv)
    assert (np.bincount(np.concatenate([split.test for split in splits])) == times).all()
    assert all(sorted([*split.train, *split.test]) == list(range(40)) for split in splits)


def test_k_fold_is_stratified_and_seeded(toy_cohort):
    cohort = toy_cohort()
    assert all(cohort.labels[split.test].sum() == 4 for split in make_splits(cohort, "2x5"))
    assert set(make_splits(cohort, "1x5", 0)[0].test) != set(make_splits(cohort, "1x5", 1)[0].test)


def test_small_sites_are_bundled_and_never_split(toy_cohort):
    sites = np.repeat([f"s{i}" for i in range(16)], [30] + [4] * 15)
    splits = make_splits(with_sites(toy_cohort(90), sites), "site")
    assert len(splits) > 2
    assert all(len(s.test) >= 20 and not set(sites[s.test]) & set(sites[s.train]) for s in splits)


def test_impossible_protocols_are_explained(toy_cohort):
    cohort = toy_cohort()
    for people, cv, cause in [
        (cohort, "5", "RxK"),
        (cohort, "1x1", "RxK"),
        (cohort, "1x21", "21 people in each group"),
        (with_sites(cohort, "x"), "site", "two sites"),
        (with_sites(cohort, None), "site", "lacks"),
        (with_sites(cohort, cohort.labels), "site", "both patients and controls"),
    ]:
        with pytest.raises(InputError, match=cause):
            make_splits(people, cv)


def test_leave_one_out_is_the_nested_protocol_and_marks_the_group_fit(toy_cohort):
    cohort = toy_cohort(20, effect=1)
    result = evaluate(cohort, ["sr", "ho-fcn-tops"], "loo")
    grid = make_method("ho-fcn-tops").features
    expected = nested_leave_one_out(grid.fit_transform(cohort.series).swapaxes(0, 1), cohort.labels)
    np.testing.assert_allclose(result.predictions.score[20:], expected.score)
    assert list(result.table().index) == ["sr (quick)", "ho-fcn-tops (quick, transductive)"]
    assert evaluate(cohort, ["ho-fcn-tops"], "1x2").label("ho-fcn-tops") == "ho-fcn-tops (quick)"
    chosen = sweep(cohort, grid).correct.to_numpy().reshape(4, 20)[expected.setting, np.arange(20)]
    np.testing.assert_array_equal(chosen, expected.predicted == cohort.labels)


def test_shuffling_within_sites_keeps_each_sites_patients(toy_cohort):
    cohort = with_sites(toy_cohort(), np.arange(40) % 3)
    shuffled = shuffle_labels(cohort, 0, within_sites=True)
    assert (shuffled.labels != cohort.labels).any()
    assert np.array_equal(*(np.bincount(np.arange(40) % 3, c.labels) for c in (cohort, shuffled)))
    assert ((shuffled.participants.group == "patient") == shuffled.labels).all()


def test_permutation_test_and_learning_curve(toy_cohort):
    cohort = toy_cohort(effect=2)
    test = permutation_test(cohort, "ridge", 9)
    assert (test.p_value, len(set(test.null)) > 5, abs(test.null.mean() - 0.5) < 0.15) == (
        0.1,
        True,
        True,
    )
    curve = learning_curve(cohort, ["ridge"], [20, 40]).query("metric == 'auc'")
    assert curve.people.tolist() == [20, 40]
    assert curve.estimate.iloc[-1] == test.observed


def test_a_sweep_leaves_out_settings_that_empty_every_network(toy_cohort):
    grid = make_method("sr").features.set_params(first=(4.0, 0.1))
    assert sweep(toy_cohort(), grid)["first"].tolist() == [0.1] * 40


@pytest.mark.filterwarnings("ignore:In some splits no edge passed")
def test_shuffled_best_cells_are_the_best_cells_of_shuffled_cohorts(toy_cohort):
    cohort, grid = toy_cohort(effect=2), make_method("sr").features.set_params(first=(4, 0.5, 0.1))

    def best_cell(people):
        return sweep(people, grid).groupby("first").correct.mean().max()

    seeds = np.random.default_rng(3).integers(2**32, size=4)
    expected = [best_cell(shuffle_labels(cohort, seed, within_sites=True)) for seed in seeds]
    np.testing.assert_allclose(shuffled_best_cells(cohort, grid, 4, seed=3), expected)
    assert best_cell(cohort) > max(expected)


def test_a_k_fold_sweep_is_the_classifier_on_shared_networks(toy_cohort):
    cohort, grid = toy_cohort(effect=1), make_method("ho-fcn-tops", lam1=0.5, lam2=0.1).features
    edges, table = grid.fit_transform(cohort.series)[:, 0], sweep(cohort, grid, "2x3")
    for repeat, fold, train, test in make_splits(cohort, "2x3"):
        expected = edge_svm().fit(edges[train], cohort.labels[train]).decision_function(edges[test])
        rows = table[(table.repeat == repeat) & (table.fold == fold)]
        np.testing.assert_allclose(rows.score, expected)


@pytest.mark.parametrize("cv", ["site", "1x19", "1x5"])
def test_a_model_that_knows_only_its_training_balance_has_an_auc_of_a_half(cv, toy_cohort):
    cohort = toy_cohort(regions=4)
    cohort = with_sites(cohort, np.where((cohort.labels == 1) ^ (np.arange(40) < 12), "a", "b"))
    prior = make_pipeline(Correlation(), Edges(), DummyClassifier())
    assert evaluate(cohort, {"prior": prior}, cv, n_jobs=1).score("prior").estimate == 0.5


SPLITTERS = [
    *("2x3", "1x12", "loo", "site", KFold(3), LeaveOneOut(), LeaveOneGroupOut()),
    ShuffleSplit(3, test_size=0.4, random_state=0),
]


@pytest.mark.parametrize("cv", SPLITTERS, ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_standard_names_are_scikit_learns_formulas_on_the_saved_predictions(
    cv, seed, toy_cohort, tmp_path
):
    rng, cohort = np.random.default_rng(seed), toy_cohort(48, 4, seed=seed)
    labels = rng.permutation(48) < 20
    sites = np.where(labels ^ (np.argsort(np.argsort(labels)) % 3 == 0), "a", "b")
    cohort = replace(with_sites(cohort, sites), labels=labels.astype(int))
    tied = make_pipeline(Correlation(), Edges(), KNeighborsClassifier(2))
    result = evaluate(cohort, {"tied": tied}, cv, out=tmp_path)
    saved = pd.read_csv(tmp_path / "predictions.csv")
    formulas = {
        "accuracy": metrics.accuracy_score,
        "sensitivity": metrics.recall_score,
        "specificity": partial(metrics.recall_score, pos_label=0),
        "f1": metrics.f1_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "ppv": partial(metrics.precision_score, zero_division=0),
        "npv": partial(metrics.precision_score, pos_label=0, zero_division=0),
    }
    for name, formula in formulas.items():
        expected = np.mean([formula(r.label, r.predicted) for _, r in saved.groupby("repeat")])
        assert result.score("tied", name).estimate == pytest.approx(expected)
    folds = [rows for _, rows in saved.groupby(["repeat", "fold"]) if rows.label.nunique() > 1]
    aucs = [metrics.roc_auc_score(rows.label, rows.score) for rows in folds]
    pairs = [rows.label.value_counts().prod() for rows in folds]
    expected = np.average(aucs, weights=pairs) if folds else np.nan
    np.testing.assert_allclose(result.score("tied").estimate, expected)

    opened = Evaluation.load(tmp_path)
    assert opened.design.sentence == result.design.sentence
    pd.testing.assert_frame_equal(opened.metrics, result.metrics, check_exact=True)


def test_the_auc_says_whom_it_rests_on_and_folds_without_pairs_are_refused(toy_cohort):
    cohort = toy_cohort()
    cohort = cohort.subset(np.argsort(cohort.labels, kind="stable"))
    assert "The AUC rests on 8 of the 40 people" in str(evaluate(cohort, ["ridge"], KFold(5)))
    assert "rests on 40" not in str(evaluate(cohort, ["ridge"], "1x5"))
    with pytest.raises(InputError, match="no fold tests both a patient and a control"):
        evaluate(cohort, ["ridge"], KFold(4))


def test_sites_lead_with_the_auc_and_leave_one_out_with_its_test(toy_cohort):
    cohort = with_sites(toy_cohort(60, 6), np.arange(60) // 10)
    sites = evaluate(cohort, ["ridge"], "site")
    assert sites.table().columns[0] == "AUC" and sites.legend.startswith("Judge by the AUC")
    assert "the 6 sites were bundled into 3 folds" in sites.design.sentence
    alone = evaluate(toy_cohort(16, 6), ["svm"], "loo", permutations=2)
    assert alone.table().columns[0] == "p of BAC"
    assert alone.legend.startswith("Judge by the permutation test")
    assert alone.metrics[["low", "high"]].isna().all(axis=None) and "[" not in str(alone)


@pytest.mark.parametrize(
    ("method", "cv", "metric"),
    [
        ("ridge", "1x3", "auc"),
        ("ridge", "site", "auc"),
        ("ho-fcn-tops", "loo", "balanced_accuracy"),
    ],
)
def test_permutations_rerun_the_whole_procedure_and_are_saved(
    method, cv, metric, toy_cohort, tmp_path
):
    cohort = toy_cohort(24, 8, effect=2)
    evaluate(cohort, [method], cv, permutations=4, seed=3, out=tmp_path, n_jobs=1)
    result, expected = Evaluation.load(tmp_path), []
    for seed in np.random.default_rng(3).integers(2**32, size=4):
        shuffled = shuffle_labels(cohort, seed, within_sites=True)
        run = evaluate(shuffled, [method], cv, seed=3, n_jobs=1)
        expected.append(run.score(method, metric).estimate)
    assert result.run["shuffled"][method] == {"metric": metric, "scores": pytest.approx(expected)}
    p = (1 + sum(result.score(method, metric).estimate <= each for each in expected)) / 5
    assert result.metrics.dropna(subset="p")[["metric", "p"]].to_numpy().tolist() == [[metric, p]]
    assert "p of" in str(result)


def test_a_method_with_nothing_to_read_is_refused_by_name(toy_cohort):
    cohort = toy_cohort()
    bare = cohort.participants[["participant_id", "group"]].assign(site="one", age=np.nan)
    equal = [scan[: min(map(len, cohort.series))] for scan in cohort.series]
    with pytest.raises(InputError, match="confounds has nothing to read"):
        evaluate(replace(cohort, series=equal, participants=bare), ["ridge", "confounds"])
