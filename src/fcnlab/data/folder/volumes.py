"""Each person's scan, from images and the confounds beside them."""

import re
from collections.abc import Mapping

import numpy as np

from fcnlab.data.atlas import Atlas
from fcnlab.data.folder import images
from fcnlab.data.folder.discovery import ScanFile
from fcnlab.data.folder.files import naming, some
from fcnlab.data.folder.regions import labels_image_of, read_labels
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.sidecars import beside_run
from fcnlab.errors import InputError
from fcnlab.runtime.progress import progress

CONFOUND_ENDINGS = ("_desc-confounds_timeseries", "_desc-confounds_regressors", "_confounds")
NATIVE_SPACE = re.compile(r"space-(t1w|t2w|anat|func|orig|native)|^(?!.*space-).*desc-preproc_bold")


def read_images(
    files: Mapping[str, ScanFile], atlas: Atlas, settings: Settings, remarks: Remarks
) -> tuple[dict[str, np.ndarray], dict[str, float], float | None]:
    """The series and mean displacements by person, and any repetition time that all share.

    Every header and confounds table is checked before anything is extracted.
    """
    preset = settings.preset or images.DEFAULT_PRESET
    steps, times, mean_fd, series = images.find_preset(preset), {}, {}, {}
    remarks.note(
        f"Cleaned the images with the preset {preset}, taking them to be in the atlas's space."
    )
    confounds = {person: beside_run(file.path, *CONFOUND_ENDINGS) for person, file in files.items()}
    if steps.confounds and not any(confounds.values()):
        remarks.note("No confounds tables: no nuisance regression and no exclusion for motion.")
    for person, file in files.items():
        with remarks.about(file.name):
            if NATIVE_SPACE.search(file.pattern):
                raise InputError("This is in native space. Add MNI to fMRIPrep's --output-spaces.")
            volumes, tr = images.inspect_image(file.path, settings.tr, steps)
            if table := confounds[person]:
                with naming(table):
                    motion = images.read_confounds(table, volumes, steps).get(
                        "framewise_displacement"
                    )
                if motion is not None:
                    mean_fd[person] = (motion := motion.iloc[steps.dropped_volumes :]).mean()
                    millimetres, allowed = steps.motion_limit or (np.inf, 0)
                    if np.sum(motion > millimetres) * (tr or 0) > allowed:
                        remarks.exclusions[person] = (
                            f"moved more than {millimetres} mm for over {allowed:g} s"
                        )
                        continue
            elif steps.confounds and any(confounds.values()):
                raise InputError("Unlike the others, it has no confounds table. Put it beside it.")
            times[person] = tr
    if stated := sorted({tr for tr in times.values() if tr}):
        remarks.note(f"Took the repetition time as {some(f'{tr:g} s' for tr in stated)}.")
    labels_image = labels_image_of(
        settings.atlas if isinstance(settings.atlas, str) else atlas.name
    )
    with naming(labels_image):
        ids = np.setdiff1d(read_labels(labels_image)[0], [0])
        if not np.isin(atlas.ids, ids).all():
            raise InputError("It lacks ids of the table beside it. Give both the same ids.")
    for person, tr in progress({} if remarks.problems else times.items(), "Extracting scans"):
        with remarks.about(files[person].name):
            path, table = files[person].path, confounds[person]
            regions = images.extract_series(
                path, labels_image, tr=tr, preset=steps, confounds=table
            )
            series[person] = np.ascontiguousarray(regions[:, np.searchsorted(ids, atlas.ids)])
    return series, mean_fd, stated[0] if len(set(times.values())) == len(stated) == 1 else None
