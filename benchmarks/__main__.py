"""Refresh the measured tables in docs/: all of them, or those named as arguments."""

import os
import re
import sys
import tempfile
from pathlib import Path

# Before NumPy and torch are imported.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import joblib

from benchmarks import (
    commands,
    confounding,
    coverage,
    factors,
    features,
    findings,
    graphs,
    networks,
    nyu_coverage,
    reading,
    scaling,
)
from benchmarks.pages import fill
from fcnlab.runtime.cache import versions


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version}" for name, version in versions().items())
    model = processor[1] if processor else "Unknown processor"
    yield f"{model}, {joblib.cpu_count()} cores. {packages}."


SECTIONS = {
    "machine": machine,
    "networks": networks.rows,
    "fold": networks.fold_rows,
    "epoch": graphs.epoch_rows,
    "adam": graphs.adam_rows,
    "table-3": graphs.table_3_rows,
    "commands": commands.rows,
    "features": features.rows,
    "reading": reading.rows,
    "methods": commands.method_rows,
    "full-book": commands.full_book_rows,
    "scaling": scaling.rows,
    "factors": factors.rows,
    "linear": coverage.linear_rows,
    "slow": coverage.slow_rows,
    "nyu": nyu_coverage.rows,
    "matched": confounding.rows,
    "wolf": coverage.wolf_rows,
    "adjust": findings.adjust_rows,
    "transfer": findings.transfer_rows,
    "explained": findings.explained_rows,
    "differences": findings.differences_rows,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FCNLAB_CACHE"] = cache
        for name in sys.argv[1:] or SECTIONS:
            fill(name, SECTIONS[name]())
