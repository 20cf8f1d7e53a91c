"""A file, a row and a diagnosis are chosen on evidence, or the run stops."""

import numpy as np
import pandas as pd
import pytest

from fcnlab.cli import main
from fcnlab.data import check_cohort, load_cohort
from fcnlab.data.folder.groups import agree
from fcnlab.errors import InputError

DISAGREE, NO_ORDER = "disagree on the diagnosis", "say which came first"
OTHER_TIME = "no row from the time"


@pytest.fixture
def study(tmp_path, forty):
    """Writes a table, and a different scan under each name; returns the scans by name."""

    def write(table, names):
        (tmp_path / "participants.csv").write_text(table.replace(" ", "\n"))
        scans = dict(zip(names.split(), forty.series, strict=False))
        for name, scan in scans.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            np.save(tmp_path / f"{name}.npy", scan)
        return scans

    return write


#: A's rows and files, and the file and group that are right, or the cause of the stop.
ONE_PERSON = [
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A_2019-05-20", ("A_2019-05-20", "MCI")),
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A_20141201", ("A_20141201", "CN")),
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A_2019-06-20", OTHER_TIME),
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A", DISAGREE),
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A S2_A", DISAGREE),
    ("group,date CN,2015-01-10 MCI,2019-03-01", "A_run-1 A_run-2", DISAGREE),
    ("group,session CN,ses-d0000 MCI,ses-d2400", "A_ses-d2430 A_ses-d3100", OTHER_TIME),
    ("group,session CN,ses-d0000 MCI,ses-d2400", "A_ses-d2400 A_ses-d3100", ("A_ses-d2400", "MCI")),
    ("group,visit CN,bl MCI,m48", "A_ses-M054 A_ses-M072", OTHER_TIME),
    ("group,visit CN,bl MCI,m48", "A_y3 A_y4", DISAGREE),
    ("group,visit CN,1 MCI,2", "A_ses-3 A_ses-4", OTHER_TIME),
    ("group,visit CN,bl", "A_m24", OTHER_TIME),
    ("group,visit CN,bl", "A_run-2", ("A_run-2", "CN")),
    ("DX_bl CN", "A_ses-M060", OTHER_TIME),
    ("DX_bl CN", "A_sc", ("A_sc", "CN")),
    ("group CN", "A_ses-M060", ("A_ses-M060", "CN")),
    ("DX_bl,DX,date CN,MCI,2015-01-10 CN,MCI,2019-03-01", "A_2015-01-10", DISAGREE),
    ("group CN", "A_ses-15012015 A_ses-03022016", NO_ORDER),
    ("group CN", "A_ses-150115 A_ses-030216", NO_ORDER),
    ("group CN", "A_visit1501 A_visit0302", NO_ORDER),
    ("group CN", "A_ses-d15012015 A_ses-d03022016", NO_ORDER),
    ("group CN", "A_ses-20150115 A_ses-20160203", ("A_ses-20150115", "CN")),
    ("group,session MCI,ses-15012015 CN,ses-03022014", "A_ses-15012015", ("A_ses-15012015", "MCI")),
    ("group,date MCI,2015-01-10 EMCI,2019-03-01", "A", ("A", "MCI")),
    ("group,date LMCI,2015-01-10 EMCI,2019-03-01", "A", ("A", "LMCI")),
    ("group,date CN,03/01/2015 MCI,03/09/2015", "A_2015-03-08", "day-first or month-first"),
    ("group,visit,date CN,v11,2013-01-01 MCI,init,2018-01-01", "A_init A_v11", ("A_v11", "CN")),
    ("group,visit,date MCI,1,2020-01-01 CN,2,2019-01-01", "A_ses-1 A_ses-2", ("A_ses-2", "CN")),
    (
        "group,visit,date MCI,late,2020-01-01 CN,early,2019-01-01",
        "A_late A_early",
        ("A_early", "CN"),
    ),
    ("group,IMAGEUID,date MCI,70,2020-01-01 CN,80,2019-01-01", "A_I70", ("A_I70", "MCI")),
    ("group,IMAGEUID,date MCI,70,2020-01-01 CN,80,2019-01-01", "A_I70 A_I80", ("A_I80", "CN")),
    ("group CN", "A_m12_2011-01-01 A_bl_2012-01-01", ("A_m12_2011-01-01", "CN")),
    ("group CN", "A_ses-bl A_ses-1yr", NO_ORDER),
    ("group CN", "pre/A postop/A", NO_ORDER),
    ("DX_bl,DX,VISCODE CN,MCI,bl CN,MCI,m24", "A_bl", ("A_bl", "CN")),
    ("DX_bl,DX,VISCODE CN,CN,bl CN,MCI,m24", "A_ses-M024", ("A_ses-M024", "MCI")),
    ("DX_bl,DX,VISCODE CN,CN,bl CN,MCI,m24 CN,,m30", "A_m30", DISAGREE),
    ("DX_bl,DX,VISCODE EMCI,MCI,bl EMCI,MCI,m24", "A_m24", ("A_m24", "EMCI")),
    ("DX_bl,DX,VISCODE CN,CN,bl CN,MCI,m24", "A", DISAGREE),
    ("DX_bl,DX CN,MCI", "A", DISAGREE),
    ("group,diagnosis CN,MCI", "A", DISAGREE),
    ("group,DX_GROUP CN,1", "A", ("A", "CN")),
]


@pytest.mark.parametrize(("rows", "names", "expected"), ONE_PERSON)
def test_the_scan_and_diagnosis_follow_the_evidence(rows, names, expected, study, tmp_path):
    header, *lines = rows.split()
    blanks = "," * header.count(",")
    table = " ".join([f"id,{header}", *(f"A,{x}" for x in lines), f"B,CN{blanks} C,MCI{blanks}"])
    scans = study(table, f"{names} B C")
    patients = [group for group in ("MCI", "EMCI", "LMCI") if f",{group}" in table]
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            load_cohort(tmp_path, patients=patients)
        return
    cohort = load_cohort(tmp_path, patients=patients)
    np.testing.assert_array_equal(cohort.series[0], scans[expected[0]])
    assert cohort.participants["group"][0] == expected[1]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("EMCI", "MCI", True),
        ("SMC", "NL", True),
        ("AD", "MCI to Dementia", True),
        ("EMCI", "LMCI", False),
        ("CN", "MCI", False),
        ("CN+", "CN-", False),
    ],
)
def test_a_finer_name_is_no_disagreement(one, other, same):
    assert agree(one, other) == agree(other, one) == same


def test_a_diagnosis_from_another_time_stops_until_it_is_confirmed(study, tmp_path):
    study("id,group,date A,CN,2006-01-01 B,MCI,2012-01-01", "A_2012-01-02 B_2012-01-02")
    report = check_cohort(tmp_path)
    assert report.matching["doubt"].str.contains(OTHER_TIME).tolist() == [True, False]
    assert report.errors[0].endswith("In: A_2012-01-02.npy")
    report.matching.to_csv(tmp_path / "list.csv", index=False)
    assert load_cohort(tmp_path, table="list.csv").labels.tolist() == [0, 1]


def test_times_that_cannot_be_compared_are_named(study, tmp_path):
    study("id,group,date A,CN,2006-01-01 B,MCI,2012-01-01", "A_m24 B")
    assert any(note.endswith("earliest was used for: A.") for note in load_cohort(tmp_path).notes)


@pytest.mark.parametrize(
    ("ids", "names", "cause"),
    [
        ("1 2 4 5", "Subject001 Subject002 Subject003 Subject004", "numbered in turn"),
        ("1 2 3 4", "ROI_Subject001_Condition001 ROI_Subject002_Condition001", "in turn"),
        ("1 2 3 4 5 6", "dummy_1 ts_2 ts_3 ts_4 ts_5 ts_6", "Only a short number"),
        ("1 2", "1_1 1_2 2_1 2_2", "more than one id"),
    ],
)
def test_a_number_is_not_always_an_id(ids, names, cause, study, tmp_path):
    rows = (f"{who},{('CN', 'MCI')[place % 2]}" for place, who in enumerate(ids.split()))
    study(" ".join(["id,group", *rows]), names)
    with pytest.raises(InputError, match=cause):
        load_cohort(tmp_path)


def test_a_doubt_that_the_list_leaves_open_still_stops(study, tmp_path):
    study("id,group 1,CN 2,MCI 3,CN 4,MCI 5,CN 6,MCI", "dummy_1 ts_2 ts_3 ts_4 ts_5 ts_6")
    check_cohort(tmp_path).matching.to_csv(tmp_path / "list.csv", index=False)
    with pytest.raises(InputError, match="Only a short number"):
        load_cohort(tmp_path, table="list.csv")


def test_ids_that_look_like_an_atlas_or_a_visit(study, tmp_path):
    scans = study("id,group CC110033,CN V02,MCI", "sub-CC110033_rest V02_rest")
    np.testing.assert_array_equal(load_cohort(tmp_path).series[1], scans["V02_rest"])


def test_what_is_not_needed_cannot_stop_a_run(study, tmp_path):
    names = "A_bl A_m06 B_bl C_x C_y A_vs_B"
    scans = study("id,group A,CN B,MCI C,AD D,CN", names)
    (tmp_path / "A_m06.npy").write_text("cut off")
    (tmp_path / "B_bl.txt").write_text("a damaged twin")
    for person in "ABD":
        (tmp_path / f"{person}_notes.csv").write_text("rating,3\n")
    cohort = load_cohort(tmp_path, patients="MCI")
    np.testing.assert_array_equal(cohort.series[1], scans["B_bl"])
    assert set(cohort.exclusions) == {"A_m06.npy", "C", "D"}
    assert "A_notes.csv and 2 more" in " ".join(cohort.notes)


def test_a_damaged_first_visit_does_not_give_way_to_the_second(study, tmp_path):
    study("id,group A,CN B,MCI", "A_m06 B_bl")
    (tmp_path / "A_bl.csv").write_text("cut off")
    with pytest.raises(InputError, match=r"In: A_bl\.csv"):
        load_cohort(tmp_path)


def test_a_task_does_not_stand_in_for_a_missing_resting_scan(study, tmp_path):
    study("id,group A,CN B,MCI C,MCI", "A_task-rest B_task-rest C_task-nback")
    assert load_cohort(tmp_path).exclusions == {"C": "no scan was found"}


def test_a_stated_file_ends_inference_for_that_person(study, tmp_path):
    scans = study(r"id,group,file A,CN,x\1.npy B,MCI, C,MCI,B_copy.npy", "x/1 A B B_copy")
    for loaded, name in zip(load_cohort(tmp_path).series, ["x/1", "B", "B_copy"], strict=True):
        np.testing.assert_array_equal(loaded, scans[name])


def test_the_list_marks_doubts_and_can_be_corrected_and_used(study, tmp_path, capsys):
    table = "id,group,age A,CN,70 B,MCI,71 C,CN,72 C,MCI,73 D,MCI,74"
    scans, listing = study(table, "A_first A_second B C"), tmp_path / "list.tsv"
    assert main(["check", str(tmp_path), "--list", str(listing)]) == 1
    listed = pd.read_csv(listing, sep="\t", na_filter=False)
    assert listed["file"].tolist() == ["", "B.npy", "C.npy", ""]
    assert listed["doubt"].astype(bool).tolist() == [True, False, True, False]
    assert "A_second.npy" in listed["doubt"][0] and listed["group"][2] == "CN or MCI"
    with pytest.raises(InputError):
        load_cohort(tmp_path, table="list.tsv")

    listed.loc[0, "file"], listed.loc[2, "group"] = "A_second.npy", "CN"
    listed.to_csv(listing, sep="\t", index=False)
    cohort = load_cohort(tmp_path, table="list.tsv")
    np.testing.assert_array_equal(cohort.series[0], scans["A_second"])
    assert list(cohort.participants) == ["participant_id", "group", "age"]
    assert main(["check", str(tmp_path), "--list", str(listing)]) == 1
    assert "needs a new file" in capsys.readouterr().err
    assert listing.read_text() == listed.to_csv(sep="\t", index=False)


def test_a_named_table_with_its_own_headings(study, tmp_path):
    study("x", "7001/ts 7002/ts")
    rows = "Scan No.,Type,Diagnosis,APOE4,Age (y)\n7001,Control,None,0,70\n7002,Case,296.2,2,71\n"
    (tmp_path / "participants.csv").rename(tmp_path / "subjects.csv").write_text(rows)
    with pytest.raises(InputError, match=r'table = "subjects\.csv"'):
        load_cohort(tmp_path)
    with pytest.raises(InputError, match=r"(?s)are Scan No\., Type, Diag.*participant_id = "):
        load_cohort(tmp_path, table="subjects.csv")
    stated = {"table": "subjects.csv", "columns": {"participant_id": "Scan No.", "group": "Type"}}
    cohort = load_cohort(tmp_path, covariates=["APOE4"], **stated)
    assert cohort.visible.to_dict("list") == {
        "participant_id": ["7001", "7002"],
        "age": [70, 71],
        "APOE4": [0, 2],
    }
    with pytest.raises(InputError, match="is the diagnosis"):
        load_cohort(tmp_path, covariates=["diagnosis"], **stated)


def test_a_refusal_does_not_guess_which_code_is_the_patients(study, tmp_path):
    study("id,group A,1 B,2", "A B")
    with pytest.raises(InputError, match=r'patients = \["GROUP"\]\s+controls = \["GROUP"\]'):
        load_cohort(tmp_path)


def test_a_refusal_lists_the_kinds_of_file_that_it_found(study, tmp_path):
    study("id,group A,CN B,MCI", "")
    for name in ("A.dtseries.nii", "B.ptseries.nii", "all.pkl", "conn_study.mat"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="2 CIFTI, 1 pickle, 1 CONN project"):
        load_cohort(tmp_path)


def test_max_fd_excludes_before_the_scan_is_read(study, tmp_path):
    study("id,group,mean_fd A,CN,0.1 B,MCI,0.2 C,MCI,0.21 D,CN,", "A B C D")
    (tmp_path / "C.npy").write_text("cut off")
    assert load_cohort(tmp_path, max_fd=0.2).exclusions == {"C": "mean_fd is above 0.2"}
    study("id,group A,CN B,MCI", "A B")
    with pytest.raises(InputError, match="nobody's mean_fd is known"):
        load_cohort(tmp_path, max_fd=0.2)
