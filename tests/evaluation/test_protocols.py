from dataclasses import replace

import numpy as np
import pytest

from fcnlab import evaluate, make_method
from fcnlab.errors import InputError
from fcnlab.evaluation import (
    learning_curve,
    make_splits,
    nested_leave_one_out,
    permutation_test,
    shuffle_labels,
    shuffled_best_cells,
    sweep,
)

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
