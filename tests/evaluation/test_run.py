import json
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fcnlab import evaluate
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation
from fcnlab.networks import Correlation, Edges


def test_three_files_round_trip(tmp_path, toy_cohort):
    cohort = replace(toy_cohort(effect=1), exclusions={"099": "no scan"})
    mine = make_pipeline(Correlation(), Edges(), GaussianNB())
    result = evaluate(cohort, {"ridge": "ridge", "=mine": mine}, "2x4", out=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "metrics.csv",
        "predictions.csv",
        "run.json",
    ]
    lines = (tmp_path / "predictions.csv").read_text().splitlines()
    assert lines[0] == "method,repeat,fold,participant_id,label,score,predicted"
    assert lines[-1].startswith("'=mine,1,3,")
    loaded = Evaluation.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.predictions, result.predictions)
    assert loaded.run["exclusions"] == {"099": "no scan"}
    assert set(loaded.metrics.marks) == {"quick", ""}
    folds = [
        rows[["repeat", "fold", "participant_id"]].to_numpy()
        for _, rows in result.predictions.groupby("method")
    ]
    assert (folds[0] == folds[1]).all()


def test_another_runs_results_are_never_overwritten(tmp_path, toy_cohort):
    cohort = toy_cohort()
    evaluate(cohort, ["ridge"], "1x2", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    evaluate(cohort, ["ridge"], "1x2", out=tmp_path)
    for change in [
        {"cv": "1x3"},
        {"seed": 1},
        {"profile": "full"},
        {"methods": ["svm"]},
        {"cohort": toy_cohort(seed=1)},
    ]:
        with pytest.raises(InputError, match="another run"):
            evaluate(
                **{"cohort": cohort, "methods": ["ridge"], "cv": "1x2", "out": tmp_path} | change
            )
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_folder_of_other_files_is_refused(tmp_path, toy_cohort):
    (tmp_path / "metrics.csv").write_text("mine")
    for out in (tmp_path, tmp_path / "metrics.csv"):
        with pytest.raises(InputError, match="holds no run"):
            evaluate(toy_cohort(), ["ridge"], out=out)
    assert (tmp_path / "metrics.csv").read_text() == "mine"


def test_a_cut_off_or_newer_run_is_refused(tmp_path, toy_cohort):
    run = evaluate(toy_cohort(), ["ridge"], "1x2", out=tmp_path).run
    (tmp_path / "run.json").write_text(json.dumps(run | {"format": 2}))
    with pytest.raises(InputError, match="newer"):
        Evaluation.load(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps(run))
    pd.read_csv(tmp_path / "predictions.csv")[:-1].to_csv(tmp_path / "predictions.csv", index=False)
    with pytest.raises(InputError, match="incomplete"):
        Evaluation.load(tmp_path)


def test_a_private_run_is_ignored_by_git(tmp_path, toy_cohort):
    evaluate(replace(toy_cohort(), private=True), ["ridge"], "1x2", out=tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "*\n"


def test_a_warning_comes_once_and_is_recorded(toy_cohort):
    unfinished = make_pipeline(Correlation(), Edges(), LogisticRegression(max_iter=1))
    with pytest.warns(UserWarning, match="converge") as caught:
        result = evaluate(toy_cohort(), {"unfinished": unfinished}, "2x3")
    assert len(caught) == len(result.run["warnings"]) == 1
