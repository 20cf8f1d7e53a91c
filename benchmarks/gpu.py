"""Run the CUDA tests, then time the two GPU targets: `python -m benchmarks.gpu`.

Beyond torch it needs numpy, scipy, pandas, scikit-learn, platformdirs, tqdm and pytest, with
`src` on PYTHONPATH.
"""

import sys

import numpy as np
import pytest
import torch
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.timing import duration, wall_time
from fcnlab.data import simulate_cohort
from fcnlab.gnn import HFBrainGNNClassifier
from fcnlab.networks import Correlation, NetworkGrid


def main(device="cuda"):
    cohort, lams = simulate_cohort(), 2.0 ** -np.arange(7)
    grid = NetworkGrid("group", lams, "embedding", lams, device=device)
    seconds = wall_time(lambda: grid.fit_transform(cohort.series[:137]), repeats=2)[1]
    print(f"49 Ho-FCN_Tops settings, 137 simulated people: {duration(seconds)} (target 2 s)")
    matrices = Correlation(cohort.atlas.cerebral).transform(cohort.series)
    splits = RepeatedStratifiedKFold(n_repeats=5, random_state=0).split(matrices, cohort.labels)
    folds, model = [train for train, _ in splits], HFBrainGNNClassifier(device=device)
    seconds = wall_time(lambda: model.fit_folds(matrices, cohort.labels, folds), repeats=2)[1]
    print(f"25 HF-BrainGNN fits, 218 simulated people: {duration(seconds)} (target 10 s)")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    print(torch.cuda.get_device_name())
    status = pytest.main(["-q", "tests/test_cuda.py"])
    main()
    sys.exit(status)
