import os
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.io import loadmat
from sklearn.exceptions import ConvergenceWarning

from benchmarks.sklearn_peers import lars_networks, lasso_networks, worst_error
from fcnlab.networks import SparseRepresentation, correlations, to_edges, unit_signals
from fcnlab.networks.sparse import sparse_weights


@pytest.mark.parametrize("seed", range(6))
def test_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    length, regions, lam = rng.integers(8, 60), rng.integers(3, 25), 2.0 ** -rng.integers(0, 8)
    gram = correlations([rng.normal(size=(length, regions)) @ rng.normal(size=(regions, regions))])
    weights = sparse_weights(torch.tensor(gram), [lam])[0, 0].numpy()
    gradient = 2 * (gram[0] @ weights - gram[0])
    assert not weights.diagonal().any()
    np.testing.assert_allclose(
        gradient[weights != 0], -lam * np.sign(weights[weights != 0]), atol=1e-5
    )
    assert np.abs(gradient[~np.eye(regions, dtype=bool)]).max() <= lam + 1e-5


def test_path_equals_scikit_learn_in_the_order_given(toy_cohort):
    series, lams = toy_cohort(3).series, [1.0, 2**-3, 2**-10]
    expected = np.stack([lasso_networks(unit_signals(s), lams, 1e-10) for s in series], axis=1)
    ours = SparseRepresentation().path(series, [lams[1], lams[2], lams[0]])
    assert worst_error(ours, expected[[1, 2, 0]]) < 1e-4


def test_real_scans_with_singular_covariance_and_a_flat_region(nyu):
    flat = next(scan for scan in nyu.series if (np.ptp(scan, axis=0) == 0).any())
    lams = 2.0 ** -np.arange(11)
    ours = SparseRepresentation().path([flat], lams)[:, 0]
    assert worst_error(ours, lars_networks(correlations([flat])[0], lams)) < 1e-4


def test_a_network_does_not_depend_on_its_batch(toy_cohort):
    series, model = toy_cohort(9).series, SparseRepresentation(2**-7)
    np.testing.assert_allclose(
        model.transform(series)[4], model.transform(series[4:5])[0], atol=1e-5
    )


def test_a_large_lambda_gives_an_empty_network(toy_cohort):
    assert not SparseRepresentation(2.1).transform(toy_cohort(2).series).any()


def test_stopping_early_warns_once_and_stays_finite(toy_cohort):
    with pytest.warns(ConvergenceWarning) as caught:
        networks = SparseRepresentation(max_iter=4).path(toy_cohort().series, [0.1, 0.001])
    assert len(caught) == 1
    assert np.isfinite(networks).all()


@pytest.mark.parametrize("lam", [0, -1, np.nan])
def test_lambda_must_be_positive(lam, toy_cohort):
    with pytest.raises(ValueError, match="positive"):
        SparseRepresentation(lam).transform(toy_cohort(2).series)


@pytest.mark.skipif("FCNLAB_NETSIM" not in os.environ, reason="FCNLAB_NETSIM names NetSim's folder")
@pytest.mark.parametrize("simulation", ["sim1", "sim2"])
def test_finds_netsim_edges_as_well_as_partial_correlation(simulation):
    netsim = loadmat(Path(os.environ["FCNLAB_NETSIM"]) / f"{simulation}.mat")
    series = np.split(netsim["ts"], len(netsim["net"]))
    is_true = to_edges((netsim["net"] + netsim["net"].mT) > 0)

    def c_sensitivity(networks):
        """The share of true edges above the 95th percentile of false ones (Smith et al. 2011)."""
        edges = np.abs(to_edges(networks))
        return np.mean(edges[is_true] > np.percentile(edges[~is_true], 95))

    precision = np.linalg.inv(correlations(series))
    scale = np.sqrt(precision.diagonal(axis1=1, axis2=2))
    partial = c_sensitivity(precision / scale[:, None] / scale[..., None])
    assert partial > 0.8
    assert c_sensitivity(SparseRepresentation().transform(series)) >= partial - 0.02


def test_a_real_scan_with_a_nearly_flat_valley(nyu):
    scans, lams = (
        nyu.subset(nyu.participants.participant_id == "51045").series,
        2.0 ** -np.arange(11),
    )
    ours = SparseRepresentation().path(scans, lams)[:, 0]
    assert worst_error(ours, lars_networks(correlations(scans)[0], lams)) < 1e-4


def tied_gram(kind, rng):
    signals = rng.normal(size=(rng.integers(6, 40), 14))
    if kind == "equal correlations":
        return np.eye(14) + rng.uniform(-0.07, 0.9) * (1 - np.eye(14))
    if kind == "blocks of copies":
        return np.kron(np.eye(2), np.ones((7, 7)))
    if kind == "flat":
        signals[:, rng.integers(14, size=3)] = 0
    if kind == "duplicates":
        signals[:, 1:4] = signals[:, :1] * [1, -2, 3]
    if kind == "near duplicates":
        signals[:, 1:4] = signals[:, :1] + 10.0 ** -rng.integers(3, 9) * signals[:, 1:4]
    if kind == "sums":
        signals[:, 7:] = signals[:, :7] + np.roll(signals[:, :7], 1, axis=1)
    if kind == "zeros and ones":
        signals = rng.integers(2, size=(6, 14)).astype(float)
    return correlations([signals])[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "kind",
    [
        *("flat", "duplicates", "near duplicates", "sums", "zeros and ones"),
        *("equal correlations", "blocks of copies"),
    ],
)
def test_ties_meet_the_optimality_conditions(kind):
    lams = 2.0 ** -np.arange(11)
    for seed in range(40):
        gram = tied_gram(kind, np.random.default_rng(seed))
        path = sparse_weights(torch.tensor(gram[None]), lams)[:, 0].numpy()
        for lam, weights in zip(lams, path, strict=True):
            gradient, used = 2 * (gram @ weights - gram), np.abs(weights) > 1e-7
            assert not weights.diagonal().any()
            np.testing.assert_allclose(gradient[used], -lam * np.sign(weights[used]), atol=1e-5)
            assert np.abs(gradient[~np.eye(14, dtype=bool)]).max() <= lam + 1e-5


def test_short_real_scans_of_low_rank(nyu):
    scans, lams = [scan[:90] for scan in nyu.series[:1]], 2.0 ** -np.arange(11)
    ours = SparseRepresentation().path(scans, lams)[:, 0]
    assert worst_error(ours, lars_networks(correlations(scans)[0], lams)) < 1e-4


@pytest.mark.filterwarnings("error")
def test_a_relative_lambda_makes_no_edges_of_rounding_errors():
    noise = 1e-16 * np.random.default_rng(0).normal(size=(9, 9))
    assert not sparse_weights(
        torch.tensor(np.eye(9) + noise + noise.T)[None], [0.1], relative=True
    ).any()
