import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from benchmarks.sklearn_peers import inner_scores, nested_fold, split_score
from fcnlab.classifiers.edge_svm import BestSettingSVM, edge_svm, t_test
from fcnlab.classifiers.solvers.leave_out import LeaveOut
from fcnlab.errors import InputError
from fcnlab.evaluation import leave_one_out_scores, nested_leave_one_out

pytestmark = pytest.mark.filterwarnings("ignore:In some splits", "ignore::RuntimeWarning")


def draw(seed, people=18, edges=300, settings=1):
    """Features that are dense, sparse, heavy-tailed or tied, by seed, and unequal groups."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(people) < people // 2 - seed % 3).astype(int)
    features = rng.standard_t([50, 50, 2, 50][seed % 4], (settings, people, edges))
    features[..., :6] += labels[:, None]
    if seed % 4 == 1:
        features *= rng.random(features.shape) < 0.4
    if seed % 4 == 3:
        features = features.round(1) + 1e4
    features[..., -1] = 3
    return features, labels


def test_t_test_equals_scipy_and_ignores_constants():
    (features,), labels = draw(0)
    t, p = t_test(features, labels)
    expected = stats.ttest_ind(features[labels == 1, :-1], features[labels == 0, :-1])
    np.testing.assert_allclose([t[:-1], p[:-1]], [expected.statistic, expected.pvalue])
    assert (t[-1], p[-1]) == (0, 1)


def test_pipeline_equals_the_plain_steps():
    (features,), labels = draw(0)
    ours = edge_svm().fit(features[4:], labels[4:]).decision_function(features[:4])
    np.testing.assert_allclose(
        ours, split_score(features, labels, slice(4, None), slice(4)), atol=1e-6
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("edges", [10, 1500])
def test_leaving_out_one_and_two_equals_refitting(seed, edges):
    (features,), labels = draw(seed, edges=edges)
    fast, everyone = LeaveOut(features, labels), np.arange(len(labels))
    expected = [split_score(features, labels, everyone != i, [i])[0] for i in everyone]
    np.testing.assert_allclose(fast.scores, expected, atol=0.02)
    errors = fast.inner_errors(np.full(len(labels), 99))
    for person in (0, 7):
        scores = inner_scores(features, labels, person)
        wrong, undecided = (scores > 0) != np.delete(labels, person), np.abs(scores) < 2e-3
        assert np.sum(wrong & ~undecided) <= errors[person] <= np.sum(wrong | undecided)


@pytest.mark.parametrize("seed", [0, 2])
def test_nested_equals_the_plain_loop(seed):
    features, labels = draw(seed, people=13, settings=3)
    settings, scores = zip(*(nested_fold(features, labels, i) for i in range(13)), strict=True)
    nested = nested_leave_one_out(features, labels)
    assert len(set(settings)) > 1
    assert nested.setting.tolist() == list(settings)
    np.testing.assert_allclose(nested.score, scores, atol=0.02)
    assert (nested.predicted == (nested.score > 0)).all()


def test_dropping_hopeless_settings_changes_no_choice():
    features, labels = draw(4, people=30, settings=12)
    errors = [LeaveOut(edges, labels).inner_errors(np.full(30, 99)) for edges in features]
    assert (nested_leave_one_out(features, labels).setting == np.argmin(errors, axis=0)).all()


def test_a_persons_label_changes_neither_their_setting_nor_their_score():
    features, labels = draw(0, people=24, settings=4)
    before = nested_leave_one_out(features, labels)
    for person in range(5):
        after = nested_leave_one_out(features, labels ^ (np.arange(24) == person))
        assert after.setting[person] == before.setting[person]
        assert after.score[person] == pytest.approx(before.score[person], abs=0.01)


def test_ties_go_to_the_earliest_setting():
    features, labels = draw(0)
    assert not nested_leave_one_out(np.repeat(features, 3, axis=0), labels).setting.any()


def test_empty_settings_and_failed_t_tests_are_defined_and_reported_once():
    features, labels = draw(0, edges=9, settings=2)
    features[0], features[1, :, :6] = 0, 0
    with pytest.warns(UserWarning, match="empty|no edge") as caught:
        nested = nested_leave_one_out(features, labels)
    assert len(caught) == 2
    assert (nested.setting == 1).all()
    with pytest.warns(UserWarning, match="empty|no edge"):
        nothing = nested_leave_one_out(features[:1], np.arange(18) < 12)
    assert nothing.predicted.all()


def test_best_setting_is_chosen_by_leave_one_out():
    features, labels = draw(0, people=30, settings=5)
    accuracy = ((leave_one_out_scores(features, labels) > 0) == labels).mean(axis=1)
    assert BestSettingSVM().fit(features.swapaxes(0, 1), labels).setting_ == accuracy.argmax()


def test_bad_input_is_named():
    features, labels = draw(0)
    for arguments, cause in [
        ((features[0], labels), "shape"),
        ((features * np.nan, labels), "NaN"),
        ((features, labels[1:]), "18 labels"),
        ((features, 0 * labels), "two classes"),
    ]:
        with pytest.raises(InputError, match=cause):
            nested_leave_one_out(*arguments)


def test_an_svm_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr("fcnlab.classifiers.solvers.leave_out.MAX_STEPS", 1)
    features, labels = np.random.default_rng(0).normal(size=(2, 20, 600)), np.arange(20) % 2
    with pytest.warns(UserWarning, match="step limit") as caught:
        nested_leave_one_out(features, labels)
    assert len(caught) == 1


def test_a_threshold_of_one_is_the_svm_without_selection():
    edges, labels = np.random.default_rng(0).normal(size=(21, 9)), np.arange(21) % 2
    plain = cross_val_predict(
        edge_svm()[1:], edges, labels, cv=LeaveOneOut(), method="decision_function"
    )
    np.testing.assert_allclose(
        leave_one_out_scores([edges], labels, threshold=1)[0], plain, atol=0.02
    )
