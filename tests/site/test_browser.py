"""Open built sites in a real browser, offline."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlparse

import nbformat
import pytest
from playwright.sync_api import expect

SITES = [
    Path(site).resolve() for site in os.environ.get("FCNLAB_SITES", "_build/html").split(os.pathsep)
]


#: Boxes whose content is wider than they are, without a cue and a fixed first column.
UNSEEN = """[
  ...document.querySelectorAll('pre, div.math, .scrolling, .pst-scrollable-table-container')]
  .filter(box => box.scrollWidth > box.clientWidth + 1)
  .filter(box => box.matches('pre, .math') || box.previousElementSibling.hidden
    || getComputedStyle(box.querySelector('tbody tr > *')).position != 'sticky')
  .map(box => box.id + box.innerText.slice(0, 60))"""


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a missing file or an outside request."""
    problems, page = [], browser.new_context(offline=True).new_page()
    page.on("pageerror", lambda error: problems.append((page.url, str(error))))

    def inspect(request):
        url = urlparse(request.url)
        if url.scheme not in ("data", "blob") and not (
            url.scheme == "file" and Path(unquote(url.path)).exists()
        ):
            problems.append((page.url, request.url))

    page.on("request", inspect)
    yield page
    assert not problems


def visit(page, name):
    page.goto(SITES[0].as_uri() + "/" + name)


@pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)
def test_every_page_renders_at_desktop_and_phone_width(site, page):
    paths, anchors, links = (
        sorted([*site.glob("book/**/*.html"), *site.glob("docs/*.html")]),
        {},
        set(),
    )
    assert len(paths) > 20
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(path.as_uri())
        expect(page.locator("article .math > mjx-container")).to_have_count(
            page.locator("article .math").count()
        )
        assert page.locator("mjx-merror").count() == 0, path
        assert page.evaluate(
            "[...document.images].every(i => i.naturalWidth && /^(?!.*_images).{16}/.test(i.alt))"
        ), path
        assert "Profile:" in page.locator("footer.bd-footer-content").inner_text(), path
        prose = " ".join(page.locator("article p").all_inner_texts())
        assert not re.search(r"\{\w+\}|\]\(|\*\*.{1,80}\*\*|\$", prose), path
        anchors[path] = page.evaluate(
            "['', ...[...document.querySelectorAll('[id]')].map(e => e.id)]"
        )
        links.update(
            page.evaluate("[...document.links].map(a => a.href).filter(h => h.startsWith('file:'))")
        )
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
            page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
            assert page.evaluate(UNSEEN) == [], (path, width)
            if width == 1280 and "chapters" in path.parts:
                assert page.locator(".scroll-cue:visible").count() == 0, path
    for link in map(urlparse, links):
        target = Path(unquote(link.path))
        assert target.exists(), link
        assert target not in anchors or unquote(link.fragment) in anchors[target], link


def test_search_shows_excerpts(page):
    visit(page, "search.html?q=pooling")
    hit = page.locator("ul.search > li", has=page.get_by_role("link", name="DF-Pool", exact=True))
    expect(hit.first.locator(".context")).to_contain_text(re.compile("pool", re.I))


def test_a_slider_stays_in_step_after_back(page):
    visit(page, "book/chapters/04_sparse_representation.html")
    page.locator(".slider input").fill("0")
    expect(page.locator(".slider label")).to_have_text("λ: 2^-9")
    visit(page, "book/glossary.html")
    page.go_back()
    position = int(page.locator(".slider input").input_value())
    expect(page.locator(".slider img").nth(position)).to_be_visible()
    label = page.locator(".slider label").inner_text()
    assert page.locator(".slider img:visible").get_attribute("alt").endswith(label)


@pytest.mark.parametrize("chapter", ["03_correlation", "04_sparse_representation", "06_embedding"])
def test_a_sliders_frames_share_one_colour_scale(chapter, page):
    visit(page, f"book/chapters/{chapter}.html")
    # Only the colour bar of the signed scale has both of its darkest ends.
    both_ends = """images => images.map(image => {
      const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext('2d');
      canvas.drawImage(image, 0, 0);
      const {data} = canvas.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
      const has = (on, off) => data.some((v, i) => i % 4 == on && v > data[i - on + off] + 80);
      return has(0, 2) && has(2, 0);
    })"""
    assert set(page.locator(".slider img").evaluate_all(both_ends)) == {True}


def test_the_3d_brain_has_a_key(page):
    visit(page, "book/chapters/08_sensitivity.html")
    canvas = page.frame_locator("article iframe").locator(".gl-container canvas").first
    expect(canvas).to_be_visible()
    expect(page.locator(".brain-key li").first).to_have_text(re.compile(r"● \w+ \(.+\)"))


def test_a_tap_enlarges_a_figure_and_a_solution_starts_closed(page):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, "book/chapters/01_cohort.html")
    page.locator("article img").first.click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] >= 900
    page.get_by_role("button", name="Close ✕").click()
    expect(page.locator("dialog.enlarged")).to_be_hidden()
    expect(page.locator(".exercise pre").first).to_be_hidden()
    page.get_by_text("Show a solution").first.click()
    expect(page.locator(".exercise pre").first).to_contain_text("answer = ")


def test_a_note_that_follows_computed_prose_is_on_the_page(page):
    visit(page, "book/chapters/17_claims.html")
    expect(page.locator(".run-note", has_text="A claim of several wins")).to_have_count(2)


def test_a_quiz_explains_the_choice_that_is_opened(page):
    visit(page, "book/foundations_quiz.html")
    expect(page.locator(".choice p:visible")).to_have_count(0)
    page.get_by_text("It is 20 points better than chance.").click()
    expect(page.locator(".choice p:visible")).to_contain_text("✗ No. A coin is the wrong rival")


def test_the_index_lands_on_each_equation_table_and_figure(page):
    visit(page, "book/paper_index.html")
    items = page.locator("td:first-child a").evaluate_all("a => a.map(e => [e.innerText, e.href])")
    assert len(items) == 59
    for item, address in sorted(items, key=lambda pair: pair[1]):
        page.goto(address)
        kind, number = item.split()
        target = page.locator(":target").locator("xpath=ancestor-or-self::div[1]")
        if kind == "Eq.":
            shown = target.locator("mjx-assistive-mml mlabeledtr mtext").first
            expect(shown).to_have_text(f"({number})")
        else:
            assert target.locator("table" if kind == "Table" else "img").count(), item
    visit(page, "book/api.html")
    assert page.locator(".viewcode-link").count() > 60


def test_the_front_pages_diagram_keeps_its_text_in_its_boxes(page):
    visit(page, "_static/two_methods.svg")
    outside = """() => [...document.querySelectorAll('text:not([fill])')].filter(text => {
      const t = text.getBBox();
      return ![...document.querySelectorAll('g rect')].map(box => box.getBBox()).some(
        b => b.x + 2 < t.x && t.x + t.width < b.x + b.width - 2
          && b.y < t.y && t.y < b.y + b.height);
    }).map(text => text.textContent)"""
    assert page.evaluate(outside) == []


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


def test_a_downloaded_notebook_runs_without_the_book_extra(tmp_path):
    from nbclient import execute

    notebook = nbformat.read(SITES[0] / "_sources/book/chapters/04_sparse_representation.ipynb", 4)
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
    absent = ["jupyter_book", "jupytext", "myst_nb", "nbformat", "papermill"]
    block = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(block))
    assert "%pip install" in notebook.cells[2].source + notebook.cells[3].source
    assert execute(notebook, cwd=str(tmp_path)).cells[-2].outputs
