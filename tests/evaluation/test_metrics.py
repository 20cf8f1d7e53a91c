import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from fcnlab.evaluation import compute_metrics, fold_t_tests, paired_differences, roc_curves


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
            "auc": metrics.roc_auc_score(y, rows.score),
        }
        for _, rows in table.groupby("repeat")
    ).mean()
    ours = compute_metrics(table.sample(frac=1, random_state=0)).set_index("metric")
    np.testing.assert_allclose(ours.estimate, expected[ours.index])
    assert ((ours.low < ours.estimate) & (ours.estimate < ours.high)).all()
    curve = roc_curves(table)
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(expected.auc, abs=0.02)


def test_intervals_come_from_people_and_not_from_repeats():
    once = predictions(repeats=1, people=400)
    repeated = pd.concat(once.assign(repeat=repeat) for repeat in range(10))
    pd.testing.assert_frame_equal(compute_metrics(once), compute_metrics(repeated))
    accuracy = compute_metrics(once).iloc[0]
    error = np.sqrt(accuracy.estimate * (1 - accuracy.estimate) / 400)
    assert accuracy.high - accuracy.low == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_knowing_the_site_earns_no_within_site_auc():
    table = predictions(repeats=1)
    table["site"] = np.where((table.label == 1) ^ (table.index < 9), "a", "b")
    table["score"] = (table.site == "a").astype(float)
    assert compute_metrics(table).iloc[-1].estimate == 0.5
    assert compute_metrics(table.drop(columns="site")).iloc[-1].estimate > 0.8


def test_differences_are_paired():
    twins = pd.concat([predictions(method="a"), predictions(method="b")[::-1]])
    assert not paired_differences(twins)[["estimate", "low", "high"]].to_numpy().any()


def test_plain_and_corrected_t_tests():
    tables = predictions(0, method="a"), predictions(1, method="b")
    a, b = ((t.label == t.predicted).groupby([t.repeat, t.fold]).mean() for t in tables)
    ours, plain = fold_t_tests(pd.concat(tables), "a").iloc[0], stats.ttest_rel(a, b)
    corrected = plain.statistic / np.sqrt(1 + 15 / 4)
    assert ours.difference == pytest.approx((a - b).mean())
    assert [ours.p_plain, ours.p_corrected] == pytest.approx(
        [plain.pvalue, 2 * stats.t.sf(abs(corrected), 14)]
    )
