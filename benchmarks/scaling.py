"""Time and peak memory of one fit of each method, as people and regions grow."""

import multiprocessing
import resource
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import timed
from fcnlab import Atlas, make_method, plotting
from fcnlab.methods import METHODS

SIZES = {
    "people": [(125, 116), (500, 116), (2000, 116)],
    "regions": [(60, 116), (60, 200), (60, 400)],
}
SHOWN = [(125, 116), (2000, 116), (60, 116), (60, 400)]
EPOCHS = 2


def measure(case):
    """Random scans with 20 shared sources; four fifths train and the rest are scored."""
    name, people, regions = case
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-70, 70, (regions, 3)), columns=list("xyz"))
    atlas = Atlas.from_table("random", table.assign(id=table.index, name=table.index))
    mixing = rng.normal(0, 0.3, (20, regions))
    series = [
        rng.normal(size=(150, 20)) @ mixing + rng.normal(size=(150, regions)) for _ in range(people)
    ]
    method, cut = make_method(name, atlas, device="cpu"), people * 4 // 5
    if "classifier__max_epochs" in method.get_params():
        method.set_params(classifier__max_epochs=EPOCHS)
    _, seconds = timed(lambda: method.fit(series[:cut], np.arange(cut) % 2).predict(series[cut:]))
    return *case, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def rows():
    sizes = [size for sizes in SIZES.values() for size in sizes]
    headings = " | ".join(f"{people:,} people, {regions} regions" for people, regions in SHOWN)
    yield f"| Method | {headings} |\n" + "| --- " * (1 + len(SHOWN)) + "|"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.scaling"])
    measured = []
    # A process for each case, so that its peak memory is its own.
    with context.Pool(1, maxtasksperchild=1) as pool:
        for name in METHODS:
            cases = pool.map(measure, [(name, *size) for size in sizes], chunksize=1)
            measured += cases
            cells = {(p, r): f"{seconds:.1f} s, {peak:.1f} GB" for _, p, r, seconds, peak in cases}
            yield f"| `{name}` | {' | '.join(cells[size] for size in SHOWN)} |"
    plot(pd.DataFrame(measured, columns=["method", "people", "regions", "Seconds", "Peak GB"]))
    yield "\n![Time and peak memory of each method against people and regions](scaling.png)"


def plot(table):
    figure, axes = plotting.panels(2, 2, height=6.5, sharey="row")
    for column, (varied, sizes) in zip(axes.T, SIZES.items(), strict=True):
        part = table.merge(pd.DataFrame(sizes, columns=["people", "regions"]))
        for axis, quantity in zip(column, ["Seconds", "Peak GB"], strict=True):
            for number, (name, line) in enumerate(part.groupby("method", sort=False)):
                style = {
                    "color": plotting.COLOURS[number % 10],
                    "linestyle": ["-", "--", ":"][number // 10],
                }
                axis.loglog(line[varied], line[quantity], label=name, **style)
            axis.set(xlabel=varied.title(), ylabel=quantity)
            axis.set_xticks(ticks := sorted(set(part[varied])), ticks)
            axis.set_xticks([], minor=True)
    figure.legend(*axis.get_legend_handles_labels(), loc="outside right center", fontsize=8)
    figure.savefig(Path(__file__).parents[1] / "docs" / "scaling.png", dpi=110)
