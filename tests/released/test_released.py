"""The names and the saved runs of releases 8b7115b and 0c8bb10 keep working."""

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
    assert len(names) > 115
    assert all(pkgutil.resolve_name(name) is not None for name in names)


@pytest.mark.parametrize("cv", ["2x4", "site", "loo"])
def test_a_saved_run_opens_whole_and_gives_a_report(cv, tmp_path):
    folder = shutil.copytree(HERE / "format-1" / cv, tmp_path / cv)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = Evaluation.load(folder)
    pd.testing.assert_frame_equal(result.predictions, pd.read_csv(folder / "predictions.csv"))
    assert result.metrics.low.isna().all() == (cv == "loo")
    assert len(write_report(folder)) == (6 if cv == "loo" else 8)  # It has no ROC curve.
    assert "saved in format 1" in (folder / "report/index.html").read_text()
    assert {path: path.read_bytes() for path in before} == before
    # Under leave-one-out, this cohort had no covariates.
    reported = pd.read_csv(folder / "report/scores.csv").method.str.cat()
    assert ("confounds" in reported) == (cv != "loo")


def test_a_saved_k_fold_run_keeps_its_accuracy_and_gets_wider_intervals():
    saved = pd.read_csv(HERE / "format-1/2x4/metrics.csv").query("metric == 'accuracy'")
    opened = Evaluation.load(HERE / "format-1/2x4").metrics.query("metric == 'accuracy'")
    np.testing.assert_allclose(opened.estimate, saved.estimate)
    assert (opened.high - opened.low > 1.2 * (saved.high - saved.low)).all()


@pytest.mark.parametrize("cv", ["2x4", "site"])
def test_the_same_call_gives_the_released_predictions(cv):
    saved = pd.read_csv(HERE / "format-1" / cv / "predictions.csv")
    cohort = simulate_cohort(22, 22, seed=5)
    # `confounds` now reads scan length too, so it is the released model where lengths are equal.
    cropped = replace(cohort, series=[scan[:50] for scan in cohort.series])
    runs = evaluate(cohort, ["ridge", "pc"], cv), evaluate(cropped, ["confounds"], cv)
    predictions = pd.concat([run.predictions for run in runs], ignore_index=True)[list(saved)]
    # `ridge` and `confounds` now place their threshold, which shifts each fold's scores together.
    for table in (predictions, saved):
        is_shifted, folds = table.method != "pc", table.groupby(["method", "repeat", "fold"])
        table["score"] -= is_shifted * folds.score.transform("mean")
        table["predicted"] *= ~is_shifted
    pd.testing.assert_frame_equal(predictions, saved, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("adjusted", "k-fold"),
        ("site", "sites"),
        ("loo", "leave-one-out"),
        ("splitter", "splitter"),
        ("test", "other study"),
    ],
)
def test_a_run_of_format_2_gets_its_protocol_and_keeps_its_auc_and_p(name, kind, tmp_path):
    folder = shutil.copytree(HERE / "format-2" / name, tmp_path / name)
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    result, saved = Evaluation.load(str(folder)), pd.read_csv(folder / "metrics.csv")
    assert result.design.kind == kind
    pd.testing.assert_frame_equal(result.predictions, pd.read_csv(folder / "predictions.csv"))
    np.testing.assert_allclose(result.metrics.p, saved.p)
    is_auc, bounds = saved.metric == "auc", ["estimate", "low", "high"]
    np.testing.assert_allclose(result.metrics[is_auc][bounds], saved[is_auc][bounds], atol=2e-3)
    rows = result.predictions.query("method == 'svm'")
    accuracy = result.score("svm", "accuracy").estimate
    assert accuracy == pytest.approx((rows.label == rows.predicted).mean())
    assert ("AUC (unmatched)" in result.table()) == (name == "adjusted")
    assert result.findings.importances["svm"].shape[1] == 45
    assert write_report(str(folder))
    assert {path: path.read_bytes() for path in before} == before
