"""All of the GPU path that can be tested without a GPU, on a stand-in device."""

import os
import pickle
from dataclasses import replace

import jupytext
import numpy as np
import pytest
import torch
from sklearn.model_selection import PredefinedSplit

from fcnlab import evaluate, make_method
from fcnlab.classifiers.edge_svm import BestSettingSVM
from fcnlab.contract import Traits
from fcnlab.data import simulate_cohort
from fcnlab.gnn import HFBrainGNN, HFBrainGNNClassifier, NeuralClassifier, adjacency
from fcnlab.gnn.trainer import Training, train_all
from fcnlab.methods import METHODS
from fcnlab.networks import Correlation
from fcnlab.notebook import start
from fcnlab.publishing.sources import find_chapter
from fcnlab.runtime.cache import clear_cache
from tests.stand_in import stand_in

pytestmark = pytest.mark.filterwarnings("ignore")
ON_CPU = {"pc", "sr", "ridge", "svm", "random-forest", "tangent", "recommended", "confounds"}
STACKABLE = ["gcn", "gat", "braingnn", "mvs-gcn", "hf-braingnn", "hf-braingnn-repaired"]


def brief(name, atlas, device, epochs=2):
    method = make_method(name, atlas, device=device)
    if isinstance(method.classifier, NeuralClassifier):
        method.classifier.set_params(max_epochs=epochs)
    return method


def test_the_stand_in_refuses_what_a_gpu_would():
    with stand_in():
        there = torch.ones(3, device="cuda")
        assert (2 * there).cpu().tolist() == [2, 2, 2]
        with pytest.raises(RuntimeError, match="two devices"):
            there + torch.ones(3)
        with pytest.raises((RuntimeError, TypeError)):
            there.numpy()


@pytest.mark.parametrize("name", METHODS)
def test_every_method_gives_the_cpus_scores(name, toy_cohort):
    cohort = toy_cohort(24, effect=1)
    expected = evaluate(cohort, {name: brief(name, cohort.atlas, "cpu")}, "1x2")
    with stand_in() as device:
        result = evaluate(cohort, {name: brief(name, cohort.atlas, "cuda")}, "1x2", n_jobs=1)
    assert (result.run["device"] == "cpu") == (not device.operations) == (name in ON_CPU)
    np.testing.assert_allclose(result.predictions.score, expected.predictions.score, atol=5e-3)


@pytest.mark.parametrize("name", ["ho-fcn-tops", "hf-braingnn", "gcn", "hi-gcn"])
def test_a_fitted_model_is_left_on_the_cpu(name, toy_cohort):
    cohort = toy_cohort(20)
    with stand_in():
        model = brief(name, cohort.atlas, "cuda").fit(cohort.series, cohort.labels)
        model.decision_function(cohort.series)
    assert b"Elsewhere" not in pickle.dumps(model)


@pytest.mark.parametrize("name", STACKABLE)
def test_25_equal_folds_train_as_one_stack(name, toy_cohort):
    cohort = toy_cohort(20, 8)

    def per_epoch(cv):
        counts = []
        for epochs in (1, 2):
            with stand_in() as device:
                evaluate(cohort, {name: brief(name, cohort.atlas, "auto", epochs)}, cv)
            counts.append(device.operations)
        return counts[1] - counts[0]

    # One after another, they would take 25 times the operations of a single fold.
    assert 0 < per_epoch("5x5") < 2 * per_epoch(PredefinedSplit(-(np.arange(20) >= 4).astype(int)))


@pytest.mark.parametrize("name", ["ho-fcn-tops", "gsr-sr", "dnn", "hi-gcn", "ho-hf-braingnn"])
def test_auto_leaves_what_each_fold_fits_alone_to_the_cores(name, toy_cohort):
    cohort = toy_cohort(20, 8)
    expected = evaluate(cohort, {name: brief(name, cohort.atlas, "cpu")}, "1x2")
    clear_cache()
    with stand_in() as device:
        result = evaluate(cohort, {name: brief(name, cohort.atlas, "auto")}, "1x2")
    assert not device.operations and result.run == expected.run


def test_features_that_all_folds_share_use_the_gpu_and_the_folds_every_core(toy_cohort):
    class Whereabouts(BestSettingSVM):
        def __fcnlab_traits__(self):
            return Traits(learned=lambda data: {"process": os.getpid()})

    method = make_method("ho-fcn-cope").set_params(classifier=Whereabouts())
    with stand_in() as device:
        result = evaluate(toy_cohort(20, 8), {"it": method}, "1x2", n_jobs=2)
    assert device.operations and os.getpid() not in {f["process"] for f in result.details["it"]}


def test_an_epochs_operations_do_not_grow_with_the_stack(toy_cohort):
    cohort = toy_cohort(137)
    matrices = Correlation().transform(cohort.series)

    def per_epoch(members):
        counts = []
        for epochs in (1, 2):
            model = HFBrainGNNClassifier(cohort.atlas, max_epochs=epochs)
            with stand_in() as device:
                model.fit_folds(matrices, cohort.labels, [np.arange(137)] * members)
            counts.append(device.operations)
        return counts[1] - counts[0]

    assert per_epoch(2) == per_epoch(25) <= 2000


@pytest.mark.parametrize("name", ["05", "06", "08c", "10", "15"])
def test_a_chapter_that_touches_the_device_runs_on_it(name, monkeypatch):
    monkeypatch.setattr("fcnlab.notebook.chapter.load_cohort", lambda _: simulate_cohort(10, 10))
    monkeypatch.setattr("fcnlab.notebook.display._png", lambda figure: b"")
    monkeypatch.setattr("fcnlab.gnn.trainer.Training.finished", property(lambda t: t.history))
    monkeypatch.setattr("fcnlab.notebook.display.Image", lambda *_, **__: None)
    cells = jupytext.read(find_chapter(name)).cells
    code = [c.source for c in cells if c.cell_type == "code" and "_1.check" not in c.source]
    with stand_in() as device:
        exec("\n".join(code).partition("# The solutions")[0], {})
    assert device.operations


def test_a_chapter_under_auto_stacks_its_networks_and_leaves_the_rest_to_the_cores(toy_cohort):
    with stand_in():
        run = replace(start("simulated", "quick", "auto", 0), cohort=toy_cohort(20, 8))
        methods = {"ablation": run.variant(max_epochs=1, integrate=False), "tops": "ho-fcn-tops"}
        record = run.evaluate(methods, "1x2").run["methods"]
    assert [method["device"] for method in record.values()] == ["cuda", "cpu"]


def test_a_stack_with_labels_of_its_own_for_each_member_equals_single_fits(toy_cohort):
    matrices = torch.tensor(Correlation().transform(toy_cohort(20, 8).series), dtype=torch.float32)
    labels = torch.tensor(np.random.default_rng(0).permuted(np.tile([0, 1], (3, 10)), axis=1))

    def logits(device):
        members, inputs = [], [matrices.to(device), adjacency(matrices).to(device)]
        for _ in labels:
            torch.manual_seed(0)
            parts = torch.arange(20).split(15)
            members.append(Training(HFBrainGNN(8, None), *parts, max_epochs=2))
        train_all(members, inputs, labels.to(device), 8)
        return np.array([member.network(*inputs).tolist() for member in members])

    alone = logits("cpu")
    with stand_in():
        np.testing.assert_allclose(logits("cuda"), alone, atol=1e-4)
    assert np.abs(alone[0] - alone[1]).max() > 1e-3
