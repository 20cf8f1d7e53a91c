"""Edges that differ between the groups, and what a method follows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fcnlab import evaluate
from fcnlab.contract.patterns import activation_pattern
from fcnlab.data import simulate_cohort
from fcnlab.evaluation.differences import edge_differences
from fcnlab.networks import correlations, to_edges
from fcnlab.report import write_report


def test_a_pattern_ignores_the_edge_that_only_cancels_noise():
    signal, noise = np.random.default_rng(0).normal(size=(2, 4000))
    edges, weights = np.c_[signal + noise, noise], np.array([1.0, -1.0])
    pattern = activation_pattern(edges, edges @ weights)
    expected = np.cov(edges.T) @ weights / edges.std(axis=0, ddof=1) / (edges @ weights).std(ddof=1)
    np.testing.assert_allclose(pattern, expected, atol=1e-6)
    assert abs(pattern[1]) < 0.05


def test_without_covariates_an_edges_t_is_welchs(toy_cohort):
    cohort = toy_cohort(effect=0.5).subset(np.r_[0:40:2, 1:20:2])
    z = np.arctanh(to_edges(correlations(cohort.series)))
    expected = stats.ttest_ind(z[cohort.labels == 1], z[cohort.labels == 0], equal_var=False)
    table = edge_differences(cohort, cohort.participants[[]])
    np.testing.assert_allclose(table["t"], expected.statistic)


def test_a_covariate_takes_its_share_of_a_difference(toy_cohort):
    cohort = toy_cohort(effect=0.5)
    age = cohort.participants["age"] + 5 * cohort.labels
    z = np.arctanh(to_edges(correlations(cohort.series)))
    expected = np.linalg.lstsq(np.c_[cohort.labels, np.ones(40), age], z)[0][0]
    np.testing.assert_allclose(edge_differences(cohort, age.to_frame())["difference"], expected)


def test_components_hold_the_planted_edges_and_seldom_pass_on_shuffled_labels(toy_cohort):
    cohort, rng = toy_cohort(60, effect=1.5), np.random.default_rng(0)
    table = edge_differences(cohort, cohort.confounds, 19)
    planted = np.triu_indices(16, 1)[1] < 5
    assert (table["component_p"][planted] == 0.05).all() and (table["q"][planted] < 0.05).all()
    shuffles = [replace(cohort, labels=rng.permutation(cohort.labels)) for _ in range(60)]
    tables = [edge_differences(each, each.confounds, 19) for each in shuffles]
    assert sum(each["component_p"].min() <= 0.05 for each in tables) <= 6
    assert sum(each["q"].min() < 0.05 for each in tables) <= 6


def test_the_report_finds_the_planted_edges_under_each_methods_own_numbering(tmp_path):
    cohort = simulate_cohort(20, 20, effect=2.5)
    evaluate(cohort, ["ridge", "tangent", "recommended", "pc"], "1x2", out=tmp_path)
    write_report(tmp_path)
    planted = set(map(frozenset, cohort.atlas.names[cohort.truth.edges].tolist()))
    for name in ("ridge", "tangent", "recommended", "pc"):
        edges = pd.read_csv(tmp_path / f"report/{name}-edges.csv")
        assert len(edges) == (4005 if name == "ridge" else 6670)
        pairs = map(frozenset, edges[["region_1", "region_2"]].head(24).to_numpy().tolist())
        assert len(planted.intersection(pairs)) >= 5
        matrix, top = np.loadtxt(tmp_path / f"report/{name}.edge"), edges.iloc[0]
        assert matrix[top["second"], top["first"]] == pytest.approx(top["pattern"], abs=1e-3)
        nodes = [
            line.split() for line in (tmp_path / f"report/{name}.node").read_text().splitlines()
        ]
        assert np.shape(nodes) == (116, 6) and nodes[36][5] == "Hippocampus_L"


def test_with_equal_groups_and_no_covariates_p_is_students(toy_cohort):
    cohort = toy_cohort(16)
    z = np.arctanh(to_edges(correlations(cohort.series)))
    expected = stats.ttest_ind(z[cohort.labels == 1], z[cohort.labels == 0])
    np.testing.assert_allclose(
        edge_differences(cohort, cohort.participants[[]])["p"], expected.pvalue
    )


def at_sites(cohort, *sites):
    """The first people of a cohort, as so many patients and controls at each site."""
    labels = np.concatenate([[1] * patients + [0] * controls for patients, controls in sites])
    cohort = cohort.subset(np.arange(len(labels)))
    names = np.repeat([f"S{place}" for place in range(len(sites))], np.sum(sites, axis=1))
    table = cohort.participants.assign(site=names, group=np.where(labels, "patient", "control"))
    return replace(cohort, labels=labels.astype(int), participants=table, exclusions={})


@pytest.mark.parametrize(
    "sites", [[(20, 0), (0, 20), (1, 1)], [(20, 0), (1, 20)], [(20, 4), (0, 20)]]
)
@pytest.mark.parametrize("columns", [["site"], ["site", "age", "sex"]])
def test_a_contrast_that_rests_on_a_few_people_is_not_tested(toy_cohort, sites, columns):
    cohort = at_sites(toy_cohort(44), *sites)
    assert edge_differences(cohort, cohort.participants[columns], 9).empty


def test_a_lone_patients_network_is_in_no_file_of_the_report(toy_cohort, tmp_path):
    evaluate(at_sites(toy_cohort(44), (20, 0), (1, 20)), ["ridge"], "1x2", out=tmp_path)
    (tmp_path / "report").mkdir()
    (tmp_path / "report/group-differences.csv").write_text("from an earlier release")
    (tmp_path / "report/mine.txt").write_text("the user's")
    write_report(tmp_path)
    assert not list(tmp_path.glob("report/group-differences*"))
    assert (tmp_path / "report/mine.txt").exists()
    page = (tmp_path / "report/index.html").read_text()
    assert "No edge is tested" in page and "Benjamini" not in page


def test_noise_is_seldom_a_finding_however_uneven_the_sites(toy_cohort):
    everyone, rng, found = toy_cohort(160, 12), np.random.default_rng(0), []
    for _ in range(400):
        sizes = rng.choice([2, 5, 10, 20, 40], rng.integers(1, 5))
        patients = rng.binomial(sizes, rng.choice([0, 0.05, 0.3, 0.5, 0.9, 1], len(sizes)))
        cohort = at_sites(
            everyone.subset(rng.permutation(160)), *zip(patients, sizes - patients, strict=True)
        )
        table = edge_differences(cohort, cohort.confounds)
        found += [table["q"].min() < 0.05] * bool(len(table))
    assert len(found) > 100 and np.mean(found) <= 0.05


@pytest.mark.parametrize(("cv", "permutations"), [("1x4", 0), ("1x4", 19), ("loo", 19)])
@pytest.mark.parametrize("effect", [0, 1.5])
def test_only_a_method_above_chance_gets_a_list_and_a_brain(
    toy_cohort, tmp_path, effect, cv, permutations
):
    cohort = toy_cohort(24, 9, effect)
    evaluate(cohort, ["pc"], cv, permutations=permutations, out=tmp_path)
    names = {file.name for file in write_report(tmp_path)}
    page = (tmp_path / "report/index.html").read_text()
    assert {"pc-edges.csv", "pc-regions.csv", "pc.edge"} <= names
    assert ("pc.svg" in names) == ("<th>stability</th>" in page) == bool(effect)
