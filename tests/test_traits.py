"""What an estimator declares is inherited, found at any depth, and open to users' classes."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fcnlab import evaluate
from fcnlab.contract import Plan, Traits, traits
from fcnlab.errors import InputError
from fcnlab.gnn import HFBrainGNNClassifier
from fcnlab.method import Method
from fcnlab.networks import Correlation, Edges


class Sociable(LogisticRegression):
    def __fcnlab_traits__(self):
        return Traits(
            transductive=True,
            lacks=lambda cohort: None if "age" in cohort.participants else "needs ages",
            learned=lambda data: {"tested": len(data)},
        )


class Child(Sociable):
    def fit(self, features, y):
        return super().fit(features, y)


def test_a_users_traits_are_inherited_and_found_inside_a_search(toy_cohort):
    cohort, edges = toy_cohort(), make_pipeline(Correlation(), Edges())
    search = GridSearchCV(make_pipeline(edges, Child()), {"child__C": [1, 2]}, cv=2)
    result = evaluate(cohort, {"search": search, "method": Method(edges, Child())}, "1x2")
    assert result.label("search") == "search (transductive)"
    assert [fold["tested"] for fold in result.details["method"]] == [20, 20]
    ageless = replace(cohort, participants=cohort.participants.drop(columns="age"))
    with pytest.raises(InputError, match="search needs ages"):
        evaluate(ageless, {"search": search})


def test_a_shortcut_is_inherited_unless_the_code_that_it_stands_for_is_replaced():
    class Renamed(HFBrainGNNClassifier):
        pass

    class Refitted(HFBrainGNNClassifier):
        def fit(self, matrices, y):
            return super().fit(matrices, y)

    class Vouched(Refitted):
        def __fcnlab_traits__(self):
            return super().__fcnlab_traits__()

    found = [traits(kind()) for kind in (Renamed, Refitted, Vouched)]
    assert [bool(each.plan) for each in found] == [True, False, True]
    assert all(each.stackable for each in found)


def test_a_users_plan_gets_the_folds_without_their_test_labels(toy_cohort):
    class AllAtOnce(Plan):
        together = True

        def run(self, data, people, folds):
            assert "group" not in people and all(len(f.labels) == len(f.train) for f in folds)
            results = super().run(data, people, folds)
            return [each._replace(learned={"folds": len(folds)}) for each in results]

    class Planned(LogisticRegression):
        def __fcnlab_traits__(self):
            return Traits(plan=lambda leave_one_out: AllAtOnce(self))

    method = Method(make_pipeline(Correlation(), Edges()), Planned())
    assert evaluate(toy_cohort(), {"it": method}, "2x3").details["it"] == [{"folds": 6}] * 6


def test_a_users_pipeline_is_explained_where_its_edges_are_known(toy_cohort):
    cohort, regions = toy_cohort(effect=1), np.arange(2, 12)
    steps, model = (Correlation(regions), Edges()), LogisticRegression()
    reversing = FunctionTransformer(lambda scans: [scan[:, ::-1] for scan in scans])
    methods = {
        "method": Method(make_pipeline(*steps), model),
        "pipeline": make_pipeline(*steps, model),
        "search": GridSearchCV(make_pipeline(*steps, model), {}, cv=2),
        "search of a method": GridSearchCV(Method(make_pipeline(*steps), model), {}, cv=2),
        "scaled": make_pipeline(*steps, StandardScaler(), model),
        "scaled features": Method(make_pipeline(*steps, StandardScaler()), model),
        "reordered": make_pipeline(reversing, *steps, model),
    }
    found = evaluate(cohort, methods, "1x2").findings.importances
    assert set(methods) - set(found) == {"reordered"}
    for name in ("pipeline", "search", "search of a method"):
        np.testing.assert_allclose(found[name], found["method"], atol=1e-6)
    np.testing.assert_allclose(found["scaled features"], found["scaled"], atol=1e-6)
    assert np.isfinite(found["scaled"][0]).sum() == 45


def test_every_trait_is_documented_and_the_example_runs():
    page = (Path(__file__).parents[1] / "book/estimators.md").read_text(encoding="utf-8")
    assert all(f"| `{field.name}` |" in page for field in fields(Traits))
    exec(page.split("```")[1].removeprefix("python"), {})
