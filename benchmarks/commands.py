"""The commands as a user runs them: wall time, all cores, from a cold cache."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import duration, wall_time
from fcnlab.book.sources import find_chapter
from fcnlab.cache import clear_cache


def seconds(command, repeats=1):
    program = [Path(sys.executable).with_name("fcnlab"), *command.split()]
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    return wall_time(
        lambda: subprocess.run(program, env=environment, check=True, capture_output=True), repeats
    )[1]


def row(what, measured, target=None):
    verdict = (
        f"{duration(target)}, {'met' if measured <= target else '**missed**'}" if target else "none"
    )
    return f"| {what} | {duration(measured)} | {verdict} |"


def rows():
    yield "| Command | Time | Target |\n| --- | --- | --- |"
    yield row("`fcnlab --help`", seconds("--help", 3), 0.3)
    yield row("`fcnlab check abide`", seconds("check abide"))
    with tempfile.TemporaryDirectory() as folder:
        clear_cache()
        command = "evaluate abide-nyu --method ridge --cv 5x5"
        yield row(f"`fcnlab {command}`", seconds(f"{command} --out {folder}/run"))
        clear_cache()
        yield row("`fcnlab book`", seconds(f"book --out {folder}/site"), 480)
        chapter = find_chapter("baselines")
        text = chapter.read_text()
        try:
            chapter.write_text(f"{text}\n# %% [markdown]\n# An edit.\n")
            yield row(
                "The same after editing the baselines chapter",
                seconds(f"book --out {folder}/site"),
                30,
            )
        finally:
            chapter.write_text(text)
