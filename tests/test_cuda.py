"""The GPU gives the CPU's answers."""

import numpy as np
import pytest
import torch
from sklearn.base import clone

from fcnlab import evaluate, make_method
from fcnlab.gnn import REPAIRS, HFBrainGNNClassifier
from fcnlab.networks import NetworkGrid, correlations

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize(
    ("low_order", "encoding"),
    [("correlation", None), ("sparse", "profiles"), ("group", None), ("group", "embedding")],
)
def test_networks(low_order, encoding, toy_cohort):
    series = toy_cohort(30, 40).series
    cpu, gpu = (
        NetworkGrid(low_order, [0.25, 0.05], encoding, [0.1], device=device)
        .fit(series[:20])
        .transform(series[20:])
        for device in ("cpu", "cuda")
    )
    assert np.linalg.norm(gpu - cpu) < 5e-3 * np.linalg.norm(cpu)


@pytest.mark.parametrize("repairs", [{}, REPAIRS], ids=["published", "repaired"])
def test_a_stack_on_the_gpu_equals_single_fits_on_the_cpu(repairs, toy_cohort):
    cohort = toy_cohort(50, effect=1)
    matrices, folds = (
        correlations(cohort.series),
        [np.arange(start, start + 40) for start in (0, 4, 10)],
    )
    model = HFBrainGNNClassifier(cohort.atlas, max_epochs=3, device="cpu", **repairs)
    stacked = clone(model).set_params(device="cuda").fit_folds(matrices, cohort.labels, folds)
    for member, fold in zip(stacked, folds, strict=True):
        alone = model.fit(matrices[fold], cohort.labels[fold])
        np.testing.assert_allclose(
            member.predict_proba(matrices), alone.predict_proba(matrices), atol=1e-2
        )


@pytest.mark.parametrize(
    "name", ["dnn", "gcn", "gat", "braingnn", "mvs-gcn", "population-gcn", "hi-gcn"]
)
def test_a_baseline_trained_on_the_gpu_scores_alike_on_the_cpu(name, toy_cohort):
    pytest.importorskip("torch_geometric")
    pytest.importorskip("numba")
    cohort = toy_cohort(effect=2)
    method = make_method(name, cohort.atlas, device="cuda").fit(
        cohort.series[:30], cohort.labels[:30]
    )
    on_gpu = method.decision_function(cohort.series[30:])
    method.classifier_.set_params(device="cpu")
    np.testing.assert_allclose(method.decision_function(cohort.series[30:]), on_gpu, atol=1e-2)


@pytest.mark.parametrize("device", ["auto", "cuda"])
@pytest.mark.parametrize("name", ["hf-braingnn", "gcn", "dnn", "ho-fcn-tops", "ho-fcn-cope"])
def test_evaluate_on_several_cores_uses_the_gpu_where_it_should(name, device, toy_cohort):
    cohort, brief = toy_cohort(effect=1), {} if "fcn" in name else {"max_epochs": 2}
    cpu, gpu = (
        evaluate(
            cohort, {name: make_method(name, cohort.atlas, device=each, **brief)}, "1x4", n_jobs=2
        )
        for each in ("cpu", device)
    )
    assert (gpu.run["device"] == "cpu") == (device == "auto" and name in ("dnn", "ho-fcn-tops"))
    # Dropout draws other numbers on a GPU, so only the order of the people need be alike.
    assert gpu.score(name).estimate == pytest.approx(cpu.score(name).estimate, abs=0.2)
