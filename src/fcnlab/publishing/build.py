"""From a cohort to a site."""

import sys
import time
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.publishing.execute import Executed, code_of, execute_chapter, placeholder, with_prose
from fcnlab.publishing.kernel import stop_kernels
from fcnlab.publishing.site import publish, published_chapters, read_manifest
from fcnlab.publishing.sources import chapters, find_chapter, source_root
from fcnlab.runtime.cache import code_digest, keep, recall
from fcnlab.runtime.progress import progress

#: Started first, so that no core is left with a long chapter at the end. The chapters that
#: reuse their fits come later and find them cached.
LONG_CHAPTERS = (
    "ablations",
    "classification",
    "baselines",
    "sensitivity",
    "leave_one_out",
    "biomarkers",
    "combining",
)
MOST_KERNELS = 4


def build_book(
    cohort: Cohort,
    parameters: dict[str, Any],
    out: Path,
    only: list[str] | None = None,
    scheduler: str | None = None,
) -> None:
    """Execute the chapters, several at a time, and publish them to ``out``.

    Outputs are reused if a chapter's code, the data, the parameters and the library are the same.
    Chapters named in ``only`` always run; the rest then come from the site already in ``out``.

    Parameters
    ----------
    parameters : dict
        The notebooks' ``cohort``, ``profile``, ``device`` and ``seed``.
    scheduler : str, optional
        The address of a Dask scheduler for the chapters' cross-validations.
    """
    run = parameters | {"cohort": cohort.name, "data": cohort.digest, "private": cohort.private}
    run["library"] = code_digest(whole=True)
    manifest = read_manifest(out)
    sources = {path.stem: path.read_text(encoding="utf-8") for path in chapters()}
    references = [path.read_bytes() for path in sorted(source_root().glob("book/reference/*"))]
    context = sorted(run.items()), len(cohort.exclusions), cohort.tr, references
    keys = {name: joblib.hash(repr((code_of(text), context))) for name, text in sources.items()}

    if only:
        pending = list(dict.fromkeys(find_chapter(name).stem for name in only))
        if manifest and manifest["run"] != run:
            raise InputError(
                f"{out} was built with another cohort, profile, device, seed or version of the "
                "library, and a site never mixes them. "
                "Build the whole book, or choose another --out."
            )
        earlier = published_chapters(out)
        notebooks = {
            name: earlier.get(name) or placeholder(name, sources[name]) for name in sources
        }
    else:
        notebooks = {
            name: with_prose(kept, source)
            for name, source in sources.items()
            if (kept := recall(keys[name]))
        }
        pending = sorted(sources.keys() - notebooks.keys(), key=_starting_order)

    start = time.monotonic()
    _say(f"Running {len(pending)} of {len(sources)} chapters on {cohort.name}.")
    kernels = max(1, min(joblib.cpu_count(), MOST_KERNELS, len(pending)))
    cores = joblib.cpu_count() // kernels
    work = joblib.Parallel(kernels, "threading", "generator_unordered", batch_size=1)(
        joblib.delayed(_timed)(name, sources[name], parameters, cohort.private, cores, scheduler)
        for name in pending
    )
    try:
        for done, (name, executed, seconds) in enumerate(
            progress(work, "chapters", len(pending)), 1
        ):
            notebooks[name] = executed.notebook
            keep(keys[name], executed.notebook)
            _say(f"[{done:2}/{len(pending)}] {name}: {seconds:.0f} s\n{executed.messages}".strip())
    finally:
        stop_kernels()
    _say("Rendering the site.")
    publish(notebooks, run, out)
    _say(f"Done in {time.monotonic() - start:.0f} s. Open {out / 'index.html'}")


def _starting_order(name: str) -> tuple[int, str]:
    title = name.partition("_")[2]
    return (*LONG_CHAPTERS, title).index(title), name


def _timed(name: str, *arguments: Any) -> tuple[str, Executed, float]:
    start = time.monotonic()
    return name, execute_chapter(name, *arguments), time.monotonic() - start


def _say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)  # Above the progress bar.
