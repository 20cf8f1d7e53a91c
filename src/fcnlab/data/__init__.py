"""Cohorts and atlases: built in, simulated or read from a folder."""

from fcnlab.data.atlas import Atlas, aal as load_atlas
from fcnlab.data.cohort import Cohort, GroundTruth
from fcnlab.data.scans import CorrelationMatrix, check_scans, flat_regions
from fcnlab.data.simulate import REPORTED_EDGES, simulate_cohort
from fcnlab.data.abide import load_abide


def load_cohort(name="simulated"):
    return simulate_cohort() if name == "simulated" else load_abide(name)
