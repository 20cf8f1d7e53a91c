"""Rare values are planted in a private cohort, and nothing that is shown may tell of them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fcnlab import evaluate
from fcnlab.report import write_report

RELEASED = Path(__file__).parents[1] / "released/format-2"


def private(cohort, **columns):
    return replace(cohort, participants=cohort.participants.assign(**columns), private=True)


def everything_shown(result, folder):
    result.save(folder)
    files = [file for file in write_report(folder) if file.suffix not in (".pdf", ".svg")]
    text = repr(result) + "".join(file.read_text(encoding="utf-8") for file in files)
    return re.sub(r"base64,[^\"]*", "", text)


def test_planted_rare_values_reach_no_file_and_not_the_terminal(toy_cohort, tmp_path):
    cohort = toy_cohort(60, 8)
    table = cohort.participants.assign(sex="M", education=np.nan, dose=10.0)
    table.loc[1, ["group", "site", "sex", "education", "dose"]] = (
        "RAREGROUP",
        "RARESITE",
        "RARESEX",
        7,
        910,
    )
    table.loc[::2, "education"] = np.arange(30)
    reasons = {"x": "the group RAREDIAGNOSIS is not compared"}
    reasons |= dict.fromkeys("abcde", "no scan was found")
    cohort = replace(
        cohort, participants=table, exclusions=reasons, covariates=("dose",), private=True
    )
    shown = everything_shown(evaluate(cohort, ["ridge"], "site", adjust=["site"]), tmp_path)
    assert "RARE" not in shown and "patient + other" in shown
    assert "Left out: 5 (no scan was found); fewer than 5 (" in shown
    rows = pd.read_csv(tmp_path / "report/table-1.csv", index_col=0, dtype=str)
    for variable in ("sex", "education (years)", "dose"):
        assert rows.loc[variable].iloc[0] == "not shown" and pd.isna(rows.loc[variable, "p"])
    assert "RARESITE" in str(replace(cohort, private=False).compare_groups()["variable"].tolist())


def test_no_count_in_table_1_is_small_or_leaves_a_small_rest(toy_cohort):
    everyone, rng = toy_cohort(80, 4), np.random.default_rng(0)
    for _ in range(150):
        cohort = everyone.subset(rng.permutation(80)[: rng.integers(6, 80)])
        shares = rng.dirichlet([0.7] * 5)
        site = rng.choice(np.array([*"ABCD", None]), len(cohort), p=shares)
        age = cohort.participants["age"].mask(rng.random(len(cohort)) < rng.choice([0, 0.05, 0.8]))
        table = private(cohort, site=site, age=age).compare_groups().set_index("variable")
        levels = table[table.index.str.startswith("site: ")]
        for side, label in (("patients", 1), ("controls", 0)):
            size = np.sum(cohort.labels == label)
            numbers = [int(cell) for cell in table[side] if cell.isdecimal()]
            known = [int(cell) for cell in table[f"n_{side}"] if cell.isdecimal()]
            assert not {1, 2, 3, 4} & {*numbers, *known, *(size - count for count in known)}
            assert size < 5 or levels.empty or levels[side].astype(int).sum() == size
            assert age[cohort.labels == label].count() >= 5 or "±" not in "".join(
                table[side].filter(like="age")
            )
        if "site" in table.index and table.loc["site", "test"]:
            counts = levels.drop(index="site: unknown", errors="ignore")[["patients", "controls"]]
            assert table.loc["site", "p"] == pytest.approx(
                stats.chi2_contingency(counts.astype(int)).pvalue
            )


def test_a_confound_is_still_warned_of_where_its_counts_are_hidden(toy_cohort):
    cohort = toy_cohort()
    cohort = private(cohort, site=np.where(cohort.labels & (np.arange(40) > 1), "A", "B"))
    assert not cohort.compare_groups()["variable"].str.contains("site:").any()
    assert "differ in site (p < 0.05)" in cohort.imbalances()[0]


def test_a_test_study_with_one_patient_has_no_score_of_that_person(toy_cohort, tmp_path):
    cohort = private(toy_cohort(80, 8, effect=1.0))
    other = cohort.subset(np.r_[40:80:2, 41])
    result = evaluate(cohort.subset(np.arange(40)), ["ridge", "pc"], test=other, permutations=3)
    shown = everything_shown(result, tmp_path)
    assert "patients (n < 5)" in shown and not re.search(r"larger group|n = 1\b|called", shown)
    scores = pd.read_csv(tmp_path / "report/scores.csv").drop(columns=["method", "cautions"])
    assert [column for column in scores if (scores[column] != "not shown").any()] == ["SPE"]
    assert pd.read_csv(tmp_path / "report/differences.csv").empty
    assert not list(tmp_path.glob("report/roc.*"))


def test_an_auc_that_rests_on_one_patient_is_not_shown(toy_cohort, tmp_path):
    cohort = toy_cohort(100, 8)
    sites = np.where(
        cohort.labels,
        np.where(np.arange(100) < 50, "A", "B"),
        np.where(np.arange(100) < 50, "C", "D"),
    )
    sites[99] = "D"
    result = evaluate(private(cohort, site=sites), ["ridge"], "site")
    assert result.table()["AUC"].item() == "not shown" != result.table()["ACC"].item()
    assert "rests on 26" not in everything_shown(result, tmp_path)


def test_a_private_run_of_format_2_is_reported_by_the_same_rule(tmp_path):
    folder = shutil.copytree(next(RELEASED.glob("*adjusted*")), tmp_path / "run")
    run = json.loads((folder / "run.json").read_text())
    imbalance = "Patients and controls differ in age (71.5 ± 2 against –, p = 0.012), which"
    run |= {"private": True, "exclusions": {"x": "the group RARE is not compared"}}
    (folder / "run.json").write_text(json.dumps(run | {"imbalances": [imbalance]}))
    groups = pd.read_csv(folder / "findings/groups.csv")
    size = int(groups["patients"][0])
    groups.loc[groups["variable"] == "site", "patients"] = f"A {size - 1}, RARE 1"
    groups.to_csv(folder / "findings/groups.csv", index=False)
    # As where one person was a group's whole side of the contrast.
    edges = pd.read_csv(folder / "findings/differences.csv")
    edges.assign(p=2 * stats.t.sf(edges["t"].abs(), 1)).to_csv(
        folder / "findings/differences.csv", index=False
    )
    files = write_report(folder)
    page = (folder / "report/index.html").read_text()
    assert (
        "RARE" not in re.sub(r"base64,[^\"]*", "", page) and "differ in age (p &lt; 0.05)" in page
    )
    assert not any("group-differences" in file.name for file in files)
    assert "F " in (folder / "report/table-1.csv").read_text()
