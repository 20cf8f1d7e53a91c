from collections import deque

import numpy as np
import pytest
import torch

from benchmarks.sklearn_peers import fista_region, symmetric, worst_error
from fcnlab.networks import GroupSparseRepresentation, correlations, solve_path
from fcnlab.networks.penalties import GroupL21


@pytest.mark.parametrize(("people", "lam"), [(1, 0.1), (5, 0.6), (30, 0.05), (30, 1.5)])
def test_equals_fista(people, lam, toy_cohort):
    series = toy_cohort(people, 8).series
    grams = correlations(series)
    columns = [
        deque(fista_region(grams, i, lam, 8, np.zeros((people, 8)), 600), 1)[0] for i in range(8)
    ]
    ours = GroupSparseRepresentation().path(series, [lam])[0]
    assert worst_error(ours, symmetric(np.stack(columns, axis=2))) < 5e-3


def test_optimality_conditions_and_shared_zeros(toy_cohort):
    grams, lam = correlations(toy_cohort(12).series), 0.7
    weights = solve_path(torch.tensor(grams), [GroupL21(lam, 12)], tol=1e-5)[0].numpy()
    gradient, norms = grams @ weights - grams, np.linalg.norm(weights, axis=0)
    present = norms > 0
    assert 0.1 < present.mean() < 0.8
    assert ((weights != 0) == present).all()
    np.testing.assert_allclose(
        gradient[:, present], -lam * weights[:, present] / norms[present], atol=2e-3
    )
    assert np.linalg.norm(gradient, axis=0)[~np.eye(16, dtype=bool)].max() <= lam * 1.002


def test_transform_gives_a_training_person_their_own_weights(toy_cohort):
    series, model = toy_cohort(12).series, GroupSparseRepresentation(0.7, tol=1e-5)
    assert worst_error(model.fit_transform(series), model.transform(series)) < 1e-4


def test_a_new_person_solves_the_weighted_ridge(toy_cohort):
    *train, new = toy_cohort(13).series
    model, gram, weights = (
        GroupSparseRepresentation(0.7).fit(train),
        correlations([new])[0],
        np.zeros((16, 16)),
    )
    for region, norms in enumerate(model.group_norms_.T):
        kept = np.flatnonzero(norms)
        system = gram[np.ix_(kept, kept)] + np.diag(0.7 / norms[kept])
        weights[kept, region] = np.linalg.solve(system, gram[kept, region])
    assert worst_error(model.transform([new])[0], symmetric(weights)) < 5e-3
