"""Columns of the participants table that may confound a result, and their form as numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fcnlab.data.scans import CorrelationMatrix

#: A new site is centred on its own people only if it has this many.
FEWEST_TO_CENTRE = 10
#: These count as confounds wherever they are known, as does the scan's length.
ALWAYS = ("site", "age", "sex", "mean_fd")


def with_lengths(people: pd.DataFrame | None, scans: Sequence[np.ndarray]) -> pd.DataFrame:
    """The table with each scan's number of time points as ``length``. Matrices have none."""
    table = pd.DataFrame(index=range(len(scans))) if people is None else people
    if "length" in table or any(isinstance(scan, CorrelationMatrix) for scan in scans):
        return table
    return table.assign(length=[np.size(scan, 0) for scan in scans])


def confound_table(
    scans: Sequence[np.ndarray], people: pd.DataFrame | None, named: Sequence[str]
) -> pd.DataFrame:
    """Whichever are known of site, age, sex, motion, the named columns and scan length."""
    columns = list(dict.fromkeys([*ALWAYS, *named, "length"]))
    return with_lengths(people, scans).filter(columns).dropna(axis="columns", how="all")


def is_number(values: pd.Series) -> bool:
    """Whether a column is a quantity. Text is a category, and so is a site however it is coded."""
    return values.name != "site" and pd.api.types.is_numeric_dtype(values)


def covariate_matrix(people: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Each column of ``known`` as numbers centred on it: (people, terms). Unknown values give 0."""
    blocks = [np.empty((len(people), 0))]
    for column, values in known.items():
        if is_number(values):
            scores = (people[column].astype(float) - values.mean()) / (values.std() or 1)
            blocks.append(scores.fillna(0).to_numpy()[:, None])
        else:
            shares = values.dropna().astype(str).value_counts(normalize=True).sort_index()
            levels = people[column].astype(str).to_numpy()[:, None] == shares.index.to_numpy()
            blocks.append((levels - shares.to_numpy()) * levels.any(axis=1, keepdims=True))
    return np.hstack(blocks)


def centred_sites(trained: pd.DataFrame, tested: pd.DataFrame) -> list[str]:
    """The sites of ``tested`` that are new, and large enough to be centred on themselves."""
    if "site" not in trained:
        return []
    sizes = tested["site"].dropna().astype(str).value_counts()
    return sorted(set(sizes.index[sizes >= FEWEST_TO_CENTRE]) - set(trained["site"].astype(str)))


def sites_treated(trained: pd.DataFrame, tested: pd.DataFrame) -> dict[str, list[str]]:
    """What adjusting for site does in one fold, beyond removing each training site's mean.

    A training site is ``scaled`` and a new one ``centred`` if it has enough people. A new site with
    fewer is ``untouched``.
    """
    sizes = trained["site"].dropna().astype(str).value_counts()
    centred = centred_sites(trained, tested)
    return {
        "scaled": sorted(sizes.index[sizes >= FEWEST_TO_CENTRE]),
        "centred": centred,
        "untouched": sorted(set(tested["site"].dropna().astype(str)) - {*sizes.index, *centred}),
    }
