"""Whether a cohort can be scored."""

from dataclasses import dataclass
from pathlib import Path

from fcnlab.data.cohort import Cohort
from fcnlab.data.load import load_cohort
from fcnlab.errors import InputError


@dataclass(frozen=True)
class Report:
    """What checking a cohort found."""

    cohort: Cohort | None
    errors: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        return "\n".join([repr(self.cohort), *self.errors, *self.warnings])


def check_cohort(source: str | Path, folds: int = 5) -> Report:
    """Load a cohort and list its problems."""
    try:
        return Report(load_cohort(source), [], [])
    except InputError as error:
        return Report(None, [str(error)], [])
