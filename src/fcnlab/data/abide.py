"""ABIDE I Preprocessed: real scans that anyone may download. Autism, not MCI."""

import numpy as np
import pandas as pd

from fcnlab.data.atlas import aal
from fcnlab.data.cohort import Cohort
from fcnlab.errors import InputError

SITES = {"abide": {}, "abide-nyu": {"SITE_ID": ["NYU"]}}
MISSING = -9999
DESCRIPTION = (
    "Real scans from ABIDE I (Di Martino et al. 2014; Craddock et al. 2013; CC BY-NC-SA 3.0). "
    "The patients have autism, not MCI, and unlike the papers' scans these are global-signal "
    "regressed, so no result here confirms or refutes a figure on ADNI."
)


def load_abide(name: str) -> Cohort:
    """Fetch ``abide`` or ``abide-nyu``: DPARSF pipeline, band-passed, global signal regressed."""
    from nilearn.datasets import fetch_abide_pcp

    try:
        abide = fetch_abide_pcp(
            pipeline="dparsf",
            band_pass_filtering=True,
            global_signal_regression=True,
            derivatives=["rois_aal"],
            quality_checked=False,
            verbose=0,
            **SITES[name],
        )
    except OSError as error:
        raise InputError(
            f"Could not download ABIDE ({error}). Connect to the internet, or set NILEARN_DATA "
            "to a nilearn data folder that already holds it."
        ) from error
    table = abide.phenotypic.replace(MISSING, np.nan).reset_index(drop=True)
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
    cohort = Cohort(
        name, abide.rois_aal, labels, participants, aal("aal116"), DESCRIPTION, private=False
    )
    return cohort.without_unusable_scans()
