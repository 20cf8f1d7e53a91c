"""The report's page and tables, as a reader, a spreadsheet and LaTeX get them."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from fcnlab import evaluate
from fcnlab.contract.base import BinaryClassifier
from fcnlab.errors import InputError
from fcnlab.evaluation import format_interval
from fcnlab.method import Method
from fcnlab.networks import Correlation
from fcnlab.report import write_report


def named(cohort, patients="MCI", controls="CN", **columns):
    groups = np.where(cohort.labels, patients, controls)
    return replace(cohort, participants=cohort.participants.assign(group=groups, **columns))


def sheet(folder, stem):
    return pd.read_csv(folder / f"report/{stem}.csv", dtype=str, keep_default_na=False)


def test_the_page_stands_alone_holds_aggregates_and_keeps_text_as_text(toy_cohort, tmp_path):
    cohort = toy_cohort(effect=1.0)
    table = cohort.participants.assign(
        participant_id="Person" + cohort.participants["participant_id"], site=["<b>x", "=y"] * 20
    )
    table["site"] = table["site"].sample(frac=1, random_state=0).to_numpy()
    cohort = replace(cohort, participants=table, private=True).subset(np.arange(1, 40))
    methods = {"../<i>r": "ridge", "lazy": DummyClassifier(strategy="constant", constant=0)}
    evaluate(cohort, methods, "2x3", permutations=3, out=tmp_path / "run")
    files = write_report(tmp_path / "run")
    page = (tmp_path / "run/report/index.html").read_text()
    assert {file.parent.name for file in files} == {"report"} and len(list(tmp_path.iterdir())) == 1
    assert not re.search(r'<b>|<i>|src="(?!data:)', page)
    assert not any("Person0" in file.read_text() for file in files if file.suffix != ".pdf")
    assert set(re.findall(r'href="(.*?)"', page)) == {file.name for file in files} - {"index.html"}
    assert page.count("<figure>") == page.count("<figcaption") == page.count(".svg</a>") == 3
    for part in (
        "&lt;b&gt;x", "Left out: fewer than 5", "No scan: covariates alone", "Always the larger",
        "called patients", "lazy nearly always names one group", "largest components",
        "2 repeats of stratified 3-fold",
    ):  # fmt: skip
        assert part in page
    assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / "run").rglob("*"))
    (tmp_path / "run/findings/importances.npz").write_bytes(b"cut")
    with pytest.raises(InputError, match="incomplete or edited"):
        write_report(tmp_path / "run")


def test_groups_and_studies_are_called_by_their_names(toy_cohort, tmp_path):
    first = replace(named(toy_cohort(effect=1.0), "=EMCI"), name="Oslo")
    second = named(toy_cohort(effect=1.0, seed=1), "=EMCI", participant_id=range(100, 140))
    result = evaluate(first, ["ridge"], test=replace(second, name="Lyon"), out=tmp_path)
    write_report(tmp_path)
    texts = [
        (tmp_path / "report" / name).read_text()
        for name in ("index.html", "scores.tex", "methods.txt")
    ]
    for text in (repr(result), *texts):
        assert "Oslo: =EMCI" in text and "Lyon: =EMCI (n = 20) against CN (n = 20)" in text
        assert not re.search(r"\bpatients?\b", text)
    table = sheet(tmp_path, "table-1")
    assert list(table)[1:3] == ["'=EMCI", "CN"]
    assert {"people of Oslo", "people of Lyon"} <= set(table["variable"])


def test_table_1_has_units_and_numbers_of_people_and_is_marked_for_excel(toy_cohort, tmp_path):
    cohort = toy_cohort()
    age = cohort.participants["age"].mask(np.arange(40) < 3)
    evaluate(named(cohort, age=age), ["ridge"], "1x2", out=tmp_path)
    write_report(tmp_path)
    assert (tmp_path / "report/table-1.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    row = sheet(tmp_path, "table-1").set_index("variable").loc["age (years)"]
    assert (row["n, MCI"], row["n, CN"]) == ("19", "18")
    mean, spread = map(float, row["MCI"].split(" ± "))
    assert (mean, spread) == pytest.approx((age[1::2].mean(), age[1::2].std()), abs=0.05)


def test_the_files_keep_the_baselines_and_say_what_is_subtracted(toy_cohort, tmp_path):
    result = evaluate(toy_cohort(effect=0.7), {"a": "ridge", "b": "pc"}, "1x4", out=tmp_path)
    write_report(tmp_path)
    scores, tex = (
        sheet(tmp_path, "scores").set_index("method"),
        (tmp_path / "report/scores.tex").read_text(),
    )
    for row in ("No scan: covariates alone", "Always the larger group"):
        assert scores.loc[row, "ACC"][:5] in tex and row in tex
    assert list(scores)[3:6] == ["AUC", "Matched AUC", "AUC over no scan"]
    lead = format_interval(result.leads_over_no_scan().loc["a"], signed=True)
    assert scores.loc["a (quick)", "AUC over no scan"].lstrip("'") == lead
    row = sheet(tmp_path, "differences").iloc[0]
    assert row["difference"] == "a (quick) minus b (quick)"
    assert float(row["estimate"]) == pytest.approx(
        result.score("a").estimate - result.score("b").estimate
    )


def test_an_adjusted_run_shows_the_matched_auc_and_no_rate_that_a_confound_lifts(
    toy_cohort, tmp_path
):
    cohort = toy_cohort(80)
    age = cohort.participants["age"] + 5 * cohort.labels
    methods = {"r": "ridge", "by age": by_age(), "p": "pc"}
    result = evaluate(named(cohort, age=age), methods, "1x4", adjust=["age"], out=tmp_path)
    assert result.withheld == ["by age"]
    write_report(tmp_path)
    scores = sheet(tmp_path, "scores").set_index("method")
    assert list(scores)[:3] == ["Matched AUC", "Matched AUC over no scan", "ACC (unmatched)"]
    rates = scores.filter(like="unmatched")
    assert (rates.loc[["by age (adjusted)", "No scan: covariates alone"]] == "not shown").all(
        axis=None
    )
    pairs = sheet(tmp_path, "differences")
    assert set(pairs["metric"][pairs["difference"].str.contains("by age")]) == {"matched_auc"}
    assert set(pairs["metric"]) == {"matched_auc", "accuracy"}
    page = (tmp_path / "report/index.html").read_text()
    confusion = page.partition("Confusion matrix (unmatched)")[2].partition("</table>")[0]
    assert "r (quick" in confusion and "by age" not in confusion
    assert "under the weights of the matched AUC" in page and "<th>AUC" not in page


class ByAge(BinaryClassifier):
    def fit(self, features, y, participants):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, features, participants):
        return participants["age"].to_numpy() - 72


def by_age():
    return Method(Correlation(), ByAge())


@pytest.mark.parametrize(("cv", "first"), [("site", "AUC"), ("loo", "p of BAC")])
def test_the_scores_lead_with_what_the_protocol_can_be_judged_by(toy_cohort, tmp_path, cv, first):
    evaluate(toy_cohort(regions=8), ["pc"], cv, permutations=1, out=tmp_path)
    write_report(tmp_path)
    assert list(sheet(tmp_path, "scores"))[1] == first


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_every_table_compiles_and_fits_its_page(toy_cohort, tmp_path):
    sites = [f"Hôpital_{place // 2 % 30} & co" for place in range(60)]
    cohort = named(toy_cohort(60, 8), "Aβ+ <65 患者", "50% CN_#1~^\\", site=sites)
    names = [f"some_package.models_of_{place}:WIDE_NETWORK{'X' * place}" for place in range(12)]
    methods = {name: DummyClassifier(strategy="uniform", random_state=0) for name in names}
    evaluate(cohort, methods | {"ridge": "ridge"}, "1x2", permutations=1, out=tmp_path)
    inputs = "".join(
        rf"\input{{{file.name}}}" for file in write_report(tmp_path) if file.suffix == ".tex"
    )
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    document = preamble + inputs + r"\end{document}"
    (tmp_path / "report/paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path / "report", capture_output=True, check=False)
    assert inputs.count("input") == 3 and log.returncode == 0
    assert not re.findall(rb".*(?:Overfull|too large).*", log.stdout)
