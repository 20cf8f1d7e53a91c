"""Removing the effects of site, age and the like from features, without seeing a diagnosis."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fcnlab.contract import Traits
from fcnlab.data.covariates import FEWEST_TO_CENTRE, centred_sites, covariate_matrix
from fcnlab.errors import InputError

#: Equal noise in everyone counts as much as this many features' evidence against it.
PRIOR_FEATURES = 100


class Adjustment(TransformerMixin, BaseEstimator):
    r"""Weighted least-squares removal of covariates from each feature, and of each site's scale.

    .. math:: x' = \bar x + \frac{x - \bar x - B^\top c}{s \sqrt{1 \mp h}}

    :math:`c` are a person's centred covariates and :math:`h` their leverage; :math:`s` is their
    site's spread over all features, relative to everyone's. A training person's residual is too
    small by :math:`\sqrt{1 - h}` and anyone else's too large by :math:`\sqrt{1 + h}`. Left so,
    its size would tell a forest or a kernel who comes from a small site. So would a noisy person's
    mark on their site's mean, which is why :math:`B` weighs each person by their precision.

    A site that training never saw is centred and scaled on its own people, which assumes that
    it has about the training sites' share of patients. A missing covariate counts as average.

    Parameters
    ----------
    columns : sequence of str
        Of ``participants``. ``site`` and text columns are categories.
    """

    def __init__(self, columns: Sequence[str] = ("site",)) -> None:
        self.columns = columns

    def __fcnlab_traits__(self) -> Traits:
        return Traits(adjusts_for=tuple(self.columns))

    def fit(self, features: Any, y: Any = None, participants: pd.DataFrame | None = None) -> Self:
        """Fit on an array with a row per person; each field of a record array stands alone."""
        self.fit_transform(features, participants=participants)
        return self

    def fit_transform(
        self, features: Any, y: Any = None, participants: pd.DataFrame | None = None
    ) -> np.ndarray:
        """Fit, and adjust these same people. ``y`` is never read."""
        self.people_ = self._table(participants)
        self.parts_: dict[str, tuple] = {}
        return self._adjust(features, self.people_, fitting=True)

    def transform(self, features: Any, participants: pd.DataFrame | None = None) -> np.ndarray:
        """Adjust people who were not fitted on."""
        check_is_fitted(self)
        return self._adjust(features, self._table(participants), fitting=False)

    def _table(self, participants: pd.DataFrame | None) -> pd.DataFrame:
        if participants is None or not set(self.columns) <= set(participants):
            raise InputError(f"Adjusting needs participants= with {', '.join(self.columns)}.")
        return participants[list(self.columns)]

    def _adjust(self, features: Any, people: pd.DataFrame, fitting: bool) -> np.ndarray:
        try:
            adjusted = np.array(features, order="C")
            fields = {name: adjusted[name] for name in adjusted.dtype.names or ()}
            if not fields:
                adjusted = adjusted.astype(np.result_type(adjusted, np.float32), copy=False)
        except (TypeError, ValueError) as error:
            raise InputError("Adjusting needs features of one shape for everyone.") from error
        for name, part in (fields or {"": adjusted}).items():
            flat = part.reshape(len(part), -1)
            part[:] = self._adjust_part(name, flat, people, fitting).reshape(part.shape)
        return adjusted

    def _adjust_part(
        self, name: str, values: np.ndarray, people: pd.DataFrame, fitting: bool
    ) -> np.ndarray:
        design = np.c_[np.ones(len(people)), covariate_matrix(people, self.people_)]
        if fitting:
            mean = values.mean(axis=0)
            noise = _noise_levels(design, values - mean)
            inverse = np.linalg.pinv(design / noise[:, None], rtol=1e-8)
            slopes = (inverse / noise).astype(values.dtype) @ (values - mean)
            self.parts_[name] = mean, slopes, inverse, np.ptp(values, axis=0) > 0, {}
        mean, slopes, inverse, varies, spreads = self.parts_[name]
        residuals = (values - mean - design.astype(values.dtype) @ slopes) * varies
        error = np.sum((design @ inverse) ** 2, axis=1)
        variances = np.maximum(1 - error / noise**2 if fitting else 1 + error, 1e-6)
        sites = people.reindex(columns=["site"])["site"].astype(str).to_numpy()
        for site in (new := centred_sites(self.people_, people)):
            residuals[sites == site] -= residuals[sites == site].mean(axis=0)
            variances[sites == site] = 1 - 1 / np.sum(sites == site)
        power = pd.Series(np.einsum("ij,ij->i", residuals, residuals) / variances)
        own = power.groupby(sites).mean()[power.groupby(sites).size() >= FEWEST_TO_CENTRE]
        if fitting:
            spreads |= own.to_dict() | {None: power.mean() or 1}
        for site, spread in (spreads | own[new].to_dict()).items():
            variances[sites == site] *= spread / spreads[None] or 1
        residuals /= np.sqrt(variances)[:, None]
        return np.where(varies, residuals + mean, values)


def _noise_levels(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each person's residual spread over all features, relative to everyone's.

    It is drawn towards 1 where a person has too few features, or too much leverage, to show it.
    """
    hat = design @ np.linalg.pinv(design, rtol=1e-8)
    residuals, left = values - hat.astype(values.dtype) @ values, 1 - hat.diagonal()
    power = np.einsum("ij,ij->i", residuals, residuals)
    if not power.any():
        return np.ones(len(power))
    features = values.shape[1]
    shown = features * power * left.sum() / power.sum()
    return np.sqrt((shown + PRIOR_FEATURES) / (features * left + PRIOR_FEATURES))
