"""One fit, scored on another study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fcnlab import evaluate, make_method
from fcnlab.cli import main
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation
from tests.data.study import save_npy, write_study


@pytest.fixture(scope="module")
def studies(toy_cohort):
    everyone = toy_cohort(100, effect=1.0)
    return everyone.subset(np.arange(60)), everyone.subset(np.arange(60, 100))


def test_the_scores_are_those_of_one_fit_and_ignore_the_other_labels(studies):
    first, other = studies
    result = evaluate(first, ["ridge"], test=other, permutations=19)
    model = make_method("ridge", first.atlas).fit(first.series, first.labels)
    scores = model.decision_function(other.series)
    np.testing.assert_allclose(result.predictions["score"], scores)
    assert result.score("ridge").estimate == pytest.approx(roc_auc_score(other.labels, scores))
    assert result.score("ridge", "accuracy").estimate == model.score(other.series, other.labels)
    assert result.metrics["p"].min() == 0.05 and "this one fit" in result.legend
    flipped = evaluate(first, ["ridge"], test=replace(other, labels=1 - other.labels))
    np.testing.assert_allclose(flipped.predictions["score"], scores)


def test_people_far_outside_get_no_classes_unless_their_site_is_centred(studies, tmp_path):
    first, other = studies
    rng = np.random.default_rng(0)
    series = [scan + 2 * rng.normal(size=(len(scan), 1)) for scan in other.series]
    other = replace(other, series=series, participants=other.participants.drop(columns="site"))
    evaluate(first, ["ridge"], test=other, out=tmp_path)
    far = Evaluation.load(tmp_path)
    assert far.predictions["predicted"].isna().all() and "no classes" in str(far)
    assert far.metrics.dropna(subset="estimate")["metric"].tolist() == ["auc", "matched_auc"]
    centred = evaluate(first, ["ridge"], test=other, adjust=["site"])
    assert "transductive" in centred.label("ridge") and "share of patients" in str(centred)
    assert 0.3 < centred.predictions["predicted"].mean() < 0.7


def test_patients_alone_get_classes_and_a_sensitivity(studies):
    first, other = studies
    patients = other.subset(other.labels == 1)
    result = evaluate(first, ["ridge"], test=patients, adjust=["age"])
    defined = result.metrics.dropna(subset="estimate")["metric"].tolist()
    assert defined == ["sensitivity"]


@pytest.mark.parametrize("trim", [0, 9])
def test_a_scan_in_both_studies_is_refused(trim, studies):
    first, other = studies
    other = replace(other, series=[3 * first.series[5][trim:], *other.series[1:]])
    with pytest.raises(InputError, match="in both studies: 060 is 005"):
        evaluate(first, ["ridge"], test=other)


def test_shared_ids_are_refused_unless_they_are_said_to_be_other_people(studies, tmp_path):
    first = studies[0]
    early = replace(first, series=[scan[:25] for scan in first.series])
    late = replace(first, series=[scan[25:] for scan in first.series])
    with pytest.raises(InputError, match=r"(?s)ids are in both studies.*ids_are_distinct"):
        evaluate(early, ["ridge"], test=late)
    with pytest.warns(UserWarning, match="60 ids are in both"):
        evaluate(early, ["ridge"], test=replace(late, ids_are_distinct=True), out=tmp_path)
    assert "60 ids are in both" in Evaluation.load(tmp_path).run["warnings"][0]

    with pytest.raises(InputError, match="A scan is in both"):
        evaluate(early, ["ridge"], test=replace(early, ids_are_distinct=True))
    adni = first.participants.assign(participant_id=[f"002_S_{n:04}" for n in range(60)])
    early, late = (replace(c, participants=adni, ids_are_distinct=True) for c in (early, late))
    with pytest.raises(InputError, match="These people are in both"):
        evaluate(early, ["ridge"], test=late)


def test_another_atlas_is_refused(studies):
    first, other = studies
    with pytest.raises(InputError, match="different atlases"):
        evaluate(first, ["ridge"], test=replace(other, atlas=other.atlas.subset(range(15, -1, -1))))


@pytest.mark.parametrize("diagnosed", [0, 12])
def test_people_without_a_diagnosis_get_scores_and_no_metrics(diagnosed, tmp_path, capsys):
    people = simulate_cohort(20, 20)
    write_study(tmp_path / "a", people.subset(np.arange(24)), save_npy)
    other = write_study(tmp_path / "b", people.subset(np.arange(24, 40)), save_npy)
    table = pd.read_csv(other / "participants.tsv", sep="\t")
    table.loc[diagnosed:, "group"] = None
    table.dropna(axis=1, how="all").to_csv(other / "participants.tsv", sep="\t", index=False)
    out = tmp_path / "out"
    arguments = [tmp_path / "a", "--test", other, "--method", "ridge", "--out", out]
    assert main(["evaluate", *map(str, arguments)]) == main(["report", str(out)]) == 0
    result = Evaluation.load(out)
    assert (result.predictions["score"].count(), result.predictions["label"].count()) == (
        16,
        diagnosed,
    )
    assert result.metrics["estimate"].notna().all() == bool(diagnosed)
    assert f"without a diagnosis (n {'< 5' if diagnosed else '= 16'})" in capsys.readouterr().out
    assert "sim-00" not in (out / "report/index.html").read_text()
