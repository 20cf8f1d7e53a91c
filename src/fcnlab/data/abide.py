"""ABIDE I Preprocessed: real scans that anyone may download. Autism, not MCI."""

from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data.atlas import aal
from fcnlab.data.cohort import Cohort
from fcnlab.errors import InputError
from fcnlab.runtime.progress import progress

SITES = {"abide": {}, "abide-nyu": {"SITE_ID": ["NYU"]}}
MISSING = -9999
AT_ONCE = 60
DESCRIPTION = (
    "Real scans from ABIDE I (Di Martino et al. 2014; Craddock et al. 2013; CC BY-NC-SA 3.0). "
    "The patients have autism, not MCI, and unlike the papers' scans these are global-signal "
    "regressed, so no result here confirms or refutes a figure on ADNI."
)


def load_abide(name: str) -> Cohort:
    """Fetch ``abide`` or ``abide-nyu``: DPARSF pipeline, band-passed, global signal regressed."""
    listing = _fetch([], **SITES[name]).phenotypic
    starts = range(0, len(listing), AT_ONCE)
    batches = progress(
        [listing.iloc[start : start + AT_ONCE] for start in starts], "Fetching ABIDE"
    )
    series = [scan for batch in batches for scan in _series(batch)]
    table = listing.replace(MISSING, np.nan).reset_index(drop=True)
    participants = pd.DataFrame(
        {
            "participant_id": table["SUB_ID"].astype(str),
            "group": table["DX_GROUP"].map({1: "autism", 2: "control"}),
            "site": table["SITE_ID"],
            "age": table["AGE_AT_SCAN"],
            "sex": table["SEX"].map({1: "M", 2: "F"}),
            "srs": table["SRS_RAW_TOTAL"],
            "mean_fd": table["func_mean_fd"],
        }
    )
    labels = (participants["group"] == "autism").to_numpy(int)
    cohort = Cohort(name, series, labels, participants, aal("aal116"), DESCRIPTION, private=False)
    return cohort.without_unusable_scans()


def _series(people: pd.DataFrame) -> list[np.ndarray]:
    try:
        return _fetch(["rois_aal"], SUB_ID=people["SUB_ID"].tolist()).rois_aal
    except InputError:
        raise
    except ValueError as error:
        if len(people) > 1:  # nilearn does not say whose file it could not read.
            return [scan for row in range(len(people)) for scan in _series(people.iloc[[row]])]
        raise InputError(
            f"The download of {people['FILE_ID'].item()}_rois_aal.1D was cut off. Delete it from "
            "ABIDE_pcp/dparsf/filt_global in NILEARN_DATA (or ~/nilearn_data), and try again."
        ) from error


def _fetch(derivatives: list[str], **filters: list) -> Any:
    from nilearn.datasets import fetch_abide_pcp

    steps = {
        "band_pass_filtering": True,
        "global_signal_regression": True,
        "quality_checked": False,
    }
    try:
        return fetch_abide_pcp(
            pipeline="dparsf", derivatives=derivatives, verbose=0, **steps, **filters
        )
    except OSError as error:
        raise InputError(
            f"Could not download ABIDE ({error}). Connect to the internet, or set NILEARN_DATA "
            "to a nilearn data folder that already holds it."
        ) from error
