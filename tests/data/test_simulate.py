import numpy as np
import pytest

from fcnlab.data import REPORTED_EDGES, load_cohort, simulate_cohort
from scripts.calibrate_effect import logistic_auc


@pytest.fixture(scope="module")
def cohort():
    return load_cohort()


def test_the_default_cohort_has_the_papers_size_and_a_moderate_effect(cohort):
    assert np.bincount(cohort.labels).tolist() == [114, 104]
    assert 0.75 < logistic_auc(cohort) < 0.85


def test_without_an_effect_scans_do_not_depend_on_the_diagnosis():
    null, planted = simulate_cohort(4, 4, effect=0), simulate_cohort(4, 4)
    assert null.labels.tolist() == planted.labels.tolist()
    unchanged = [np.array_equal(*scans) for scans in zip(null.series, planted.series, strict=True)]
    assert unchanged == (null.labels == 0).tolist()
    relabelled = simulate_cohort(2, 6, effect=0)
    np.testing.assert_array_equal(np.vstack(relabelled.series), np.vstack(null.series))


def test_the_seed_decides_the_people_but_not_the_network():
    first, again, other = (simulate_cohort(1, 1, seed=seed) for seed in (1, 1, 2))
    assert first.digest == again.digest != other.digest
    np.testing.assert_array_equal(first.truth.network, other.truth.network)


def test_signals_lie_in_the_pass_band(cohort):
    for scan in cohort.series[:6]:
        power = np.abs(np.fft.rfft(scan, axis=0)) ** 2
        hertz = np.fft.rfftfreq(len(scan), cohort.tr)
        assert power[(hertz < 0.01) | (hertz > 0.1)].sum() < 1e-20 * power.sum()


def test_the_truth_is_what_the_signals_show(cohort):
    truth = cohort.truth
    assert list(map(tuple, cohort.atlas.names[truth.edges])) == list(REPORTED_EDGES)
    matrices = np.array([np.corrcoef(scan.T) for scan in cohort.series])
    patients, controls = (matrices[cohort.labels == label].mean(axis=0) for label in (1, 0))
    assert ((controls - patients)[tuple(truth.edges.T)] > 0).all()
    upper = np.triu_indices(116, 1)
    partial, connected = -np.linalg.inv(controls)[upper], truth.network[upper] > 0
    assert np.median(partial[connected]) > np.quantile(partial[~connected], 0.99)
