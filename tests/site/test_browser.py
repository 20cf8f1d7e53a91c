"""Open built sites in a real browser, offline."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

SITES = [Path(site).resolve() for site in os.environ.get("FCNLAB_SITES", "_build/html").split(":")]


@pytest.fixture
def page():
    """A page that fails its test on a script error, a missing file or an outside request."""
    problems = []
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_context(offline=True).new_page()
        page.on("pageerror", lambda error: problems.append((page.url, str(error))))

        def inspect(request):
            url = urlparse(request.url)
            if url.scheme not in ("data", "blob") and not (
                url.scheme == "file" and Path(unquote(url.path)).exists()
            ):
                problems.append((page.url, request.url))

        page.on("request", inspect)
        yield page
        browser.close()
    assert not problems


@pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)
def test_every_page_renders_at_desktop_and_phone_width(site, page):
    paths, anchors, links = sorted((site / "book").rglob("*.html")), {}, set()
    assert len(paths) > 20
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(path.as_uri())
        expect(page.locator("article .math > mjx-container")).to_have_count(
            page.locator("article .math").count(), timeout=60_000
        )
        assert page.locator("mjx-merror").count() == 0, path
        assert page.evaluate(
            "[...document.images].every(i => i.naturalWidth && i.alt && !i.alt.includes('_images'))"
        ), path
        assert "Profile:" in page.locator("footer.bd-footer-content").inner_text(), path
        assert "{glue" not in page.locator("article").inner_text(), path
        anchors[path] = page.evaluate(
            "['', ...[...document.querySelectorAll('[id]')].map(e => e.id)]"
        )
        links.update(
            page.evaluate("[...document.links].map(a => a.href).filter(h => h.startsWith('file:'))")
        )
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_function(
                "document.documentElement.scrollWidth <= innerWidth", timeout=10_000
            )
    for link in map(urlparse, links):
        target = Path(unquote(link.path))
        assert target.exists(), link
        assert target not in anchors or unquote(link.fragment) in anchors[target], link


def test_search_a_slider_and_the_3d_brain(page):
    page.goto((SITES[0] / "search.html").as_uri() + "?q=pooling")
    expect(page.locator("ul.search")).to_contain_text("DF-Pool", timeout=30_000)

    page.goto((SITES[0] / "book/chapters/04_sparse_representation.html").as_uri())
    page.locator(".slider input").fill("0")
    expect(page.locator(".slider output")).to_have_text("2^-9")
    expect(page.locator(".slider img:visible")).to_have_attribute("data-value", "2^-9")

    page.goto((SITES[0] / "book/chapters/08_sensitivity.html").as_uri())
    expect(
        page.frame_locator("article iframe").locator(".gl-container canvas").first
    ).to_be_visible(timeout=60_000)


@pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)
def test_each_chapter_offers_a_notebook_without_log_lines(site):
    chapters = sorted((site / "book/chapters").glob("*.html"))
    assert chapters
    for chapter in chapters:
        download = f"_sources/book/chapters/{chapter.stem}.ipynb"
        assert download in chapter.read_text()
        outputs = [
            o for cell in nbformat.read(site / download, 4).cells for o in cell.get("outputs", [])
        ]
        assert outputs
        assert not [
            o for o in outputs if o.get("name") == "stderr" or "Warning" in o.get("text", "")
        ]


def test_a_downloaded_notebook_runs_on_its_own(tmp_path):
    from nbclient import execute

    notebook = nbformat.read(SITES[0] / "_sources/book/chapters/04_sparse_representation.ipynb", 4)
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
    assert execute(notebook, cwd=str(tmp_path)).cells[-1].outputs
