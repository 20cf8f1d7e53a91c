"""What a saved run explains, the page that reports it, and networks for other tools."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier

from fcnlab import evaluate, load_cohort, make_method
from fcnlab.cli import main
from fcnlab.contract.patterns import activation_pattern
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation.differences import edge_differences
from fcnlab.export import save_networks
from fcnlab.networks import HoFCNTops, correlations, group_lambda, to_edges
from fcnlab.report import write_report
from tests.data.study import save_npy, write_study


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


def test_the_page_stands_alone_holds_aggregates_and_keeps_text_as_text(toy_cohort, tmp_path):
    cohort = toy_cohort(effect=1.0)
    table = cohort.participants.assign(
        participant_id="Person" + cohort.participants["participant_id"], site=["<b>x", "=y"] * 20
    )
    table["site"] = table["site"].sample(frac=1, random_state=0).to_numpy()
    cohort = replace(cohort, participants=table, private=True).subset(np.arange(1, 40))
    methods = {"../<i>r": "ridge", "lazy": DummyClassifier(strategy="constant", constant=0)}
    evaluate(cohort, methods, "2x3", permutations=3, out=tmp_path / "run")
    files = write_report(tmp_path / "run")
    page = (tmp_path / "run/report/index.html").read_text()
    assert {file.parent.name for file in files} == {"report"} and len(list(tmp_path.iterdir())) == 1
    assert not re.search(r'<b>|<i>|(src|href)="(?!data:)', page)
    assert not any("Person0" in file.read_text() for file in files if file.suffix != ".pdf")
    for part in (
        "&lt;b&gt;x", "1: left out in Python", "No scan: covariates alone", "Always the larger",
        "called patient", "lazy nearly always names one group", "largest components",
        "2 repeats of stratified 3-fold",
    ):  # fmt: skip
        assert part in page
    assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / "run").rglob("*"))
    (tmp_path / "run/findings/importances.npz").write_bytes(b"cut")
    with pytest.raises(InputError, match="incomplete or edited"):
        write_report(tmp_path / "run")


def test_saved_networks_are_the_estimators_own(toy_cohort, tmp_path):
    cohort = toy_cohort(12)
    save_networks(cohort, "ho-fcn-tops", tmp_path, lam2=0.125, m=10)
    expected = HoFCNTops(group_lambda(0.5, 12), 0.125, 10).fit_transform(cohort.series)
    listed = pd.read_csv(tmp_path / "participants.csv")
    found = [np.loadtxt(tmp_path / name, delimiter=",") for name in listed["file"]]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    with pytest.raises(InputError, match="not empty"):
        save_networks(cohort, "pc", tmp_path)
    with pytest.raises(InputError, match="has no networks"):
        save_networks(cohort, "confounds", tmp_path / "new")


def test_the_commands_adjust_for_any_column_and_save_networks(tmp_path):
    people = simulate_cohort(8, 8)
    study = write_study(tmp_path / "study", people, save_npy)
    table = people.participants.assign(dose=range(16))
    table.to_csv(study / "participants.tsv", sep="\t", index=False)
    common = [str(study), "--method", "ridge", "--out"]
    assert (
        main(["evaluate", *common, str(tmp_path / "a"), "--cv", "1x4", "--adjust", "dose,length"])
        == 0
    )
    method = make_method("ridge", people.atlas)
    expected = evaluate(
        load_cohort(study, covariates="dose"), {"r": method}, "1x4", adjust=["dose", "length"]
    )
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "a/predictions.csv")["score"], expected.predictions["score"]
    )
    assert main(["networks", *common, str(tmp_path / "b")]) == 0
    saved = np.loadtxt(tmp_path / "b/networks/sim-0001.csv", delimiter=",")
    np.testing.assert_allclose(
        saved + np.eye(90), np.corrcoef(people.series[0][:, :90].T), atol=1e-6
    )
