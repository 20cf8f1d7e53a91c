"""Each person's network under a method, as files for other tools."""

from pathlib import Path
from typing import Any

import numpy as np

from fcnlab.contract.patterns import edges_read, steps_of
from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.methods import make_method
from fcnlab.methods.parameters import parameter_paths
from fcnlab.networks.correlation import from_edges
from fcnlab.runtime.writing import (
    IGNORE_ALL,
    PARTIAL,
    file_names,
    filling,
    replacing,
    to_csv,
    write_text,
)

#: Where a method would search by the labels: the paper's best lambdas, and every edge.
DEFAULTS = {"lam1": 2**-1, "lam2": 2**-5, "threshold": 0.0}


def save_networks(
    cohort: Cohort, name: str, out: str | Path, device: str = "auto", **parameters: Any
) -> str:
    """Fit a method's features on everyone, without labels, and write a matrix for each person.

    ``participants.csv`` names each person's file, and ``regions.csv`` its rows and columns.
    The folder is written whole or not at all. Returns a sentence on what was written.
    """
    out = Path(out)
    if out.exists() and (not out.is_dir() or {path.name for path in out.iterdir()} - {PARTIAL}):
        raise InputError(f"{out} is not empty. Choose a new folder.")
    known = parameter_paths(make_method(name, cohort.atlas, device=device))
    fixed = {known.get(key) for key in parameters}
    searched = {
        key for key, path in known.items() if path.startswith("features") and path not in fixed
    }
    parameters = {key: value for key, value in DEFAULTS.items() if key in searched} | parameters
    features = make_method(name, cohort.atlas, device=device, **parameters).features
    if features is None:
        raise InputError(f"{name} has no networks.")
    if len(getattr(features, "settings", ())) > 1:
        raise InputError("A network has one setting, and choosing among several needs labels.")
    read: Any = edges_read(steps_of(features), None, features.fit_transform(cohort.series))
    edges, regions = read
    atlas = cohort.atlas if regions is None else cohort.atlas.subset(regions)
    people = cohort.participants.filter(["participant_id", "group"]).join(
        cohort.visible.iloc[:, 1:]
    )
    people["file"] = file_names(people["participant_id"].astype(str), "networks/{}.csv")
    texts = {"regions.csv": to_csv(atlas.table), "participants.csv": to_csv(people)}
    texts |= {".gitignore": IGNORE_ALL} if cohort.private else {}
    with filling(out, cohort.private) as folder:
        for file_name, text in texts.items():
            write_text(folder / file_name, text, cohort.private)
        (folder / "networks").mkdir(0o700 if cohort.private else 0o777)
        for path, network in zip(people["file"], edges, strict=True):
            with replacing(folder / path, cohort.private) as file:
                np.savetxt(file, from_edges(network), "%.7g", ",")
    setting = "".join(f", {key} = {value}" for key, value in parameters.items())
    return f"Saved {len(edges)} networks of {len(atlas)} regions in {out} ({name}{setting})."
