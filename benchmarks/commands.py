"""The commands as a user runs them: wall time, all cores, from a cold cache."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.timing import duration
from fcnlab import load_cohort
from fcnlab.evaluation import sample_people
from fcnlab.methods import METHODS
from fcnlab.publishing.sources import chapters, find_chapter
from fcnlab.runtime.cache import clear_cache


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def run(command):
    """Time a command, and sample the memory of all its processes together every two seconds."""
    program = [Path(sys.executable).with_name("fcnlab"), *command.split()]
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        program, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=2)
                break
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        raise RuntimeError(output)
    return Measured(time.perf_counter() - start, peak / 2**30, output)


def row(what, measured, target=None, unit=duration):
    verdict = (
        f"{unit(target)}, {'met' if measured <= target else '**missed**'}" if target else "none"
    )
    return f"| {what} | {unit(measured)} | {verdict} |"


@contextmanager
def edited(name, addition):
    chapter = find_chapter(name)
    text = chapter.read_text()
    try:
        chapter.write_text(f"{text}\n{addition}\n")
        yield
    finally:
        chapter.write_text(text)


def other_sites(size=10_000):
    """People of ABIDE outside NYU, on whose scans no speed was tuned."""
    abide = load_cohort("abide")
    return sample_people(abide.subset(np.flatnonzero(abide.participants.site != "NYU")), size)


def write_folder(cohort, folder):
    folder.mkdir()
    cohort.participants.to_csv(folder / "participants.tsv", sep="\t", index=False)
    for person, scan in zip(cohort.participants.participant_id, cohort.series, strict=True):
        np.savetxt(folder / f"sub-{person}.csv", scan, delimiter=",")
    return folder


def longest_first(book):
    times = re.findall(r"\] \d+\w?_(\w+): (\d+) s", book.output)
    return sorted(((int(seconds), name) for name, seconds in times), reverse=True)


def rows():
    yield "| Command | Time | Target |\n| --- | --- | --- |"
    yield row("`fcnlab --help`", min(run("--help").seconds for _ in range(3)), 0.3)
    with tempfile.TemporaryDirectory() as folder:
        scans = write_folder(other_sites(60), Path(folder, "scans"))
        run(f"evaluate {scans} --method svm --cv 1x5 --out {folder}/svm")  # Writes bytecode.
        clear_cache()
        ridge = run(f"evaluate {scans} --method ridge --cv 1x5 --out {folder}/ridge")
        yield row("`fcnlab evaluate` with `ridge` on 60 people", ridge.seconds, 2.8)
        clear_cache()
        book = f"book --out {folder}/site"
        yield row("`fcnlab book`", run(book).seconds, 306)
        with edited("fooling", "# %% [markdown]\n# An edit."):
            yield row("Again, after editing prose", run(book).seconds, 30)
        with ExitStack() as edits:
            for chapter in chapters():
                edits.enter_context(edited(chapter.stem, "# %%\nedited = 1"))
            names = [name for _, name in longest_first(run(book))]
        for place in (len(names) // 2, 3, 2, 1, 0):
            with edited(names[place], "# %%\nedited = 2"):
                what = f"Again, after editing the code of `{names[place]}` ({place + 1})"
                yield row(what, run(book).seconds, 30)


def full_book_rows():
    clear_cache()
    with tempfile.TemporaryDirectory() as folder:
        book = run(f"book --cohort abide-nyu --profile full --out {folder}")
    yield "| Whole book | Measured | Target |\n| --- | --- | --- |"
    yield row("Time", book.seconds, 2100)
    yield row("Peak memory of all processes", book.gigabytes, 8, "{:.2g} GB".format)
    long = longest_first(book)[:6]
    yield f"\nThe longest chapters: {', '.join(f'`{n}` {duration(s)}' for s, n in long)}."


def method_rows():
    """Each method on a small and a larger folder of files."""
    small, large = other_sites(60), other_sites(240)
    yield f"| Method | {len(small)} people | {len(large)} people |\n| --- | --- | --- |"
    with tempfile.TemporaryDirectory() as folder:
        scans = [write_folder(each, Path(folder, str(len(each)))) for each in (small, large)]
        for name in METHODS:
            clear_cache()
            times = [
                run(f"evaluate {cohort} --method {name} --cv 1x5 --out {folder}/{name}{number}")
                for number, cohort in enumerate(scans)
            ]
            yield f"| `{name}` | {' | '.join(duration(each.seconds) for each in times)} |"
