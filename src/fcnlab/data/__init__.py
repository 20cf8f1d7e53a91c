"""Cohorts and atlases: built in, simulated or read from a folder."""

from fcnlab.data.abide import load_abide
from fcnlab.data.atlas import Atlas
from fcnlab.data.check import Report, check_cohort
from fcnlab.data.cohort import Cohort, GroundTruth
from fcnlab.data.folder.images import PRESETS, Preset, extract_series
from fcnlab.data.folder.participants import standard_name
from fcnlab.data.folder.regions import load_atlas
from fcnlab.data.load import load_cohort, make_cohort
from fcnlab.data.scans import CorrelationMatrix, check_scans, flat_regions
from fcnlab.data.simulate import REPORTED_EDGES, simulate_cohort

__all__ = [
    "PRESETS",
    "REPORTED_EDGES",
    "Atlas",
    "Cohort",
    "CorrelationMatrix",
    "GroundTruth",
    "Preset",
    "Report",
    "check_cohort",
    "check_scans",
    "extract_series",
    "flat_regions",
    "load_abide",
    "load_atlas",
    "load_cohort",
    "make_cohort",
    "simulate_cohort",
    "standard_name",
]
