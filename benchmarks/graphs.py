"""Training HF-BrainGNN beside PyTorch Geometric."""

import subprocess
import sys

import joblib
import torch

from benchmarks import pyg_peers as peers
from benchmarks.timing import COMPARISON_HEAD, comparison, duration, real_scans, timed, wall_time
from fcnlab import evaluate, load_cohort
from fcnlab.evaluation import make_splits
from fcnlab.gnn import HFBrainGNNClassifier
from fcnlab.gnn.estimator import validation_split
from fcnlab.gnn.trainer import Training, train
from fcnlab.networks import Correlation
from fcnlab.notebook import studies
from fcnlab.runtime.cache import clear_cache


def prepare(cohort):
    model = HFBrainGNNClassifier(device="cpu")
    inputs = model._read(Correlation(cohort.atlas.cerebral).transform(cohort.series), None)
    labels = torch.tensor(cohort.labels)
    return model, inputs, labels, peers.as_graphs(*inputs, labels)


def epoch_rows():
    """One thread; each epoch includes validation, and ours also recomputes D."""
    cohort = real_scans()
    model, inputs, labels, graphs = prepare(cohort)
    parts = [torch.tensor(part) for part in next(validation_split(0).split(labels, labels))]

    def per_epoch(loop, epochs=15):
        return timed(lambda: loop(epochs), repeats=5)[1] / epochs

    ours = per_epoch(
        lambda n: train(
            [Training(model._network(), *parts, max_epochs=n, patience=n)], inputs, labels, 32
        )
    )
    top_k = per_epoch(lambda n: peers.train_top_k(graphs, *parts, n))
    passing = per_epoch(
        lambda n: peers.train_message_passing(model._network(), graphs, *parts, n), 4
    )
    yield COMPARISON_HEAD
    yield comparison(
        "One epoch", ours, "`GCNConv` + `TopKPooling`", top_k, 2, "another model of equal size"
    )
    yield comparison(
        "One epoch", ours, "FAR-Conv as `MessagePassing`", passing, 4, "equal outputs, tested"
    )


def table_3_rows(sampled=3):
    """All cores, wall time. The peer trains for as many epochs as our fits needed."""
    cohort = load_cohort("abide-nyu")
    clear_cache()
    method = studies.hf_variant(cohort.atlas, 0, "full", "cpu")
    result, ours = wall_time(lambda: evaluate(cohort, {"hf": method}, "5x5"))
    epochs = [len(fold["history"]) for fold in result.details["hf"]]
    _, _, labels, graphs = prepare(cohort)
    torch.set_num_threads(joblib.cpu_count())
    seconds = 0
    for split, count in zip(make_splits(cohort, "5x5"), epochs[:sampled], strict=False):
        parts = [
            split.train[part]
            for part in next(validation_split(0).split(split.train, labels[split.train]))
        ]
        seconds += wall_time(
            lambda parts=parts, count=count: peers.train_top_k(graphs, *parts, count)
        )[1]
    torch.set_num_threads(1)
    theirs, peer = (
        seconds * sum(epochs) / sum(epochs[:sampled]),
        f"`GCNConv` + `TopKPooling` loop, from {sampled} fits",
    )
    yield COMPARISON_HEAD
    yield comparison("25 fits of one setting", ours, peer, theirs, 4, f"{sum(epochs)} epochs each")


FIRST_STEP = """
import time, torch
from fcnlab.gnn.adam import Adam
weight = torch.nn.Parameter(torch.ones(2))
weight.sum().backward()
start = time.process_time()
{}
print(time.process_time() - start)
"""


def adam_rows():
    """Why the trainer has an Adam of its own: every worker pays for its first step."""
    steps = {
        "`fcnlab.gnn.adam`": "Adam([weight], 0).step(1e-3)",
        "`torch.optim.Adam`": "torch.optim.Adam([weight], fused=True).step()",
    }
    yield "| A process's first step with | CPU time |\n| --- | --- |"
    for name, step in steps.items():
        seconds = subprocess.check_output([sys.executable, "-c", FIRST_STEP.format(step)])
        yield f"| {name} | {duration(float(seconds))} |"
