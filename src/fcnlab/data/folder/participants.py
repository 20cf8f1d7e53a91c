"""The table of people: their visits, groups and covariates."""

import re
from pathlib import Path

import pandas as pd

from fcnlab.data.files import some, split_name
from fcnlab.data.folder.findings import Findings
from fcnlab.data.folder.identity import Visit, person_key, visit_of, without_visit
from fcnlab.data.tables import MISSING, TABLE_SUFFIXES, number, plain, read_table
from fcnlab.errors import InputError

COLUMNS = {
    "participant_id": (
        "participant_id", "PTID", "Subject ID", "Subject", "participant", "SUB_ID", "subj_id",
        "patient_id", "ID", "RID",
    ),
    "group": ("group", "Research Group", "DX_bl", "diagnosis", "DX", "DX_GROUP"),
    "site": ("site", "SITE_ID", "centre", "center"),
    "age": ("age", "AGE_AT_SCAN"),
    "sex": ("sex", "PTGENDER", "gender"),
    "education": ("education", "PTEDUCAT", "education_years", "edu"),
    "mmse": ("mmse", "MMSCORE", "MMSE Total Score", "MMSE score"),
    "srs": ("srs", "SRS_RAW_TOTAL"),
    "mean_fd": ("mean_fd", "func_mean_fd", "fd_mean"),
    "visit": ("visit", "VISCODE2", "VISCODE", "session", "session_id"),
    "date": ("Acq Date", "Study Date", "scan_date", "EXAMDATE", "date"),
}  # fmt: skip
NUMERIC = ("age", "education", "mmse", "srs", "mean_fd")
STANDARD = [column for column in COLUMNS if column not in ("visit", "date")]
SEXES = {"m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F"}
ADNI_SEXES = {"1": "M", "2": "F"}
DATE_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d-%b-%Y",
    "%d-%b-%y", "%d %b %Y", "%b %d, %Y",
)  # fmt: skip


def find_table(folder: Path) -> Path:
    """The folder's one participants table."""
    tables = [
        path
        for path in sorted(folder.iterdir())
        if split_name(path)[0].lower() == "participants" and split_name(path)[1] in TABLE_SUFFIXES
    ]
    if len(tables) > 1:
        names = some(table.name for table in tables)
        raise InputError(f"{names}: There is more than one participants table. Keep one.")
    if not tables:
        raise InputError(
            "The folder has no participants.tsv, participants.csv or participants.xlsx. Save a "
            "table with the columns participant_id and group under one of these names."
        )
    return tables[0]


def read_participants(path: Path, findings: Findings) -> pd.DataFrame:
    """A row per visit, with the standard columns, the person's ``key``, ``visit`` and ``date``."""
    table = read_table(path, COLUMNS, ["participant_id", "group"])
    headings = table.attrs["headings"]
    if renamed := [f"{name} as {to}" for to, name in headings.items() if plain(name) != plain(to)]:
        findings.note(f"Read the column {', '.join(renamed)}.")
    table = table.map(lambda cell: re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split())))
    table = table.mask(table.map(lambda cell: cell.casefold() in MISSING))
    if len(nameless := table.index[table["participant_id"].isna()]):
        findings.note(f"Skipped line {some(nameless)} of the participants table: no id.")
    table = table.drop(index=nameless).dropna(axis="columns", how="all")
    if "group" not in table:
        raise InputError("No row has both an id and a group. Fill them in.")

    ids = table["participant_id"]
    table["visit"] = table.get("visit", ids.map(lambda text: text[len(without_visit(text)) :]))
    table["visit"] = [visit_of(text).counts for text in table["visit"].fillna("")]
    table["participant_id"], table["key"] = ids.map(without_visit), ids.map(person_key)
    spelled = table[~table["participant_id"].str.casefold().duplicated()]
    if len(alike := spelled["participant_id"][spelled["key"].duplicated(keep=False)]):
        findings.stop(f"The ids {some(alike)} match the same files. Respell or merge them.", path)
    table["date"] = _dates(table) if "date" in table else ""
    for column in table.columns.intersection(["group", "site"]):
        table[column] = _one_spelling(table[column])
    for column in table.columns.intersection(["sex", *NUMERIC]):
        values = _covariate(table[column], column, headings[column])
        if len(unread := table[column][values.isna()].dropna().unique()):
            expected = "M or F" if column == "sex" else "a number from zero up"
            findings.note(f"Took {column} {some(unread)} as missing: expected {expected}.")
        table[column] = values
    return table.sort_values([column for column in [*NUMERIC, *STANDARD] if column in table])


def row_of_scan(rows: pd.DataFrame, scan: Visit) -> pd.Series:
    """One person's row for the visit of their scan, or else for their first visit."""
    if len(rows) == 1:
        return rows.iloc[0]
    dates, visits = list(rows["date"]), list(rows["visit"])
    if scan.date and scan.date in dates:
        chosen = [date == scan.date for date in dates]
    elif scan.counts and scan.counts[:1] in visits:
        chosen = [visit == scan.counts[:1] for visit in visits]
    elif all(dates):
        chosen = [date == min(dates) for date in dates]
    else:
        chosen = [visit == min(visits) or not all(visits) for visit in visits]
    first = rows[chosen]
    if first["group"].nunique() > 1:
        raise InputError(
            f"{first['participant_id'].iloc[0]} is in the groups {some(first['group'].unique())} "
            f"(lines {some(sorted(first.index))}), and no visit or date says which came first. "
            "Keep one row."
        )
    return first.iloc[int(first["group"].notna().argmax())]


def _one_spelling(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or leading zeros their commonest spelling."""
    names = names.str.replace(r"^0+(?=\d+$)", "", regex=True)
    return names.groupby(names.str.casefold()).transform(lambda same: same.mode()[0])


def _covariate(cells: pd.Series, column: str, heading: str) -> pd.Series:
    if column == "sex":
        return cells.str.casefold().map(
            SEXES | (ADNI_SEXES if plain(heading) == "ptgender" else {})
        )
    values = cells.map(number, na_action="ignore").astype(float)
    return values.where(values.between(0, 10**4))


def _dates(table: pd.DataFrame) -> pd.Series:
    """Dates as YYYYMMDD; empty where they cannot be read."""
    days = table["date"].str.replace(r"[ T]\d+:.*", "", regex=True)
    readings = [pd.to_datetime(days, format=form, errors="coerce") for form in DATE_FORMATS]
    readings = [dates for dates in readings if dates.count() == days.count()]
    orders = [dates.groupby(table["key"]).rank() for dates in readings]
    if any(not order.equals(orders[0]) for order in orders):
        raise InputError(
            f"Dates such as {days.dropna().iloc[0]} may be day-first or month-first, which "
            "changes the order of someone's visits. Write them as YYYY-MM-DD."
        )
    return readings[0].dt.strftime("%Y%m%d").fillna("") if readings else pd.Series("", table.index)
