"""The table of people: their visits, groups and covariates."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fcnlab.data.cohort import STANDARD
from fcnlab.data.folder.files import cure, some, split_name, user_path
from fcnlab.data.folder.groups import STAGES, stage
from fcnlab.data.folder.names import Key, person_key, without_visit
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.tables import MISSING, TABLE_SUFFIXES, heading, number, read_table
from fcnlab.data.folder.visits import Visit, visit_of
from fcnlab.errors import InputError

AT_BASELINE = ("DX_bl", "diagnosis_bl", "diagnosis_sc")
COLUMNS = {
    "participant_id": (
        "participant_id", "PTID", "Subject ID", "Subject", "participant", "SUB_ID", "subj_id",
        "patient_id", "ID", "RID",
    ),
    "group": ("group", "Research Group", "DX_bl", "diagnosis", "DX", "DX_GROUP", *AT_BASELINE[1:]),
    "site": ("site", "SITE_ID", "centre", "center"),
    "age": ("age", "AGE_AT_SCAN", "age_bl"),
    "sex": ("sex", "PTGENDER", "gender"),
    "education": ("education", "PTEDUCAT", "education_years", "edu", "education_level"),
    "mmse": ("mmse", "MMSCORE", "MMSE Total Score", "MMSE score", "mmse_bl"),
    "srs": ("srs", "SRS_RAW_TOTAL"),
    "mean_fd": ("mean_fd", "func_mean_fd", "fd_mean"),
    "file": ("file",),
    "visit": ("visit", "VISCODE2", "VISCODE", "session", "session_id"),
    "date": ("Acq Date", "Study Date", "scan_date", "EXAMDATE", "date"),
    "image": ("Image Data ID", "Image ID", "IMAGEUID"),
}  # fmt: skip
NUMERIC = ("age", "education", "mmse", "srs", "mean_fd")
SEXES = {"m": "M", "male": "M", "man": "M", "f": "F", "female": "F", "woman": "F"}
DATE_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y",
    "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%b %d, %Y",
)  # fmt: skip


class Row(NamedTuple):
    """One line of the table."""

    line: int
    #: Its place among the rows, from 0.
    place: int
    key: Key
    #: ``participant_id``, ``group`` and the covariates; None where missing.
    values: dict[str, Any]
    visit: Visit
    image: int | None
    file: str | None
    #: Each diagnosis, the group first, and whether its column speaks of the baseline.
    said: list[tuple[str, bool]]


class Table(NamedTuple):
    """The rows, under each way that their dates can be read; the header; the number of rows."""

    readings: list[list[Row]]
    header: str
    length: int


def find_table(folder: Path, settings: Settings) -> Path:
    """The table that the settings name, or else the folder's one participants table."""
    if settings.table:
        return folder / user_path(settings.table)
    tables = [path for path in sorted(folder.iterdir()) if split_name(path)[1] in TABLE_SUFFIXES]
    named = [path for path in tables if split_name(path)[0].lower() == "participants"]
    if len(named) == 1:
        return named[0]
    likely = [path.name for path in named or tables if not re.search(r"\d{2}", path.stem)]
    cause = "more than one participants table" if named else "no participants.tsv, .csv or .xlsx"
    raise InputError(
        f"The folder has {cause}; its tables are {some(likely) or 'none'}. Name the one with a "
        "column of ids and one of groups." + cure(f'table = "{[*likely, "PATH"][0]}"')
    )


def read_participants(source: Path | pd.DataFrame, settings: Settings, remarks: Remarks) -> Table:
    """The standard columns and the named covariates, in one spelling and as numbers."""
    named = [name for name in settings.covariates if name not in STANDARD[2:]]
    aliases = COLUMNS | {column: (name,) for column, name in settings.columns.items()}
    diagnoses = set(map(heading, COLUMNS["group"] + aliases["group"]))
    if copies := [name for name in named if heading(name) in diagnoses]:
        raise InputError(f"{some(copies)} is the diagnosis, and no covariate. Remove it.")
    aliases |= {name: (name,) for name in named if name not in aliases}
    aliases |= {f"says {name}": (name,) for name in aliases["group"]}

    def remedy(column: str) -> str:
        line = f'columns = {{ {column} = "HEADING" }}'
        return " Correct covariates." if column in named else " Name its heading." + cure(line)

    required = [
        "participant_id",
        *["group"] * (not settings.undiagnosed),
        *settings.columns,
        *named,
    ]
    table = read_table(source, aliases, required, remedy)
    headings, header = table.attrs["headings"], some(filter(None, table.attrs["header"]), 30)
    for column in table.columns.intersection(list(COLUMNS)):
        if heading(headings[column]) != heading(column):
            remarks.note("Read the columns", f"{headings[column]} as {column}")
    files = table.get("file", pd.Series("", table.index))
    table = table.map(lambda cell: re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split())))
    table = table.assign(file=files)
    table = table.mask(table.map(lambda cell: cell.casefold() in MISSING))
    length, table["place"] = len(table), range(len(table))
    for line in (nameless := table.index[table["participant_id"].isna()]):
        remarks.note("Skipped lines of the participants table that have no id", str(line))
    table = table.drop(index=nameless).dropna(axis="columns", how="all")
    if table.empty or not ("group" in table or settings.undiagnosed):
        raise InputError("No row has both an id and a group. Fill them in.")
    for column in table.columns.intersection(["group", "site"]):
        table[column] = _one_spelling(table[column])
    table["group"] = table.get("group")
    for column in table.columns.intersection(["sex", *NUMERIC, *named]):
        values = _covariate(table[column], column, headings[column])
        for cell in table[column][values.isna()].dropna().unique():
            remarks.note(f"Took as missing these values of {column}", cell)
        table[column] = values
    kept = [column for column in (*STANDARD, *named) if column in table]
    table = table.sort_values([column for column in [*NUMERIC, *STANDARD] if column in table])
    rows = list(_rows(table, kept))
    spelled = pd.Series({row.values["participant_id"].casefold(): row.key for row in rows})
    if len(alike := spelled.index[spelled.duplicated(keep=False)]):
        raise InputError(f"The ids {some(alike)} may be one person. Respell or merge them.")
    dates = _dates(table["date"], remarks) if "date" in table else []
    readings = [[r._replace(visit=r.visit._replace(day=d[r.line])) for r in rows] for d in dates]
    return Table(readings or [rows], header, length)


def _rows(table: pd.DataFrame, kept: list[str]) -> Iterator[Row]:
    stages, known = set(table["group"].dropna().map(stage)), set(STAGES.values())
    at_baseline = {c: c.removeprefix("says ") in AT_BASELINE for c in table.filter(like="says ")}
    for line, cells in table.astype(object).where(table.notna(), None).to_dict("index").items():
        person, group = without_visit(written := cells["participant_id"]), cells["group"]
        # Another column can contradict the group only in words that both columns share.
        shared = stages | (known if group and stage(group) in known else set())
        said = [
            (cells[column], at) for column, at in at_baseline.items() if group and cells[column]
        ]
        said[1:] = [(dx, at) for dx, at in said[1:] if stage(dx) in shared and number(dx) is None]
        image = re.search(r"\d+", cells.get("image") or "")
        yield Row(
            line,
            cells["place"],
            person_key(written),
            {column: cells[column] for column in kept} | {"participant_id": person},
            visit_of(cells.get("visit") or written[len(person) :]),
            int(image[0]) if image else None,
            cells.get("file"),
            [(group, said[0][1]), *said[1:]] if said else [],
        )


def _one_spelling(names: pd.Series) -> pd.Series:
    """Give names that differ only in case or leading zeros their commonest spelling."""
    names = names.str.replace(r"^0+(?=\d+$)", "", regex=True)
    return names.groupby(names.str.casefold()).transform(lambda same: same.mode()[0])


def _covariate(cells: pd.Series, column: str, name: str) -> pd.Series:
    if column == "sex":
        codes = {"1": "M", "2": "F"} if heading(name) == "ptgender" else {}
        return cells.str.casefold().map(SEXES | codes)
    values = cells.map(number, na_action="ignore").astype(float)
    if column in NUMERIC:
        return values.where(values.between(0, 10**4))
    is_numeric = values.count() > cells.count() / 2
    return values.where(values.abs() < 1e100) if is_numeric else _one_spelling(cells)


def _dates(cells: pd.Series, remarks: Remarks) -> list[pd.Series]:
    """Each reading that leaves fewest dates unread, with None for those."""
    days = cells.str.replace(r"[ T]\d+:.*", "", regex=True)
    readings = [pd.to_datetime(days, format=form, errors="coerce") for form in DATE_FORMATS]
    if (most := max(dates.count() for dates in readings)) < days.count():
        remarks.note("Some dates cannot be read. Write them all as YYYY-MM-DD.")
    return [d.astype(object).where(d.notna(), None) for d in readings if d.count() == most > 0]
