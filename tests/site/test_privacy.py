"""Build the whole book on a user's folder, with a user's atlas, and look for what must not show."""

import base64
import re
import subprocess

import numpy as np
import pandas as pd

from fcnlab.cli import main

PEOPLE = 40


def test_a_private_site_holds_no_id_path_or_personal_value(tmp_path, toy_cohort):
    cohort, study = toy_cohort(PEOPLE, 20, effect=1), tmp_path / "SENTINEL-folder"
    study.mkdir()
    ids = [f"sub-SENTINEL{person}" for person in range(PEOPLE)]
    for person, scan in zip(ids, cohort.series, strict=True):
        np.savetxt(study / f"{person}.txt", scan * (np.arange(20) != 3 if person == ids[0] else 1))
    rng = np.random.default_rng(0)
    ages, scores = rng.uniform(60, 90, PEOPLE).round(5), rng.uniform(20, 30, PEOPLE).round(5)
    groups = np.where(cohort.labels, "<script>alert(1)</script>", "CN")
    people = pd.DataFrame({"participant_id": ids, "group": groups, "age": ages, "mmse": scores})
    # One person's site, sex and missing score, and another's diagnosis, are each unique.
    people["site"], people["sex"] = (
        ["SENTINEL-site", *["Main"] * (PEOPLE - 1)],
        ["F", *"M" * (PEOPLE - 1)],
    )
    people.loc[1, "mmse"] = np.nan
    people.loc[PEOPLE] = "sub-SENTINEL-without-scan", "SENTINEL-group", 70, 29, "Main", "M"
    people.to_csv(study / "participants.tsv", sep="\t", index=False)
    regions = pd.DataFrame(cohort.atlas.coordinates, columns=list("xyz"))
    regions.assign(name=[f"=$<img src=x onerror=alert({i})>$" for i in range(20)]).to_csv(
        study / "regions.csv", index=False
    )
    (study / "cohort.toml").write_text('atlas = "regions.csv"\n')
    before = {path: path.read_bytes() for path in study.iterdir()}

    repository = tmp_path / "repository"
    subprocess.run(["git", "init", "-q", repository], check=True)
    assert main(["book", "--cohort", str(study), "--out", str(repository / "site")]) == 0

    assert {path: path.read_bytes() for path in study.iterdir()} == before
    assert not subprocess.check_output(["git", "status", "--porcelain"], cwd=repository)
    secrets = ["SENTINEL", str(tmp_path), *(f"{value:.5f}" for value in (*ages, *scores))]
    downloads = []
    for path in (repository / "site").rglob("*"):
        if path.is_file() and "_static" not in path.parts:
            text = path.read_text(errors="ignore")
            tables = [
                base64.b64decode(data).decode()
                for data in re.findall(r"text/csv;base64,([\w+/=]+)", text)
            ]
            downloads += tables
            # nilearn's brain mesh and plotting library hold every sort of number.
            searched = re.sub(r"srcdoc=.*?</iframe>", "", text, flags=re.DOTALL) + "".join(tables)
            assert not [secret for secret in secrets if secret in searched], path
            assert "SENTINEL" not in text, path
            if path.suffix == ".html":
                assert "<script>alert" not in text, path
                assert "<img src=x" not in text, path
    assert any(",'=$<img" in table for table in downloads)
    assert not any(re.search(r"(^|,)=", table, re.MULTILINE) for table in downloads)

    def chapter(name):
        return (repository / f"site/book/chapters/{name}.html").read_text()

    assert "Each dot is the mean of at least five people" in chapter("14b_connections")
    for name in ("01_cohort", "07_classification", "13_baselines", "16b_confounds"):
        assert "<td>16 to 19</td>" in chapter(name) and "sex: " not in chapter(name)
    assert "any reason: <strong>fewer than 5" in " ".join(chapter("01_cohort").split())
    assert "another study" not in chapter("17b_project")
    for name in ("00_brain", "02_time_series", "04_sparse_representation", "06_embedding"):
        assert "a simulated person" in chapter(name)
    for name in ("03_correlation", "04_sparse_representation", "06_embedding", "09_far_conv"):
        assert "the mean of 20 people" in chapter(name)
