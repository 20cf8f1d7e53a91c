"""What all methods of a run share: the people, their folds, the weights and the null."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fcnlab.data import Cohort, check_scans, standard_name
from fcnlab.data.covariates import is_number, with_lengths
from fcnlab.data.disclosure import counted
from fcnlab.errors import InputError
from fcnlab.evaluation.matching import FEWEST_MATCHED, Matching, effective_people
from fcnlab.evaluation.metrics import MATCHED, Scored
from fcnlab.evaluation.protocols import OtherStudy, Protocol, cross_validation
from fcnlab.evaluation.protocols.other_study import with_site
from fcnlab.evaluation.shuffles import shuffled_order, shuffling_seeds


class Trial:
    """A protocol on particular people. Making it refuses whatever would give no honest score.

    Attributes
    ----------
    studies : dict of Cohort
        ``training``, and ``test`` if there is another study.
    cohort : Cohort
        Everyone, of both studies.
    digest : str
        That cohort's, which takes a pass over every scan.
    adjust : list of str
        The columns to adjust for, by their names in the participants table.
    protocol : Protocol
    splits : list of Split
    matched : dict
        The ``covariates``, the effective ``patients`` and ``controls``, and ``why`` there is no
        matched score if there is none.
    """

    def __init__(
        self, cohort: Cohort, test: Cohort | None, cv: Any, adjust: Sequence[str], seed: int
    ) -> None:
        if (cohort.labels < 0).any():
            raise InputError("Only a test cohort may have people without a diagnosis.")
        self.adjust, self.seed = _standard_names(adjust, cohort), seed
        self.protocol: Protocol
        if test is None:
            self.cohort = _adjustable(cohort, self.adjust)
            self.studies = {"training": self.cohort}
            self.protocol, self.splits = cross_validation(self.cohort, cv, seed)
        else:
            self.studies = {
                name: _adjustable(
                    with_site(each, name) if "site" in self.adjust else each, self.adjust
                )
                for name, each in {"training": cohort, "test": test}.items()
            }
            self.protocol, self.cohort = OtherStudy.of(
                self.studies["training"], self.studies["test"], self.adjust
            )
            self.splits = self.protocol.splits(self.cohort.labels, self.cohort.participants)

        self.digest = self.cohort.digest
        who = self.protocol.relabelled(self.cohort)
        self._labels = pd.Series(self.cohort.labels[who], who)
        covariates = self.cohort.confounds.reset_index(drop=True).iloc[who]
        self._sites = covariates.reindex(columns=["site"])["site"]
        self._matching = Matching(covariates, self._labels.to_numpy())
        self.matched = self._match(covariates)
        self._weighs = bool(self.matched["covariates"]) and not self.matched["why"]

    @property
    def tested_metric(self) -> str:
        """The metric of the permutation test."""
        if self.protocol.leaves_one_out:
            return "balanced_accuracy"
        return MATCHED if self.adjust and self._weighs else "auc"

    @property
    def null(self) -> str:
        """What :meth:`labellings` hold on to: ``covariates``, ``sites`` or ``counts``."""
        if self.adjust and self._weighs:
            return "covariates"
        return "sites" if self._sites.nunique(dropna=False) > 1 else "counts"

    def table(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One method's predictions, indexed by person, with all that is saved beside them."""
        rows = self.protocol.annotate(rows, self.cohort)
        if not self._weighs:
            return rows
        labels = rows["label"].dropna().groupby(level=0).first().astype(int)
        return rows.assign(weight=self._matching.weights(labels).reindex(rows.index).to_numpy())

    def labellings(self, count: int) -> list[np.ndarray]:
        """Everyone's labels in each of this many worlds in which the scans tell nothing more.

        They are shuffled within sites. In an adjusted run they are drawn to follow the covariates.
        """
        true = self._labels.to_numpy()
        if not count or len(set(true)) < 2:
            return []
        if self.null == "covariates":
            dealt = list(self._matching.draws(self._labels, count, self.seed))
        else:
            rngs = map(np.random.default_rng, shuffling_seeds(count, self.seed))
            dealt = [true[shuffled_order(len(true), rng, self._sites)] for rng in rngs]
        labellings = np.tile(self.cohort.labels, (count, 1))
        labellings[:, self._labels.index] = np.reshape(dealt, (count, len(true)))
        return list(labellings)

    def null_score(self, rows: pd.DataFrame) -> float:
        """The tested metric under one such labelling. Having none counts as doing as well."""
        if self.tested_metric == MATCHED:
            rows = self.table(rows)
        else:
            rows = self.protocol.annotate(rows, self.cohort)
        estimate = Scored(rows, self.protocol).measure()[self.tested_metric].estimate
        return float(np.nan_to_num(estimate, nan=1))

    def _match(self, covariates: pd.DataFrame) -> Mapping[str, Any]:
        tested = np.concatenate([split.test for split in self.splits])
        labels = self._labels[self._labels.index.isin(tested)]
        names = self._matching.covariates if labels.nunique() > 1 else []
        if not names:
            return {"covariates": [], "why": ""}
        controls, patients = _effective(self._matching, labels)
        ids = self.cohort.participants["participant_id"].iloc[covariates.index]
        why = next((f"{name} is an id" for name in names if _is_id(covariates[name], ids)), "")
        if not why and min(controls, patients) < FEWEST_MATCHED:
            private = any(study.private for study in self.studies.values())
            worth = [counted(int(each), private) for each in (patients, controls)]
            why = (
                f"made alike in {', '.join(names)}, the groups are worth {worth[0]} patients "
                f"and {worth[1]} controls, and each needs {FEWEST_MATCHED}"
            )
            for name in reversed(names):  # So that the first such covariate is named.
                if _effective(Matching(covariates[[name]], labels.to_numpy()), labels).min() < 1:
                    why = f"patients and controls do not overlap in {name}"
        if why and self.adjust:
            raise InputError(
                f"Adjusting is refused, since its result could not be told from a confound: {why}. "
                "Only people of both groups who are alike in the covariates can show an effect."
            )
        return {"covariates": names, "patients": patients, "controls": controls, "why": why}


def _effective(matching: Matching, labels: pd.Series) -> np.ndarray:
    return effective_people(matching.weights(labels).to_numpy(), labels.to_numpy()).round(6)


def _is_id(values: pd.Series, ids: pd.Series) -> bool:
    """Whether a column tells everyone apart, and is text, is called an id or repeats the ids."""
    known = values.notna().to_numpy()
    if known.sum() < FEWEST_MATCHED or not values[known].is_unique:
        return False
    if not is_number(values) or re.search(r"(?i:(^|[\W_])id)$|ID$", str(values.name)):
        return True
    numbers = pd.to_numeric(ids.astype(str).str.extract(r"(\d+)\D*$")[0])
    return bool((numbers.to_numpy() == values.to_numpy())[known].all())


def _standard_names(columns: Sequence[str], cohort: Cohort) -> list[str]:
    """Each column once, as the cohort spells it."""
    spellings = {str(name).casefold(): name for name in ["length", *cohort.participants][::-1]}
    headings = cohort.settings.get("columns")
    names = (spellings.get(name.casefold()) or standard_name(name, headings) for name in columns)
    return list(dict.fromkeys(names))


def _adjustable(cohort: Cohort, columns: Sequence[str]) -> Cohort:
    """The cohort with these columns among its covariates. A diagnosis is refused."""
    check_scans(cohort.series, "series")
    people = cohort.participants
    people = with_lengths(people, cohort.series) if "length" in columns else people
    for column in columns:
        if column not in people or people[column].isna().all():
            known = ", ".join(dict.fromkeys([*cohort.visible.columns[1:], *cohort.confounds]))
            raise InputError(
                f"There is no {column} to adjust for; there are {known}. To read another column "
                "of a folder's table, name it in covariates."
            )
        if column == "participant_id":
            raise InputError(f"{column} is an id, so it cannot be adjusted for.")
        pairs = pd.crosstab(people[column], cohort.labels)
        is_copy = pairs.shape == (2, 2) and (pairs > 0).sum(axis=None).sum() == 2
        if column == "group" or (is_copy and column not in ("site", "sex", "length")):
            raise InputError(f"{column} gives the diagnosis away, so it cannot be adjusted for.")
    covariates = tuple(dict.fromkeys([*cohort.covariates, *columns]))
    return replace(cohort, participants=people, covariates=covariates)
