"""Each feature beyond a plain evaluation, through both interfaces: wall time, all cores."""

import tempfile
import warnings
from pathlib import Path

from benchmarks.commands import other_sites, run, write_folder
from benchmarks.timing import duration, wall_time
from fcnlab import evaluate, load_cohort, make_method
from fcnlab.data import check_cohort
from fcnlab.export import save_networks
from fcnlab.report import write_report
from fcnlab.runtime.cache import clear_cache


def features(folder, out):
    """Each one's command, and the same work in Python with the cohorts already loaded."""
    cohort, nyu = load_cohort(folder), load_cohort("abide-nyu")

    def scoring(name, options, method="ridge", cv="1x5", **keywords):
        method = method if isinstance(method, str) else {"sr": method}
        return (
            f"evaluate {folder} {options} --out {out}/{name}",
            lambda: evaluate(cohort, method, cv, out=out / f"python-{name}", **keywords),
        )

    ridge, fixed = "--method ridge --cv 1x5", make_method("sr", cohort.atlas, lam=0.125)
    return {
        "`check --list`": (f"check {folder} --list {out}/list.tsv", lambda: check_cohort(folder)),
        "`evaluate`, `ridge`": scoring("plain", ridge),
        "`--adjust site,age`": scoring(
            "adjust", f"{ridge} --adjust site,age", adjust=["site", "age"]
        ),
        "`--permutations 19`": scoring("shuffled", f"{ridge} --permutations 19", permutations=19),
        "`--test abide-nyu`": scoring("test", "--method ridge --test abide-nyu", test=nyu),
        "`sr`, `--set lam=0.125`": scoring("set", "--method sr --cv 1x5 --set lam=0.125", fixed),
        "`networks`, `ho-fcn-tops`": (
            f"networks {folder} --method ho-fcn-tops --out {out}/networks",
            lambda: save_networks(cohort, "ho-fcn-tops", out / "python-networks"),
        ),
        "`report`": (f"report {out}/plain", lambda: write_report(out / "python-plain")),
    }


def rows():
    warnings.simplefilter("ignore")
    headings, cells = [], {}
    for cohort in (other_sites(120), other_sites()):
        headings += [f"{len(cohort)} people, command", "Python"]
        with tempfile.TemporaryDirectory() as folder:
            scans = write_folder(cohort, Path(folder, "scans"))
            for name, (command, function) in features(scans, Path(folder)).items():
                clear_cache()
                seconds = run(command).seconds
                clear_cache()
                cells.setdefault(name, []).extend([seconds, wall_time(function)[1]])
    yield f"| Work | {' | '.join(headings)} |\n" + "| --- " * 5 + "|"
    for name, times in cells.items():
        yield f"| {name} | {' | '.join(map(duration, times))} |"
