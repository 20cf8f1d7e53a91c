"""Each person's scan, from images and the confounds beside them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fcnlab.data.atlas import Atlas
from fcnlab.data.files import naming, sibling, some, split_name
from fcnlab.data.folder.discovery import ScanFile
from fcnlab.data.folder.findings import Findings
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.signals import SEVERAL_SCANS
from fcnlab.data.images import (
    DEFAULT_PRESET,
    Preset,
    extract_series,
    find_preset,
    inspect_image,
    read_confounds,
)
from fcnlab.data.regions import labels_image_of, read_labels
from fcnlab.errors import InputError
from fcnlab.progress import progress

CONFOUND_ENDINGS = ("_desc-confounds_timeseries", "_desc-confounds_regressors", "_confounds")
NATIVE_SPACE = re.compile(r"space-(t1w|t2w|anat|func|orig|native)|^(?!.*space-).*desc-preproc_bold")


@dataclass
class Extraction:
    """Series, repetition times and mean framewise displacements, by person."""

    series: dict[str, np.ndarray] = field(default_factory=dict)
    tr: dict[str, float | None] = field(default_factory=dict)
    mean_fd: dict[str, float] = field(default_factory=dict)


def read_images(
    files: Mapping[str, list[ScanFile]], atlas: Atlas, settings: Settings, findings: Findings
) -> Extraction:
    """Check every header and confounds table; extract only if nothing stands in the way."""
    preset = settings.preset or DEFAULT_PRESET
    steps = find_preset(preset)
    findings.note(f"Cleaned the images with the preset {preset}; cohort.toml can set another.")
    result = Extraction()
    confounds = {person: _confounds_of(file.path) for person, (file, *_) in files.items()}
    if steps.confounds and not any(confounds.values()):
        findings.note("No confounds tables: no nuisance regression and no exclusion for motion.")
    for person, (file, *others) in files.items():
        if others:
            findings.stop(SEVERAL_SCANS, *(other.path for other in files[person]))
            continue
        with findings.about(file.path):
            if NATIVE_SPACE.search(file.pattern):
                raise InputError("This is in native space. Add MNI to fMRIPrep's --output-spaces.")
            volumes, tr = inspect_image(file.path, settings.tr, steps)
            if table := confounds[person]:
                with naming(table):
                    motion = read_confounds(table, volumes, steps).get("framewise_displacement")
                if motion is not None:
                    motion = motion.iloc[steps.dropped_volumes :]
                    result.mean_fd[person] = motion.mean()
                    if reason := _too_much_motion(motion.to_numpy(), tr, steps):
                        findings.exclusions[person] = reason
                        continue
            elif steps.confounds and any(confounds.values()):
                raise InputError("Unlike the others, it has no confounds table. Put it beside it.")
            result.tr[person] = tr
    if times := sorted({tr for tr in result.tr.values() if tr}):
        stated = some(f"{tr:g} s" for tr in times)
        findings.note(f"Took the repetition time as {stated}; tr in cohort.toml overrides it.")
    with findings.about():
        source = settings.atlas if isinstance(settings.atlas, str) else atlas.name
        labels_image = labels_image_of(source)
        with naming(labels_image):
            ids = np.setdiff1d(read_labels(labels_image)[0], [0])
            if not np.isin(atlas.ids, ids).all():
                raise InputError("It lacks ids of the table beside it. Give both the same ids.")
    if findings.problems:
        return result
    for person, tr in progress(result.tr.items(), "Extracting scans"):
        with findings.about(path := files[person][0].path):
            table = confounds[person]
            series = extract_series(path, labels_image, tr=tr, preset=steps, confounds=table)
            result.series[person] = np.ascontiguousarray(series[:, np.searchsorted(ids, atlas.ids)])
    return result


def _confounds_of(image: Path) -> Path | None:
    run = re.sub(r"_(space|cohort|res|desc)-[^_]+|_bold$", "", split_name(image)[0])
    tables = (sibling(image, [".tsv"], run + ending) for ending in CONFOUND_ENDINGS)
    return next(filter(None, tables), None)


def _too_much_motion(displacement: np.ndarray, tr: float | None, steps: Preset) -> str | None:
    if steps.motion_limit is None or tr is None:
        return None
    millimetres, allowed = steps.motion_limit
    seconds = np.sum(displacement > millimetres) * tr
    return f"moved more than {millimetres} mm for {seconds:g} s" if seconds > allowed else None
