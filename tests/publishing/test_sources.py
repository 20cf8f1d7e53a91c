"""The book's sources agree with the papers and with the library."""

import json
import pkgutil
import re

import pandas as pd
import pytest

from fcnlab.notebook import studies
from fcnlab.publishing.sources import chapters, source_root

BOOK = source_root() / "book"
NUMBERED = {
    "Ho-FCN_Tops": {"Eq.": 17, "Table": 2, "Fig.": 8},
    "HF-BrainGNN": {"Eq.": 20, "Table": 4, "Fig.": 8},
}


@pytest.mark.parametrize("paper", NUMBERED)
def test_the_index_is_complete_and_its_links_resolve(paper):
    section = (BOOK / "paper_index.md").read_text("utf-8").split(f"## {paper}")[1].split("## ")[0]
    rows = re.findall(r"^\| \{ref\}`(\S+ \d+) <(.*)>`.*`~([\w.]+)`", section, re.MULTILINE)
    expected = [f"{kind} {n + 1}" for kind, count in NUMBERED[paper].items() for n in range(count)]
    assert [item for item, _, _ in rows] == expected
    sources = "".join(path.read_text("utf-8") for path in chapters())
    for _, target, name in rows:
        assert sources.count(f'"{target}"') == 1
        assert callable(pkgutil.resolve_name(name))


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_a_chapter_is_plain_markdown_whose_links_hold_in_jupyter(chapter):
    text = chapter.read_text("utf-8")
    assert not re.search(r"\{[a-z:]+\}`|```\{|:::", text)
    assert f"({chapter.stem}.ipynb)" in (chapter.parent / "README.md").read_text("utf-8")
    for page, heading in re.findall(r"\]\(([^)#]+\.(?:md|ipynb))#?([^)]*)\)", text):
        target = (chapter.parent / page.replace(".ipynb", ".py")).read_text("utf-8")
        headings = re.findall(r"^(?:# )?#+ (.*)", target, re.MULTILINE)
        assert heading in ["", *(each.replace(" ", "-") for each in headings)], page


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_a_chapter_opens_and_closes_as_the_others_do(chapter):
    text = chapter.read_text("utf-8")
    assert f"chapters/{chapter.stem}\n" in (source_root() / "_toc.yml").read_text("utf-8")
    assert re.search(
        r"\?\*\*.*\*Assumes:\*.*\*Time:\*.*## Take-aways.*## Exercises", text, re.DOTALL
    )
    assert 2 <= text.count('tags=["exercise"]') == text.count("@Exercise") <= 4
    assert text.count(". Build.**") == 1


@pytest.mark.parametrize("part", ["foundations", "tops", "graphs", "beyond"])
def test_a_part_opens_with_its_goals_and_each_question_has_one_right_answer(part):
    assert "By the end you can" in (BOOK / f"{part}.md").read_text("utf-8")
    questions = re.split(r"\*\*\d\.\*\*", (BOOK / f"{part}_quiz.md").read_text("utf-8"))[1:]
    assert {(each.count("✓"), each.count("✗")) for each in questions} == {(1, 2)}


@pytest.mark.parametrize(
    ("table", "methods"),
    {
        "networks": studies.NETWORK_METHODS,
        "networks-k-fold": studies.NETWORK_METHODS,
        "readings": studies.READINGS,
        "graphs": studies.GRAPH_METHODS,
        "ablations": studies.ABLATIONS,
        "beyond": studies.BEYOND_METHODS,
        "sites": studies.CROSS_SITE_METHODS,
    }.items(),
)
def test_the_reference_run_covers_each_table_under_the_full_profile(table, methods):
    record = json.loads((BOOK / f"reference/{table}.json").read_text("utf-8"))
    scores = pd.read_csv(BOOK / f"reference/{table}.csv", keep_default_na=False)
    assert set(methods) <= set(scores.method) == set(record["methods"])
    assert not scores.marks.str.contains("quick").any()
    assert sum(record["sites"].values()) == record["patients"] + record["controls"]


def test_the_reference_run_judged_every_claim_under_the_full_profile():
    claims = pd.read_csv(BOOK / "reference/claims.csv")
    assert len(claims) == 25
    assert not claims.verdict.str.contains("quick").any()
