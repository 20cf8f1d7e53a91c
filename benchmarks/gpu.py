"""Run the CUDA tests, then time what users call on each device: `make gpu`.

The table goes into docs/benchmarks.md. It needs ABIDE. The full book can take an hour on a CPU.
"""

import os
import sys
import tempfile

import joblib
import pytest
import torch

from benchmarks.commands import run
from benchmarks.pages import fill
from benchmarks.timing import duration

DEVICES = "cpu", "auto", "cuda"
COMMANDS = (
    "evaluate abide-nyu --method hf-braingnn --profile quick --cv 5x5",
    "evaluate abide-nyu --method hf-braingnn --profile full --cv 5x5",
    "evaluate abide-nyu --method ho-fcn-tops --profile full --cv 5x5",
    "book --cohort abide-nyu --profile quick",
    "book --cohort abide-nyu --profile full",
)


def from_a_cold_cache(command, device):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FCNLAB_CACHE"] = folder
        return duration(run(f"{command} --device {device} --out {folder}/out").seconds)


def rows(commands):
    machine = f"{torch.cuda.get_device_name()}, {joblib.cpu_count()} cores"
    yield (
        f"| {machine} | {' | '.join(f'`{device}`' for device in DEVICES)} |\n" + "| --- " * 4 + "|"
    )
    for command in commands:
        times = " | ".join(from_a_cold_cache(command, device) for device in DEVICES)
        yield f"| `fcnlab {command}` | {times} |"


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    if status := pytest.main(["-q", "tests/test_cuda.py"]):
        sys.exit(status)
    # Words given as arguments choose the commands that hold them all, such as `evaluate full`.
    fill("gpu", rows(each for each in COMMANDS if set(sys.argv[1:]) <= set(each.split())))
