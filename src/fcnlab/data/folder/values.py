"""From the cells of a participants table to levels, numbers, dates and ages."""

import re
from collections.abc import Mapping

import pandas as pd

from fcnlab.data.folder.files import cure
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.tables import LEVELS, MISSING, heading, number

NUMERIC = ("age", "education", "mmse", "srs", "mean_fd", "years")
SEXES = {"m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F"}
DATE_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y",
    "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%b %d, %Y",
)  # fmt: skip
YEAR = pd.Timedelta(days=365.25)


def tidy(cells: pd.Series) -> pd.Series:
    """A column in plain spelling, and NaN where it is missing."""
    # An apostrophe keeps a cell from being a formula, in a spreadsheet and in the list of check.
    cells = cells.astype(object).fillna("").str.replace(r"^'(?=\s*[-=+@'])", "", regex=True)
    cells = cells if cells.name == "file" else cells.map(_spelled)
    has_levels = str(cells.name).startswith(("says ", "named ", "site"))
    return cells.mask(cells.str.casefold().isin(MISSING - LEVELS if has_levels else MISSING))


def decoded(cells: pd.Series, codes: Mapping[str, str]) -> pd.Series:
    """A column with each stated code replaced by its meaning."""
    meanings = {_spelled(code).casefold(): meaning for code, meaning in codes.items()}
    return tidy(cells.map(lambda cell: meanings.get(cell.casefold(), cell), na_action="ignore"))


def one_spelling(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or leading zeros their commonest spelling."""
    names = names.str.replace(r"^0+(?=\d+$)", "", regex=True)
    return names.groupby(names.str.casefold()).transform(lambda same: same.mode()[0])


def covariate(cells: pd.Series, written: str, remarks: Remarks) -> pd.Series:
    """A column headed ``written``, as numbers or as levels. What is neither is noted."""
    values = cells.map(number, na_action="ignore").astype(float)
    if cells.name == "sex":
        sexes = SEXES | ({"1": "M", "2": "F"} if heading(written) == "ptgender" else {})
        if codes := sorted(set(cells[values >= 0]) - set(sexes)):
            pairs = ", ".join(f'{code} = "{sex}"' for code, sex in zip(codes, "MF", strict=False))
            line = f"codes = {{ sex = {{ {pairs} }} }}    # or the other way round"
            remarks.note("Sex is coded as numbers, and unknown until they are stated." + cure(line))
        cells = cells.mask(cells.isin(codes))
        values = cells.str.casefold().map(sexes)
    elif cells.name in NUMERIC:
        values = values.where(values.between(0, 10**4))
    elif (
        cells.name != "site"
        and values.count() > cells[~cells.str.casefold().isin(LEVELS)].count() / 2
    ):
        values = values.where(values.abs() < 1e100)
    else:
        values = one_spelling(cells)
    for cell in cells[values.isna()].dropna().unique():
        remarks.note(f"Took as missing these values of {written}", cell)
    return values


def read_dates(table: pd.DataFrame, remarks: Remarks) -> list[pd.DataFrame]:
    """The columns ``date`` and ``start``, under each format that leaves fewest unread."""
    days = (
        table.reindex(columns=["date", "start"])
        .astype(object)
        .replace(r"[ T]\d+:.*", "", regex=True)
    )
    if not (written := days.count().sum()):
        return [days.astype("datetime64[s]")]
    readings = [days.apply(pd.to_datetime, format=form, errors="coerce") for form in DATE_FORMATS]
    if (most := max(dates.count().sum() for dates in readings)) < written:
        remarks.note("Some dates cannot be read. Write them all as YYYY-MM-DD.")
    return [dates for dates in readings if dates.count().sum() == most]


def is_baseline_age(table: pd.DataFrame, headings: Mapping[str, str]) -> bool:
    """Whether the ages are those at baseline, as in ``age_bl`` and ADNIMERGE's ``AGE``."""
    if "age" not in table or (ages := table.groupby("key")["age"]).nunique().max() > 1:
        return False
    written = set(map(heading, headings.values()))
    is_repeated = ages.count().max() > 1 and written & {"examdate", "viscode", "viscode2"}
    is_adnimerge = "age" in written and (is_repeated or written & {"yearsbl", "examdatebl"})
    return bool(is_adnimerge) or heading(headings["age"]) == "agebl"


def years_since_baseline(table: pd.DataFrame) -> pd.Series:
    """For each row: by ``Years_bl``, or else by dates, or else by its visit's months."""
    months = table["visit"].map(lambda visit: max(dict(visit.marks).get("month", 0), 0))
    start = (table["date"] - YEAR * months / 12)[table["date"].sort_values().index]
    start = table["start"].fillna(start.groupby(table["key"]).transform("first"))
    years = table.reindex(columns=["years"])["years"]
    return years.fillna((table["date"] - start) / YEAR).fillna(months / 12)


def _spelled(cell: str) -> str:
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(cell.split()))
