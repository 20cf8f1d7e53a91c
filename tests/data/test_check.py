import subprocess
import sys

import numpy as np
import pytest

from fcnlab.data import check_cohort
from tests.data.study import save_npy, write_study


@pytest.fixture
def study(tmp_path, forty):
    return write_study(tmp_path, forty, save_npy)


def test_forty_people_with_only_id_and_group_are_ready(study):
    report = check_cohort(study)
    assert (report.errors, len(report.cohort)) == ([], 40)
    assert "20 patients" in str(report) and str(report).endswith("Ready.")
    assert "116 unnamed columns taken as AAL" in str(report)


def test_all_problems_are_listed_at_once(folder, four):
    (folder / "cohort.toml").write_text("tr = 0")
    np.save(folder / "P1.npy", four.series[0] * np.inf)
    np.save(folder / "P2.npy", four.series[1][:, :100])
    np.save(folder / "P3.npy", four.series[3])
    report = check_cohort(folder)
    places = [error.partition("In: ")[2] for error in report.errors[:4]]
    assert places == ["cohort.toml", "P1.npy", "P2.npy", "P3.npy and P4.npy"]
    assert [error.partition(":")[0] for error in report.errors[4:]] == [
        f"The group of {side} is too small" for side in ("patients", "controls")
    ]
    assert report.cohort is None and str(report).endswith("Not ready.")


@pytest.mark.parametrize(
    ("patients", "folds", "ready"), [(7, 5, True), (6, 5, False), (9, 10, False)]
)
def test_groups_must_fill_the_folds(patients, folds, ready, tmp_path, forty):
    kept = forty.subset((forty.labels == 0) | (forty.labels.cumsum() <= patients))
    report = check_cohort(write_study(tmp_path, kept, save_npy), folds)
    assert report.cohort is not None
    assert len(report.errors) == (0 if ready else 1)


def test_oddities_are_reported_and_the_run_goes_on(study, forty):
    np.save(study / "P1.npy", forty.series[0] * (np.arange(116) > 0))
    np.save(study / "P2.npy", forty.series[1] * 0)
    np.save(study / "P3.npy", forty.series[2][:12])
    (study / "P4.npy").rename(study / "P99.npy")
    report = check_cohort(study)
    assert (report.errors, len(report.cohort)) == ([], 38)
    for part in ("P1 (Precentral_L)", "flat): P2", "P3 (12)", "found for: P4", "P99.npy"):
        assert part in str(report)


@pytest.mark.parametrize("confounded", [True, False])
def test_group_differences_are_reported(confounded, study, forty):
    order = np.argsort(np.argsort(forty.labels, kind="stable"))
    side = forty.labels if confounded else order % 2
    table = forty.participants.assign(
        site=side, age=60 + 10 * side, sex=np.where(side, "F", "M"), mean_fd=0.1 + side
    )
    table.to_csv(study / "participants.tsv", sep="\t", index=False)
    text = str(check_cohort(study))
    for covariate in ("site", "age", "sex", "motion"):
        assert (f"differ in {covariate}" in text) == confounded


def test_built_in_cohorts_and_wrong_names():
    assert len(check_cohort("simulated").cohort) == 218
    assert "not a folder" in check_cohort("simulate").errors[0]


def test_checking_imports_nothing_heavy(study):
    code = (
        "import sys; from fcnlab.data import check_cohort; check_cohort(sys.argv[1]); "
        "print(sorted({'torch', 'nilearn', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, study], text=True).strip() == "[]"
