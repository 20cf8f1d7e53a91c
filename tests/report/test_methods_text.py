"""Each sentence of the Methods, against what ran."""

import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fcnlab import evaluate, make_method
from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.cli import main
from fcnlab.data import load_atlas, simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation import make_splits
from fcnlab.methods import METHODS
from fcnlab.methods.descriptions import description
from fcnlab.methods.parameters import parameter_paths
from fcnlab.networks import Correlation, Edges
from fcnlab.report import write_report
from fcnlab.report.methods_text import references


@pytest.fixture
def methods_of(tmp_path):
    def run(cohort, methods, *cv, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        evaluate(cohort, methods, *cv, **options, out=folder)
        write_report(folder)
        return (folder / "report/methods.txt").read_text(encoding="utf-8")

    return run


def paragraph(text, name):
    return next(each for each in text.split("\n\n") if each.startswith(f"{name} "))


@pytest.mark.parametrize("profile", ["quick", "full"])
def test_every_named_method_is_described_in_its_own_words_with_works_that_are_listed(profile):
    told = {
        name: description(make_method(name, load_atlas("aal116"), 0, profile)) for name in METHODS
    }
    assert all(each["fully_described"] for each in told.values())
    assert len({str(each["steps"]) for each in told.values()}) == len(METHODS)
    assert not told["tangent"]["searched"] and bool(told["gcn"]["searched"]) == (profile == "full")
    bibliography = " ".join(
        (Path(__file__).parents[2] / "book/bibliography.md").read_text("utf-8").split()
    )
    for citation in set(re.findall(r"\w+ (?:et al\.|and \w+) \d{4}", str(told))):
        [reference] = references(citation)
        assert re.search(r"[\w–./]+\.$", reference)[0][:-1].removeprefix("doi:") in bibliography


@pytest.mark.parametrize("profile", ["quick", "full"])
@pytest.mark.parametrize("name", [name for name in METHODS if name != "confounds"])
def test_a_value_that_was_set_is_stated_and_not_called_searched(name, profile):
    atlas = load_atlas("aal116")
    method = make_method(name, atlas, 0, profile)
    wanted = {"m": 7, "hidden": 7, "max_epochs": 7, "min_samples_leaf": 7}
    wanted |= dict.fromkeys(("lam", "lam1", "lam2", "threshold", "alpha", "C", "density"), 0.375)
    for key in set(wanted) & set(parameter_paths(method)) - {"lam1" if name == "sr" else ""}:
        told = description(make_method(name, atlas, 0, profile, **{key: wanted[key]}))
        key = "lam1" if key == "lam" and name != "sr" else key
        assert f"{key} = {wanted[key]}" in str(told["steps"]) and key not in told["searched"]


def test_each_method_has_its_own_regions_search_and_choices(methods_of):
    cohort = simulate_cohort(12, 12)
    methods = {name: make_method(name, cohort.atlas) for name in ("ridge", "tangent", "pc")}
    methods["svm"] = make_method("svm", cohort.atlas, profile="full")
    text = methods_of(cohort, methods, "1x3")
    assert "ridge used 90 of the 116 regions" in text and "tangent was given all 116" in text
    assert "also compares regions" in text
    assert paragraph(text, "tangent").endswith("No setting was searched.")
    assert "The threshold of ridge, tangent and svm was placed" in text
    read = {
        "ridge": lambda fit: f"alpha = {fit.classifier_[-1].alpha_:g}",
        "pc": lambda fit: f"threshold = {fit.features.first[fit.classifier_.setting_]:g}",
        "svm": lambda fit: f"C = {fit.classifier_.best_params_['model__C']:g}",
    }
    for name, choice in read.items():
        parts = (cohort.subset(split.train) for split in make_splits(cohort, "1x3"))
        counts = Counter(choice(methods[name].fit(each.series, each.labels)) for each in parts)
        said = re.findall(r"(\d+) chose (\w+ = [\d.]*\d)", paragraph(text, name))
        assert {what: int(count) for count, what in said} == counts


def test_a_method_that_was_changed_is_not_described_by_its_name(toy_cohort, methods_of):
    cohort = toy_cohort(20, 8)
    changed = make_method("ho-fcn-tops", lam1=0.5).set_params(features__encoding=None)
    swapped = make_method("svm").set_params(classifier=LogisticRegression(), place_threshold=False)
    text = methods_of(cohort, {"a": changed, "b": swapped}, "1x2")
    assert "group sparse" in text and "Ho-FCN_Tops" not in text and "embedding" not in text
    assert paragraph(text, "b").count("logistic regression") == 1 and "kernel" not in text
    assert "threshold" not in text and "compares regions" not in text


@pytest.mark.parametrize("adjust", [[], ["age"]])
def test_a_users_search_is_told_and_nothing_is_claimed_of_an_unknown_step(
    toy_cohort, methods_of, adjust
):
    cohort = toy_cohort(48, 8)
    plain = make_pipeline(Correlation(), Edges(), LogisticRegression())
    search = GridSearchCV(plain, {"logisticregression__C": [0.5, 2]}, cv=2)
    hidden = make_pipeline(Correlation(), Edges(), LogisticRegressionCV(Cs=2, cv=2))
    text = methods_of(cohort, {"a": search, "b": hidden}, "1x2", adjust=adjust)
    assert "logisticregression__C (0.5, 2) by cross-validation" in text and "Of 2 folds" in text
    assert "C = 1" not in paragraph(text, "a")
    assert "LogisticRegressionCV (Cs = 2, cv = 2" in text and "No setting" not in text


def test_leave_one_out_owns_up_to_a_shared_topology(toy_cohort, methods_of):
    text = methods_of(toy_cohort(14, 8), ["gsr-sr", "pc"], "loo")
    assert "but gsr-sr also used test people's scans" in text and "Of 14 folds" in text
    assert "The shared topology of gsr-sr was estimated once" in text
    assert "AUC" not in text and "intervals" not in text


@pytest.mark.parametrize("sizes", [[6] * 12, [30, 24, 6, 6, 6], [36, 36]])
def test_the_sites_said_to_be_scaled_and_centred_are_those_that_were(toy_cohort, methods_of, sizes):
    cohort = toy_cohort(72, 8)
    sites = np.repeat([f"S{place}" for place in range(len(sizes))], sizes)
    cohort = replace(cohort, participants=cohort.participants.assign(site=sites))
    text = methods_of(cohort, ["ridge"], "site", adjust=["site"])
    splits, scaled, centred = make_splits(cohort, "site"), set(), set()
    features = np.random.default_rng(0).normal(size=(72, 5)) + 10
    for _, _, train, test in splits:
        adjustment = Adjustment().fit(features[train], participants=cohort.visible.iloc[train])
        scaled |= set(adjustment.parts_[""][-1]) - {None}
        shifted = adjustment.transform(features[test] + 100, cohort.visible.iloc[test])
        centred |= set(sites[test][shifted.mean(axis=1) < 50])
    for done, verb in ((scaled, "training"), (centred, "test")):
        said = re.search(rf"at least 10 {verb} people, which happened for \d+ .*?\((.*?)\)", text)
        assert set(said[1].split(", ") if said else []) == done
    assert ("No site's scale was equalised" in text) == (not scaled)
    assert ("No effect was removed" in text) == (len(centred) < len(sizes))
    assert (f"bundled into {len(splits)} folds" in text) == (len(splits) < len(sizes))
    assert ("training people alone" in text) == (not centred)


@pytest.mark.parametrize(
    ("site", "adjust", "said"),
    [
        ("one", [], "of the AUC comes from 2 shuffles of the labels, with the whole"),
        (["x", "x", "y", "y"] * 12, [], "2 shuffles of the labels within sites, with the whole"),
        ("one", ["age"], "of the matched AUC comes from 2 draws of labels that follow the cov"),
    ],
)
def test_the_null_is_the_one_that_was_used(toy_cohort, methods_of, site, adjust, said):
    cohort = toy_cohort(48, 8)
    cohort = replace(cohort, participants=cohort.participants.assign(site=site))
    text = methods_of(cohort, ["ridge"], "1x2", permutations=2, adjust=adjust)
    assert said in text and "Li F, Morgan KL" in text
    assert ("took the AUC's place" in text) == ("linear effects of age" in text) == bool(adjust)


def test_two_halves_of_a_cohort_are_not_two_studies_and_leave_nobody_out(toy_cohort, tmp_path):
    cohort = replace(toy_cohort(), exclusions={"099": "no scan was found"})
    first, second = cohort.subset(np.arange(20)), cohort.subset(np.arange(20, 40))
    result = evaluate(first, ["ridge"], test=second, permutations=3, out=tmp_path)
    assert result.excluded == {"no scan was found": 1}
    write_report(tmp_path)
    page = (tmp_path / "report/index.html").read_text()
    assert "people of the same cohort who had been set aside" in page
    assert "against the same scores" in page and "study" not in page


def test_the_record_has_the_command_and_the_cohorts_settings(toy_cohort, tmp_path):
    command = ["evaluate", "simulated", "--method", "confounds", "--cv", "1x2"]
    assert main([*command, "--out", str(tmp_path / "a b")]) == 0
    saved = json.loads((tmp_path / "a b/run.json").read_text())
    assert saved["command"] == f"fcnlab {' '.join(command)} --out '{tmp_path / 'a b'}'"
    assert saved["methods"]["confounds"]["source_digest"] is None
    result = evaluate(replace(toy_cohort(), settings={"max_fd": 0.2}), ["confounds"], "1x2")
    assert result.run["cohort_settings"] == {"max_fd": 0.2}


SOURCE = """
from sklearn.dummy import DummyClassifier
class Mine(DummyClassifier):
    def fit(self, X, y):
        self.unused_ = {edit} in {{"a", "b", "c"}}
        return super().fit(X, y)
def factory():
    return DummyClassifier(random_state=[{edit}].index({edit}))
"""


@pytest.mark.parametrize("name", ["Mine", "factory"])
def test_editing_a_users_module_makes_another_run(toy_cohort, tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(tmp_path)
    module, cohort = f"edited_{name}", toy_cohort()
    for edit in (1, 1):
        (tmp_path / f"{module}.py").write_text(SOURCE.format(edit=edit))
        evaluate(cohort, [f"{module}:{name}"], "1x2", out=tmp_path / "run")
    (tmp_path / f"{module}.py").write_text(SOURCE.format(edit=2))
    with pytest.raises(InputError, match="differs in the methods' source"):
        evaluate(cohort, [f"{module}:{name}"], "1x2", out=tmp_path / "run")


def test_code_without_a_file_has_a_digest_that_follows_its_edits_alone():
    show = "from fcnlab.evaluation.identity import source_digest; print(source_digest(Mine()))\n"
    code = "".join(SOURCE.format(edit=edit) + show for edit in (1, 2, 1))
    digests = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert digests[0] == digests[2] != digests[1]
