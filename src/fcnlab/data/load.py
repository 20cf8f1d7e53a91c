"""One entry point for every cohort."""

from pathlib import Path

import numpy as np
import pandas as pd

from fcnlab.data.abide import SITES, load_abide
from fcnlab.data.atlas import aal
from fcnlab.data.cohort import Cohort
from fcnlab.data.simulate import simulate_cohort


def load_cohort(source: str | Path = "simulated") -> Cohort:
    """Load ``simulated``, ``abide-nyu``, ``abide`` or a folder."""
    if source == "simulated":
        return simulate_cohort()
    if source in SITES:
        return load_abide(str(source))
    folder = Path(source)
    table = pd.read_csv(folder / "participants.tsv", sep="\t", dtype={"participant_id": str})
    table = table.sort_values("participant_id", ignore_index=True)
    files = [next(folder.rglob(f"*{person}[._]*")) for person in table["participant_id"]]
    series = [np.load(file) if file.suffix == ".npy" else np.loadtxt(file) for file in files]
    labels = (~table["group"].str.lower().isin(["cn", "nc", "hc", "control"])).to_numpy(int)
    return Cohort("your cohort", series, labels, table, aal(f"aal{series[0].shape[1]}"))
