import json
import os
import shutil
import subprocess
import sys
import sysconfig

import numpy as np
import pandas as pd
import pytest
import torch

from fcnlab import cli
from fcnlab.runtime.cache import cache_folder


@pytest.fixture
def study(tmp_path, toy_cohort):
    cohort, folder = toy_cohort(20, 90, effect=2), tmp_path / "study"
    folder.mkdir()
    for person, scan in zip(cohort.participants.participant_id, cohort.series, strict=True):
        np.save(folder / f"sub-{person}.npy", scan[:50])
    cohort.participants[["participant_id", "group"]].to_csv(
        folder / "participants.tsv", sep="\t", index=False
    )
    return folder


def test_check_evaluate_report_and_clear_cache(study, tmp_path, monkeypatch, capsys):
    (tmp_path / "my_lab.py").write_text(
        "from sklearn.pipeline import make_pipeline\nfrom sklearn.naive_bayes import GaussianNB\n"
        "from fcnlab.networks import Correlation, Edges\n"
        "def model(): return make_pipeline(Correlation(), Edges(), GaussianNB())\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert cli.main(["check", "study"]) == 0
    command = "evaluate study --method ridge --method my_lab:model --cv 2x5 --out results"
    command += " --set alpha=10 --permutations 3"
    assert cli.main(command.split()) == 0
    assert "ridge (quick)" in capsys.readouterr().out
    run = json.loads((tmp_path / "results/run.json").read_text("utf-8"))
    assert run["methods"]["ridge"]["settings"]["classifier__model__alphas"] == [10]

    assert cli.main(["report", "results"]) == 0
    report = tmp_path / "results/report"
    assert pd.read_csv(report / "scores.csv").method.tolist() == [
        "ridge (quick)",
        "my_lab:model",
        "Always the larger group",
    ]
    assert pd.read_csv(report / "scores.csv")["p of AUC"][:2].between(0.25, 1).all()
    auc = pd.read_csv("results/metrics.csv").query("metric == 'auc'").estimate
    difference = pd.read_csv(report / "differences.csv").query("metric == 'auc'").estimate
    assert difference.item() == pytest.approx(auc.iloc[0] - auc.iloc[1])
    assert r"my\_lab:model" in (report / "differences.tex").read_text("utf-8")
    assert r"95\% intervals" in (report / "scores.tex").read_text("utf-8")
    assert (report / "roc.pdf").read_bytes().startswith(b"%PDF")
    assert "my_lab:model" in (report / "roc.svg").read_text("utf-8")

    assert cache_folder().exists()
    assert cli.main(["clear-cache"]) == 0
    assert not cache_folder().exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate study --method nope --out r", "Unknown method"),
        ("evaluate study --method no_module:f --out r", "Cannot load"),
        ("evaluate study --method os:getcwd --out r", "not a scikit-learn classifier"),
        ("evaluate study --method pc --set lam9=1 --out r", "pc: threshold"),
        ("evaluate study --method sr --set lam=-1 --out r", "positive"),
        ("evaluate study --method svm --set C=-1 --out r", "'C' parameter"),
        ("evaluate study --method gat --set hidden=2 --out r", "at least 4"),
        ("evaluate study --method svm --set kernel=precomputed --out r", "--set kernel"),
        ("evaluate study --method pc --permutations -1 --out r", "permutations must"),
        ("evaluate study --method confounds --out r", "confounds has nothing to read"),
        ("evaluate study --method pc --cv five --out r", "RxK"),
        ("evaluate study --method pc --cv site --out r", "site"),
        ("evaluate study --method pc --out study", "holds no run"),
        ("book --cohort study --out study", "other than an fcnlab site"),
        ("book --cohort study --only nope", "one chapter"),
        ("report study", "no finished"),
        ("check nowhere", "problems above"),
    ],
)
def test_mistakes_get_a_message_and_status_1(command, cause, study, monkeypatch, capsys):
    monkeypatch.chdir(study.parent)
    assert cli.main(command.split()) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in study.parent.iterdir()] == ["study"]


@pytest.mark.parametrize("command", [["book", "--cohort"], ["evaluate", "--method", "pc"]])
def test_book_and_evaluate_check_the_cohort_first(command, study, tmp_path, capsys):
    np.save(study / "sub-003.npy", np.full((50, 90), np.inf))
    assert cli.main([*command, str(study), "--out", str(tmp_path / "out")]) == 1
    assert "sub-003.npy" in capsys.readouterr().out


def test_no_gpu_and_no_book_extra_are_explained(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert cli.main(["book", "--device", "cuda"]) == 1
    assert "no GPU" in capsys.readouterr().err
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    assert cli.main(["book"]) == 1
    assert "pip install" in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    code = "import sys, fcnlab.cli; assert 'numpy' not in sys.modules; fcnlab.cli.main(['-h'])"
    assert b"evaluate" in subprocess.check_output([sys.executable, "-c", code])


def test_workers_find_a_class_in_the_current_folder(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.dummy import DummyClassifier\nclass Mine(DummyClassifier): pass\n"
    )
    command = "evaluate simulated --method mine:Mine --cv 1x2 --out run"
    program = shutil.which("fcnlab", path=sysconfig.get_path("scripts"))
    subprocess.run([program, *command.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "run/predictions.csv").exists()


def test_a_character_that_the_locale_lacks_does_not_stop_a_command(study):
    (study / "sub-é.npy").write_bytes((study / "sub-000.npy").read_bytes())
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "fcnlab", "check", study]
    ended = subprocess.run(command, env=variables, capture_output=True)
    assert rb"\xe9" in ended.stdout
    assert b"Traceback" not in ended.stderr
