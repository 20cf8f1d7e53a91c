import json
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fcnlab import evaluate, make_method
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation
from fcnlab.networks import Correlation, Edges
from fcnlab.report import write_report
from fcnlab.runtime.cache import cache_folder
from fcnlab.runtime.device import resolve_device


def test_a_saved_run_round_trips(tmp_path, toy_cohort):
    cohort = replace(toy_cohort(effect=1), exclusions={"099": "no scan"})
    mine = make_pipeline(Correlation(), Edges(), GaussianNB())
    result = evaluate(cohort, {"ridge": "ridge", "=mine": mine}, "2x4", out=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "findings",
        "metrics.csv",
        "predictions.csv",
        "run.json",
    ]
    lines = (tmp_path / "predictions.csv").read_text().splitlines()
    assert lines[0] == "method,repeat,fold,participant_id,label,score,predicted,weight"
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
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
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
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_folder_of_other_files_is_refused(tmp_path, toy_cohort):
    (tmp_path / "metrics.csv").write_text("mine")
    for out in (tmp_path, tmp_path / "metrics.csv"):
        with pytest.raises(InputError, match="holds no run"):
            evaluate(toy_cohort(), ["ridge"], out=out)
    assert (tmp_path / "metrics.csv").read_text() == "mine"


def test_a_cut_off_or_newer_run_is_refused(tmp_path, toy_cohort):
    run = evaluate(toy_cohort(), ["ridge"], "1x2", out=tmp_path).run
    (tmp_path / "run.json").write_text(json.dumps(run | {"format": 4}))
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


def test_private_results_are_the_owners_and_replace_nobodys_gitignore(tmp_path, toy_cohort):
    cohort = replace(toy_cohort(), private=True)
    tmp_path.chmod(0o755)
    (tmp_path / ".gitignore").write_text("mine")
    with pytest.raises(InputError, match="gitignore of its own"):
        evaluate(cohort, ["ridge"], "1x2", out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    (tmp_path / ".gitignore").unlink()
    evaluate(cohort, ["ridge"], "1x2", out=tmp_path)
    write_report(tmp_path)
    assert not any(path.stat().st_mode & 0o077 for path in [tmp_path, *tmp_path.rglob("*")])


def test_auto_is_the_same_run_as_its_device_and_the_working_device_is_recorded(
    tmp_path, toy_cohort, monkeypatch
):
    for device in ("auto", resolve_device("auto").type):
        evaluate(toy_cohort(), ["ho-fcn-tops"], "1x2", device=device, out=tmp_path, n_jobs=1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert evaluate(toy_cohort(), ["ridge", "sr"], "1x2", n_jobs=1).run["device"] == "cpu"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("run.json", '"marks"', '"remarks"'),
        ("run.json", '"cohort": "toy"', '"cohort": null'),
        ("run.json", '"ridge": {', '"renamed": {'),
        ("run.json", "{", "["),
        ("predictions.csv", "fold", "part"),
        ("predictions.csv", "ridge,0,0", "ridge,x,0"),
        ("predictions.csv", ",1,0.", ",7,0."),
        ("predictions.csv", "weight", "mass"),
        ("run.json", '"k-fold"', '"unknown"'),
        ("predictions.csv", ",001,1,", ",001,0,"),
        ("predictions.csv", ",001,", ",003,"),
    ],
)
def test_an_edited_run_is_refused_without_a_traceback(name, old, new, tmp_path, toy_cohort):
    evaluate(toy_cohort(), ["ridge"], "2x2", out=tmp_path, n_jobs=1)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
    with pytest.raises(InputError):
        write_report(tmp_path)


def test_work_that_cannot_fit_is_refused_before_any_starts(toy_cohort, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=3_000_000))
    cohort = toy_cohort()
    with pytest.raises(InputError, match=r"sr-sr needs about .* About 18 people would fit"):
        evaluate(cohort, ["ridge", "sr-sr"], profile="full")
    assert not list(cache_folder().rglob("*.pkl"))
    with pytest.raises(InputError, match="would fit"):
        make_method("sr-sr", profile="full").fit(cohort.series, cohort.labels)
