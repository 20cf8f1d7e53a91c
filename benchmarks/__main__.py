"""Refresh the tables of docs/benchmarks.md: all of them, or those named as arguments."""

import os
import re
import sys
import tempfile
from pathlib import Path

# Before NumPy and torch are imported.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import joblib

from benchmarks import commands, graphs, networks, scaling
from fcnlab.cache import versions

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version}" for name, version in versions().items())
    model = processor[1] if processor else "Unknown processor"
    yield f"{model}, {joblib.cpu_count()} cores. {packages}."


def shown(line):
    print(line, flush=True)
    return line


SECTIONS = {
    "machine": machine,
    "networks": networks.rows,
    "epoch": graphs.epoch_rows,
    "table-3": graphs.table_3_rows,
    "commands": commands.rows,
    "methods": commands.method_rows,
    "full-book": commands.full_book_rows,
    "scaling": scaling.rows,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FCNLAB_CACHE"] = cache
        for name in sys.argv[1:] or SECTIONS:
            table = "\n".join(map(shown, SECTIONS[name]()))
            before, marker, rest = PAGE.read_text().partition(f"<!-- {name} -->\n")
            PAGE.write_text(f"{before}{marker}{table}\n{rest[rest.index('<!-- end -->') :]}")
