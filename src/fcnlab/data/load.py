"""One entry point for every cohort."""

from collections.abc import Sequence
from pathlib import Path

from fcnlab.data.abide import SITES, load_abide
from fcnlab.data.atlas import Atlas
from fcnlab.data.cohort import Cohort
from fcnlab.data.files import user_path
from fcnlab.data.folder.assemble import read_folder
from fcnlab.data.simulate import simulate_cohort
from fcnlab.errors import InputError

BUILT_IN = ("simulated", *SITES)


def load_cohort(
    source: str | Path = "simulated",
    *,
    patients: str | Sequence[str] | None = None,
    controls: str | Sequence[str] | None = None,
    atlas: str | Path | Atlas | None = None,
    tr: float | None = None,
    preset: str | None = None,
    matrices: str | None = None,
    files: str | None = None,
) -> Cohort:
    """Load a built-in cohort or a folder. Keywords override the folder's ``cohort.toml``.

    Parameters
    ----------
    source : str or Path
        ``simulated``, ``abide-nyu``, ``abide`` or a folder. A ``Path`` is always a folder.
    patients, controls : str or list of str, optional
        The groups to compare. Needed unless there are two, one with a usual name for controls.
    atlas : str, Path or Atlas, optional
        What ``load_atlas`` accepts or returns; by default AAL.
    tr : float, optional
        Seconds between time points; for images, by default what each file states.
    preset : {"ho-fcn-tops", "hf-braingnn", "none"}, optional
        How images are cleaned; by default the first.
    matrices : {"r", "z"}, optional
        What ready-made matrices hold, where neither their values nor their names tell.
    files : str, optional
        A pattern, such as ``*seg-Gordon*``, that a scan's path within the folder must match.

    Raises
    ------
    fcnlab.errors.InputError
        Listing every problem that stops the folder from being read.
    """
    keywords = {
        "patients": patients, "controls": controls, "atlas": atlas, "tr": tr, "preset": preset,
        "matrices": matrices, "files": files,
    }  # fmt: skip
    if source in BUILT_IN:
        if given := [key for key, value in keywords.items() if value is not None]:
            raise InputError(f"{', '.join(given)} can be set for a folder, not for {source}.")
        return simulate_cohort() if source == "simulated" else load_abide(str(source))
    reading = read_folder(as_folder(source), keywords)
    if reading.cohort is None:
        problems = "".join(f"\n- {error}" for error in reading.findings.errors)
        raise InputError(f"The cohort cannot be loaded:{problems}")
    return reading.cohort


def as_folder(source: str | Path) -> Path:
    """The folder that a source names."""
    folder = user_path(source)
    if not source or not folder.is_dir():
        raise InputError(f"{source} is not a folder. Give a folder, or {', '.join(BUILT_IN)}.")
    return folder.absolute()
