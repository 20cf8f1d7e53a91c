import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from torch_geometric.data import Batch

from benchmarks.pyg_peers import as_graphs
from fcnlab import make_method
from fcnlab.errors import InputError
from fcnlab.gnn import REPAIRS, HFBrainGNNClassifier, adjacency, estimator
from fcnlab.gnn.adam import Adam
from fcnlab.networks import Correlation, correlations
from tests.stand_in import stand_in


@pytest.fixture
def problem(toy_cohort):
    cohort = toy_cohort(50, effect=0.5)
    model = HFBrainGNNClassifier(
        cohort.atlas, max_epochs=12, patience=3, batch_size=16, device="cpu"
    )
    return model, correlations(cohort.series), cohort.labels


def test_a_prediction_does_not_depend_on_the_batch(problem):
    model, matrices, labels = problem
    together = model.fit(matrices, labels).predict_proba(matrices)
    alone = np.vstack([model.predict_proba(matrix[None]) for matrix in matrices])
    np.testing.assert_allclose(alone, together, atol=1e-6)
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_the_best_epoch_is_restored_with_the_d_of_its_training_part(problem):
    model, matrices, labels = problem
    history = model.set_params(max_epochs=120, learning_rate=0.02).fit(matrices, labels).history_
    best = history.sort_values(
        ["validation_accuracy", "validation_loss"], ascending=[False, True]
    ).iloc[0]
    assert len(history) == best.epoch + 3
    train, validation = next(estimator.validation_split(0).split(matrices, labels))
    probabilities = model.predict_proba(matrices[validation])[np.arange(10), labels[validation]]
    assert -np.log(probabilities).mean() == pytest.approx(best.validation_loss, abs=1e-5)
    explanation = model.explain(matrices[train])
    controls, patients = (explanation.focus[labels[train] == c].mean(axis=0) for c in (0, 1))
    np.testing.assert_allclose(
        explanation.difference, abs(patients**2 - controls**2) / 2, atol=1e-6
    )
    assert (explanation.selected.sum(axis=1) == 4).all()


def test_adam_takes_pytorchs_steps():
    torch.manual_seed(0)
    first = torch.randn(2, 5)
    ours, theirs = ([row.clone().requires_grad_() for row in first] for _ in range(2))
    optimiser, expected = Adam(ours, 0.1), torch.optim.Adam(theirs, 0.01, weight_decay=0.1)
    for step in range(6):
        expected.zero_grad()
        for weights in (ours, theirs):
            sum(each.sin().sum() for each in weights[: 1 + step % 2]).backward()
        optimiser.step(0.01)
        expected.step()
    torch.testing.assert_close(ours, theirs)


def test_training_does_not_import_the_compiler():
    code = (
        "import sys, fcnlab; from fcnlab.data import simulate_cohort; c = simulate_cohort(5, 5);"
        "fcnlab.make_method('hf-braingnn', c.atlas, max_epochs=1).fit(c.series, c.labels);"
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_rate_is_halved_every_30_epochs(problem, monkeypatch):
    model, matrices, labels = problem
    rates, step = [], Adam.step

    def recording_step(self, rate):
        rates.append(rate)
        return step(self, rate)

    monkeypatch.setattr(Adam, "step", recording_step)
    model.set_params(max_epochs=61, patience=99, batch_size=None).fit(matrices, labels)
    assert rates == [1e-3] * 30 + [5e-4] * 30 + [2.5e-4]


def as_a_stack(model, *problem):
    with stand_in():
        members = clone(model).set_params(device="cuda").fit_folds(*problem)
    return [member.set_params(device="cpu") for member in members]


@pytest.mark.parametrize("repairs", [{}, REPAIRS], ids=["published", "repaired"])
def test_a_stack_equals_its_members_trained_alone(repairs, problem):
    model, matrices, labels = problem
    model.set_params(grid={"lam2": [0.1, 0.0]}, learning_rate=0.005, **repairs)
    folds = [
        np.random.default_rng(seed).permutation(50)[:size]
        for seed, size in enumerate([40, 40, 40, 41])
    ]
    alone = [clone(model).fit(matrices[fold], labels[fold]) for fold in folds]
    assert len({len(member.history_) for member in alone}) > 1
    for stacked, single in zip(as_a_stack(model, matrices, labels, folds), alone, strict=True):
        assert stacked.best_params_ == single.best_params_
        np.testing.assert_allclose(stacked.history_, single.history_, atol=1e-4)
        np.testing.assert_allclose(
            stacked.predict_proba(matrices), single.predict_proba(matrices), atol=1e-4
        )


@pytest.mark.parametrize("name", ["gcn", "gat", "braingnn", "mvs-gcn"])
def test_a_stack_of_baselines_equals_its_members_trained_alone(name, problem):
    _, matrices, labels = problem
    model = make_method(name, profile="full", max_epochs=3).classifier
    folds = [np.arange(start, start + 40) for start in (0, 4, 10)]
    alone = [clone(model).fit(matrices[fold], labels[fold]) for fold in folds]
    for stacked, single in zip(as_a_stack(model, matrices, labels, folds), alone, strict=True):
        assert stacked.best_params_ == single.best_params_
        np.testing.assert_allclose(
            stacked.predict_proba(matrices), single.predict_proba(matrices), atol=1e-3
        )


def test_the_grid_keeps_the_best_setting_on_the_validation_part(problem):
    model, matrices, labels = problem
    rates = [1e-9, 0.01]
    singles = [clone(model).set_params(learning_rate=rate).fit(matrices, labels) for rate in rates]
    model.set_params(grid={"learning_rate": rates}).fit(matrices, labels)
    assert singles[1].validation_accuracy_ > singles[0].validation_accuracy_
    np.testing.assert_array_equal(model.predict_proba(matrices), singles[1].predict_proba(matrices))


def test_fitting_leaves_the_global_random_state_alone(problem):
    model, matrices, labels = problem
    before = torch.get_rng_state()
    model.fit(matrices, labels)
    assert torch.equal(torch.get_rng_state(), before)


def test_pyg_graphs_give_the_same_model(problem):
    model, matrices, labels = problem
    features = torch.tensor(matrices).float()
    graphs = as_graphs(features, adjacency(features), torch.tensor(labels))
    expected = model.fit(matrices, labels).predict_proba(matrices)
    np.testing.assert_array_equal(
        model.fit(graphs, labels).predict_proba(Batch.from_data_list(graphs)), expected
    )


def test_works_in_a_pipeline_and_a_search_with_named_classes(problem, toy_cohort):
    cohort = toy_cohort(30)
    pipeline = make_pipeline(Correlation(), problem[0].set_params(max_epochs=1))
    search = GridSearchCV(
        pipeline, {"hfbraingnnclassifier__density": [0.0, 0.2]}, cv=2, error_score="raise"
    )
    search.fit(cohort.series, np.array(["CN", "MCI"])[cohort.labels])
    assert set(search.predict(cohort.series)) <= {"CN", "MCI"}


def test_series_and_the_wrong_atlas_are_refused(problem, toy_cohort):
    model, matrices, labels = problem
    with pytest.raises(InputError, match="time series"):
        model.fit(toy_cohort(50).series, labels)
    with pytest.raises(InputError, match="expected 90"):
        HFBrainGNNClassifier().fit(matrices, labels)


def test_weighted_edges_carry_the_signed_correlation(problem):
    model, matrices, _ = problem
    _, binary = model._read(matrices, None)
    _, weighted = model.set_params(weighted=True)._read(matrices, None)
    np.testing.assert_allclose(weighted, binary.numpy() * matrices, atol=1e-6)
    assert (weighted < 0).any()
