"""Run the CUDA tests, then time the GPU and write its table in docs/benchmarks.md: `make gpu`."""

import os
import sys
import tempfile

import numpy as np
import pytest
import torch
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.commands import row, run
from benchmarks.pages import fill
from benchmarks.timing import wall_time
from fcnlab.data import simulate_cohort
from fcnlab.gnn import HFBrainGNNClassifier
from fcnlab.networks import Correlation, NetworkGrid


def rows(device="cuda"):
    yield f"| On {torch.cuda.get_device_name()} | Time | Target on an H100 |\n| --- | --- | --- |"
    cohort, lams = simulate_cohort(), 2.0 ** -np.arange(7)
    grid = NetworkGrid("group", lams, "embedding", lams, device=device)
    seconds = wall_time(lambda: grid.fit_transform(cohort.series[:137]), repeats=2)[1]
    yield row("49 Ho-FCN_Tops settings, 137 simulated people", seconds, 2)
    matrices = Correlation(cohort.atlas.cerebral).transform(cohort.series)
    splits = RepeatedStratifiedKFold(n_repeats=5, random_state=0).split(matrices, cohort.labels)
    folds, model = [train for train, _ in splits], HFBrainGNNClassifier(device=device)
    seconds = wall_time(lambda: model.fit_folds(matrices, cohort.labels, folds), repeats=2)[1]
    yield row("25 HF-BrainGNN fits, 218 simulated people", seconds, 10)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FCNLAB_CACHE"] = folder
        for command in ("evaluate simulated --method ho-fcn-tops --method hf-braingnn", "book"):
            measured = run(f"{command} --device {device} --out {folder}/{command[:4]}")
            yield row(f"`fcnlab {command}`", measured.seconds)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    if status := pytest.main(["-q", "tests/test_cuda.py"]):
        sys.exit(status)
    fill("gpu", rows())
