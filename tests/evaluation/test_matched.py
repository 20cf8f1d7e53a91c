"""The matched AUC: its equation, what it sees through, and when there is none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from fcnlab import evaluate, make_method
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, paired_differences
from fcnlab.method import Method
from fcnlab.networks import Correlation, Edges


class Reads(ClassifierMixin, BaseEstimator):
    """Its score is a formula of the participants table."""

    def __init__(self, formula):
        self.formula = formula

    def fit(self, scans, y, participants=None):
        assert "weight" not in participants
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, scans, participants=None):
        return participants.eval(self.formula).to_numpy(float)

    def predict(self, scans, participants=None):
        return (self.decision_function(scans, participants) > 0).astype(int)


def with_columns(cohort, labels=None, **columns):
    """The cohort with scans of one length, and with no covariate but these."""
    people = cohort.participants[["participant_id", "group"]].assign(**columns)
    labels = cohort.labels if labels is None else labels.astype(int)
    series = [scan[:50] for scan in cohort.series]
    return replace(cohort, series=series, labels=labels, participants=people)


def test_it_counts_pairs_of_one_fold_by_saved_overlap_weights(toy_cohort, tmp_path):
    rng, cohort = np.random.default_rng(0), toy_cohort(60, 6, effect=0.5)
    age, sex = rng.normal(70 + 4 * cohort.labels, 5), rng.choice(["F", "M"], 60)
    cohort = with_columns(cohort, age=age, sex=sex)
    result = evaluate(cohort, {"tied": Reads("age // 4"), "ridge": "ridge"}, "2x3", out=tmp_path)

    rank = (np.argsort(np.argsort(age)) + 1) / 15 - 2  # Zero at the spline's one knot.
    terms = np.c_[age / 5 - 14, rank, rank**2, np.maximum(rank, 0) ** 2, sex == "F"]
    model = LogisticRegression(C=1e6, tol=1e-10, max_iter=10_000).fit(terms, cohort.labels)
    weights = np.abs(cohort.labels - model.predict_proba(terms)[:, 1])
    means = [np.average(age, weights=weights * (cohort.labels == side)) for side in (0, 1)]
    assert means[0] == pytest.approx(means[1], abs=0.05)

    for name, rows in pd.read_csv(tmp_path / "predictions.csv").groupby("method"):
        np.testing.assert_allclose(rows.weight, weights[rows.participant_id], atol=0.02)
        pairs = rows[rows.label == 1].merge(rows[rows.label == 0], on=["repeat", "fold"])
        wins = (1 + np.sign(pairs.score_x - pairs.score_y)) / 2
        expected = np.average(wins, weights=pairs.weight_x * pairs.weight_y)
        assert result.score(name, "matched_auc").estimate == pytest.approx(expected)
    people = result.metrics.query("metric == 'matched_auc'").people.iloc[0]
    assert 30 < people < 58 and f"an effective {people} people" in str(result)
    assert list(result.table(("auc",))) == ["AUC", "Matched AUC"]


@pytest.mark.parametrize("formula", ["age", "age ** 2", "abs(age)", "(site == 'a') * 1"])
def test_a_score_that_only_follows_a_covariate_is_at_chance(formula, toy_cohort):
    found = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        people = pd.DataFrame({"age": rng.normal(size=150), "site": rng.choice(["a", "b"], 150)})
        score = people.eval(formula).to_numpy(float)
        labels = rng.random(150) < expit(1.5 * (score - np.median(score)) / score.std() + 0.2)
        cohort = with_columns(toy_cohort(150, 4), labels, **people)
        result = evaluate(cohort, {"it": Reads(formula)}, "2x5")
        matched = result.score("it", "matched_auc")
        assert matched.low < 0.5 < matched.high
        found.append((result.score("it").estimate, matched.estimate))
    auc, matched = np.mean(found, axis=0)
    assert auc > 0.7 and abs(matched - 0.5) < 0.04


def test_adjusting_cannot_create_a_finding(toy_cohort, tmp_path):
    """Residualising writes the covariate into every zero edge, and a forest reads it there."""
    cohort = toy_cohort(120, 10)
    cohort = with_columns(cohort, mmse=np.random.default_rng(0).normal(28 - 1.5 * cohort.labels))
    thresholded = make_pipeline(Correlation(), Edges(), Binarizer(threshold=0.4))
    forest = Method(thresholded, RandomForestClassifier(15, random_state=0))
    evaluate(cohort, {"it": forest}, "1x3", adjust=["MMSE"], permutations=9, out=tmp_path)
    result = Evaluation.load(tmp_path)
    assert result.score("it", "auc").estimate > 0.72
    assert result.score("it").name == "matched_auc" and abs(result.score("it").estimate - 0.5) < 0.1
    assert result.metrics.dropna(subset="p")[["metric"]].to_numpy().tolist() == [["matched_auc"]]
    assert abs(np.mean(result.run["shuffled"]["it"]["scores"]) - 0.5) < 0.06
    table = result.table()
    assert table.columns[0] == "Matched AUC" and "AUC" not in table
    assert table["ACC (unmatched)"].item() == "not shown"
    assert result.leads_over_no_scan().low.item() < 0


def test_a_true_effect_is_kept_and_its_rates_are_shown_as_unmatched(toy_cohort):
    cohort = toy_cohort(120, effect=0.5)
    cohort = with_columns(cohort, age=np.random.default_rng(0).normal(70 + 3 * cohort.labels, 5))
    result = evaluate(cohort, ["ridge", "svm"], "2x5", adjust=["age"], permutations=4)
    assert result.score("ridge").low > 0.5 and result.metrics.p.max() == 0.2
    assert "[" in result.table()["SEN (unmatched)"].iloc[0]
    lead = result.score("ridge").estimate - result.score("svm").estimate
    assert result.differences().estimate.iloc[0] == pytest.approx(lead)


def test_adjusted_leave_one_out_tests_against_labels_that_follow_the_covariates(toy_cohort):
    cohort = toy_cohort(50, 4)
    cohort = with_columns(cohort, age=np.random.default_rng(1).normal(1.2 * cohort.labels - 0.6))
    reader = Method(Correlation(), Reads("age"))
    result = evaluate(cohort, {"it": reader}, "loo", adjust=["age"], permutations=3)
    null = result.run["shuffled"]["it"]
    assert null["metric"] == "balanced_accuracy" and np.mean(null["scores"]) > 0.62
    assert "has no AUC" in str(result) and "labels that follow the covariates" in str(result)


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [
        ("site", lambda y: y, "do not overlap in site"),
        ("site", lambda y: y ^ (np.arange(80) < 2), "each needs 10"),
        ("age", lambda y: 60 + 20 * y + np.arange(80) / 10, "do not overlap in age"),
        ("code", lambda y: [f"p{person}" for person in range(80)], "code is an id"),
        ("number", lambda y: np.arange(80), "number is an id"),
        ("RID", lambda y: np.arange(80) * 7, "RID is an id"),
        ("label", lambda y: y, "label gives the diagnosis away"),
    ],
)
def test_without_overlap_there_is_no_score_and_no_adjusting(column, values, cause, toy_cohort):
    cohort = toy_cohort(80, 4)
    cohort = replace(with_columns(cohort, **{column: values(cohort.labels)}), covariates=(column,))
    result = evaluate(cohort, ["ridge"], "1x2")
    assert np.isnan(result.score("ridge", "matched_auc").estimate)
    assert "There is no matched AUC" in str(result)
    with pytest.raises(InputError, match=cause):
        evaluate(cohort, ["ridge"], "1x2", adjust=[column])


def test_missing_values_are_matched_too(toy_cohort):
    rng, cohort = np.random.default_rng(0), toy_cohort(200, 4)
    unknown = rng.random(200) < 0.2 + 0.5 * cohort.labels
    cohort = with_columns(cohort, age=np.where(unknown, np.nan, rng.normal(size=200)))
    result = evaluate(cohort, {"it": Reads("(age != age) * 1")}, "1x4")
    assert result.score("it").estimate > 0.7
    assert result.score("it", "matched_auc").estimate == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("column", ["dose", "mmse"])
def test_the_model_without_scans_reads_a_declared_covariate(column, toy_cohort):
    cohort = toy_cohort(80, 4)
    values = np.random.default_rng(0).normal(1.5 * cohort.labels)
    cohort = replace(with_columns(cohort, **{column: values}), covariates=(column,))
    methods = {"reader": Reads(column), "mine": make_method("confounds"), "confounds": "confounds"}
    result = evaluate(cohort, methods, "1x4")
    assert {result.score(name).estimate for name in methods} == {result.score("reader").estimate}
    assert result.leads_over_no_scan().estimate.to_dict() == {"reader": 0}


def test_a_lead_over_a_model_without_scans_is_at_most_the_lead_over_chance(toy_cohort):
    cohort = toy_cohort(80, 4)
    cohort = with_columns(cohort, age=np.random.default_rng(0).normal(cohort.labels), sex="F")
    result = evaluate(cohort, {"confounds": Reads("-age"), "guess": Reads("0 * age")}, "1x4")
    assert result.score("confounds").estimate < 0.35
    assert paired_differences(result.predictions).estimate.tolist() == [0, 0]


def test_a_model_of_many_tiny_sites_errs_low_but_is_not_said_to_be_below_chance(toy_cohort):
    sites = np.random.default_rng(0).permutation(140) // 7
    matched = evaluate(with_columns(toy_cohort(140, 4), site=sites), ["confounds"], "2x5")
    estimate, _, high = matched.score("confounds", "matched_auc")
    assert estimate < 0.4 and high >= 0.5


def test_groups_that_are_matched_already_keep_their_auc_without_a_warning(toy_cohort):
    cohort = with_columns(toy_cohort(60, 4), site=np.arange(60) // 20, age=np.arange(60) // 2)
    result = evaluate(cohort, ["ridge"], "1x3")
    assert result.score("ridge", "matched_auc").estimate == pytest.approx(
        result.score("ridge").estimate
    )
    assert not result.run["warnings"]
