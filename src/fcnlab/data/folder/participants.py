"""The table of people: their visits, groups and covariates."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fcnlab.data.cohort import STANDARD
from fcnlab.data.folder.files import cure, some, split_name, user_path
from fcnlab.data.folder.groups import STAGES, stage
from fcnlab.data.folder.names import Key, person_key, without_visit
from fcnlab.data.folder.remarks import Remarks
from fcnlab.data.folder.sessions import read_sessions, with_sessions
from fcnlab.data.folder.settings import Settings
from fcnlab.data.folder.tables import TABLE_SUFFIXES, heading, number, read_table
from fcnlab.data.folder.values import (
    NUMERIC,
    covariate,
    decoded,
    is_baseline_age,
    one_spelling,
    read_dates,
    tidy,
    years_since_baseline,
)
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
    "date": ("Acq Date", "Study Date", "scan_date", "EXAMDATE", "date", "acq_time"),
    "image": ("Image Data ID", "Image ID", "IMAGEUID"),
}  # fmt: skip
#: ADNIMERGE's columns from which the time since the baseline follows.
SINCE_BASELINE = {"years": ("Years_bl",), "start": ("EXAMDATE_bl",)}


class Row(NamedTuple):
    """One line of the table."""

    line: int
    #: Its place among the table's rows, from 0. A person's sessions share it.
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
    tables = [path for path in tables if not re.match(r"(?i)\.|~\$|cohort\.toml", path.name)]
    named = [path for path in tables if split_name(path)[0].lower() == "participants"]
    if len(named) == 1:
        return named[0]
    likely = [path.name for path in named or tables if not re.search(r"\d{2}", path.stem)]
    cause = "more than one participants table" if named else "no participants.tsv, .csv or .xlsx"
    raise InputError(
        f"The folder has {cause}; its tables are {some(likely) or 'none'}. Name the one with a "
        "column of ids and one of groups." + cure(f'table = "{[*likely, "PATH"][0]}"')
    )


def standard_name(name: str, columns: Mapping[str, str] | None = None) -> str:
    """The standard covariate that a heading is read as, such as ``site`` for ``SITE_ID``.

    Any other heading is returned as it is. ``columns`` is the setting of that name, which a
    cohort keeps in ``cohort.settings``.
    """
    stated = {heading(own): column for column, own in (columns or {}).items()}
    usual = {heading(alias): column for column in STANDARD[2:] for alias in COLUMNS[column]}
    return column if (column := (usual | stated).get(heading(name), "")) in STANDARD[2:] else name


def read_participants(
    source: Path | pd.DataFrame, settings: Settings, remarks: Remarks, folder: Path | None = None
) -> Table:
    """The standard columns and the named covariates, with any sessions tables below ``folder``."""
    table, headings, header = _read_cells(source, settings, folder)
    length = table["place"].nunique()
    for line in table["line"][nameless := table["participant_id"].isna()]:
        remarks.note("Skipped lines of the participants table that have no id", str(line))
    says = next((column for column in table if column.startswith("says ")), "")
    headings["group"] = headings.get(says, "group")
    table = _decoded(table[~nameless], headings, settings)
    table["group"] = one_spelling(table[says]) if says and table[says].count() else None
    if table.empty or not (table["group"].count() or settings.undiagnosed):
        raise InputError("No row has both an id and a group. Fill them in.")
    for column in table.columns.intersection(list(COLUMNS)):
        if heading(headings.get(column, column)) != heading(column):
            remarks.note("Read the columns", f"{headings[column]} as {column}")
    table = table.drop(columns=[c for c in STANDARD[2:] if c in table and not table[c].count()])
    kept = {column: column for column in STANDARD if column in table}
    for name in (column.removeprefix("named ") for column in table.filter(regex="^named ")):
        standard = standard_name(name, settings.columns)
        if standard == name or headings.get(standard) != headings[f"named {name}"]:
            kept[name] = f"named {name}"
    for column in table.columns.intersection([*list(kept.values())[2:], "years"]):
        if table[column].count():
            table[column] = covariate(table[column], headings[column], remarks)
    table = table.sort_values([column for column in [*NUMERIC, *STANDARD] if column in kept])
    table["visit"] = table["visit"].astype(object).fillna("").map(visit_of)
    spelled = table.assign(id=table["participant_id"].str.casefold()).drop_duplicates("id")
    if len(alike := spelled["id"][spelled["key"].duplicated(keep=False)]):
        raise InputError(f"The ids {some(alike)} may be one person. Respell or merge them.")
    tables = [table.assign(**dates) for dates in read_dates(table, remarks)]
    if is_baseline_age(table, headings) and years_since_baseline(tables[0]).any():
        remarks.note(f"Took {headings['age']} as the age at baseline, and added the time since.")
        tables = [each.assign(age=each["age"] + years_since_baseline(each)) for each in tables]
    return Table([list(_rows(each, kept)) for each in tables], header, length)


def _read_cells(
    source: Path | pd.DataFrame, settings: Settings, folder: Path | None
) -> tuple[pd.DataFrame, dict[str, str], str]:
    """Each person's rows and sessions as text, each column's heading, and the whole header.

    A column of diagnoses is called ``says HEADING``, and a further covariate ``named HEADING``.
    """
    aliases = COLUMNS | SINCE_BASELINE | {c: (name,) for c, name in settings.columns.items()}
    diagnoses = set(map(heading, COLUMNS["group"] + aliases["group"]))
    if copies := [name for name in settings.covariates if heading(name) in diagnoses]:
        raise InputError(f"{some(copies)} is the diagnosis, and no covariate. Remove it.")
    required = ["participant_id", *["group"] * (not settings.undiagnosed), *settings.columns]
    seen = set(map(heading, STANDARD))
    for name in settings.covariates:
        if heading(name) not in seen:
            seen.add(heading(name))
            aliases[f"named {name}"] = (name,)
            required += [f"named {name}"] * (standard_name(name, settings.columns) == name)
    aliases |= {f"says {name}": (name,) for name in aliases["group"]}

    def remedy(column: str) -> str:
        line = f'columns = {{ {column} = "HEADING" }}'
        return " Name its heading." + cure(line) if column in COLUMNS else " Correct covariates."

    sessions = read_sessions(folder, source, aliases)
    required = [column for column in required if column == required[0] or column not in sessions]
    table = read_table(source, aliases, required, remedy)
    own, header = table.attrs.pop("headings"), some(filter(None, table.attrs.pop("header")), 30)
    table = table.apply(tidy).assign(line=table.index, place=range(len(table)))
    written = table["participant_id"].fillna("")
    in_id = written.map(lambda cell: cell[len(without_visit(cell)) :] or None)
    table["participant_id"] = written.map(without_visit).mask(written == "")
    table = table.assign(
        key=written.map(person_key), visit=table.get("visit", in_id).combine_first(in_id)
    )
    if len(sessions):
        at_baseline = heading(own.get("group", "DX_bl")) in map(heading, AT_BASELINE)
        columns = table.columns.union(sessions.columns, sort=False)
        table = pd.DataFrame(with_sessions(table, sessions, at_baseline), columns=columns)
    return table, own | sessions.attrs["headings"], header


def _decoded(table: pd.DataFrame, headings: dict[str, str], settings: Settings) -> pd.DataFrame:
    """Apply ``codes``, whose keys are standard names or headings, to diagnoses and covariates."""
    columns = [c for c in table if c in STANDARD[2:] or c.startswith(("says ", "named "))]
    for name, codes in settings.codes.items():
        meant = {heading(name), heading(headings.get(standard_name(name), name))}
        if not (coded := [column for column in columns if heading(headings[column]) in meant]):
            raise InputError(
                f"codes has {name}, which is neither the group nor a covariate of the table. "
                "Correct it, or add it to covariates."
            )
        table = table.assign(**{column: decoded(table[column], codes) for column in coded})
    return table


def _rows(table: pd.DataFrame, kept: dict[str, str]) -> Iterator[Row]:
    spellings = {group.casefold(): group for group in table["group"].dropna()}
    stages, known = set(map(stage, spellings)), set(STAGES.values())
    at_baseline = {c: c.removeprefix("says ") in AT_BASELINE for c in table.filter(regex="^says ")}
    for cells in table.astype(object).where(table.notna(), None).to_dict("records"):
        group = cells["group"]
        # Another column can contradict the group only in words that both columns share.
        shared = stages | (known if group and stage(group) in known else set())
        said = [
            (spellings.get(cells[column].casefold(), cells[column]), at)
            for column, at in at_baseline.items()
            if group and cells[column]
        ]
        said[1:] = [(dx, at) for dx, at in said[1:] if stage(dx) in shared and number(dx) is None]
        image = re.search(r"\d+", cells.get("image") or "")
        yield Row(
            cells["line"],
            cells["place"],
            cells["key"],
            {name: cells[column] for name, column in kept.items()},
            cells["visit"]._replace(day=cells["date"]),
            int(image[0]) if image else None,
            cells.get("file"),
            [(group, said[0][1]), *said[1:]] if said else [],
        )
