"""Reading a large folder of text files, against parsing their numbers alone."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import other_sites
from benchmarks.timing import duration, timed
from fcnlab import load_cohort

TARGET = 4
#: The fewer the digits, the less parsing there is beside the checks.
FORMATS = {
    "CSV, 18 decimals": (".csv", ",", "%.18e"),
    "Tabs, 6 decimals": (".1D", "\t", "%.6f"),
    "Spaces, 4 decimals": (".txt", " ", "%.4f"),
}


def measure(cohort, folder, suffix, separator, form):
    """The least time of each reader, taken in turns so that both meet the same load."""
    cohort.participants.to_csv(folder / "participants.tsv", sep="\t", index=False)
    paths = [folder / f"sub-{person}{suffix}" for person in cohort.participants.participant_id]
    for path, scan in zip(paths, cohort.series, strict=True):
        np.savetxt(path, scan / scan.std(), form, separator)
    readers = (
        lambda: load_cohort(folder),
        lambda: [np.loadtxt(path, delimiter=separator) for path in paths],
    )
    return np.min([[timed(reader)[1] for reader in readers] for _ in range(5)], axis=0)


def rows():
    cohort = other_sites()
    yield f"| {len(cohort)} files | `load_cohort` | `numpy.loadtxt` | Ratio | Target |"
    yield "| --- " * 5 + "|"
    for name, layout in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            ours, bare = measure(cohort, Path(folder), *layout)
        verdict = f"at most {TARGET}x, {'met' if ours <= TARGET * bare else '**missed**'}"
        yield f"| {name} | {duration(ours)} | {duration(bare)} | {ours / bare:.2g}x | {verdict} |"
