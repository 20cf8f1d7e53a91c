import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure
from scipy.linalg import inv, sqrtm
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression

from fcnlab import make_method
from fcnlab.classifiers.solvers.spd import geometric_mean
from fcnlab.data import CorrelationMatrix
from fcnlab.errors import InputError


def draw(people=30, regions=12, lengths=(8, 60)):
    rng = np.random.default_rng(0)
    mixing = np.eye(regions) + 0.4 * rng.standard_normal((regions, regions))
    labels = np.arange(people) % 2
    series = [rng.standard_normal((rng.integers(*lengths), regions)) @ mixing for _ in labels]
    for scan, label in zip(series, labels, strict=True):
        scan[:, 0] += label * scan[:, 1]
    return series, labels


def test_scores_equal_nilearn_with_logistic_regression():
    series, labels = draw(40)
    standardised = [zscore(scan, ddof=1) for scan in series]
    for person in (3, 35):
        series[person][:, 5], standardised[person][:, 5] = 7.0, 0.0
    measure = ConnectivityMeasure(kind="tangent", vectorize=True)
    logistic = LogisticRegression(tol=1e-8).fit(
        measure.fit_transform(standardised[:30]), labels[:30]
    )
    model = make_method("tangent").fit(series[:30], labels[:30])
    np.testing.assert_allclose(model.features_[-1].mean_, measure.mean_, atol=1e-4)
    np.testing.assert_allclose(
        model.decision_function(series[30:]) + model.threshold_,
        logistic.decision_function(measure.transform(standardised[30:])),
        atol=1e-3,
    )


def test_geometric_mean_of_two_matrices_has_its_closed_form():
    first, second = (np.cov(scan.T) for scan in draw(2, lengths=(50, 60))[0])
    mean, vectors = geometric_mean([first, second], tol=1e-10)
    np.testing.assert_allclose(mean, first @ sqrtm(inv(first) @ second), atol=1e-6)
    np.testing.assert_allclose(vectors[0], -vectors[1], atol=1e-6)
    with pytest.warns(ConvergenceWarning):
        geometric_mean([first, second], max_iter=1)


def test_a_score_ignores_scale_and_company():
    series, labels = draw()
    names = np.array(["control", "patient"])
    model = clone(make_method("tangent")).fit(series[:20], names[labels[:20]])
    scores = model.decision_function(series[20:])
    alone = [model.decision_function([1e4 * scan + 3])[0] for scan in series[20:]]
    np.testing.assert_allclose(alone, scores, atol=1e-8)
    np.testing.assert_array_equal(model.predict(series[20:]), names[(scores > 0).astype(int)])


def test_a_scan_that_ledoit_wolf_leaves_singular_is_scored():
    series, labels = draw()
    series[0] = np.outer([1, -1, 1, -1], np.ones(12))
    assert np.isfinite(make_method("tangent").fit(series, labels).decision_function(series)).all()


def test_unusable_input_is_refused_with_the_reason():
    series, labels = draw()
    model = make_method("tangent")
    with pytest.raises(NotFittedError):
        model.predict(series)
    with pytest.raises(InputError, match="needs time series"):
        model.fit([np.corrcoef(scan.T).view(CorrelationMatrix) for scan in series], labels)
    with pytest.raises(InputError, match="two classes"):
        model.fit(series, 0 * labels)
    with pytest.raises(InputError, match="30 labels"):
        model.fit(series, labels[1:])
    model.fit(series, labels)
    with pytest.raises(InputError, match="expected 12"):
        model.predict([series[0][:, 1:]])
    with pytest.raises(InputError, match="no signal"):
        model.predict([np.ones((20, 12))])
