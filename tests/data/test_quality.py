"""Implausible scans are named, and exclusions and imbalances reach the saved run."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

from fcnlab import evaluate, load_cohort
from fcnlab.contract.base import BinaryClassifier
from fcnlab.contract.declaring import Traits
from fcnlab.data import CorrelationMatrix, simulate_cohort
from fcnlab.data.scans import pearson
from fcnlab.report import write_report

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def people():
    return simulate_cohort(12, 12)


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (
            lambda own, other: own + 500 * own.std() * (np.arange(len(own)) == 7)[:, None],
            "dominates",
        ),
        (lambda own, other: RNG.normal(size=own.shape), "white noise"),
        (lambda own, other: own[:, RNG.permutation(116)], "unlike everyone"),
        (lambda own, other: np.linalg.qr(own - own.mean(axis=0))[0], "identity matrix"),
        (lambda own, other: zscore(other[20:-10]).round(4), "also in another scan"),
    ],
)
def test_an_implausible_scan_is_named(spoil, sentence, people):
    assert people.oddities() == []
    scans = [*people.series[:-1], spoil(people.series[-1], people.series[0])]
    [found] = [line for line in replace(people, series=scans).oddities() if sentence in line]
    named = [who for who in people.participants["participant_id"] if f"{who} (" in found]
    assert named == [people.participants["participant_id"].iloc[-1]]


def test_a_matrix_near_the_identity_is_named(people):
    matrices = [pearson(scan).view(CorrelationMatrix) for scan in people.series]
    matrices[0] = (0.05 * matrices[0] + 0.95 * np.eye(116)).view(CorrelationMatrix)
    assert ["identity" in line for line in replace(people, series=matrices).oddities()] == [True]


def test_real_scans_raise_no_alarm(nyu):
    assert [line.partition(",")[0] for line in nyu.oddities()] == ["Flat regions"]


def test_an_impossible_covariate_is_named(people):
    table = people.participants.assign(mmse=[290, *[28] * 23])
    assert "mmse: " in (line := replace(people, participants=table).oddities()[0])
    assert line.endswith("(290).")


def test_imbalances_are_seldom_found_under_shuffled_labels():
    people, rng = simulate_cohort(30, 30), np.random.default_rng(1)
    found = [
        replace(people, labels=rng.permutation(people.labels)).imbalances() for _ in range(100)
    ]
    assert sum(map(len, found)) / (5 * len(found)) < 0.07


def test_scan_length_is_a_confound(people):
    scans = [scan[: 130 - 30 * y] for scan, y in zip(people.series, people.labels, strict=True)]
    table = people.participants[["participant_id", "group"]]
    cohort = replace(people, series=scans, participants=table)
    assert "differ in scan length (100 ± 0 against 130" in cohort.imbalances()[0]
    assert evaluate(cohort, ["confounds"], "1x3", n_jobs=1).score("confounds")["estimate"] == 1


def test_exclusions_and_imbalances_reach_the_run_and_the_report(people, tmp_path):
    table = people.participants.assign(site=np.where(people.labels, "A", "B"))
    cohort = replace(people, participants=table, private=True).subset(np.arange(2, 24), "too young")
    cohort = cohort.subset(np.arange(21))
    result = evaluate(cohort, ["ridge"], "1x3", n_jobs=1, out=tmp_path)
    saved = json.loads((tmp_path / "run.json").read_text())
    assert sorted(saved["exclusions"].values()) == ["left out in Python", "too young", "too young"]
    write_report(tmp_path)
    for text in (repr(result), *(f.read_text() for f in (tmp_path / "report").glob("scores.*"))):
        assert (
            "Left out: fewer than 5" in text
            and "too young" not in text
            and "differ in site" in text
        )
        assert not any(who in text for who in saved["exclusions"])


def test_a_built_in_cohort_takes_max_fd():
    cohort = load_cohort("simulated", max_fd=0.2)
    assert cohort.participants["mean_fd"].max() <= 0.2
    assert 0 < len(cohort.exclusions) == 218 - len(cohort)


class Nosy(BinaryClassifier):
    def fit(self, series, y, participants):
        self.classes_, self.seen_ = np.array([0, 1]), list(participants)
        return self

    def decision_function(self, series, participants):
        return np.zeros(len(series))

    def __fcnlab_traits__(self):
        return Traits(learned=lambda data: {"seen": self.seen_})


def test_estimators_see_only_standard_and_named_columns(people):
    table = pd.DataFrame({"participant_id": range(24), "DX": people.labels, "age": 70, "apoe": 1})
    cohort = replace(people, participants=table, covariates=("apoe",))
    result = evaluate(cohort, {"nosy": Nosy()}, "1x3", n_jobs=1)
    assert result.details["nosy"][0]["seen"] == ["participant_id", "age", "apoe"]
