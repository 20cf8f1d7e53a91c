"""A small, seeded version of benchmarks/coverage.py."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.coverage import Case, all_intervals, ridge_predictions, summarise


@pytest.fixture(scope="module")
def population():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    features = rng.normal(size=(2000, 80)) + 0.25 * labels[:, None]
    models = {
        "plain": (features @ features.T / 80, 0.25, True),
        "balanced": (features[:, :40] @ features[:, :40].T / 40, 1.0, False),
    }
    return models, labels, rng.integers(3, size=2000)


@pytest.mark.parametrize(
    "case",
    [
        *(Case("5x5", 0, 60, 0.5), Case("1x5", 1, 100, 0.15), Case("site", 1, 60, 0.5)),
        Case("3x5", 1, 100, 0.15, placed=True),
    ],
    ids=str,
)
def test_intervals_cover_the_expected_score(case, population):
    tables = (ridge_predictions(case, number, *population) for number in range(120))
    intervals = pd.concat(all_intervals(table, "balanced", case.protocol()) for table in tables)
    summary = summarise(intervals, case, "balanced")
    assert len(summary) == 3 * 8
    assert summary.groupby("metric").coverage.mean().min() >= 0.93
    assert not summary.below.any()
    assert case.cv != "5x5" or summary.width.max() <= 1.6
