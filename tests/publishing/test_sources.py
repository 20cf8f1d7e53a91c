"""The book's sources agree with the papers and with the library."""

import json
import pkgutil
import re

import pandas as pd
import pytest

from fcnlab import studies
from fcnlab.publishing.sources import chapters, source_root

BOOK = source_root() / "book"
NUMBERED = {
    "Ho-FCN_Tops": {"Eq.": 17, "Table": 2, "Fig.": 8},
    "HF-BrainGNN": {"Eq.": 20, "Table": 4, "Fig.": 8},
}


@pytest.mark.parametrize("paper", NUMBERED)
def test_the_index_is_complete_and_its_links_resolve(paper):
    section = (BOOK / "paper_index.md").read_text().split(f"## {paper}")[1].split("## ")[0]
    rows = re.findall(r"^\| (\S+ \d+) \|.*`chapters/(\w+)`.*`~([\w.]+)`", section, re.MULTILINE)
    expected = [f"{kind} {n + 1}" for kind, count in NUMBERED[paper].items() for n in range(count)]
    assert [item for item, _, _ in rows] == expected
    for _, chapter, name in rows:
        assert chapter in [path.stem for path in chapters()]
        assert callable(pkgutil.resolve_name(name))


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_a_chapter_opens_and_closes_as_the_others_do(chapter):
    text = chapter.read_text()
    assert f"chapters/{chapter.stem}\n" in (source_root() / "_toc.yml").read_text()
    assert re.search(
        r"\?\*\*.*\*Assumes:\*.*\*Time:\*.*## Take-aways.*## Exercises", text, re.DOTALL
    )
    assert 2 <= text.count('tags=["solution"]') <= 3


@pytest.mark.parametrize(
    ("table", "methods"),
    {
        "networks": studies.NETWORK_METHODS,
        "graphs": studies.GRAPH_METHODS,
        "ablations": studies.ABLATIONS,
        "beyond": studies.BEYOND_METHODS,
        "sites": studies.CROSS_SITE_METHODS,
    }.items(),
)
def test_the_reference_run_covers_each_table_under_the_full_profile(table, methods):
    record = json.loads((BOOK / f"reference/{table}.json").read_text())
    scores = pd.read_csv(BOOK / f"reference/{table}.csv", keep_default_na=False)
    assert set(methods) <= set(scores.method) == set(record["methods"])
    assert not scores.marks.str.contains("quick").any()
    assert sum(record["sites"].values()) == record["patients"] + record["controls"]
