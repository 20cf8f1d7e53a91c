"""All of the GPU path that can be tested without a GPU, on a stand-in device."""

import pickle

import jupytext
import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline

from fcnlab import evaluate, make_method
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import make_splits
from fcnlab.evaluation.folds import CrossValidation
from fcnlab.gnn import HFBrainGNNClassifier, NeuralClassifier
from fcnlab.methods import METHODS
from fcnlab.networks import Correlation
from fcnlab.publishing.sources import find_chapter
from tests.stand_in import stand_in

pytestmark = pytest.mark.filterwarnings("ignore")
ON_CPU = {"pc", "sr", "ridge", "svm", "random-forest", "tangent", "recommended", "confounds"}


def brief(name, atlas, device):
    method = make_method(name, atlas, device=device)
    if isinstance(method.classifier, NeuralClassifier):
        method.classifier.set_params(max_epochs=2)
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
        result = evaluate(cohort, {name: brief(name, cohort.atlas, "auto")}, "1x2", n_jobs=1)
    assert (result.run["device"] == "cpu") == (not device.operations) == (name in ON_CPU)
    np.testing.assert_allclose(result.predictions.score, expected.predictions.score, atol=5e-3)


@pytest.mark.parametrize("name", ["ho-fcn-tops", "hf-braingnn", "gcn", "hi-gcn"])
def test_a_fitted_model_is_left_on_the_cpu(name, toy_cohort):
    cohort = toy_cohort(20)
    with stand_in():
        model = brief(name, cohort.atlas, "cuda").fit(cohort.series, cohort.labels)
        model.decision_function(cohort.series)
    assert b"Elsewhere" not in pickle.dumps(model)


def test_one_process_has_the_gpu_and_the_rest_of_the_work_has_every_core(toy_cohort):
    cohort = toy_cohort()

    def sharing(estimator):
        run = CrossValidation("", estimator, cohort, make_splits(cohort, "1x2"), n_jobs=4)
        return run.workers, run.threads

    with stand_in():
        assert sharing(make_pipeline(Correlation(), HFBrainGNNClassifier(cohort.atlas))) == (1, 4)
        assert sharing(make_method("ho-fcn-tops")) == (1, 4)
        assert sharing(make_method("ho-fcn-cope")) == (4, 1)  # Its features are computed once.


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
