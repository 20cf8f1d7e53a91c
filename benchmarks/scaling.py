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
    "regions": [(125, 116), (125, 200), (125, 400)],
}
EPOCHS = 2


def measure(name, people, regions):
    """Random scans with 20 shared sources; four fifths train and the rest are scored."""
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
    return (
        name,
        people,
        regions,
        seconds,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    )


def rows():
    sizes = sorted({size for sizes in SIZES.values() for size in sizes})
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.scaling"])
    with context.Pool(1, maxtasksperchild=1) as pool:
        measured = pool.starmap(measure, [(name, *size) for name in METHODS for size in sizes], 1)
    table = pd.DataFrame(measured, columns=["method", "people", "regions", "Seconds", "Peak GB"])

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

    yield "![Time and peak memory of each method against people and regions](scaling.png)\n"
    yield "| Method | 125 people, 116 regions | 2,000 people | 400 regions |"
    yield "| --- | --- | --- | --- |"
    cells = table.assign(
        cell=[f"{s:.1f} s, {m:.1f} GB" for s, m in table[["Seconds", "Peak GB"]].to_numpy()]
    )
    cells = cells.set_index(["method", "people", "regions"]).cell
    for name in METHODS:
        shown = [cells[name, *size] for size in ((125, 116), (2000, 116), (125, 400))]
        yield f"| `{name}` | {' | '.join(shown)} |"
