"""The report of a run, on a phone."""

from playwright.sync_api import expect

from fcnlab import evaluate
from fcnlab.report import write_report


def test_on_a_phone_wide_tables_say_so_and_figures_enlarge(browser, toy_cohort, tmp_path):
    evaluate(toy_cohort(effect=1.0), ["ridge"], "1x2", out=tmp_path)
    write_report(tmp_path)
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report/index.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scores = page.locator(".cue:visible + .scrolling", has_text="Matched AUC")
    expect(scores.locator("td").first).to_have_css("position", "sticky")
    page.locator("figure img").first.click()
    assert page.locator("dialog img").bounding_box()["width"] >= 900
    page.get_by_text("Close").click()
    expect(page.locator("dialog")).to_be_hidden()
