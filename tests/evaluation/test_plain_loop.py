"""Whatever the estimator, `evaluate` gives what a loop of clone, fit and score gives."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import estimator_checks as checks

from fcnlab import evaluate, make_method
from fcnlab.classifiers.confounds import ConfoundClassifier
from fcnlab.classifiers.edge_svm import BestSettingSVM, TTestSelector
from fcnlab.contract.declaring import parts
from fcnlab.errors import InputError
from fcnlab.evaluation import make_splits
from fcnlab.method import Method
from fcnlab.methods import METHODS
from fcnlab.networks import Correlation, Edges, GroupSparseRepresentation, SparseRepresentation

pytestmark = pytest.mark.filterwarnings("ignore:In some splits")


class Negated(Method):
    def decision_function(self, series, participants=None):
        return 0.1 - super().decision_function(series, participants)


class CentredEdges(Edges):
    def transform(self, networks):
        edges = super().transform(networks)
        return edges - edges.mean(axis=0)


class Contrary(RidgeClassifier):
    def decision_function(self, features):
        return -super().decision_function(features)


class Doubled(BestSettingSVM):
    def decision_function(self, features):
        return 2 * super().decision_function(features)


class Older(ClassifierMixin, BaseEstimator):
    def fit(self, scans, y, participants=None):
        self.classes_, self.middle_ = np.unique(y), participants.age.mean()
        return self

    def predict(self, scans, participants=None):
        return (participants.age > self.middle_).to_numpy(int)


def draw_estimator(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    features = make_pipeline(
        pick(Correlation(), Correlation(), SparseRepresentation(0.2), GroupSparseRepresentation()),
        pick(Edges(), Edges(), CentredEdges()),
        *pick([], [], [FunctionTransformer(zscore)], [StandardScaler()]),
    )
    if "functiontransformer" in str(features).lower():
        features.steps[0] = "correlation", Correlation()  # z-scores of an empty edge are NaN.
    listed = [LogisticRegression(C=C) for C in rng.uniform(0.01, 3, 2)]
    classifier = pick(
        LogisticRegression(C=rng.uniform(0.1, 3)),
        Contrary(),
        RandomForestClassifier(5, random_state=np.random.RandomState(rng.integers(99))),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.6),
        GridSearchCV(Pipeline([("model", listed[0])]), {"model": listed}, cv=2),
    )
    method = Method(features, classifier)
    search = GridSearchCV(method, {"classifier": [classifier, listed[1]]}, cv=2)
    whole = make_pipeline(*(step for _, step in features.steps), classifier)
    return pick(method, method, method, Negated(features, classifier), whole, search)


def assert_plain(estimator, cohort, cv, **options):
    scores, classes = [], []
    for split in make_splits(cohort, cv):
        train, test = cohort.subset(split.train), cohort.subset(split.test)
        model = clone(estimator).fit(train.series, train.labels)
        classes += list(model.predict(test.series))
        if hasattr(model, "decision_function"):
            scores += list(model.decision_function(test.series))
        else:
            scores += list(model.predict_proba(test.series)[:, 1] - 0.5)
    result = evaluate(cohort, {"it": estimator}, cv, n_jobs=1)
    np.testing.assert_allclose(result.predictions.score, scores, **{"atol": 1e-5} | options)
    assert result.predictions.predicted.tolist() == classes
    assert "transductive" not in result.label("it")


@pytest.mark.parametrize("seed", range(5))
def test_random_pipelines_searches_and_subclasses_sharing_one_cache(seed, toy_cohort):
    rng, cohort = np.random.default_rng(seed), toy_cohort(24, 6, effect=0.5)
    for _ in range(12):
        assert_plain(draw_estimator(rng), cohort, "1x3")


def test_estimators_that_differ_only_deep_inside_share_no_cache_entry(toy_cohort):
    features, cohort = make_pipeline(Correlation(), Edges()), toy_cohort(24, 6)
    for value in (1, 2):
        grid = {"model": [LogisticRegression(C=value)]}
        search = GridSearchCV(Pipeline([("model", GaussianNB())]), grid, cv=2)
        forest = RandomForestClassifier(5, random_state=np.random.RandomState(value))
        for classifier in (search, forest):
            assert_plain(Method(features, classifier), cohort, "1x3")


def test_the_nested_shortcut_is_the_plain_loop_and_a_subclass_does_not_inherit_it(toy_cohort):
    cohort, method = toy_cohort(14, 8, effect=1.5), make_method("sr")
    assert_plain(method, cohort, "loo", atol=0.02)
    assert_plain(method.set_params(classifier=Doubled()), cohort, LeaveOneOut())


def test_the_transductive_protocol_is_a_plain_loop_over_shared_networks(toy_cohort):
    cohort, method = toy_cohort(14, 8, effect=1.5), make_method("ho-fcn-tops")
    edges, expected = clone(method.features).fit_transform(cohort.series), []
    for _, _, train, test in make_splits(cohort, "loo"):
        model = BestSettingSVM().fit(edges[train], cohort.labels[train])
        expected += list(model.decision_function(edges[test]))
    result = evaluate(cohort, {"it": method}, "loo")
    np.testing.assert_allclose(result.predictions.score, expected, atol=0.02)
    assert "transductive" in result.label("it")


@pytest.mark.parametrize(
    ("cv", "repeats", "has_interval"),
    [
        (StratifiedKFold(4), 1, True),
        (LeaveOneGroupOut(), 1, True),
        (KFold(3, shuffle=True, random_state=3), 1, False),
        (ShuffleSplit(3, test_size=0.5, random_state=0), 3, False),
    ],
)
def test_scikit_learn_splitters(cv, repeats, has_interval, toy_cohort):
    cohort = toy_cohort(regions=6, effect=1)
    assert_plain(make_method("ridge"), cohort, cv)
    result = evaluate(cohort, ["ridge"], cv, n_jobs=1)
    assert result.predictions.repeat.nunique() == repeats
    assert result.metrics.low.notna().all() == has_interval
    assert (result.metrics.why == "").all() == has_interval


def test_participants_reach_into_pipelines_or_the_estimator_is_refused(toy_cohort):
    cohort = toy_cohort()
    cohort = replace(cohort, participants=cohort.participants.assign(age=60.0 + 9 * cohort.labels))
    confounds, edges = make_method("confounds"), make_pipeline(Correlation(), Edges())
    methods = {
        "alone": confounds,
        "method in a pipeline": make_pipeline(FunctionTransformer(), confounds),
        "classifier in a pipeline": make_pipeline(edges, ConfoundClassifier()),
        "pipeline in a method": Method(edges, make_pipeline(StandardScaler(), Older())),
    }
    result = evaluate(cohort, methods, "1x4", n_jobs=1)
    assert [result.score(name).estimate for name in methods] == [1] * 4
    for search in (
        GridSearchCV(confounds, {"n_regions": [None]}),
        GridSearchCV(make_pipeline(edges, GaussianNB()), {"gaussiannb": [Older()]}),
        Method(edges, GridSearchCV(Older(), {})),
    ):
        with pytest.raises(InputError, match=r"reads the participants table.*GridSearchCV"):
            evaluate(cohort, {"search": search}, "1x4")


def test_a_regressor_and_a_dead_scan_are_refused(toy_cohort):
    cohort, edges = toy_cohort(), make_pipeline(Correlation(), Edges())
    for regressor in (make_pipeline(edges, Ridge()), Method(edges, Ridge())):
        with pytest.raises(InputError, match="not a scikit-learn classifier"):
            evaluate(cohort, {"regressor": regressor})
    model = make_method("ridge").fit(cohort.series, cohort.labels)
    cohort.series[3][:] = 7
    for attempt in (lambda: model.predict(cohort.series), lambda: evaluate(cohort, ["ridge"])):
        with pytest.raises(InputError, match="Person 3 has no signal"):
            attempt()


@pytest.mark.parametrize("name", METHODS)
def test_scikit_learns_checks_that_need_no_table_of_features(name, toy_cohort):
    everything = parts(make_method(name, toy_cohort().atlas))
    ours = [part for part in everything if type(part).__module__.startswith("fcnlab.")]
    for part in (part for part in ours if hasattr(part, "fit")):
        for check in (
            checks.check_estimator_cloneable,
            checks.check_estimator_repr,
            checks.check_valid_tag_types,
            checks.check_mixin_order,
            checks.check_no_attributes_set_in_init,
            checks.check_do_not_raise_errors_in_init_or_set_params,
            checks.check_get_params_invariance,
        ):
            check(type(part).__name__, part)


def test_scikit_learns_checks_of_a_transformer_on_the_selector():
    for check in (
        checks.check_set_params,
        checks.check_transformer_general,
        checks.check_transformers_unfitted,
        checks.check_estimators_pickle,
        checks.check_fit_idempotent,
    ):
        check("TTestSelector", TTestSelector())
