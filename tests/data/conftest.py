import os
from dataclasses import replace

import pytest

from fcnlab.data import load_cohort, simulate_cohort
from tests.data.study import save_npy, write_study


def _short(size):
    cohort = simulate_cohort(size, size)
    ids = [f"P{number}" for number in range(1, len(cohort) + 1)]
    return replace(
        cohort,
        series=[scan[: 24 + person] for person, scan in enumerate(cohort.series)],
        participants=cohort.participants.assign(participant_id=ids),
    )


@pytest.fixture(scope="session")
def four():
    """P1 to P4, with short scans."""
    return _short(2)


@pytest.fixture(scope="session")
def forty():
    return _short(20)


@pytest.fixture(scope="session")
def nyu():
    if "NILEARN_DATA" not in os.environ:
        pytest.skip("set NILEARN_DATA to a folder that holds ABIDE")
    return load_cohort("abide-nyu")


@pytest.fixture
def folder(tmp_path, four):
    """A sound study for a test to alter."""
    return write_study(tmp_path / "study", four, save_npy)
