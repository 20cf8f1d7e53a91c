"""The runner, on a book of two tiny chapters."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import jupytext
import nbclient
import nbformat
import psutil
import pytest

from fcnlab.errors import BuildError, InputError
from fcnlab.publishing import build, editions, markup, site, sources
from fcnlab.publishing.execute import execute_chapter

HEADER = """\
# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # A chapter

# %% tags=["parameters"]
cohort = "simulated"
profile = "quick"
device = "auto"
seed = 0

# %%
"""
PARAMETERS = {"cohort": "simulated", "profile": "quick", "device": "cpu", "seed": 7}
RUN = {"private": False}


@pytest.fixture
def book(tmp_path, monkeypatch):
    root = tmp_path / "book"
    (root / "book").mkdir(parents=True)
    (root / "notebooks").mkdir()
    (root / "book/index.md").write_text("# Front\n")
    (root / "_config.yml").write_text(
        'only_build_toc_files: true\nexecute: {execute_notebooks: "off"}\n'
    )
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nchapters:\n- glob: book/chapters/*\n"
    )
    (root / "notebooks/01_one.py").write_text(HEADER + "print(f'seed is {seed}')\n")
    (root / "notebooks/02_two.py").write_text(
        HEADER + "import sys\nprint('log', 'line', file=sys.stderr)\n"
    )
    for module in (build, editions, markup, site, sources):
        monkeypatch.setattr(module, "source_root", lambda: root)
    return root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_builds_in_part_and_in_whole_and_survives_failures(book, tmp_path, toy_cohort, capsys):
    out, cohort = tmp_path / "site", toy_cohort()
    build.build_book(cohort, PARAMETERS, out, only=["1"])
    assert "seed is 7" in (out / "book/chapters/01_one.html").read_text("utf-8")
    assert "Not run in this build" in (out / "book/chapters/02_two.html").read_text("utf-8")

    build.build_book(cohort, PARAMETERS, out)
    messages = capsys.readouterr().err
    assert "Running 1 of 2" in messages.split("Done")[1]
    assert "log line" in messages
    assert "log line" not in (out / "_sources/book/chapters/02_two.ipynb").read_text("utf-8")

    one = book / "notebooks/01_one.py"
    one.write_text(
        one.read_text("utf-8").replace("A chapter", "Reworded") + "\n# %% [markdown]\n# PS.\n"
    )
    build.build_book(cohort, PARAMETERS, out)
    assert "Running 0 of 2" in capsys.readouterr().err
    page = (out / "book/chapters/01_one.html").read_text("utf-8")
    assert "A chapter" not in (out / "_sources/book/chapters/01_one.ipynb").read_text("utf-8")
    assert page.index("Reworded") < page.index("seed is 7") < page.index("PS.")
    good = contents(out)

    for other in ((cohort, PARAMETERS | {"profile": "full"}), (toy_cohort(seed=1), PARAMETERS)):
        with pytest.raises(InputError, match="never mixes"):
            build.build_book(*other, out, only=["two"])
    (book / "notebooks/02_two.py").write_text(HEADER + "x = 1\n\n# %%\n1 / 0\n")
    with pytest.raises(BuildError, match=r"(?s)02_two failed in cell 4.*1 / 0.*ZeroDivisionError"):
        build.build_book(cohort, PARAMETERS, out)
    (book / "notebooks/02_two.py").write_text(
        HEADER + "x = 1\n\n# %% [markdown]\n# [a link](nowhere.ipynb)\n"
    )
    with pytest.raises(BuildError, match=r"Chapter 02_two, cell 4: .*nowhere"):
        build.build_book(cohort, PARAMETERS, out)
    assert contents(out) == good


def test_a_chapter_must_declare_every_parameter(book, tmp_path, toy_cohort):
    (book / "notebooks/01_one.py").write_text(HEADER.replace("seed = 0", ""))
    with pytest.raises(BuildError, match="sets seed"):
        build.build_book(toy_cohort(), PARAMETERS, tmp_path / "site", only=["one"])
    with pytest.raises(InputError, match="01_one, 02_two"):
        sources.find_chapter("three")


def test_publishing_deletes_only_what_it_wrote(tmp_path):
    def built(*names):
        shutil.rmtree(folder := tmp_path / "built", ignore_errors=True)
        folder.mkdir()
        for name in names:
            (folder / name).write_text("ours")
        return folder

    out, outside = tmp_path / "site", tmp_path / "outside.txt"
    site.replace_site(built("old.html", "index.html"), RUN, out)
    for path in (out / "notes.html", outside):
        path.write_text("theirs")
    manifest = json.loads((out / site.MANIFEST).read_text("utf-8"))
    (out / site.MANIFEST).write_text(
        json.dumps(manifest | {"files": [*manifest["files"], "../outside.txt"]})
    )
    site.replace_site(built("index.html"), RUN, out)
    assert sorted(path.name for path in out.glob("*.html")) == ["index.html", "notes.html"]
    with pytest.raises(InputError, match=r"notes\.html"):
        site.replace_site(built("notes.html"), RUN, out)
    assert (out / "notes.html").read_text("utf-8") == outside.read_text("utf-8") == "theirs"
    with pytest.raises(InputError, match="other than an fcnlab site"):
        site.read_manifest(tmp_path)


def test_only_says_what_it_overrides_and_keeps_the_readers_variables(
    book, tmp_path, toy_cohort, capsys, monkeypatch
):
    stranger = tmp_path / "jupyter/kernels/python3"
    stranger.mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Another Python", "language": "python"}
    (stranger / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    edited = HEADER.replace("seed = 0", "seed = 3\ntwice = 2 * seed")
    (book / "notebooks/01_one.py").write_text(edited + "import sys\nprint(twice, sys.prefix)\n")
    build.build_book(toy_cohort(), PARAMETERS, out := tmp_path / "site", only=["one"])
    assert "sets seed = 3, but this build uses 7" in (messages := capsys.readouterr().err)
    assert "sets device" not in messages
    assert f"14 {sys.prefix}" in (out / "book/chapters/01_one.html").read_text("utf-8")
    assert "twice = 2 * seed" in (out / "_sources/book/chapters/01_one.ipynb").read_text("utf-8")

    monkeypatch.setattr(build, "code_digest", lambda whole: "another version")
    with pytest.raises(InputError, match="version of the library"):
        build.build_book(toy_cohort(), PARAMETERS, out, only=["two"])


def test_a_known_address_gives_colab_an_installer_and_links_to_the_site(
    book, tmp_path, toy_cohort, monkeypatch
):
    monkeypatch.setenv("FCNLAB_REPOSITORY", "https://github.com/owner/name")
    monkeypatch.setenv("FCNLAB_SITE_URL", "https://owner.github.io/name")
    shutil.copy(Path(__file__).parents[2] / "book/page_setup.py", book / "book")
    with (book / "_config.yml").open("a") as config:
        config.write("sphinx: {local_extensions: {page_setup: book}}\n")
    with (book / "notebooks/01_one.py").open("a") as chapter:
        chapter.write("\n# %% [markdown]\n# [Next](02_two.ipynb)\n")
    git = ["git", "-C", book, "-c", "user.name=name", "-c", "user.email=name@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "First"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    build.build_book(toy_cohort(), PARAMETERS, out := tmp_path / "site", only=["one"])
    button = "colab.research.google.com/github/owner/name/blob/built-notebooks/01_one.ipynb"
    assert button in (out / "book/chapters/01_one.html").read_text("utf-8")
    cells = nbformat.read(out / "_sources/book/chapters/01_one.ipynb", 4).cells
    assert f'"fcnlab @ git+https://github.com/owner/name@{commit}"' in cells[2].source
    assert cells[-1].source == "[Next](https://owner.github.io/name/book/chapters/02_two.html)"


def test_a_released_site_is_rebuilt_in_place(book, tmp_path, toy_cohort):
    (out := tmp_path / "site").mkdir()
    (out / "index.html").write_text("released")
    run = PARAMETERS | {"data": "0", "private": False}
    (out / site.MANIFEST).write_text(json.dumps({"run": run, "files": ["index.html"]}))
    build.build_book(toy_cohort(), PARAMETERS, out)
    assert (out / "index.html").read_text("utf-8") != "released"


def test_a_kernel_is_fresh_and_shows_what_jupyters_own_would():
    source = HEADER + (
        "import matplotlib.pyplot as plt, pandas as pd\n"
        "assert not hasattr(pd, 'left_behind')\n"
        "pd.left_behind = True\n"
        "print(pd.DataFrame([range(1000, 1019)]))\n"
        "plt.plot([1, 2]);\n"
    )
    plain = nbclient.execute(jupytext.reads(source, "py:percent")).cells[-1].outputs
    assert "image/png" in plain[1].data
    for _ in range(2):
        ours = execute_chapter("01_one", source, PARAMETERS, False, 1).notebook
        assert nbformat.reads(ours, 4).cells[-1].outputs == plain


def test_a_chapter_may_use_workers_and_a_dead_kernel_is_named():
    source = HEADER + "from joblib import Parallel, delayed\nParallel(-1)([delayed(abs)(-3)] * 2)"
    assert "[3, 3]" in execute_chapter("01_one", source, PARAMETERS, False, 2).notebook
    with pytest.raises(BuildError, match="01_one lost its kernel"):
        execute_chapter("01_one", HEADER + "import os\nos._exit(1)", PARAMETERS, False, 1)


def test_a_failure_stops_the_other_chapters(book, tmp_path, toy_cohort, monkeypatch):
    monkeypatch.setattr(build.joblib, "cpu_count", lambda: 2)
    pid = tmp_path / "pid"
    start = f"{HEADER}import os, pathlib, time\npid = pathlib.Path({str(pid)!r})\n"
    (book / "notebooks/01_one.py").write_text(
        start + "pid.write_text(str(os.getpid()))\ntime.sleep(600)"
    )
    (book / "notebooks/02_two.py").write_text(
        start + "while not pid.exists(): time.sleep(0.1)\n1 / 0"
    )
    with pytest.raises(BuildError, match="02_two failed"):
        build.build_book(toy_cohort(), PARAMETERS, tmp_path / "site")
    with suppress(psutil.NoSuchProcess):
        psutil.Process(int(pid.read_text("utf-8"))).wait(60)
    assert not psutil.pid_exists(int(pid.read_text("utf-8")))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_command_ends_its_kernels_and_their_workers(stop, tmp_path):
    library = shutil.copytree(Path(sources.__file__).parents[1], tmp_path / "fcnlab")
    shutil.rmtree(library / "_sources", ignore_errors=True)
    (notebooks := library / "_sources/notebooks").mkdir(parents=True)
    (notebooks / "01_one.py").write_text(
        HEADER + "import joblib\n"
        "def wait(): import time; open('started', 'w').close(); time.sleep(600)\n"
        "joblib.Parallel(2)([joblib.delayed(wait)()] * 2)"
    )
    # A shell starts its background jobs deaf to Ctrl-C, and these tests may be one.
    code = "import signal, fcnlab.cli; signal.signal(signal.SIGINT, signal.default_int_handler);"
    code += "raise SystemExit(fcnlab.cli.main(['book', '--device', 'cpu']))"
    with psutil.Popen([sys.executable, "-c", code], cwd=tmp_path) as command:
        while not (tmp_path / "started").exists():
            assert command.poll() is None
            time.sleep(0.1)
        family = command.children(recursive=True)
        command.send_signal(stop)
        assert command.wait(60) == 130
    assert len(family) >= 3
    _, left = psutil.wait_procs(family, 30)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)


def test_a_long_temporary_folder_is_no_obstacle(tmp_path):
    (folder := tmp_path / ("long" * 28)).mkdir()
    code = "import sys; from fcnlab.publishing.execute import execute_chapter as run;"
    code += f"print(run('01_one', sys.stdin.read(), {PARAMETERS}, False, 1).notebook)"
    chapter = HEADER + "import tempfile\nprint(len(tempfile.gettempdir()), 'characters')"
    variables = os.environ | {"TMPDIR": str(folder)}
    command = [sys.executable, "-c", code]
    notebook = subprocess.check_output(command, input=chapter, env=variables, text=True)
    assert f"{len(str(folder))} characters" in notebook
