"""Region time series from preprocessed 4D images, cleaned as each paper describes."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.folder.files import (
    MAX_IMAGE_VALUES,
    cure,
    reading,
    refuse_beyond,
    sibling,
    user_path,
)
from fcnlab.data.folder.regions import read_labels
from fcnlab.data.folder.tables import number, read_table
from fcnlab.errors import InputError
from fcnlab.runtime.cache import cached

#: nilearn's Butterworth filter pads each end with 33 volumes.
MIN_VOLUMES = 34
TR_RANGE = (0.05, 20.0)


@dataclass(frozen=True)
class Preset:
    """What is done to an image that is already realigned and in the atlas's space.

    Attributes
    ----------
    dropped_volumes : int
        Removed from the start.
    smoothing_fwhm : float or None
        Width of the Gaussian kernel in millimetres.
    band : (float, float) or None
        Pass band in hertz.
    detrend : bool
    confounds : tuple of str
        Columns of fMRIPrep's confounds table to regress out.
    motion_limit : (float, float) or None
        A person is excluded whose framewise displacement passes this many millimetres for more
        than this many seconds.
    """

    dropped_volumes: int = 0
    smoothing_fwhm: float | None = None
    band: tuple[float, float] | None = None
    detrend: bool = False
    confounds: tuple[str, ...] = ()
    motion_limit: tuple[float, float] | None = None


PRESETS = {
    "hf-braingnn": Preset(10, 6.0, (0.01, 0.1), detrend=True),
    "ho-fcn-tops": Preset(
        3, 4.0, (0.015, 0.15), confounds=("csf", "white_matter"), motion_limit=(0.5, 150.0)
    ),
}
DEFAULT_PRESET = "ho-fcn-tops"


def find_preset(preset: str | Preset) -> Preset:
    """The preset of this name; ``none`` only averages each region's voxels."""
    if isinstance(preset, Preset):
        return preset
    known = PRESETS | {"none": Preset()}
    if str(preset).lower() not in known:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(known)}.")
    return known[str(preset).lower()]


def extract_series(
    image: Any,
    labels_image: Any,
    *,
    tr: float | None = None,
    preset: str | Preset = DEFAULT_PRESET,
    confounds: Any = None,
) -> np.ndarray:
    """Drop volumes, smooth, average each region, filter and regress out confounds.

    Parameters
    ----------
    image : path or nibabel image
        4D, in the space of the labels. The result for a path is cached by the file's content.
    labels_image : path or nibabel image
    tr : float, optional
        Seconds between volumes; by default from the JSON sidecar, or else the header.
    preset : str or Preset
        A key of ``PRESETS``, or ``none`` for an image that is already clean.
    confounds : path or array of shape (volumes, confounds), optional
        From an fMRIPrep table the preset's columns are regressed out; from an array, all.

    Returns
    -------
    ndarray, shape (time, regions)
        By ascending label. A region that the image does not cover is all zeros.
    """
    steps = find_preset(preset)
    image, labels_image, confounds = (
        user_path(each) if isinstance(each, str | Path) else each
        for each in (image, labels_image, confounds)
    )
    volumes, tr = inspect_image(image, tr, steps)
    if isinstance(confounds, Path):
        confounds = read_confounds(confounds, volumes, steps)[list(steps.confounds)]
    regressors = None
    if confounds is not None and np.size(confounds):
        regressors = np.column_stack([np.asarray(confounds, dtype=float)])
        if len(regressors) != volumes or not np.isfinite(regressors[steps.dropped_volumes :]).all():
            raise InputError(f"Confounds need a row of finite numbers for all {volumes} volumes.")
    arguments = (*read_labels(labels_image), tr, steps, regressors)
    if not isinstance(image, Path):
        return _extract(image, *arguments)
    with reading(image, "a NIfTI image"), image.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    # The cache's own key does not cover the reader's code.
    code = Path(__file__).read_bytes()
    return cached(_extract_file)(image, (digest, code), *arguments)


def inspect_image(image: Any, tr: float | None, steps: Preset) -> tuple[int, float | None]:
    """Check an image from its header alone, and return its volumes and repetition time."""
    import nibabel

    if isinstance(path := image, Path):
        if tr is None and (sidecar := sibling(path, [".json"])):
            with reading(sidecar, "an image with a JSON sidecar"):
                stated = json.loads(sidecar.read_bytes()).get("RepetitionTime")
                tr = None if stated is None else float(stated)
        with reading(path, "a NIfTI image"):
            return inspect_image(nibabel.load(path), tr, steps)
    if len(image.shape) != 4:
        raise InputError(f"The image has shape {image.shape}. Supply one 4D image per scan.")
    refuse_beyond(MAX_IMAGE_VALUES, int(np.prod(image.shape, dtype=float)), "voxels times volumes")
    volumes, needed = image.shape[3], steps.dropped_volumes + MIN_VOLUMES
    if steps.band and volumes < needed:
        raise InputError(f"The preset needs {needed} volumes, not {volumes}. Remove this scan.")
    if tr is None:
        step, unit = float(str(image.header.get_zooms()[3])), image.header.get_xyzt_units()[1]
        # A step of exactly 1 is what writers leave when they were told nothing.
        tr = None if step == 1 else step / (1000 if unit == "msec" else 1)
    if tr is not None and TR_RANGE[0] <= tr <= TR_RANGE[1]:
        return volumes, tr
    if steps.band or steps.motion_limit:
        cause = (
            "is not stated, or is a header's default of 1"
            if tr is None
            else f"of {tr:g} s is not plausible"
        )
        raise InputError(f"The repetition time {cause}." + cure("tr = SECONDS"))
    return volumes, None


def read_confounds(path: Path, volumes: int, steps: Preset) -> pd.DataFrame:
    """The preset's columns of an fMRIPrep confounds table, and its framewise displacement."""
    needed = [*steps.confounds, *(["framewise_displacement"] if steps.motion_limit else [])]
    aliases = {column: (column,) for column in (*needed, "csf", "framewise_displacement")}
    table = read_table(path, aliases, needed).map(number).astype(float)
    if len(table) != volumes:
        raise InputError(
            f"The confounds have {len(table)} rows but the image has {volumes} volumes. Supply "
            "both as fMRIPrep wrote them."
        )
    if not np.isfinite(table[needed].to_numpy()[max(steps.dropped_volumes, 1) :]).all():
        raise InputError(f"The confounds {', '.join(needed)} have gaps. Export them again.")
    return table


def _extract_file(path: Path, key: object, *arguments: Any) -> np.ndarray:
    """``key`` is here to be part of the cache's key."""
    import nibabel

    with reading(path, "a NIfTI image"):
        return _extract(nibabel.load(path), *arguments)


def _extract(
    image: Any,
    labels: np.ndarray,
    affine: np.ndarray,
    tr: float | None,
    steps: Preset,
    confounds: np.ndarray | None,
) -> np.ndarray:
    from nibabel import Nifti1Image
    from nibabel.processing import resample_from_to
    from nilearn.maskers import NiftiLabelsMasker

    grid = resample_from_to(Nifti1Image(labels, affine), (image.shape[:3], image.affine), order=0)
    ids = np.unique(labels[labels > 0])
    covered = np.isin(ids, np.unique(grid.dataobj))
    if covered.mean() < 0.5:
        raise InputError(
            f"The image covers {covered.sum()} of the atlas's {len(ids)} regions. Normalise it to "
            "the atlas's space."
        )
    voxels = np.array(image.dataobj[..., steps.dropped_volumes :], dtype=np.float32)
    # SPM writes NaN outside the brain; NaN in some volumes only is damage.
    finite = np.isfinite(voxels)
    if (finite != finite[..., :1])[np.asarray(grid.dataobj) > 0].any():
        raise InputError("Some volumes have NaN or infinite voxels. Preprocess the scan again.")
    voxels[~finite] = 0
    high_pass, low_pass = steps.band or (None, None)
    masker = NiftiLabelsMasker(
        grid,
        smoothing_fwhm=steps.smoothing_fwhm,
        detrend=steps.detrend,
        high_pass=high_pass,
        low_pass=low_pass if low_pass and tr and low_pass < 0.5 / tr else None,
        t_r=tr,
        standardize=None,
        reports=False,
    )
    series = np.zeros((voxels.shape[3], len(ids)))
    series[:, covered] = masker.fit_transform(
        Nifti1Image(voxels, image.affine),
        confounds=None if confounds is None else confounds[steps.dropped_volumes :],
    )
    # Filtering a constant region leaves rounding error, which must not pass for a signal.
    series[:, np.ptp(series, axis=0) <= 1e-6 * max(voxels.max(), -voxels.min())] = 0
    return series
