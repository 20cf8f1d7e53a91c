import os

import numpy as np
import pandas as pd
import pytest

from fcnlab.data import Cohort, load_atlas


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache, or another test's."""
    monkeypatch.setenv("FCNLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
    # pytest's own workers fill the cores. A test that wants more processes sets n_jobs.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def make_cohort(people=40, regions=16, effect=0.0, seed=0):
    """A small cohort in which patients' first third of regions share a signal of size `effect`."""
    rng = np.random.default_rng(seed)
    labels = np.arange(people) % 2
    mixing = np.eye(regions) + rng.normal(0, regions**-0.5, (regions, regions))
    series = [rng.normal(size=(rng.integers(50, 70), regions)) @ mixing for _ in labels]
    for scan, label in zip(series, labels, strict=True):
        scan[:, : regions // 3] += effect * label * rng.normal(size=(len(scan), 1))
    participants = pd.DataFrame(
        {
            "participant_id": [f"{person:03d}" for person in range(people)],
            "group": np.where(labels, "patient", "control"),
            "site": np.array(["x", "y"])[np.arange(people) // 2 % 2],
            "sex": rng.choice(["F", "M"], people),
            "age": rng.normal(70, 5, people),
            "mmse": 29 - 5 * labels,
        }
    )
    atlas = load_atlas("aal90").subset(np.linspace(0, 89, regions).astype(int))
    return Cohort("toy", series, labels, participants, atlas, "Simulated.", private=False)


@pytest.fixture(scope="session")
def toy_cohort():
    return make_cohort


@pytest.fixture(scope="session")
def nyu():
    if "NILEARN_DATA" not in os.environ:
        pytest.skip("needs ABIDE in the folder that NILEARN_DATA names")
    from fcnlab import load_cohort

    return load_cohort("abide-nyu")
