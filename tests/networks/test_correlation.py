import numpy as np
import pytest
import torch
from scipy.spatial.distance import squareform

from fcnlab.data import CorrelationMatrix
from fcnlab.errors import InputError
from fcnlab.networks import Correlation, Edges, correlations, keep_strongest, to_edges


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
def test_equals_numpy_at_any_scale_and_length(scale):
    rng = np.random.default_rng(0)
    series = [rng.normal(size=(length, 9)) for length in (5, 40)]
    expected = [np.corrcoef(scan.T) for scan in series]
    np.testing.assert_allclose(
        correlations([scale * (s + 7) for s in series]), expected, atol=1e-12
    )


@pytest.mark.parametrize("level", [0.0, 0.1, 1e6])
def test_a_flat_region_is_unconnected(level):
    scan = np.random.default_rng(0).normal(size=(30, 4))
    scan[:, 2] = level
    np.testing.assert_array_equal(correlations([scan])[0, 2], [0, 0, 1, 0])


def test_series_and_matrices_cannot_be_confused(toy_cohort):
    series = toy_cohort().series
    matrices = correlations(series)
    with pytest.raises(InputError, match="symmetric matrix"):
        Correlation().transform(matrices)
    with pytest.raises(InputError, match="time series"):
        Edges().transform(series)
    np.testing.assert_array_equal(
        correlations([m.view(CorrelationMatrix) for m in matrices]), matrices
    )


def test_strongest_fifth_of_aal90_is_801_edges(toy_cohort):
    matrices = correlations(toy_cohort(4, 90).series)
    kept, edges = to_edges(keep_strongest(torch.tensor(matrices), 0.2).numpy()), to_edges(matrices)
    for ours, person in zip(kept, edges, strict=True):
        np.testing.assert_array_equal(ours, person * (abs(person) >= np.sort(abs(person))[-801]))


def test_ties_go_by_index():
    kept = keep_strongest(torch.ones(1, 4, 4), 0.5)
    assert to_edges(kept.numpy()).tolist() == [[1, 1, 1, 0, 0, 0]]


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.93, 1])
def test_thinning_keeps_what_a_stable_sort_would(share):
    edges = np.random.default_rng(0).integers(-3, 4, (20, 45)).astype(float)
    thinned = keep_strongest(torch.tensor(np.array([squareform(row) for row in edges])), share)
    weak = np.argsort(-np.abs(edges), kind="stable")[:, round(share * 45) :]
    np.put_along_axis(edges, weak, 0, axis=1)
    np.testing.assert_array_equal(to_edges(thinned.numpy()), edges)
