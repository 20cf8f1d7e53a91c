import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from fcnlab.evaluation import (
    compute_metrics,
    fold_t_tests,
    mean_interval,
    paired_differences,
    permutation_p,
    roc_curves,
)


def predictions(seed=0, repeats=3, people=60, method="m"):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"participant_id": np.tile(np.arange(people), repeats).astype(str)})
    table["repeat"], table["fold"] = table.index // people, table.index % 5
    table["label"] = np.tile(np.arange(people) % 3 == 0, repeats).astype(int)
    table["score"] = (table.label - 0.5 + rng.normal(size=len(table))).round(1)
    return table.assign(method=method, predicted=(table.score > 0).astype(int))


@pytest.mark.parametrize("seed", range(4))
def test_equal_scikit_learn_averaged_over_repeats(seed):
    table = predictions(seed)
    expected = pd.DataFrame(
        {
            "accuracy": metrics.accuracy_score(y := rows.label, guess := rows.predicted),
            "sensitivity": metrics.recall_score(y, guess),
            "specificity": metrics.recall_score(y, guess, pos_label=0),
            "f1": metrics.f1_score(y, guess),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
            "ppv": metrics.precision_score(y, guess),
            "npv": metrics.precision_score(y, guess, pos_label=0),
            "auc": np.mean(
                [metrics.roc_auc_score(f.label, f.score) for _, f in rows.groupby("fold")]
            ),
        }
        for _, rows in table.groupby("repeat")
    ).mean()
    ours = compute_metrics(table.sample(frac=1, random_state=0)).set_index("metric")
    np.testing.assert_allclose(ours.estimate, expected[ours.index])
    assert ((ours.low < ours.estimate) & (ours.estimate < ours.high)).all()
    curve = roc_curves(table)
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(expected.auc, abs=0.02)


def test_repeats_do_not_count_as_people_and_a_person_counts_twice():
    once = predictions(repeats=1, people=1500)
    repeated = pd.concat(once.assign(repeat=repeat) for repeat in range(10))
    for table in (once, repeated):
        accuracy = compute_metrics(table).iloc[0]
        error = np.sqrt(2 * accuracy.estimate * (1 - accuracy.estimate) / 1500)
        assert accuracy.high - accuracy.low == pytest.approx(2 * 1.96 * error, rel=0.1)


@pytest.mark.parametrize("rule", ["label", "1 - label", "0 * label"])
def test_no_interval_has_zero_width(rule):
    table = predictions().eval(f"predicted = {rule}").eval("score = predicted - 0.5")
    both = pd.concat([table, table.assign(method="twin")])
    for rows in (compute_metrics(both), paired_differences(both), paired_differences(both, "ppv")):
        assert (rows.high - rows.low > 0.01).all()
        assert rows.estimate.between(rows.low, rows.high).all()
    assert mean_interval(pd.Series([1] * 20)).low == pytest.approx(0.025 ** (1 / 20))
    assert np.isnan(mean_interval(pd.Series([0.3] * 20)).low)


def test_the_mean_of_independent_values_has_students_interval():
    values = pd.Series([0.2, 0.5, 0.4, 0.9])
    reach = stats.t.isf(0.025, 3) * values.std() / 2
    np.testing.assert_allclose(mean_interval(values), 0.5 + np.array([0, -reach, reach]))


def test_a_permutation_p_counts_ties_and_the_true_labels():
    assert permutation_p([0.1 + 0.2, 9, -9], [0.1, 0.3, 0.4]).tolist() == [0.75, 0.25, 1]
    assert np.isnan(permutation_p(np.nan, [0.1, 0.3]))


def test_knowing_the_site_earns_no_within_site_auc():
    table = predictions(repeats=1)
    table["site"] = np.where((table.label == 1) ^ (table.index < 9), "a", "b")
    table["score"] = (table.site == "a").astype(float)
    assert compute_metrics(table).iloc[-1].estimate == 0.5
    assert compute_metrics(table.drop(columns="site")).iloc[-1].estimate > 0.8


def test_differences_are_paired():
    twins = pd.concat([predictions(method="a"), predictions(method="b")[::-1]])
    difference, alone = paired_differences(twins).iloc[0], compute_metrics(twins).iloc[-1]
    assert difference.estimate == 0
    assert difference.high - difference.low < (alone.high - alone.low) / 2


def test_plain_and_corrected_t_tests():
    tables = predictions(0, method="a"), predictions(1, method="b")
    a, b = ((t.label == t.predicted).groupby([t.repeat, t.fold]).mean() for t in tables)
    ours, plain = fold_t_tests(pd.concat(tables), "a").iloc[0], stats.ttest_rel(a, b)
    corrected = plain.statistic / np.sqrt(1 + 15 / 4)
    assert ours.difference == pytest.approx((a - b).mean())
    assert [ours.p_plain, ours.p_corrected] == pytest.approx(
        [plain.pvalue, 2 * stats.t.sf(abs(corrected), 14)]
    )


def test_one_fit_on_other_sites_has_intervals_only_where_its_threshold_cancels():
    score, label = np.random.default_rng(0).normal(size=40), np.arange(40) % 2
    rows = pd.DataFrame({"participant_id": range(40), "label": label, "score": score})
    rows = rows.assign(method="a", repeat=0, fold=0, predicted=1 * (score > 0), site="new")
    assert set(compute_metrics(rows).dropna(subset="low").metric) == {"auc", "balanced_accuracy"}
