"""The participants table, the matching of files to people, visits and cohort.toml."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fcnlab.data import load_cohort
from fcnlab.data.folder import assemble
from fcnlab.data.folder.names import owners, person_key
from fcnlab.data.folder.visits import precedes, visit_of
from fcnlab.errors import InputError
from tests.data.study import save_dparsf


def rewrite(folder, text):
    (folder / "participants.tsv").write_text(text.replace(" ", "\t"))


def grouped(folder, groups):
    rewrite(folder, "id group\n" + "".join(f"P{n} {g}\n" for n, g in enumerate(groups.split(), 1)))


@pytest.mark.parametrize(
    ("ids", "path", "expected"),
    [
        ("sub-1 sub-10", "sub-10.txt", "sub-10"),
        ("sub-1 sub-2", "sub-10.txt", None),
        ("sub-1 sub-2", "sub-1a.txt", None),
        ("1 2", "sub-02_ses-1_run-1_timeseries.tsv", "2"),
        ("1 2", "sub-09_2.txt", None),
        ("6 12", "12_m06.txt", "12"),
        ("6 12", "99_m06.txt", None),
        ("1 2", "patient02.txt", "2"),
        ("200 50952", "NYU_0050952_rois_cc200.1D", "50952"),
        ("HC_01 MCI_01", "SUB-hc01_bold.nii.gz", "HC_01"),
        ("S1-1-0001 S1-2-0001", "ROISignals_S1-2-0001.mat", "S1-2-0001"),
        ("P1 P1_2", "P1_2.txt", "P1_2"),
        ("P1 P2", "MP1.txt", None),
        ("P1 P2", "GretnaSFCMatrixZ/zP2.txt", "P2"),
        ("P1 P2", "FunImgARW/P2/Filtered_4DVolume.nii", "P2"),
        ("sub-01 sub-02", "swrasub-02.nii", "sub-02"),
        ("002_S_0295 002_S_0413", "sub-ADNI002S0295/func/sub-ADNI002S0295_bold.nii", "002_S_0295"),
        ("002_S_0295 002_S_0413", "z002_s_0413.txt", "002_S_0413"),
        ("2 295", "ROISignals_002_S_0295.mat", "295"),
    ],
)
def test_a_file_belongs_to_the_person_it_names(ids, path, expected):
    people = {person_key(person): person for person in ids.split()}
    assert [people[key] for key in owners(Path(path), people)] == ([expected] if expected else [])


@pytest.mark.parametrize(
    "names",
    [
        "@_ses-2 @_ses-10",
        "@_sc @_bl @_m06 @_m24",
        "@_m06 @_y1 @_y2",
        "@_init @_y1",
        "@_ses-m00 @_ses-m06 @_ses-m108",
        "@_ses-baseline @_ses-followup",
        "@_ses-pre @_ses-post",
        "@_ses-a @_ses-b",
        "@_ses-1_run-1 @_ses-1_run-2 @_ses-2_run-1",
        "@_2011-12-01_i900 @_2012-01-05_i100",
        "results/roisignals_@ s2_results/s2_roisignals_@",
        "@_1 @_2 @_10",
    ],
)
def test_visits_sort_by_time(names):
    assert all(
        precedes(early, late) and not precedes(late, early)
        for early, late in pairwise(map(visit_of, names.split()))
    )


@pytest.mark.parametrize(
    "names",
    [
        "@_bl @_1yr",
        "@_pre @_postop",
        "@_ses-01 @_ses-02b",
        "@_v02 @_init",
        "@_bl @_init",
        "@_y1 @_m24",
        "@_m06 @_followup",
        "@ @_bl",
        "@_i100 @_i900",
        "@_90 @_116",
        "@_ses-early_run-2 @_ses-late_run-1",
    ],
)
def test_names_that_prove_no_order(names):
    one, other = map(visit_of, names.split())
    assert not precedes(one, other) and not precedes(other, one)


def test_a_folder_laid_out_as_dparsf_and_adni_leave_it(tmp_path, four):
    ids = ["002_S_0295", "002_S_0413", "130_S_4294", "130_S_4417"]
    for visit, people in (("Results", ids), ("S2_Results", ids[:1])):
        (results := tmp_path / visit / "ROISignals_FunImgARWSCF").mkdir(parents=True)
        for person, scan in zip(people, four.series, strict=False):
            signals = scan if visit == "Results" else scan[::-1]
            save_dparsf(results / f"ROISignals_{person}.mat", signals)
    (tmp_path / "participants.csv").write_text(
        '"Image Data ID","Subject","Group","Sex","Age","Visit","Acq Date"\n'
        '"I5","130_S_4417","AD","F","80","v02","2/14/2012"\n'
        '"I4","002_S_0295","EMCI","M","76","v11","1/03/2013"\n'
        '"I3","130_S_4294","LMCI","F","70","v02","11/02/2011"\n'
        '"I2","002_S_0413","EMCI","F","81","v02","6/16/2011"\n'
        '"I1","002_S_0295","CN","M","74","v02","6/02/2011"\n'
        '"I6","941_S_9999","CN","M","66","v02","6/02/2011"\n'
    )
    with pytest.raises(InputError, match=r"In: 002_S_0295 \(CN or EMCI"):
        load_cohort(tmp_path, patients="EMCI")
    table = tmp_path / "participants.csv"
    table.write_text(table.read_text().replace('"EMCI","M"', '"CN","M"'))
    with pytest.raises(InputError, match=r"(?s)AD, CN, EMCI, LMCI.*cohort.toml.*patients = \["):
        load_cohort(tmp_path)
    (tmp_path / "cohort.toml").write_text('patients = ["emci", "LMCI"]')
    cohort = load_cohort(tmp_path)
    assert cohort.participants.to_dict("list") == {
        "participant_id": ids[:3],
        "group": ["CN", "EMCI", "LMCI"],
        "age": [74, 81, 70],
        "sex": ["M", "F", "F"],
    }
    assert cohort.labels.tolist() == [0, 1, 1]
    assert "No row is tied to the scan, so the earliest was used for: 002_S_0295." in cohort.notes
    np.testing.assert_array_equal(cohort.series[0], four.series[0])
    later = "S2_Results/ROISignals_FunImgARWSCF/ROISignals_002_S_0295"
    assert {who.partition(".")[0] for who in cohort.exclusions} == {later, ids[3], "941_S_9999"}
    assert load_cohort(tmp_path, patients="AD").labels.tolist() == [0, 1]


@pytest.mark.parametrize("name", ["participants.tsv", "Participants.CSV", "participants.xlsx"])
def test_any_table_gives_the_same_standard_columns(name, folder):
    table = pd.DataFrame(
        {
            "PTID": ["P4", "P2", "P3", "P1"],
            "DX_bl": ["MCI", "cn", " CN ", "CN"],
            "PTGENDER": ["Female", "1", "m", None],
            "AGE": [70.5, -4, 81, 66],
            "SITE": ["002", "2", "41", None],
            "MMSE": None,
            "Name": "private; very",
        }
    )
    (folder / "participants.tsv").unlink()
    if name.endswith("xlsx"):
        table.to_excel(folder / name, startrow=2)
    else:
        table.to_csv(folder / name, sep="\t" if name.endswith("tsv") else ";", decimal=",")
    cohort = load_cohort(folder)
    assert cohort.participants.to_csv(index=False).splitlines() == [
        "participant_id,group,site,age,sex",
        "P1,CN,,66.0,",
        "P2,CN,2,,M",
        "P3,CN,41,81.0,M",
        "P4,MCI,2,70.5,F",
    ]
    assert cohort.private and cohort.name == "your cohort"


def test_people_sort_naturally(folder):
    (folder / "P1.npy").rename(folder / "P10.npy")
    rewrite(folder, "id group\nP10 CN\nP4 MCI\nP2 CN\n")
    cohort = load_cohort(folder)
    assert cohort.participants["participant_id"].tolist() == ["P2", "P4", "P10"]
    assert any("match no id" in note and "P3.npy" in note for note in cohort.notes)


def test_visits_listed_as_ids_are_one_person(folder):
    (folder / "P1.npy").rename(folder / "P1_ses-1.npy")
    (folder / "P2.npy").rename(folder / "P1_ses-2.npy")
    rewrite(folder, "id group\nP1_ses-2 MCI\nP1_ses-1 CN\nP3 MCI\nP4 CN\n")
    cohort = load_cohort(folder)
    assert cohort.labels.tolist() == [0, 1, 0]
    assert cohort.exclusions == {"P1_ses-2.npy": "a later visit or run"}


def test_an_id_is_not_confused_with_a_session_of_the_same_number(folder, four):
    for old, new in enumerate(["1_ses-1", "2_ses-2", "2_ses-1", "3_ses-1"], 1):
        (folder / f"P{old}.npy").rename(folder / f"{new}.npy")
    rewrite(folder, "id group\n1 CN\n2 MCI\n3 CN\n")
    np.testing.assert_array_equal(load_cohort(folder).series[1], four.series[2])


def test_the_diagnosis_is_that_of_the_scanned_visit(folder):
    (folder / "P1.npy").rename(folder / "P1_m24.npy")
    (folder / "P2.npy").rename(folder / "P2_sc.npy")
    rewrite(folder, "id dx viscode\nP1 CN bl\nP1 MCI m24\nP2 MCI m12\nP2 CN bl\n")
    assert load_cohort(folder).labels.tolist() == [1, 0]


def test_a_person_without_a_group_is_left_out(folder):
    grouped(folder, "HC MCI n/a HC")
    assert load_cohort(folder).exclusions == {"P3": "has no group"}


@pytest.mark.parametrize(
    ("groups", "keywords", "labels"),
    [
        ("NC AD AD NC", {}, [0, 1, 1, 0]),
        ("1 2 2 1", {"patients": [1]}, [1, 0, 0, 1]),
        ("a b b a", {"controls": "B"}, [1, 0, 0, 1]),
        ("CN SMC AD MCI", {"controls": ["CN", "SMC"], "patients": ["MCI"]}, [0, 0, 1]),
    ],
)
def test_groups_become_labels(groups, keywords, labels, folder):
    grouped(folder, groups)
    assert load_cohort(folder, **keywords).labels.tolist() == labels


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id age\nP1 70\n", "no column group"),
        ("id group\n", "nothing below the header"),
        ("id group group\nP1 CN MCI\n", "Two columns"),
        ("id group age\nP1 CN 70\nP2 MCI", "Line 3 has 2 cells"),
        ("id group\nP1 CN\nP2 CN\n", "Everyone with a scan is in the group CN"),
        ("id group\nP1 \nP2 \nP9 CN\n", "Nobody with a scan has a group"),
        ("id group\nP1 CN+\nP2 CN-\nP3 MCI\n", "not clear which to compare"),
        ("id group\nP1 1\nP2 2\n", "not clear which to compare"),
        ("id group\nP1 CN\nP1 MCI\nP2 CN\nP3 MCI\n", r"In: P1 \(CN or MCI"),
        ("id group\nP1 CN\nP01 MCI\n", "may be one person"),
        ("id group\nQ7 CN\nQ8 MCI\n", "No scan has a participant's id"),
        ("id group date\nP1 CN 01/02/2020\nP1 MCI 02/01/2020\n", "day-first or month-first"),
    ],
)
def test_an_unusable_table_is_explained(table, cause, folder):
    rewrite(folder, table)
    with pytest.raises(InputError, match=cause):
        load_cohort(folder)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("patients = [EMCI]", "not TOML"),
        ('patient = "MCI"', "no key 'patient'"),
        ('patients = ["EMCI"]', "Nobody is in the group EMCI"),
        ('patients = "control"\ncontrols = "control"', "both patients and controls"),
        ("tr = 3000", "tr must be"),
        ('preset = "fast"', "preset must be hf-braingnn, ho-fcn-tops or none"),
        ("atlas = 116", "atlas must be text"),
        ('atlas = "cc200"', "cc200 was not found"),
        ('matrices = "fisher"', "matrices must be"),
    ],
)
def test_a_wrong_setting_is_explained(line, cause, folder):
    (folder / "cohort.toml").write_text(line)
    with pytest.raises(InputError, match=cause):
        load_cohort(folder)


def test_too_many_people_are_refused(folder, monkeypatch):
    monkeypatch.setattr(assemble, "MAX_PEOPLE", 3)
    with pytest.raises(InputError, match="4 people are more than the limit of 3"):
        load_cohort(folder)


def test_sources_that_are_no_study(tmp_path):
    with pytest.raises(InputError, match="not a folder"):
        load_cohort("abide-ny")
    with pytest.raises(InputError, match=r"no participants\.tsv"):
        load_cohort(tmp_path)
    with pytest.raises(InputError, match="atlas can be set for a folder"):
        load_cohort("simulated", atlas="aal90")
