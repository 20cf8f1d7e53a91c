r"""Weights under which patients and controls are alike in the covariates, for ``matched_auc``.

A logistic regression gives each person's probability :math:`p` of being a patient, from their
covariates alone. Patients weigh :math:`1 - p` and controls :math:`p`: the overlap weights of Li,
Morgan and Zaslavsky (2018). The weighted groups then have the same mean in every term of that
regression, so a score that only follows the covariates cannot tell them apart.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from fcnlab.data.covariates import is_number

#: With fewer effective people than this in a group, there is no matched score.
FEWEST_MATCHED = 10
#: The penalty is only there to keep the fit finite where a covariate separates the groups.
INVERSE_PENALTY = 1000
#: A number's spline gets an inner knot for each so many people of the smaller group, up to three.
PEOPLE_PER_KNOT, MOST_KNOTS = 25, 3


class Matching:
    """The regression of the diagnosis on these people's covariates, for any labels.

    Attributes
    ----------
    covariates : list of str
        Those in which the people differ.
    terms : DataFrame
        Each number with a quadratic spline of its rank, and an indicator of each category, with a
        row per person. Being unknown is a category too.
    """

    def __init__(self, covariates: pd.DataFrame, labels: np.ndarray) -> None:
        varying = covariates.loc[:, covariates.nunique(dropna=False) > 1]
        knots = min(np.bincount(labels, minlength=2).min() // PEOPLE_PER_KNOT, MOST_KNOTS)
        blocks = [block for _, values in varying.items() for block in _terms(values, knots)]
        self.covariates = list(varying)
        self.terms = pd.DataFrame(np.hstack([np.ones((len(varying), 1)), *blocks]), varying.index)

    def propensities(self, labels: pd.Series) -> pd.Series:
        """:math:`p` for the people who index ``labels``, fitted on just those people."""
        terms = self.terms.loc[labels.index].to_numpy()
        model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-8)
        # Groups that are matched already start at the optimum, where no step can improve on it.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(terms, labels)
        return pd.Series(model.predict_proba(terms)[:, 1], labels.index)

    def weights(self, labels: pd.Series) -> pd.Series:
        """Those people's overlap weights, in so few digits that any parser reads them back."""
        return (labels - self.propensities(labels)).abs().round(10)

    def draws(self, labels: pd.Series, count: int, seed: int) -> Iterator[np.ndarray]:
        """Labels that follow the covariates as these do, and nothing else; as many are patients."""
        rng, chances = np.random.default_rng(seed), self.propensities(labels).to_numpy()
        while count:
            if (drawn := rng.random(len(chances)) < chances).sum() == labels.sum():
                count -= 1
                yield drawn.astype(int)


def effective_people(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    r"""How many controls and how many patients the weighted groups are worth.

    It is Kish's :math:`(\sum w)^2 / \sum w^2`, but at most the group's total weight in units of
    what one of them would weigh if the covariates told nothing. Kish's number alone stays large
    when every weight is equally near zero, as it is where the groups do not overlap at all.
    """
    total, squares = (np.bincount(labels, each, 2) for each in (weights, weights**2))
    unconfounded = np.bincount(1 - labels, minlength=2) / len(labels)
    return np.minimum(
        total**2 / np.maximum(squares, 1e-300), total / np.maximum(unconfounded, 1e-9)
    )


def _terms(values: pd.Series, inner_knots: int) -> Iterator[np.ndarray]:
    if not is_number(values) or values.nunique() <= 3 + inner_knots:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        yield np.eye(codes.max() + 1)[codes]
        return
    # A spline of the ranks bends where the people are, however skewed the numbers.
    numbers, unknown = values.astype(float), values.isna().to_numpy()
    ranks, standard = numbers.rank(pct=True), (numbers - numbers.mean()) / numbers.std()
    knots = np.pad(np.linspace(0, 1, inner_knots + 2), 2, "edge")
    spline = BSpline.design_matrix(ranks.fillna(0), knots, 2).toarray()
    yield np.c_[spline * ~unknown[:, None], standard.fillna(0), unknown]
