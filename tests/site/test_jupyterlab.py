"""A paired and a downloaded chapter, in a real JupyterLab started as `make lab` starts it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CHAPTER = "04_sparse_representation"
SITE = Path(os.environ.get("FCNLAB_SITES", "").split(os.pathsep)[0])
DOWNLOAD = SITE / f"_sources/book/chapters/{CHAPTER}.ipynb"


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "clone"
    for folder in ("notebooks", "book", "docs", "scripts"):
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("*.ipynb"))
    shutil.copy(ROOT / ".gitignore", clone)
    for command in ("init", "add ."):
        subprocess.run(["git", *command.split()], cwd=clone, check=True, capture_output=True)
    return clone


@pytest.fixture
def lab(clone, browser, tmp_path):
    """Starts JupyterLab in the clone, and returns its first page."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = (
        f"--no-browser --allow-root --ip=127.0.0.1 --port={port} --IdentityProvider.token=test"
    )
    options += " --LabApp.news_url=None --LabApp.extension_manager=readonly"
    options += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(homes, str(tmp_path / "home")) | {"PATH": os.defpath}
    servers = []

    def start():
        command = [sys.executable, clone / "scripts/lab.py", *options.split()]
        servers.append(subprocess.Popen(command, env=environment))
        while servers[0].poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.2)
        # Tall, since JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1300, "height": 7000})
        page.set_default_timeout(90_000)
        page.goto(f"http://127.0.0.1:{port}/?token=test")
        return page

    yield start
    for server in servers:
        server.terminate()
        server.wait()


def menu(page, name, item):
    page.get_by_role("menuitem", name=name, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def run_all(page):
    # The notebook's own indicator says idle before there is a kernel, when Run All does nothing.
    expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")
    menu(page, "Run", "Run All Cells")
    expect(page.locator(".slider input")).to_be_visible()
    prompt = page.locator(".jp-CodeCell").last.locator(".jp-InputPrompt")
    expect(prompt).to_have_text(re.compile(r"\[\d+\]"))


def assert_reads_well(page):
    notebook = page.locator(".jp-Notebook")
    expect(notebook).to_contain_text(re.compile(r"a correlation of 0\.6\d,"))
    prose = " ".join(notebook.locator(".jp-RenderedMarkdown").all_inner_texts())
    assert not re.search(r"\{\w+\}|\]\(|\*\*|```", prose)
    expect(notebook.locator(".jp-RenderedMarkdown mjx-container").first).to_be_visible()
    assert notebook.locator("mjx-merror").count() == 0
    expect(notebook.locator(".cm-content:visible", has_text="slider(")).to_have_count(0)
    expect(notebook.get_by_text("Show a solution")).to_have_count(3)
    assert "np.abs(G[off_diagonal]).max()" not in notebook.inner_text()


def changes(clone):
    listing = "git ls-files --modified --others --exclude-standard"
    return subprocess.check_output(listing.split(), cwd=clone, text=True).split()


def test_a_paired_chapter(lab, clone):
    page = lab()
    page.get_by_role("link", name="Quiz").first.click()
    expect(page.get_by_text("A coin is the wrong rival")).to_be_hidden()
    page.get_by_text("It is 20 points better than chance.").click()
    expect(page.get_by_text("A coin is the wrong rival")).to_be_visible()
    page.get_by_role("tab", name="README.md").click()
    page.get_by_role("link", name="Sparse representation").click()
    run_all(page)
    assert_reads_well(page)
    page.locator(".slider input").fill("0")
    expect(page.locator(".slider img:visible")).to_have_attribute("alt", re.compile(r"2\^-9$"))
    with page.expect_response(lambda r: r.request.method == "PUT" and CHAPTER in r.url):
        menu(page, "File", "Save All")
    assert changes(clone) == []

    for answer, verdict in (("1", "Not yet"), ("2 * G[off_diagonal].max()", "Right")):
        stub = page.locator(".cm-content", has_text="exercise_1.check")
        stub.fill(f"exercise_1.check({answer})")
        stub.press("Control+Enter")
        expect(page.locator(".exercise").first).to_contain_text(verdict)

    page.get_by_role("link", name="Gram matrix").click()
    expect(page.get_by_role("heading", name="Gram matrix")).to_be_visible()


def test_a_downloaded_chapter_before_and_after_a_run(lab, clone):
    shutil.copy(DOWNLOAD, clone)
    page = lab()
    page.goto(page.url.partition("/lab")[0] + f"/lab/tree/{CHAPTER}.ipynb?reset")
    assert_reads_well(page)
    expect(page.locator(".slider p")).to_have_text([f"λ: 2^{k}" for k in (-9, -7, -5, -3, -1, 0)])
    run_all(page)
    assert_reads_well(page)
    page.set_viewport_size({"width": 1300, "height": 900})
    page.get_by_role("link", name="Lee et al. 2011").click()
    expect(page.locator("p", has_text="Sparse Brain Network Recovery")).to_be_in_viewport()


def test_a_download_does_not_replace_an_edited_source_and_the_terminal_has_fcnlab(lab, clone):
    source = clone / f"notebooks/{CHAPTER}.py"
    source.write_text(edited := source.read_text() + "\n# %%\nmine = 1\n")
    shutil.copy(DOWNLOAD, source.with_suffix(".ipynb"))
    page = lab()
    assert source.read_text() == edited
    assert "mine = 1" in source.with_suffix(".ipynb").read_text()
    [aside] = clone.glob("notebooks/set-aside-*")
    assert aside.read_bytes() == DOWNLOAD.read_bytes()

    page.get_by_role("link", name="Sparse representation").wait_for()
    page.get_by_role("menuitem", name="File", exact=True).click()
    for item in ("New", "Terminal"):
        page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()
    page.locator(".xterm-screen").click()
    for _ in range(30):  # The shell may not be listening yet.
        page.keyboard.type("fcnlab --help > help.tmp && mv help.tmp help.txt\n")
        page.wait_for_timeout(1000)
        if found := list(clone.rglob("help.txt")):
            break
    assert "evaluate" in found[0].read_text()
