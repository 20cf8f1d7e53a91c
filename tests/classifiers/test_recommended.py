import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power, logm
from scipy.stats import pearsonr, zscore
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from fcnlab import make_method
from fcnlab.classifiers.recommended import views
from fcnlab.classifiers.recommended.adaptive_ridge import adaptive_ridge, held_out_scores
from fcnlab.classifiers.recommended.view_features import BoundedEmbedding, TangentEmbedding
from fcnlab.data import CorrelationMatrix
from fcnlab.data.scans import pearson
from fcnlab.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def draw(people=40, regions=10, lengths=(60, 90), planted="broadband", every=2, seed=0):
    """Noise in which every ``every``-th person differs in the way that one view detects."""
    rng = np.random.default_rng(seed)
    labels = (np.arange(people) % every == 0).astype(int)
    series = [rng.standard_normal((rng.integers(*lengths), regions)) for _ in labels]
    for scan, label in zip(series, labels, strict=True):
        if planted == "amplitude":
            scan[:, 0] *= 1 + label
        elif planted == "phase":
            scan[:, 0] = (scan[:, 0] + np.roll(scan[:, 1], 2 * label - 1)) / 2**0.5
        else:
            scan[:, 0] = (scan[:, 0] + label * scan[:, 1]) / (1 + label) ** 0.5
    return series, labels


def wave(cycles, phase=0.0):
    return np.cos(2 * np.pi * cycles * np.arange(64) / 64 + phase)


def sign_correlation(signals):
    scatter = sum(np.outer(point, point) / (point @ point) for point in signals)
    return scatter / np.sqrt(np.outer(scatter.diagonal(), scatter.diagonal()))


def test_frequency_views_apply_their_gains_to_known_waves():
    slow = np.column_stack([2 * wave(2, phase) for phase in (0.1, 1.0, 2.5)])
    fast = np.column_stack([wave(9, phase) for phase in (0.3, 2.0, 0.7)])
    floor = 0.1 * (4 + 1) / 33  # powers of 4 and 1 among 33 frequencies
    whitened = slow / np.sqrt(4 + floor) + fast / np.sqrt(1 + floor)
    np.testing.assert_allclose(views.broadband_correlation(slow + fast), sign_correlation(whitened))
    np.testing.assert_allclose(views.slow_correlation(slow + fast), sign_correlation(slow))


def test_phase_lead_is_the_sine_of_the_phase_difference():
    scan = np.column_stack([wave(5), 3 * wave(5, 0.4), wave(5, -1.0), np.zeros(64)])
    np.testing.assert_allclose(views.phase_lead(scan), np.sin([0.4, -1.0, -1.4, 0, 0, 0]))


def test_amplitude_is_relative_to_the_median_region_with_signal():
    scan = np.outer(wave(5), [1, 2, 8, 0])
    np.testing.assert_allclose(np.exp(views.log_amplitude(scan)), [0.5, 1, 4, 0.2])


def test_tangent_embedding_follows_its_equation():
    series, _ = draw(8, regions=5)
    shrunk = np.array([0.3 * np.corrcoef(scan.T) + 0.7 * np.eye(5) for scan in series])
    mean, edges = shrunk[:6].mean(axis=0), np.tril_indices(5, -1)
    whitening = fractional_matrix_power(mean, -0.5)
    logs = np.array([logm(whitening @ matrix @ whitening)[edges] for matrix in shrunk])
    strength = np.abs(logm(mean)[edges])
    expected = (logs - logs[:6].mean(0)) / logs[:6].std(0) * np.sqrt(strength + strength.mean() / 2)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    embedding, series = TangentEmbedding(), list(map(pearson, series))
    np.testing.assert_allclose(embedding.fit_transform(series[:6]), expected[:6], atol=1e-9)
    np.testing.assert_allclose(embedding.transform(series[6:]), expected[6:], atol=1e-9)


def test_bounded_embedding_follows_its_equation():
    series, _ = draw(8)
    expected = np.tanh(zscore([scan[0] for scan in series]) / 2)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(BoundedEmbedding().fit_transform([s[0] for s in series]), expected)


def test_adaptive_ridge_is_ridge_on_rescaled_features():
    features, labels = np.random.default_rng(0).normal(1, 2, (15, 40)), np.arange(15) % 3 // 2
    scale = np.sqrt([1 + 15 * pearsonr(column, labels).statistic ** 2 for column in features.T])
    ridge = Ridge(alpha=(features * scale).var(axis=0).sum()).fit(features * scale, labels)
    np.testing.assert_allclose(adaptive_ridge(features, labels), scale * ridge.coef_)


def test_a_held_out_score_ignores_the_labels_of_its_fold():
    features, labels = np.random.default_rng(0).normal(size=(20, 30)), np.arange(20) % 2
    folds = np.arange(20) % 5
    before = held_out_scores(features, labels, folds)
    after = held_out_scores(features, np.where(folds == 0, 1 - labels, labels), folds)
    np.testing.assert_array_equal(before == after, folds == 0)


def test_views_are_combined_as_the_equation_says():
    series, labels = draw(30, every=3)
    model = make_method("recommended").fit(series, labels)
    seen = model.features_.transform(series)
    features = [seen[name] for name in seen.dtype.names]
    folds = np.empty(30)
    folds[sorted(range(30), key=lambda s: (labels[s], features[0][s].sum()))] = np.arange(30) % 5
    expected = total = 0
    for view, prior in zip(features, (1, 0.5, 0.5, 0.5), strict=True):
        held_out = held_out_scores(view, labels, folds)
        weight = prior * (max(pearsonr(held_out, labels).statistic, 0) + 30**-0.5) / held_out.std()
        expected += weight * (view - view.mean(axis=0)) @ adaptive_ridge(view, labels)
        total += weight * held_out
    offset = (1 / 2 - 1 / 3) * (total[labels == 1].mean() - total[labels == 0].mean())
    np.testing.assert_allclose(model.decision_function(series), expected - offset)


@pytest.mark.parametrize("planted", ["broadband", "phase", "amplitude"])
def test_the_view_that_holds_the_difference_finds_it_in_unequal_groups(planted):
    model = make_method("recommended").fit(*draw(160, planted=planted, every=4))
    assert (
        max(model.classifier_.view_correlations_, key=model.classifier_.view_correlations_.get)
        == planted
    )
    assert model.score(*draw(60, planted=planted, seed=1)) > 0.85


def test_a_score_ignores_scale_company_and_training_order():
    (series, labels), (unseen, _) = draw(), draw(6, seed=1)
    names = np.array(["control", "patient"])
    model = make_method("recommended").fit(series, names[labels])
    scores = model.decision_function(unseen)
    alone = [model.decision_function([1e4 * scan + 3])[0] for scan in unseen]
    np.testing.assert_allclose(alone, scores, atol=1e-8)
    reversed_model = clone(model).fit([1e-4 * scan for scan in series[::-1]], labels[::-1])
    np.testing.assert_allclose(reversed_model.decision_function(unseen), scores, atol=1e-8)
    np.testing.assert_array_equal(model.predict(unseen), names[(scores > 0).astype(int)])


def test_short_scans_with_flat_and_repeated_regions_get_finite_scores():
    series, labels = draw(24, regions=30, lengths=(3, 12))
    for scan in series[:20]:
        scan[:, 3], scan[:, 4] = 5.0, scan[:, 5]
    series[0][:, 10:] = series[-1][:, 10:] = 0
    model = make_method("recommended").fit(series[:20], labels[:20])
    assert np.isfinite(model.decision_function(series)).all()


def test_z_scored_signals_silence_the_amplitude_view():
    series, labels = draw()
    model = make_method("recommended").fit([zscore(scan).round(4) for scan in series], labels)
    assert not model.classifier_.coefs_["amplitude"].any()
    assert model.score(*draw(seed=1)) > 0.85


def test_correlation_matrices_are_enough():
    (series, labels), (unseen, truth) = draw(), draw(seed=1)
    matrices = [np.corrcoef(scan.T).view(CorrelationMatrix) for scan in series + unseen]
    model = make_method("recommended").fit(matrices[:40], labels)
    scores = model.decision_function(matrices[40:])
    assert roc_auc_score(truth, scores) > 0.95
    np.testing.assert_allclose(model.decision_function(unseen), scores, atol=1e-8)


def test_unusable_input_is_refused_with_the_reason():
    series, labels = draw()
    model = make_method("recommended")
    with pytest.raises(NotFittedError):
        model.predict(series)
    with pytest.raises(InputError, match="at least 2 people"):
        model.fit(series, np.arange(40) == 0)
    model.fit(series, labels)
    with pytest.raises(InputError, match="needs time series"):
        model.predict([np.corrcoef(series[0].T).view(CorrelationMatrix)])
    with pytest.raises(InputError, match="expected 10"):
        model.predict([series[0][:, 1:]])
