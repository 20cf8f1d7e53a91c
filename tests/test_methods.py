"""What must hold for every registered method."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterGrid, PredefinedSplit, cross_val_predict

from fcnlab import evaluate, make_method
from fcnlab.contract import traits
from fcnlab.contract.declaring import parts
from fcnlab.data import CorrelationMatrix, simulate_cohort
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation, make_splits
from fcnlab.methods import METHODS
from fcnlab.methods.parameters import parameter_paths
from fcnlab.networks import correlations
from fcnlab.notebook.studies import GRAPH_METHODS, NETWORK_METHODS

pytestmark = pytest.mark.filterwarnings("ignore:In some splits")


def brief(name, atlas, profile="quick"):
    """The method with few epochs and settings, but still a search where it has one."""
    method = make_method(name, atlas, profile=profile, device="cpu")
    smaller = {
        "classifier__max_epochs": 2,
        "classifier__estimator__model__n_estimators": 10,
        "features__first": (0.5, 0.125),
        "features__second": (0.125,),
    }
    return method.set_params(**{k: v for k, v in smaller.items() if k in method.get_params()})


@pytest.mark.parametrize("name", METHODS)
def test_no_leak_and_the_same_seed_gives_the_same_scores(name, toy_cohort):
    cohort = toy_cohort(30, effect=0.5)
    method, split = brief(name, cohort.atlas, "full"), make_splits(cohort, "1x3")[0]

    def scores(people):
        fold = PredefinedSplit(np.isin(np.arange(30), split.test) - 1)
        return evaluate(people, {name: method}, fold).predictions.score.to_numpy()

    before, is_test = scores(cohort), np.isin(np.arange(30), split.test)
    labels = cohort.labels ^ is_test
    table = cohort.participants.assign(
        group=np.where(labels, "patient", "control"), mmse=29 - 5 * labels
    )
    np.testing.assert_array_equal(
        scores(replace(cohort, labels=labels, participants=table)), before
    )

    series = list(cohort.series)
    for person, stranger in zip(split.test[1:], toy_cohort(seed=1).series, strict=False):
        series[person] = stranger
    moved = abs(scores(replace(cohort, series=series))[0] - before[0]) > 1e-6
    assert moved == traits(method).transductive


@pytest.mark.parametrize("name", METHODS)
def test_evaluate_scores_as_fit_and_predict_do_on_awkward_scans(name, toy_cohort):
    cohort = toy_cohort(24, effect=1)
    cohort.series[0][:, 3] = cohort.series[23][:, 5] = 0
    cohort.series[1] = cohort.series[1][:9]
    cohort.series[2] *= 1e4
    cohort.series[3][:, 1] = cohort.series[3][:, 0]
    method, split = brief(name, cohort.atlas), make_splits(cohort, "1x2")[0]
    train, test = cohort.subset(split.train), cohort.subset(split.test)
    fitted = pickle.loads(
        pickle.dumps(clone(method).fit(train.series, train.labels, train.participants))
    )
    scores = fitted.decision_function(test.series, test.participants)
    rows = evaluate(cohort, {name: method}, "1x2").predictions.query("fold == 0")
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(rows.score, scores, atol=1e-3)
    np.testing.assert_array_equal(rows.predicted, fitted.predict(test.series, test.participants))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "confounds"])
def test_learns_an_easy_effect(name, toy_cohort):
    cohort = toy_cohort(120, effect=2)
    method = make_method(name, cohort.atlas).fit(cohort.series[:80], cohort.labels[:80])
    assert roc_auc_score(cohort.labels[80:], method.decision_function(cohort.series[80:])) > 0.9


@pytest.fixture(scope="module")
def no_effect():
    cohort = simulate_cohort(100, 100, effect=0)
    kept = cohort.truth.regions
    return replace(
        cohort, series=[s[:, kept] for s in cohort.series], atlas=cohort.atlas.subset(kept)
    )


@pytest.mark.parametrize("name", METHODS)
def test_is_at_chance_when_the_simulator_has_no_effect(name, no_effect):
    result = evaluate(no_effect, {name: brief(name, no_effect.atlas)}, "1x2")
    assert abs(result.score(name).estimate - 0.5) < 0.15


def test_confounds_learns_from_the_table_alone(toy_cohort):
    cohort = toy_cohort()
    table = cohort.participants.assign(age=70.0 + 9 * cohort.labels)
    table.loc[0, ["age", "sex"]] = np.nan
    method = make_method("confounds").fit(cohort.series, cohort.labels, table)
    assert (method.predict(cohort.series[::-1], table) == cohort.labels)[1:].all()
    with pytest.raises(InputError, match="nothing to read"):
        method.fit([scan[:50] for scan in cohort.series], cohort.labels)


@pytest.mark.parametrize("name", ["ho-fcn-tops", "ridge", "hf-braingnn"])
def test_marked_matrices_serve_as_well_as_signals(name, toy_cohort):
    cohort = toy_cohort(20, effect=1)
    matrices = replace(
        cohort, series=[m.view(CorrelationMatrix) for m in correlations(cohort.series)]
    )
    runs = [
        evaluate(people, {name: brief(name, cohort.atlas)}, "1x2") for people in (cohort, matrices)
    ]
    np.testing.assert_array_equal(runs[0].predictions.score, runs[1].predictions.score)
    with pytest.raises(InputError, match="only matrices"):
        evaluate(matrices, ["tangent"])


def test_full_has_the_papers_grids():
    atlas = simulate_cohort(1, 1).atlas
    full = {name: make_method(name, atlas, profile="full") for name in METHODS}
    assert [len(full[name].features.settings) for name in NETWORK_METHODS] == [
        11,
        11,
        121,
        121,
        121,
        49,
    ]
    for name in GRAPH_METHODS:
        classifier = full[name].classifier
        assert len(ParameterGrid(getattr(classifier, "grid", None) or classifier.param_grid)) == 4
    assert len(full["hf-braingnn"].classifier.atlas) == 90


def test_unknown_names_list_the_choices():
    with pytest.raises(InputError, match="ho-fcn-tops"):
        make_method("tops")


@pytest.mark.parametrize("profile", ["quick", "full"])
def test_parameters_are_set_by_the_papers_names_and_leave_the_search(profile, toy_cohort):
    def made(name, **values):
        return make_method(name, toy_cohort().atlas, profile=profile, **values)

    grid = made("ho-fcn-tops", lam1=0.25, lam2=[0.5, 0.1], m=5).features
    assert (grid.first, grid.second, grid.n_components) == ((0.25,), (0.5, 0.1), 5)
    network = made("hf-braingnn", lam1=0.25, hidden=8).classifier
    assert (network.lam1, network.hidden, "lam1" in (network.grid or {})) == (0.25, 8, False)
    cohort = toy_cohort()
    fitted = made("svm", C=7).fit(cohort.series, cohort.labels).classifier_
    assert getattr(fitted, "best_estimator_", fitted)[-1].C == 7
    for name, values, cause in [
        ("sr", {"lam2": 1}, "no parameter 'lam2'. Its parameters: lam"),
        ("sr", {"lam": "small"}, "takes a number"),
        ("gcn", {"hidden": 1.5}, "whole number"),
    ]:
        with pytest.raises(InputError, match=cause):
            made(name, **values)


def test_the_quick_grid_has_a_shared_topology_that_selects():
    grid = make_method("ho-fcn-tops").features.fit(simulate_cohort(30, 30).series)
    assert min((each.group_norms_ > 0).mean() for each in grid.topologies_) < 0.7


def test_both_profiles_train_by_the_papers_stopping_rule_and_mark_a_cut_off(toy_cohort, tmp_path):
    cohort = toy_cohort(effect=2)
    for profile in ("quick", "full"):
        model = make_method("gat", profile=profile).classifier
        assert (model.max_epochs, model.patience) == (120, 15)
    methods = {"short": make_method("gcn", max_epochs=5), "stalled": make_method("gcn", patience=0)}
    evaluate(cohort, methods, "1x2", out=tmp_path)
    result = Evaluation.load(tmp_path)
    assert [result.label(name) for name in methods] == ["short (quick, cut off)", "stalled (quick)"]


#: Another value for each of the library's parameters that is not true or false.
OTHER_VALUES = {
    "threshold": 0.5, "lam": 0.2, "lam1": 0.3, "lam2": 0.3, "m": 5, "hidden": 12,
    "learning_rate": 0.02, "weight_decay": 0.5, "batch_size": 5, "max_epochs": 1, "patience": 0,
    "density": 0.0, "temperature": 3.0, "penalty": 5.0,
}  # fmt: skip


@pytest.mark.parametrize("name", METHODS)
def test_every_parameter_on_offer_reaches_the_fitted_model(name, toy_cohort):
    """One of the library's must change the fit. One of scikit-learn's must be the model's own."""
    cohort = toy_cohort(20, 8, effect=0.3)
    method = make_method(name, cohort.atlas)
    brief = {"max_epochs": 6, "learning_rate": 0.05} if hasattr(method.classifier, "seed") else {}

    def fit(**values):
        model = make_method(name, cohort.atlas, **brief | values)
        return model.fit(cohort.series, cohort.labels, cohort.participants)

    def outcome(model):
        history = np.array(getattr(model.classifier_, "history_", ())).tolist()
        return history, model.decision_function(cohort.series, cohort.participants).tolist()

    usual = outcome(fit())
    for short, path in parameter_paths(method).items():
        home, _, parameter = path.rpartition("__")
        owner, current = method.get_params()[home], method.get_params()[path]
        if type(owner).__module__.startswith("fcnlab."):
            value = not current if isinstance(current, bool) else OTHER_VALUES[short]
            assert outcome(fit(**{short: value})) != usual, short
        elif isinstance(current, float) and current > 0:
            [fitted] = (
                p for p in parts(fit(**{short: current / 2}).classifier_) if type(p) is type(owner)
            )
            assert getattr(fitted, parameter) == current / 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("gcn", {"hidden": 0}),
        ("gcn", {"batch_size": 0}),
        ("gcn", {"learning_rate": -1}),
        ("hf-braingnn", {"density": 7}),
        ("hf-braingnn", {"temperature": 0}),
        ("hf-braingnn", {"weighted": "no"}),
        ("sr", {"lam": float("nan")}),
        ("sr", {"lam": []}),
        ("ridge", {"alpha": -1}),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(name, values, toy_cohort):
    with pytest.raises(InputError, match=f"{next(iter(values))} of {name} takes"):
        make_method(name, toy_cohort().atlas, **values)


@pytest.mark.parametrize("name", ["ridge", "svm", "random-forest", "tangent", "confounds"])
def test_uneven_groups_get_a_threshold_between_them(name, toy_cohort):
    cohort = toy_cohort(400, effect=0.3)
    people = cohort.participants
    cohort = replace(cohort, participants=people.assign(age=people.age + 4 * cohort.labels))
    train, test = cohort.subset(np.r_[0:200:2, 1:50:2]), cohort.subset(np.arange(200, 400))

    def rates(method):
        method.fit(train.series, train.labels, train.visible)
        called = method.predict(test.series, test.visible)
        assert (called == (method.decision_function(test.series, test.visible) > 0)).all()
        return called[test.labels == 1].mean(), 1 - called[test.labels == 0].mean()

    method = make_method(name, cohort.atlas)
    assert min(rates(method)) > 0.4 > rates(method.set_params(place_threshold=False))[0]


def test_the_threshold_is_the_midpoint_of_held_out_scores(toy_cohort):
    cohort = toy_cohort(60, effect=0.5).subset(np.r_[0:60:2, 1:30:2])
    method = make_method("svm", cohort.atlas).fit(cohort.series, cohort.labels)
    edges, folds = method.features_.transform(cohort.series), PredefinedSplit(np.arange(45) % 3)
    scores = cross_val_predict(
        method.classifier, edges, cohort.labels, cv=folds, method="decision_function"
    )
    assert method.threshold_ == pytest.approx((scores[:30].mean() + scores[30:].mean()) / 2)
