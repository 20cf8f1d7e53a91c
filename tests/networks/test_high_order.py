import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Lasso

from benchmarks.sklearn_peers import embedding, lasso_networks, worst_error
from fcnlab.errors import InputError
from fcnlab.networks import (
    GroupSparseRepresentation,
    HoFCNTops,
    NetworkGrid,
    SparseRepresentation,
    correlations,
    embedding_gram,
    embedding_size,
    group_lambda,
    to_edges,
    unit_signals,
)


def test_equals_the_three_steps_done_plainly_whatever_the_signs(toy_cohort):
    series = toy_cohort(12).series
    model = HoFCNTops(0.3, 2**-4, 11).fit(series[:9])
    signs = np.random.default_rng(0).choice([-1, 1], (11, 1))
    low = GroupSparseRepresentation(0.3).fit(series[:9]).transform(series[9:])
    expected = [lasso_networks(signs * embedding(h, 11), [2**-4], 1e-10)[0] for h in low]
    assert worst_error(model.transform(series[9:]), np.array(expected)) < 5e-3


def test_embedding_meets_its_constraint_and_minimises_eq_7(toy_cohort):
    network = SparseRepresentation().transform(toy_cohort(1).series)
    gram = embedding_gram(torch.tensor(network), 5)[0].numpy()
    np.testing.assert_allclose(np.linalg.eigvalsh(gram), [0] * 11 + [16 / 5] * 5, atol=1e-10)
    residual = np.eye(16) - network[0]
    objective = np.trace(residual.T @ gram @ residual)
    for seed in range(20):
        other = (
            np.sqrt(16 / 5) * np.linalg.qr(np.random.default_rng(seed).normal(size=(16, 5)))[0].T
        )
        assert objective < np.sum((other - other @ network[0]) ** 2)


def test_an_empty_network_embeds_without_inventing_edges():
    np.testing.assert_allclose(embedding_gram(torch.zeros(1, 6, 6), 4)[0], np.eye(6), atol=1e-12)


def test_the_embedding_must_be_smaller_than_the_atlas(toy_cohort):
    with pytest.raises(ValueError, match="between 1 and 15"):
        HoFCNTops(n_components=16).fit_transform(toy_cohort(3).series)


def test_the_papers_settings_are_unchanged_at_its_sizes():
    assert (embedding_size(116), group_lambda(0.5, 137), group_lambda(0.5, 4 * 137)) == (80, 0.5, 1)


def test_each_cell_of_the_grid_is_the_single_estimator(toy_cohort):
    series = toy_cohort(12).series
    grid = NetworkGrid("group", [1, 0.25], "embedding", [2**-3, 2**-5]).fit(series[:9])
    edges = grid.transform(series[9:])
    for index, (lam1, lam2) in enumerate(grid.settings.to_numpy()):
        single = HoFCNTops(group_lambda(lam1, 9), lam2, 11).fit(series[:9]).transform(series[9:])
        np.testing.assert_allclose(edges[:, index], to_edges(single), atol=3e-3)


def test_sr_sr_is_sr_on_the_columns_of_the_first_network(toy_cohort):
    series = toy_cohort(2).series
    first = SparseRepresentation(2**-4).transform(series).astype(float)
    expected = to_edges(
        np.array([lasso_networks(unit_signals(h), [2**-2], 1e-10)[0] for h in first])
    )
    ours = NetworkGrid("sparse", [2**-4], "profiles", [2**-2]).transform(series)[:, 0]
    np.testing.assert_allclose(ours, expected, atol=3e-3)


@pytest.mark.parametrize(
    "model", [GroupSparseRepresentation(), HoFCNTops(n_components=5), NetworkGrid()]
)
def test_needs_fitting_on_the_same_regions(model, toy_cohort):
    with pytest.raises(NotFittedError):
        clone(model).transform(toy_cohort(2).series)
    with pytest.raises(InputError, match="expected 16"):
        clone(model).fit(toy_cohort(2).series).transform(toy_cohort(2, 12).series)


@pytest.mark.parametrize("low_order", ["sparse", "group"])
def test_a_relative_lambda_is_a_share_of_each_regions_largest(low_order, toy_cohort):
    series = toy_cohort(1).series
    gram, expected = correlations(series)[0], np.zeros((16, 16))
    for region in range(16):
        others = np.arange(16) != region
        lasso = Lasso(0.3 * np.abs(gram[others, region]).max() / len(series[0]), tol=1e-10)
        signals = unit_signals(series[0])
        expected[others, region] = lasso.fit(signals[:, others], signals[:, region]).coef_
    # For one person, the group penalty is the lasso.
    grid = NetworkGrid(low_order, [1.001, 0.3], relative=True)
    for edges in (grid.fit_transform(series)[0], grid.transform(series)[0]):
        assert np.abs(edges[0]).max() < 1e-3
        np.testing.assert_allclose(edges[1], to_edges(expected + expected.T) / 2, atol=2e-3)


@pytest.mark.parametrize("parts", [("group", "embedding"), ("sparse", "profiles"), ("group", None)])
def test_one_setting_alone_is_that_setting_of_the_grid(parts, toy_cohort):
    series = toy_cohort(8).series
    grid = NetworkGrid(parts[0], [0.5, 0.1], parts[1], [0.2, 0.1, 0.05]).fit(series[:6])
    edges = grid.transform(series[6:])
    for setting in range(len(grid.settings)):
        alone = grid.transform_setting(series[6:], setting)
        np.testing.assert_allclose(alone[:, setting], edges[:, setting], atol=1e-6)
