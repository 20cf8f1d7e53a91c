"""The names and the saved runs of release 8b7115b keep working."""

import pkgutil
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fcnlab import evaluate
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import Evaluation
from fcnlab.report import write_report

HERE = Path(__file__).parent


def test_every_name_resolves():
    names = (HERE / "names.txt").read_text().split()
    assert len(names) > 90
    assert all(pkgutil.resolve_name(name) is not None for name in names)


@pytest.mark.parametrize("cv", ["2x4", "site", "loo"])
def test_a_saved_run_opens_whole_and_gives_a_report(cv, tmp_path):
    folder = shutil.copytree(HERE / cv, tmp_path / cv)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = Evaluation.load(folder)
    pd.testing.assert_frame_equal(result.predictions, pd.read_csv(folder / "predictions.csv"))
    assert result.metrics.low.isna().all() == (cv == "loo")
    assert len(write_report(folder)) == 7
    assert "saved in format 1" in (folder / "report/index.html").read_text()
    assert {path: path.read_bytes() for path in before} == before
    # Under leave-one-out, this cohort had no covariates.
    reported = pd.read_csv(folder / "report/scores.csv").method.str.cat()
    assert ("confounds" in reported) == (cv != "loo")


def test_a_saved_k_fold_run_keeps_its_accuracy_and_gets_wider_intervals():
    saved = pd.read_csv(HERE / "2x4/metrics.csv").query("metric == 'accuracy'")
    opened = Evaluation.load(HERE / "2x4").metrics.query("metric == 'accuracy'")
    np.testing.assert_allclose(opened.estimate, saved.estimate)
    assert (opened.high - opened.low > 1.2 * (saved.high - saved.low)).all()


@pytest.mark.parametrize("cv", ["2x4", "site"])
def test_the_same_call_gives_the_released_predictions(cv):
    saved = pd.read_csv(HERE / cv / "predictions.csv")
    cohort = simulate_cohort(22, 22, seed=5)
    # `confounds` now reads scan length too, so it is the released model where lengths are equal.
    cropped = replace(cohort, series=[scan[:50] for scan in cohort.series])
    runs = evaluate(cohort, ["ridge", "pc"], cv), evaluate(cropped, ["confounds"], cv)
    predictions = pd.concat([run.predictions for run in runs], ignore_index=True)
    pd.testing.assert_frame_equal(predictions, saved, atol=1e-3)
