"""Each person's network as files, and commands that are stopped."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from fcnlab import evaluate, load_cohort, make_method
from fcnlab.cli import main
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from fcnlab.export import save_networks
from fcnlab.networks import HoFCNTops, group_lambda
from tests.data.study import save_npy, write_study

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def test_saved_networks_are_the_estimators_own(toy_cohort, tmp_path):
    cohort = toy_cohort(12)
    save_networks(cohort, "ho-fcn-tops", tmp_path, lam2=0.125, m=10)
    expected = HoFCNTops(group_lambda(0.5, 12), 0.125, 10).fit_transform(cohort.series)
    listed = pd.read_csv(tmp_path / "participants.csv")
    found = [np.loadtxt(tmp_path / name, delimiter=",") for name in listed["file"]]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    with pytest.raises(InputError, match="not empty"):
        save_networks(cohort, "pc", tmp_path)
    with pytest.raises(InputError, match="has no networks"):
        save_networks(cohort, "confounds", tmp_path / "new")


def test_the_commands_adjust_for_any_column_and_save_networks(tmp_path):
    people = simulate_cohort(24, 24)
    study = write_study(tmp_path / "study", people, save_npy)
    table = people.participants.assign(dose=np.arange(48) % 7)
    table.to_csv(study / "participants.tsv", sep="\t", index=False)
    common = [str(study), "--method", "ridge", "--out"]
    assert (
        main(["evaluate", *common, str(tmp_path / "a"), "--cv", "1x4", "--adjust", "dose,length"])
        == 0
    )
    method = make_method("ridge", people.atlas)
    expected = evaluate(
        load_cohort(study, covariates="dose"), {"r": method}, "1x4", adjust=["dose", "length"]
    )
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "a/predictions.csv")["score"], expected.predictions["score"]
    )
    assert main(["networks", *common, str(tmp_path / "b")]) == 0
    saved = np.loadtxt(tmp_path / "b/networks/sim-0001.csv", delimiter=",")
    np.testing.assert_allclose(
        saved + np.eye(90), np.corrcoef(people.series[0][:, :90].T), atol=1e-6
    )


def wait_for(condition, process=None):
    for _ in range(60_000):
        if found := condition():
            return found
        assert process is None or process.poll() is None
        time.sleep(0.002)
    raise TimeoutError


@posix
@pytest.mark.parametrize(
    ("how", "exists"), [("SIGTERM", False), ("SIGKILL", False), ("SIGKILL", True)]
)
def test_stopped_networks_leave_no_half_folder_and_the_same_command_works(tmp_path, how, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    command = ["networks", "simulated", "--method", "ridge", "--out", str(out)]
    process = subprocess.Popen([sys.executable, "-m", "fcnlab", *command])
    wait_for(lambda: any(tmp_path.glob("**/networks/*.csv")), process)
    process.send_signal(getattr(signal, how))
    assert process.wait() != 0
    assert out.exists() == exists and not list(out.glob("[!.]*"))
    assert how == "SIGKILL" or not list(tmp_path.iterdir())
    assert main(command) == 0
    assert len(list(out.glob("networks/*"))) == 218 and not list(tmp_path.glob("**/.*"))


@posix
def test_workers_end_with_a_terminated_command(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, pathlib, time\n"
        "from sklearn.dummy import DummyClassifier\n"
        "class Slow(DummyClassifier):\n"
        "    def fit(self, X, y):\n"
        "        pathlib.Path(f'{os.getpid()}.pid').touch()\n"
        "        time.sleep(600)\n"
    )
    command = [sys.executable, "-m", "fcnlab", "evaluate", "simulated", "--method", "slow:Slow"]
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "2"}
    process = subprocess.Popen([*command, "--out", "out"], cwd=tmp_path, env=environment)
    wait_for(lambda: any(tmp_path.glob("*.pid")), process)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    assert process.wait(60) == 130
    alive = [each for each in psutil.wait_procs(workers, 10)[1] if each.status() != "zombie"]
    for each in alive:
        each.kill()
    assert not alive
