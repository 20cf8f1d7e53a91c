"""Adjusting: its equation, that it sees no diagnosis and no test person, and what it achieves."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fcnlab import evaluate, load_cohort, make_method
from fcnlab.classifiers.adjustment import Adjustment
from fcnlab.cli import main
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, make_splits
from fcnlab.method import Method
from fcnlab.methods import METHODS
from fcnlab.methods.adjusting import adjusted
from fcnlab.networks import Correlation, Edges
from tests.data.study import save_npy, write_study

RNG = np.random.default_rng(0)


def precisions(design, features):
    """One over each person's variance, as if 100 more features had shown everyone's to be equal."""
    squares = np.sum((features - design @ np.linalg.lstsq(design, features)[0]) ** 2, axis=1)
    freedom = 1 - np.sum(np.linalg.qr(design)[0] ** 2, axis=1)
    usual = squares.sum() / freedom.sum() / features.shape[1]
    return (features.shape[1] * freedom + 100) / (squares / usual + 100)


def test_residuals_are_those_of_weighted_least_squares_scaled_by_leverage():
    people = pd.DataFrame({"age": RNG.normal(70, 5, 30), "sex": RNG.choice(["F", "M"], 30)})
    features = np.c_[RNG.normal(size=(30, 3)) + people[["age"]].to_numpy(), np.full(30, 0.1)]
    design = np.c_[np.ones(30), people["age"], people["sex"] == "F"]
    weights = precisions(design[:20], features[:20])
    inverse = np.linalg.inv(design[:20].T * weights @ design[:20])
    slopes = inverse @ (design[:20].T * weights) @ features[:20]
    leverage = np.diag(design @ inverse @ design.T)
    variances = np.r_[1 - weights * leverage[:20], 1 + leverage[20:]][:, None]
    expected = features[:20].mean(axis=0) + (features - design @ slopes) / np.sqrt(variances)
    adjustment = Adjustment(["age", "sex"])
    trained = adjustment.fit_transform(features[:20], participants=people[:20])
    found = np.r_[trained, adjustment.transform(features[20:], people[20:])]
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert (found[:, 3] == 0.1).all()


def test_each_site_gets_one_mean_and_scale_and_a_new_one_is_centred_on_itself():
    people = pd.DataFrame({"site": np.repeat(["a", "b", "new", "tiny"], [40, 40, 40, 3])})
    scale, offset = (
        np.repeat(each, [40, 40, 40, 3])[:, None] for each in ([1, 3, 9, 1], [0, 5, 20, 20])
    )
    features = RNG.normal(size=(123, 200)) * scale + offset
    adjustment = Adjustment().fit(features[:80], participants=people[:80])
    found = adjustment.transform(features, people)
    sites = [found[start : start + 40] for start in (0, 40, 80)]
    weights = [*precisions(np.eye(2).repeat(40, 0), features[:80]).reshape(2, 40), None]
    means = [np.average(site, 0, each) for site, each in zip(sites, weights, strict=True)]
    np.testing.assert_allclose(means, [features[:80].mean(axis=0)] * 3)
    assert np.ptp([site.std(axis=0).mean() for site in sites]) < 0.07
    assert found[120:].mean() > 15


def test_the_adjustment_itself_gives_a_forest_nothing_to_learn():
    """Plain residuals would: a small site's test people lie further out than a large site's."""
    is_small = np.arange(160) % 8 == 0
    people, plain, ours = pd.DataFrame({"site": is_small}), [], []
    for seed in range(12):
        features = np.random.default_rng(seed).normal(size=(160, 1000))
        means = np.array(
            [features[:64][is_small[:64] == side].mean(axis=0) for side in (False, True)]
        )
        adjustment = Adjustment()
        trained = adjustment.fit_transform(features[:64], participants=people[:64])
        cleaned = np.r_[trained, adjustment.transform(features[64:], people[64:])]
        for values, scores in ((features - means[is_small * 1], plain), (cleaned, ours)):
            forest = ExtraTreesClassifier(60, random_state=0).fit(values[:64], is_small[:64])
            scores.append(roc_auc_score(is_small[64:], forest.predict_proba(values[64:])[:, 1]))
            scores.append(roc_auc_score(is_small[64:], np.linalg.norm(values[64:], axis=1)))
    assert np.mean(plain[1::2]) > 0.9
    assert abs(np.mean(ours[::2]) - 0.5) < 0.08 and abs(np.mean(ours[1::2]) - 0.5) < 0.08


def test_noisy_people_give_a_kernel_nothing_to_learn():
    """Under a plain mean, a site's quiet people all share the imprint of its noisy ones."""
    is_small = np.arange(200) % 8 == 0
    people, plain, ours = pd.DataFrame({"site": is_small}), [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(200, 2000)) * rng.lognormal(0, 0.3, (200, 1))
        means = np.array([features[:100][is_small[:100] == side].mean(0) for side in (0, 1)])
        adjustment = Adjustment()
        trained = adjustment.fit_transform(features[:100], participants=people[:100])
        cleaned = np.r_[trained, adjustment.transform(features[100:], people[100:])]
        for values, scores in ((features - means[is_small * 1], plain), (cleaned, ours)):
            model = SVC().fit(values[:100], is_small[:100])
            scores.append(roc_auc_score(is_small[100:], model.decision_function(values[100:])))
    assert np.mean(plain) > 0.65 and abs(np.mean(ours) - 0.5) < 0.06


def test_a_planted_effect_survives(toy_cohort):
    cohort = toy_cohort(80, effect=1.0)
    assert evaluate(cohort, ["ridge"], "2x4", adjust=["site", "age"]).score("ridge").estimate > 0.9


@pytest.mark.parametrize(
    "name", ["ridge", "sr", "gsr-sr", "tangent", "recommended", "ho-hf-braingnn"]
)
@pytest.mark.filterwarnings("ignore")
def test_adjusted_scores_are_those_of_a_plain_loop(name, toy_cohort):
    cohort, columns = toy_cohort(40, effect=0.5), ["site", "age"]
    method = make_method(name, cohort.atlas, **{"max_epochs": 2} if "gnn" in name else {})
    result = evaluate(cohort, {name: method}, "1x2", adjust=columns)
    for _, fold, train, test in make_splits(cohort, "1x2"):
        trained, tested = cohort.subset(train), cohort.subset(test)
        model = adjusted(method, columns, name).fit(trained.series, trained.labels, trained.visible)
        found = result.predictions["score"][result.predictions["fold"] == fold]
        np.testing.assert_allclose(
            found, model.decision_function(tested.series, tested.visible), atol=1e-4
        )
        alone = model.decision_function(tested.series[:1], tested.visible[:1])
        np.testing.assert_allclose(alone, found[:1], atol=1e-3)
    assert result.run["methods"][name]["marks"][:2] == ["quick", "adjusted"]
    assert "transductive" not in result.label(name)


@pytest.mark.filterwarnings("ignore")
def test_every_method_that_reads_scans_is_adjusted_and_explained(toy_cohort):
    cohort, names = toy_cohort(40, effect=1.0), [name for name in METHODS if name != "confounds"]
    methods = {name: make_method(name, cohort.atlas) for name in names}
    for method in methods.values():
        if hasattr(method.classifier, "max_epochs"):
            method.classifier.max_epochs = 1
    result = evaluate(cohort, methods, "1x2", adjust=["site", "sex"])
    assert {
        name: each.shape for name, each in result.findings.importances.items()
    } == dict.fromkeys(names, (2, 120))


def test_a_pipeline_is_adjusted_before_its_last_step(toy_cohort):
    cohort = toy_cohort(effect=1.0)
    features, model = make_pipeline(Correlation(), Edges()), LogisticRegression()
    method = Method(features, model)
    pipeline = make_pipeline(*(step for _, step in clone(features).steps), model)
    scores = evaluate(cohort, {"a": method, "b": pipeline}, "1x3", adjust=["site"]).predictions
    np.testing.assert_allclose(*(rows["score"] for _, rows in scores.groupby("method")))


@pytest.mark.parametrize("scoring", [None, "roc_auc", "neg_log_loss"])
def test_a_search_adjusts_inside_its_own_folds_and_is_explained(scoring, toy_cohort):
    cohort, values = toy_cohort(60, effect=0.4), [1e-3, 0.1, 100]
    pipeline = make_pipeline(Correlation(), Edges(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": values}, scoring=scoring, cv=2)
    result = evaluate(cohort, {"it": search}, "1x2", adjust=["age"])
    edges, ages = pipeline[:2].fit_transform(cohort.series), cohort.participants

    def fitted(C, train, test):
        adjustment = Adjustment(["age"])
        trained = adjustment.fit_transform(edges[train], participants=ages.iloc[train])
        model = LogisticRegression(C=C).fit(trained, cohort.labels[train])
        return model, adjustment.transform(edges[test], ages.iloc[test])

    for _, fold, train, test in make_splits(cohort, "1x2"):
        inner = [
            (train[a], train[b]) for a, b in StratifiedKFold(2).split(train, cohort.labels[train])
        ]
        scorer = get_scorer(scoring or "accuracy")
        best = max(
            values, key=lambda C: sum(scorer(*fitted(C, a, b), cohort.labels[b]) for a, b in inner)
        )
        model, features = fitted(best, train, test)
        found = result.predictions.score[result.predictions.fold == fold]
        np.testing.assert_allclose(found, model.decision_function(features), atol=1e-6)
    assert "adjusted" in result.label("it") and "it" in result.findings.importances


def test_centring_a_left_out_site_is_marked(toy_cohort):
    result = evaluate(toy_cohort(), ["ridge"], "site", adjust=["site"])
    assert "transductive" in result.label("ridge") and "share of patients" in str(result)


@pytest.mark.parametrize(
    ("method", "column", "cause"),
    [
        ("confounds", "site", "exposes no features"),
        ("ridge", "group", "gives the diagnosis away"),
        ("ridge", "mmse", "gives the diagnosis away"),
        ("ridge", "height", "no height to adjust for; there are site, age"),
    ],
)
def test_what_cannot_be_adjusted_is_refused(method, column, cause, toy_cohort):
    with pytest.raises(InputError, match=cause):
        evaluate(toy_cohort(), [method], adjust=[column])


def test_a_standard_column_under_its_own_heading_is_that_column(tmp_path):
    people = simulate_cohort(24, 24)
    study = write_study(tmp_path / "study", people, save_npy)
    table = people.participants[["participant_id", "group"]].assign(
        SITE=np.arange(48) % 3, Age=np.arange(48) % 7 + 60
    )
    table.to_csv(study / "participants.tsv", sep="\t", index=False)
    command = f"evaluate {study} --method ridge --cv 1x2 --adjust SITE,Age,Length --out"
    assert main([*command.split(), str(tmp_path / "run")]) == 0
    expected = evaluate(load_cohort(study), ["ridge"], "1x2", adjust=["SITE_ID", "age", "length"])
    found = Evaluation.load(tmp_path / "run")
    assert found.run["adjust"] == expected.run["adjust"] == ["site", "age", "length"]
    np.testing.assert_allclose(found.predictions.score, expected.predictions.score)
