"""Columns of the participants table as numbers, for whatever removes their effects."""

import numpy as np
import pandas as pd

#: A new site is centred on its own people only if it has this many.
FEWEST_TO_CENTRE = 10


def covariate_matrix(people: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Each column of ``known`` as numbers centred on it: (people, terms). Unknown values give 0."""
    blocks = [np.empty((len(people), 0))]
    for column, values in known.items():
        if column != "site" and pd.api.types.is_numeric_dtype(values):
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
