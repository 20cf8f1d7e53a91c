from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fcnlab import biomarkers, evaluate, make_method
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import make_splits
from fcnlab.networks import correlations, to_edges


def test_edge_table_names_the_edge_and_gives_cohens_d(toy_cohort):
    cohort = toy_cohort()
    matrices, is_patient = correlations(cohort.series), cohort.labels == 1
    matrices[is_patient, 2, 9] -= 0.5
    table = biomarkers.edge_table(to_edges(matrices), cohort.labels, cohort.atlas)
    patients, controls = matrices[is_patient, 2, 9], matrices[~is_patient, 2, 9]
    best = table.iloc[0]
    assert [best.region_1, best.region_2] == cohort.atlas.names[[2, 9]].tolist()
    assert best.d == pytest.approx(
        (patients.mean() - controls.mean())
        / np.sqrt((patients.var(ddof=1) + controls.var(ddof=1)) / 2)
    )
    assert best.q == pytest.approx(120 * best.p)


def test_chance_counts_equal_a_loop_of_t_tests():
    features, labels = np.random.default_rng(1).normal(size=(30, 9000)), np.arange(30) % 2
    rng = np.random.default_rng(0)
    shuffles = [rng.permutation(labels) for _ in range(5)]
    expected = [
        np.sum(stats.ttest_ind(features[y == 1], features[y == 0]).pvalue < 0.0005)
        for y in shuffles
    ]
    assert biomarkers.chance_counts(np.c_[features, np.zeros(30)], labels, 5).tolist() == expected


def test_a_difference_between_sites_counts_as_chance():
    sites = np.repeat([0, 1], 50)
    labels = np.repeat([1, 0, 1, 0], [45, 5, 5, 45])
    features = np.random.default_rng(0).normal(size=(100, 40)) + 5 * sites[:, None]
    assert biomarkers.chance_counts(features, labels, 9).max() < 40
    assert biomarkers.chance_counts(features, labels, 9, sites=sites).min() == 40


def test_core_regions_are_the_highest_in_focus_among_the_quarter_selected_most():
    table = pd.DataFrame({"selected": np.arange(90), "mean_focus": -np.arange(90)})
    assert biomarkers.core_regions(table).index.tolist() == list(range(67, 77))


def test_reported_edges_are_the_planted_ones_and_absent_from_other_atlases(toy_cohort):
    named = biomarkers.reported_edges(simulate_cohort(20, 20, effect=3))
    assert len(named) == 12
    assert (named.d < 0).all()
    assert biomarkers.reported_edges(toy_cohort(regions=3)).empty


def test_regions_come_from_test_folds(toy_cohort):
    cohort = toy_cohort(effect=1)
    method = make_method("hf-braingnn", cohort.atlas).set_params(classifier__max_epochs=2)
    result, focus = evaluate(cohort, {"hf": method}, "1x2"), np.zeros((40, 16))
    for split in make_splits(cohort, "1x2"):
        train = cohort.subset(split.train)
        fitted = method.fit(train.series, train.labels).classifier_
        focus[split.test] = fitted.explain(correlations(cohort.subset(split.test).series)).focus
    table = biomarkers.region_table(result, "hf", cohort.atlas).sort_index()
    np.testing.assert_allclose(table.mean_focus, focus[cohort.labels == 1].mean(axis=0), atol=1e-4)
    assert table.selected.sum() == pytest.approx(4)
    selected = result.details["hf"][1]["explanation"].selected.mean(axis=0)
    salient = np.argsort(-selected, kind="stable")[:10]
    in_patients = focus[split.test][cohort.labels[split.test] == 1].mean(axis=0)
    top = salient[np.argsort(-in_patients[salient])[:5]]
    assert set(np.flatnonzero(biomarkers.top_regions_by_fold(result, "hf")[:, 1])) == set(top)

    pooled = biomarkers.focus_by_person(result, "hf", cohort)
    np.testing.assert_allclose(
        pooled, focus[:, np.argsort(-focus.mean(axis=0))[:5]].mean(axis=1), atol=1e-4
    )
    assert biomarkers.clinical_correlations(pooled, cohort).empty  # MMSE is constant in each group
    scored = replace(cohort, participants=cohort.participants.assign(srs=-pooled))
    np.testing.assert_allclose(biomarkers.clinical_correlations(pooled, scored).estimate, -1)


def test_overlap_of_random_choices_is_the_chance_level():
    chosen = np.random.default_rng(0).random((20, 200)).argsort(axis=0) < 5
    shared, by_chance = biomarkers.fold_overlap(chosen)
    assert shared.mean() == pytest.approx(by_chance, abs=0.05)


def test_under_leave_one_out_only_patients_folds_have_top_regions(toy_cohort):
    cohort = toy_cohort(12)
    method = make_method("hf-braingnn", cohort.atlas).set_params(classifier__max_epochs=1)
    chosen = biomarkers.top_regions_by_fold(evaluate(cohort, {"hf": method}, "loo"), "hf")
    assert chosen.sum(axis=0).tolist() == [5] * 6


def test_the_interval_of_cohens_d_covers(toy_cohort):
    labels, rng = (np.arange(50) < 8).astype(int), np.random.default_rng(0)
    features = rng.normal(size=(50, 4005)) + 0.8 * labels[:, None]
    table = biomarkers.edge_table(features, labels, toy_cohort(2, 90).atlas)
    assert np.mean((table.low < 0.8) & (table.high > 0.8)) == pytest.approx(0.95, abs=0.015)


def test_sparse_edges_are_seldom_discoveries_on_shuffled_labels(toy_cohort):
    cohort, rng, found = toy_cohort(50, 24), np.random.default_rng(0), []
    for seed in range(60):
        shuffled = replace(cohort, labels=rng.permutation(np.arange(50) < 8).astype(int))
        found.append(biomarkers.discriminative_edges(shuffled, seed)[0].q.min() < 0.05)
    assert sum(found) <= 6
    assert biomarkers.discriminative_edges(toy_cohort(80, 24, effect=3))[0].q.min() < 0.05
