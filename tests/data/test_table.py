"""The values of the participants table, sessions tables, and what a cohort records of them."""

import json

import numpy as np
import pandas as pd
import pytest

from fcnlab.cli import main
from fcnlab.data import check_cohort, load_atlas, load_cohort, make_cohort, standard_name
from fcnlab.errors import InputError
from tests.data.study import save_npy, write_study


def table_of(folder, name="participants.tsv", **columns):
    people = {"participant_id": ["P1", "P2", "P3", "P4"], "group": ["CN", "MCI"] * 2} | columns
    table = pd.DataFrame({key: cells for key, cells in people.items() if cells is not None})
    table.to_csv(folder / name, sep="\t", index=False)


def rows(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace(" ", "\n").replace(",", "\t"))


def scanned_at(folder, **visits):
    for person, visit in visits.items():
        (folder / f"{person}.npy").rename(folder / f"{person}_{visit}.npy")


def test_none_and_a_dash_are_levels_of_text_and_missing_among_numbers(folder):
    drug, amyloid = ["none", "donepezil", "None", "none"], ["+", "-", "-", "n/a"]
    table_of(folder, drug=drug, amyloid=amyloid, dose=["-", "-", "none", 5], site=["-", "A"] * 2)
    people = load_cohort(folder, covariates=["drug", "amyloid", "dose"]).participants
    assert people["drug"].tolist() == ["none", "donepezil", "none", "none"]
    assert people["amyloid"].fillna("").tolist() == ["+", "-", "-", ""]
    assert people["dose"].fillna(-1).tolist() == [-1, -1, -1, 5]
    assert people["site"].tolist() == ["-", "A"] * 2


@pytest.mark.parametrize(
    ("groups", "keywords", "labels"),
    [
        ("+ - - +", {"patients": "+"}, [1, 0, 0, 1]),
        ("None MCI MCI None", {"controls": "none"}, [0, 1, 1, 0]),
        ("CN MCI - CN", {}, [0, 1, 0]),
        ("CN - - CN", {"undiagnosed": True}, [0, -1, -1, 0]),
    ],
)
def test_a_group_may_be_called_none(groups, keywords, labels, folder):
    table_of(folder, group=groups.split())
    assert load_cohort(folder, **keywords).labels.tolist() == labels


ADNIMERGE = pd.DataFrame(
    {
        "PTID": ["P1", "P1", "P2", "P2"],
        "VISCODE": ["bl", "m72"] * 2,
        "DX": ["CN", "CN", "MCI", "MCI"],
        "AGE": [70, 70, 80, 80],
        "EXAMDATE": ["2006-01-01", "2012-07-01", "2007-01-01", "2013-01-01"],
        "EXAMDATE_bl": ["2006-01-01"] * 2 + ["2007-01-01"] * 2,
        "Years_bl": [0, 6.5, 0, 6],
    }
)
TRIMMED = ADNIMERGE.drop(columns=["Years_bl", "EXAMDATE_bl"])


@pytest.mark.parametrize(
    ("table", "age"),
    [
        (ADNIMERGE, 76.5),
        (ADNIMERGE.iloc[1:3], 76.5),
        (ADNIMERGE.iloc[1:3].drop(columns="Years_bl"), 76.5),
        (TRIMMED, 76.5),
        (TRIMMED[::-1].rename(columns=str.lower), 76.5),
        (TRIMMED.drop(columns="EXAMDATE"), 76),
        (TRIMMED.iloc[1:3].rename(columns={"AGE": "age_bl"}), 76),
        (ADNIMERGE.assign(AGE=[70, 77, 80, 86]), 77),
        (ADNIMERGE.rename(columns={"AGE": "AGE_AT_SCAN"}), 70),
    ],
)
def test_the_age_is_that_at_the_scan(table, age, folder):
    scanned_at(folder, P1="m72", P2="bl")
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)
    assert load_cohort(folder).participants["age"].tolist() == pytest.approx([age, 80], abs=0.01)


def test_sex_as_numbers_gets_the_line_that_states_it(folder):
    table_of(folder, SEX=[1, 2.0, 2, None])
    cohort = load_cohort(folder)
    [line] = [note.splitlines()[-1] for note in cohort.notes if "codes" in note]
    assert "sex" not in cohort.participants
    (folder / "cohort.toml").write_text(line)
    assert load_cohort(folder).participants["sex"].fillna("").tolist() == ["M", "F", "F", ""]


def test_codes_serve_the_group_and_any_covariate(folder):
    table_of(folder, group=None, DX_GROUP=[2, 1, 2, 1], SITE_ID=[1, 1, 2, 2], iq=[99, 999, 1, 2])
    codes = {"group": {1: "autism", 2: "TD"}, "site_id": {2: "Leuven"}, "IQ": {999: ""}}
    cohort = load_cohort(folder, codes=codes, covariates="iq")
    assert cohort.labels.tolist() == [0, 1, 0, 1]
    assert cohort.participants.iloc[1:3, 1:].fillna(0).to_numpy().tolist() == [
        ["autism", "1", 0],
        ["TD", "Leuven", 1],
    ]
    for wrong in ({"hand": {1: "L"}}, {"participant_id": {"P1": "P9"}}, {"sex": "M"}):
        with pytest.raises(InputError, match=r"codes (has|must)"):
            load_cohort(folder, codes=wrong)


@pytest.mark.parametrize("key", ["covariates", "more_covariates"])
@pytest.mark.parametrize("asked", ["SITE", "site_id", "SITE_ID", "Age", "Sex", "PTGENDER"])
def test_a_standard_column_is_never_read_twice(key, asked, folder):
    table_of(folder, SITE_ID=[2, 2, 41, 130], AGE=[70, 71, 72, 73], PTGENDER=[1, 2, 1, 2])
    cohort = load_cohort(folder, **{key: [asked]})
    assert cohort.digest == load_cohort(folder).digest
    assert standard_name(asked) in cohort.participants


def test_other_columns_keep_their_names(folder):
    table_of(folder, Hospital=[1, 1, 2, 2], age=[70] * 4, age_bl=[60] * 4, date=[1, 2, 3, 4])
    asked = ["hospital", "age_bl", "date", "DATE"]
    cohort = load_cohort(folder, columns={"site": "Hospital"}, covariates=asked)
    assert list(cohort.participants)[2:] == ["site", "age", "age_bl", "date"]
    assert standard_name("HOSPITAL", cohort.settings["columns"]) == "site"
    assert [standard_name(name) for name in ("APOE4", "DX")] == ["APOE4", "DX"]


@pytest.mark.parametrize(
    ("participants", "scanned", "group"),
    [
        ("diagnosis_sc CN", "ses-M060", "MCI"),
        ("diagnosis_sc CN", "ses-M000", "CN"),
        ("diagnosis CN", "ses-M060", "MCI"),
        ("sex M", "ses-M060", "MCI"),
        ("diagnosis_sc,file CN,P1_ses-M060.npy", "ses-M060", "MCI"),
        ("group,file CN,P1_ses-M060.npy", "ses-M060", "CN"),
        ("diagnosis,session CN,ses-M000", "ses-M060", "MCI"),
        ("group CN", "ses-M060", "disagree"),
        ("diagnosis_sc CN", "rest", "disagree"),
        ("diagnosis_sc CN", "ses-M072", "no row from the time"),
    ],
)
@pytest.mark.parametrize("shared", [False, True])
def test_a_sessions_table_is_part_of_the_table(participants, scanned, group, shared, folder):
    header, first = participants.split()
    others = [f"P{n},{dx}" + "," * header.count(",") for n, dx in ((2, "CN"), (3, "MCI"))]
    rows(folder / "participants.tsv", " ".join([f"id,{header} P1,{first}", *others]))
    visits = {"P1": ["ses-M000,CN,70", "ses-M060,MCI,75"], "P2": ["1,CN,1"], "P3": ["1,MCI,1"]}
    if shared:
        lines = " ".join(f"{person},{line}" for person in visits for line in visits[person])
        rows(folder / "sessions.tsv", f"participant_id,session_id,diagnosis,age {lines}")
    for person in [] if shared else visits:
        lines = " ".join(visits[person])
        rows(folder / person / f"{person}_sessions.tsv", f"session_id,diagnosis,age {lines}")
    scanned_at(folder, P1=scanned)
    if group not in ("CN", "MCI"):
        with pytest.raises(InputError, match=group):
            load_cohort(folder)
        return
    person = load_cohort(folder).participants.iloc[0]
    assert person["group"] == group
    if header != "group,file":
        assert person["age"] == (70 if scanned == "ses-M000" else 75)


def test_empty_columns_and_other_peoples_sessions_change_nothing(folder):
    table_of(folder)
    plain = load_cohort(folder).digest
    table_of(folder, sex=[None] * 4, visit=[None] * 4, date=[None] * 4)
    rows(folder / "P9" / "P9_sessions.tsv", "session_id,site,age ses-1,n/a,n/a")
    assert load_cohort(folder, codes={"sex": {1: "M"}}).digest == plain


def test_the_times_in_a_sessions_table_order_the_scans(folder, four):
    table_of(folder)
    scanned_at(folder, P1="ses-b")
    np.save(folder / "P1_ses-a.npy", four.series[0][::-1])
    times = "session_id,acq_time ses-a,2021-03-01T10:00:00 ses-b,2019-03-01T09:30:00"
    rows(folder / "P1" / "P1_sessions.tsv", times)
    np.testing.assert_array_equal(load_cohort(folder).series[0], four.series[0])


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("groups", [("-1", "1"), ("-", "+"), ("=a", "'b"), ("@home", 'a, "b"')])
def test_the_list_reads_back_the_same(groups, suffix, tmp_path, forty, capsys):
    folder = write_study(tmp_path / "study", forty, save_npy, "-scans/{}_task-rest.npy")
    (folder / "-scans/P9_task-rest.npy").rename(folder / "P9_task-nback.npy")
    table = forty.participants.drop(columns="group").assign(
        Type=np.take(groups, forty.labels), wave="bl", tau=["-", "+"] * 20, z=np.arange(40) - 9.5
    )
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)
    (folder / "cohort.toml").write_text(
        f'controls = {json.dumps(groups[0])}\ncovariates = ["tau", "z"]\n'
        'columns = { group = "Type", visit = "wave" }'
    )
    listing = tmp_path / f"list.{suffix}"
    assert main(["check", str(folder), "--list", str(listing)]) == 0
    first, again = load_cohort(folder), load_cohort(folder, table=str(listing))
    assert set(first.participants["group"]) == set(groups) and len(first) == 39
    assert again.digest == first.digest


def test_a_cohort_records_its_settings_without_paths_or_ids(folder, four):
    table_of(folder, "P2 onwards.tsv", sex=[1, 2, 1, 2])
    load_atlas().table.to_csv(folder / "regions.csv", index=False)
    (folder / "cohort.toml").write_text(
        'name = "Memory clinic"\nids_are_distinct = true\natlas = "regions.csv"\n'
        'codes = { sex = { 1 = "M", 2 = "F" } }\npatients = "MCI"'
    )
    cohort = load_cohort(str(folder), table=folder / "P2 onwards.tsv")
    assert (cohort.name, cohort.ids_are_distinct) == ("Memory clinic", True)
    assert (
        cohort.settings
        == json.loads(json.dumps(cohort.settings))
        == {
            "name": "Memory clinic",
            "ids_are_distinct": True,
            "patients": ["MCI"],
            "table": "ID onwards.tsv",
            "codes": {"sex": {"1": "M", "2": "F"}},
            "atlas": "regions.csv",
        }
    )
    made = make_cohort(four.series, four.participants, name="Pilot", atlas=load_atlas("aal90"))
    assert (made.name, made.ids_are_distinct) == ("Pilot", False)
    assert made.settings == {"name": "Pilot", "atlas": "aal90"}
    assert load_cohort("simulated", max_fd=0.2).settings == {"max_fd": 0.2}


def test_every_key_of_release_0c8bb10_still_opens(folder, four):
    table_of(folder, "people.tsv", group=None, Type=[1, 2, 1, 2], APOE4=[0, 1, 2, 0], mean_fd=0.1)
    (folder / "cohort.toml").write_text(
        'patients = [2]\ncontrols = ["1"]\ncovariates = ["APOE4", "site"]\nundiagnosed = false\n'
        'max_fd = 0.2\ntable = "people.tsv"\ncolumns = { group = "Type" }\nfiles = "*.npy"\n'
        'variable = "ts"\natlas = "aal90"\nregions = "1-90"\nregions_in = "columns"\n'
        'matrices = "r"\ntr = 3.0\npreset = "hf-braingnn"'
    )
    cohort = load_cohort(folder)
    assert (cohort.labels.tolist(), cohort.covariates, cohort.tr) == ([0, 1, 0, 1], ("APOE4",), 3)
    np.testing.assert_array_equal(cohort.series[3], four.series[3][:, :90])


def test_a_hidden_file_is_not_offered_as_the_table(folder):
    (folder / "participants.tsv").rename(folder / "people.tsv")
    for name in ("._people.tsv", "~$people.xlsx", "cohort.toml.txt"):
        (folder / name).touch()
    [error] = check_cohort(folder).errors
    assert "its tables are people.tsv." in error and 'table = "people.tsv"' in error
