"""Cached, parallel and distributed runs give the predictions of a plain one."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import joblib
import psutil
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fcnlab
from fcnlab import evaluate, make_method
from fcnlab.contract import Traits, traits
from fcnlab.evaluation.cluster import dask_cluster
from fcnlab.method import Method
from fcnlab.networks import Correlation, Edges
from fcnlab.publishing.execute import execute_chapter
from fcnlab.runtime import cache
from fcnlab.runtime.device import resolve_device

CHAPTER = """\
# %%
from fcnlab.evaluation.cluster import clients
from fcnlab.notebook import start

start("simulated", "quick", "cpu", 0)
print("fits on the cluster:", bool(clients))
"""


@pytest.fixture
def fits(monkeypatch):
    """The fits that were not found in the cache, since each of those is then stored."""
    stored, dump = [], joblib.dump
    monkeypatch.setattr(joblib, "dump", lambda *what, **how: stored.append(1) or dump(*what, **how))
    return stored


class Whereabouts(RidgeClassifier):
    def __fcnlab_traits__(self):
        return Traits(learned=lambda data: {"process": os.getpid()})


def processes(result):
    return {fold["process"] for fold in result.details["probe"]}


def entries():
    return list(cache.cache_folder().rglob("*.pkl"))


def test_work_is_reused_until_data_settings_or_seed_change(toy_cohort, fits):
    cohort = toy_cohort()
    first = evaluate(cohort, ["ridge"], "1x2")
    assert_frame_equal(evaluate(toy_cohort(), ["ridge"], "1x2").predictions, first.predictions)
    assert len(fits) == 2
    evaluate(toy_cohort(effect=0.01), ["ridge"], "1x2")
    evaluate(
        cohort,
        {"ridge": make_method("ridge", cohort.atlas).set_params(classifier__model__alphas=[2.0])},
        "1x2",
    )
    evaluate(cohort, ["ridge"], "1x2", seed=1)
    assert len(fits) == 8


def test_auto_shares_its_work_with_the_device_it_stands_for(toy_cohort, fits):
    for device in ("auto", resolve_device("auto").type):
        evaluate(toy_cohort(), ["dnn"], "1x2", device=device)
    assert len(fits) == 2


def test_a_cohort_edited_in_place_is_not_served_old_scores(toy_cohort):
    cohort = toy_cohort(effect=1)
    before = evaluate(cohort, ["ridge"], "1x2").predictions.score
    cohort.series[0][:, 0] *= -1
    assert not evaluate(cohort, ["ridge"], "1x2").predictions.score.equals(before)


def test_a_users_own_code_is_never_cached(toy_cohort, tmp_path, monkeypatch):
    class Mine(RidgeClassifier):
        pass

    (tmp_path / "my_methods.py").write_text(
        "import fcnlab\ndef make(atlas): return fcnlab.make_method('svm', atlas)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    inside = make_method("ridge").set_params(classifier__model=Mine())
    evaluate(toy_cohort(), {"factory": "my_methods:make", "inside": inside}, "1x2")
    assert not entries()


def test_a_search_with_the_users_scorer_is_run_anew_when_the_scorer_changes(toy_cohort):
    cohort, scores = toy_cohort(effect=0.5), []
    for sign in (1, -1):
        scorer = make_scorer(
            lambda y, s, sign=sign: sign * s.std(), response_method="decision_function"
        )
        search = GridSearchCV(RidgeClassifier(), {"alpha": [0.01, 1000]}, scoring=scorer, cv=2)
        method = make_method("ridge").set_params(classifier=search)
        scores.append(evaluate(cohort, {"it": method}, "1x2").predictions.score.std())
    assert scores[0] > 10 * scores[1]
    assert not entries()


def test_an_interrupted_run_resumes_past_damaged_entries(toy_cohort, fits, capfd):
    expected = evaluate(toy_cohort(), ["hf-braingnn"], "1x4", n_jobs=1).predictions
    missing, cut, flipped, _ = entries()
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:-40])
    damaged = bytearray(flipped.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    flipped.write_bytes(damaged)
    assert_frame_equal(
        evaluate(toy_cohort(), ["hf-braingnn"], "1x4", n_jobs=1).predictions, expected
    )
    assert len(fits) == 4 + 3
    assert not capfd.readouterr().err


def test_a_cache_that_cannot_be_written_only_costs_time(toy_cohort, monkeypatch, tmp_path):
    expected = evaluate(toy_cohort(), ["ridge"], "1x2").predictions
    cache.clear_cache()

    def full_disk(value, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(joblib, "dump", full_disk)
    assert_frame_equal(evaluate(toy_cohort(), ["ridge"], "1x2").predictions, expected)
    assert not entries()
    (tmp_path / "file").touch()
    monkeypatch.setenv("FCNLAB_CACHE", str(tmp_path / "file"))
    assert_frame_equal(evaluate(toy_cohort(), ["ridge"], "1x2").predictions, expected)


def test_two_writers_of_one_entry_leave_a_whole_value():
    def write_then_read(key):
        cache.keep(key // 2, [key // 2] * 20_000)
        return cache.recall(key // 2)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(write_then_read, range(40))) == [
            [key // 2] * 20_000 for key in range(40)
        ]


def test_the_cache_is_trimmed_to_its_limit(monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 50_000)
    monkeypatch.setattr(cache, "WRITES_PER_TRIM", 1)
    for key in range(30):
        cache.keep(key, os.urandom(10_000))
    assert sum(path.stat().st_size for path in entries()) < 70_000
    assert cache.recall(29)


def test_worker_processes_change_no_prediction_or_p_value(toy_cohort):
    cohort = toy_cohort()
    methods = {"searching": make_method("hf-braingnn", cohort.atlas, 0, "full", max_epochs=3)}
    methods["probe"] = Method(make_pipeline(Correlation(), Edges()), Whereabouts())
    shared = evaluate(cohort, methods, "1x3", n_jobs=2, permutations=2)
    assert os.getpid() not in processes(shared)
    cache.clear_cache()
    alone = evaluate(cohort, methods, "1x3", n_jobs=1, permutations=2)
    assert_frame_equal(shared.predictions, alone.predictions, check_exact=True)
    assert shared.run == alone.run


@pytest.mark.filterwarnings("ignore:In some splits no edge passed")
def test_a_grid_too_large_to_copy_stays_in_this_process(toy_cohort, monkeypatch):
    grid = make_method("pc").features
    free = 2 * 40 * traits(grid).bytes_per_person(16) - 1
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    probe = Method(make_pipeline(grid, FunctionTransformer(lambda x: x[:, 1])), Whereabouts())
    assert processes(evaluate(toy_cohort(), {"probe": probe}, "1x3", n_jobs=2)) == {os.getpid()}


def test_only_an_edit_to_code_that_computes_discards_fits(tmp_path):
    root = shutil.copytree(Path(fcnlab.__file__).parent, tmp_path / "fcnlab")
    program = (
        "from fcnlab.runtime.cache import keep, recall; print(recall('fit')); keep('fit', 'kept')"
    )

    def after_editing(name):
        with (root / name).open("a") as file:
            file.write("# reworded\n")
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)

    edits = "cli.py", "plotting/style.py", "data/folder/match.py", "gnn/trainer.py"
    assert [after_editing(name).strip() for name in edits] == ["None", "kept", "kept", "None"]
    assert all((root / name).exists() for name in cache.COMPUTING)


def test_a_linked_cache_is_private_and_clearing_it_removes_only_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("FCNLAB_CACHE", "~")
    (target := tmp_path / "scratch").mkdir(0o755)
    (target / ".gitignore").write_text("theirs")
    (tmp_path / "fcnlab-work").symlink_to(target)
    cache.keep("key", "value")
    [entry] = target.rglob("*.pkl")
    assert not (entry.stat().st_mode | target.stat().st_mode) & 0o077
    cache.clear_cache()
    assert [path.read_text() for path in target.rglob("*")] == ["theirs"]


def test_a_killed_process_resumes_and_ends_with_the_same_predictions(toy_cohort, tmp_path, fits):
    cohort = toy_cohort()
    expected = evaluate(cohort, ["dnn"], "4x5", n_jobs=1).predictions
    cache.clear_cache()
    joblib.dump(cohort, stored := tmp_path / "cohort.pkl")
    program = (
        "import fcnlab, joblib, sys; "
        "fcnlab.evaluate(joblib.load(sys.argv[1]), ['dnn'], '4x5', n_jobs=1)"
    )
    with subprocess.Popen([sys.executable, "-c", program, stored]) as process:
        while len(entries()) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    finished = len(entries())
    assert 3 <= finished < 20
    fits.clear()
    assert_frame_equal(evaluate(cohort, ["dnn"], "4x5", n_jobs=1).predictions, expected)
    assert len(fits) == 20 - finished


def test_a_dask_cluster_gives_the_same_predictions_though_a_worker_is_killed(toy_cohort, tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = evaluate(toy_cohort(), ["hf-braingnn"], "3x4", n_jobs=1).predictions
    cache.clear_cache()
    contact = tmp_path / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        contact,
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen(
            [Path(sys.executable).with_name("dask"), *command, *common],
            env=os.environ | {"FCNLAB_CACHE": str(tmp_path / f"elsewhere{number}")},
            stderr=subprocess.DEVNULL,
        )
        for number, command in enumerate(commands)
    ]
    try:
        with (
            distributed.Client(scheduler_file=str(contact), timeout=60) as client,
            ThreadPoolExecutor() as pool,
        ):
            client.wait_for_workers(2, timeout=60)

            def kill_a_busy_worker():
                deadline = time.monotonic() + 120
                while not all(client.processing().values()) and time.monotonic() < deadline:
                    time.sleep(0.02)
                processes[1].kill()
                return time.monotonic() < deadline

            with dask_cluster(client.scheduler.address):
                killed = pool.submit(kill_a_busy_worker)
                result = evaluate(toy_cohort(), ["hf-braingnn"], "3x4")
            assert killed.result()
            chapter = execute_chapter("one", CHAPTER, {}, False, 1, client.scheduler.address)
            assert "fits on the cluster: True" in chapter.notebook
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_frame_equal(result.predictions, expected)
    assert len(entries()) == 12
