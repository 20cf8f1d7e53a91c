"""No setting switches off another check, and names that differ with the group stop a run."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from fcnlab.data import check_cohort, load_atlas, load_cohort, make_cohort
from fcnlab.errors import InputError
from tests.data.study import (
    AAL,
    SIGNALS,
    correlations,
    fisher,
    save_dparsf,
    save_npy,
    write_study,
    write_table,
)

LEFT, VERMIS = np.arange(0, 108, 2), np.arange(108, 116)
ORDERS = {"mirrored": np.r_[LEFT, VERMIS, LEFT[::-1] + 1], "halves": np.r_[LEFT, LEFT + 1, VERMIS]}
FORMS = {
    "signals": lambda scan: scan,
    "z": fisher,
    "triangle": lambda scan: np.tril(correlations(scan)),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "settings",
    [
        {"regions": "1-90"},
        {"atlas": "aal90"},
        {"atlas": "AAL116", "regions_in": "columns"},
        {"atlas": load_atlas("aal90"), "regions": "1-90"},
    ],
)
def test_no_setting_makes_another_order_aals(order, form, settings, tmp_path, four):
    write_study(tmp_path, four, lambda p, scan: save_npy(p, FORMS[form](scan[:, ORDERS[order]])))
    with pytest.raises(InputError, match="not in AAL's order") as refusal:
        load_cohort(tmp_path, **settings)
    assert 'atlas = "aal' not in str(refusal.value)


def test_another_order_is_found_within_a_wider_file(tmp_path, four):
    def save(path, scan):
        save_npy(path, np.c_[scan[::-1, :7], scan[:, ORDERS["mirrored"]], scan[::-1]])

    with pytest.raises(InputError, match="not in AAL's order"):
        load_cohort(write_study(tmp_path, four, save), regions="8-97")


def test_a_table_or_a_list_of_places_states_another_order(tmp_path, four):
    order = ORDERS["mirrored"]
    write_study(tmp_path, four, lambda path, scan: save_npy(path, scan[:, order]))
    (tmp_path / "regions.csv").write_text("\n".join(AAL.names[order]))
    cohort = load_cohort(tmp_path, atlas="regions.csv")
    column = cohort.series[0][:, cohort.atlas.index("Insula_R")]
    np.testing.assert_array_equal(column, four.series[0][:, AAL.index("Insula_R")])
    places = ",".join(map(str, np.argsort(order) + 1))
    np.testing.assert_array_equal(load_cohort(tmp_path, regions=places).series[0], four.series[0])
    AAL.table.to_csv(tmp_path / "regions.csv", index=False)
    assert len(load_cohort(tmp_path, atlas="regions.csv")) == 4


@pytest.mark.parametrize("settings", [{}, {"atlas": "aal116"}, {"regions": "1-90"}])
@pytest.mark.parametrize(
    ("name", "size"),
    [("{}_atlas-AAL3v2", 166), ("aal2/{}", 116), ("{}", 120), ("{}", 170), ("{}_Schaefer", 116)],
)
def test_no_setting_makes_another_atlas_aal(name, size, settings, tmp_path, four):
    write_study(
        tmp_path, four, lambda p, s: save_npy(p, np.c_[s, s[::-1]][:, :size]), f"{name}.npy"
    )
    with pytest.raises(InputError, match='atlas = "PATH"') as refusal:
        load_cohort(tmp_path, **settings)
    assert "regions =" not in str(refusal.value)


@pytest.mark.parametrize("name", ["{}_AAL_2mm.npy", "{}_aal3mm.npy", "{}_rois_timeseries.npy"])
def test_names_that_give_no_other_atlas(name, tmp_path, four):
    assert len(load_cohort(write_study(tmp_path, four, save_npy, name), atlas="aal116")) == 4


def test_regions_must_lie_within_the_mask_of_dparsfs_key(tmp_path, four):
    def save(path, scan):
        save_dparsf(path, np.c_[scan[::-1, :6], scan], (("/t/seeds.nii", 6), ("/t/aal.nii", 116)))

    write_study(tmp_path, four, save, SIGNALS["DPARSF"][0])
    with pytest.raises(InputError, match='regions = "7-122"'):
        load_cohort(tmp_path, regions="1-116")


def by_group(folder, cohort, controls, patients, **columns):
    folder.mkdir(exist_ok=True)
    table = cohort.participants[["participant_id", "site"]].assign(
        group=np.where(cohort.labels, "EMCI", "CN"), **columns
    )
    table.to_csv(folder / "participants.csv", index=False)
    for row, label, scan in zip(table.itertuples(), cohort.labels, cohort.series, strict=True):
        name = (controls, patients)[label].format(row.participant_id, site=row.site, n=row.Index)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{name}.npy", scan)


@pytest.mark.parametrize(
    ("controls", "patients"),
    [
        ("{}_reg-default", "{}_reg-defaultNoGSR"),
        ("{}_gsr", "{}"),
        ("{}_desc-36P", "{}_desc-24P"),
        ("CN/FunImgARWSCF/{}", "EMCI/FunImgARWSDCF/{}"),
        ("controls/{}", "patients/{}_scrubbed"),
        ("cpac/{site}_{}", "dparsf/{site}_{}"),
        ("{}_fwhm4_series{n}", "{}_fwhm8_series{n}"),
    ],
)
def test_names_that_differ_with_the_group_stop(controls, patients, tmp_path, forty):
    by_group(tmp_path, forty, controls, patients)
    report = check_cohort(tmp_path)
    [error] = report.errors
    for label, name in enumerate((controls, patients)):
        first = np.argmax(forty.labels == label)
        person = forty.participants.iloc[first]
        assert name.format(person["participant_id"], site=person["site"], n=first) in error
    report.matching.to_csv(tmp_path / "list.csv", index=False)
    assert len(load_cohort(tmp_path, table="list.csv")) == 40


@pytest.mark.parametrize(
    ("controls", "patients"),
    [
        ("CN/{}", "EMCI/{}"),
        ("NC/{}_NC", "MCI/{}_MCI"),
        ("healthy_controls/{}", "patients/{}"),
        ("HC/{}", "amnestic/{}"),
        ("TC/{}", "ASD/{}"),
        ("group1/{}", "group2/{}"),
        ("{}", "{}_emci"),
        ("MaxMun_{}", "Pitt_{}"),
        ("{}_series{n}", "{}_series{n}"),
    ],
)
def test_a_name_may_hold_the_group_or_the_site(controls, patients, tmp_path, forty):
    by_group(tmp_path, forty, controls, patients, site=np.where(forty.labels, "PITT", "MAX_MUN"))
    assert len(load_cohort(tmp_path)) == 40


def test_kinds_that_do_not_follow_the_group_do_not_stop(tmp_path, forty):
    by_group(tmp_path, forty, "{}_{site}", "{}_{site}", site=["philips", "siemens"] * 20)
    rng = np.random.default_rng(0)
    for _ in range(10):
        write_table(tmp_path, forty)
        table = pd.read_csv(tmp_path / "participants.tsv", sep="\t")
        table.assign(group=rng.permutation(table["group"])).to_csv(tmp_path / "participants.csv")
        assert len(load_cohort(tmp_path, table="participants.csv")) == 40


def test_a_series_of_scans_is_read_in_its_order(forty):
    frame = forty.participants.assign(scan=forty.series).sort_values("age")
    scans, table = frame["scan"], frame.drop(columns="scan")
    for each in (table, table.reset_index(drop=True)):
        for loaded, scan in zip(make_cohort(scans, each).series, forty.series, strict=True):
            np.testing.assert_array_equal(loaded, scan)
    by_id = frame.set_index("participant_id")["scan"]
    assert make_cohort(by_id, table).digest == make_cohort(scans, table).digest
    for other in (by_id.sort_index(), by_id.rename({"P7": "P77"})):
        with pytest.raises(InputError, match="ids in another order, or some other ids"):
            make_cohort(other, table)


def test_make_cohort_says_what_it_takes(four):
    scans, table = four.series, four.participants
    wrong = [(dict(enumerate(scans)), table), (iter(scans), table), (table, scans), (scans, {})]
    for arguments in wrong:
        with pytest.raises(InputError, match="takes a list of scans in the table's order"):
            make_cohort(*arguments)


def test_one_cause_is_said_once(tmp_path, forty):
    write_study(tmp_path, forty, lambda path, scan: save_npy(path, scan[:, :100]))
    [error] = check_cohort(tmp_path).errors
    assert error.startswith("It has 24 rows and 100 columns")
    assert error.endswith("In: P1.npy; likewise P2.npy, P3.npy, P4.npy, P5.npy, P6.npy and 34 more")


def test_one_reason_for_exclusion_is_said_once(tmp_path, forty):
    write_study(tmp_path, forty, save_npy, "{}_bl.npy")
    report = check_cohort(write_study(tmp_path, forty, save_npy, "{}_m06.npy"))
    assert set(report.cohort.exclusions.values()) == {"a later visit or run"}
    assert str(report).count("a later visit") == 1


@pytest.mark.parametrize("name", ["all.csv", "all.npz", "all.npy", "objects.npz"])
def test_no_refusal_advises_unpickling(name, folder):
    (folder / name).write_text("1,2,3\n4,5,6\n")
    np.savez(folder / "objects.npz", np.array([[1], "a"], object))
    [error] = check_cohort(folder, stack=name).errors
    assert "pickle" not in error and name in error


def test_what_exists_is_not_called_absent(folder):
    (folder / "AAL.xml").touch()
    (folder / "tables").mkdir()
    assert "not a kind of file" in check_cohort(folder, atlas="AAL.xml").errors[0]
    assert "This is a folder" in check_cohort(folder, table="tables").errors[0]


@pytest.mark.parametrize("head", ["", "name\n", "Region name\n", "My atlas\n\nLabel;;\n"])
@pytest.mark.parametrize(
    "names",
    [
        ["Left insula", "Right insula", "Pons"],
        ["Left frontal region", "Cingulate Gyrus, anterior division", "Vermis 1 2"],
        ["ROI 1", "ROI 2", "ROI 3"],
        ["7Networks_LH_Vis_1", "7Networks_LH_Vis_2", "7Networks_RH_Vis_1"],
    ],
)
def test_a_list_of_names_is_an_atlas(head, names, tmp_path):
    (tmp_path / "regions.txt").write_text(head + "\n".join(names) + "\n")
    assert load_atlas(str(tmp_path / "regions.txt")).names.tolist() == names


@pytest.mark.parametrize("text", ["1 a\n2 b\n3 c", "a,1.5,2,3\nb,2,3,4\nc,4,5,6"])
def test_several_columns_need_their_headings(text, tmp_path):
    (tmp_path / "regions.txt").write_text(text.replace("a", "Pons"))
    with pytest.raises(InputError, match="header line"):
        load_atlas(tmp_path / "regions.txt")


@pytest.mark.parametrize("scale", ["r", "z"])
def test_a_diagonal_of_other_values_is_ignored_once_the_scale_is_known(scale, tmp_path, four):
    def save(path, scan):
        matrix = {"r": correlations, "z": fisher}[scale](scan)
        np.fill_diagonal(matrix, np.linspace(0.2, 0.9, 116))
        save_npy(path, matrix)

    with pytest.raises(InputError, match="diagonal is not 1"):
        load_cohort(write_study(tmp_path, four, save))
    loaded = load_cohort(tmp_path, matrices=scale).series[0]
    np.testing.assert_allclose(loaded, correlations(four.series[0]), atol=1e-12)


@pytest.mark.parametrize("size", [0.05, 0.5])
def test_small_covariances_are_not_correlations_whatever_is_stated(size, tmp_path, four):
    write_study(tmp_path, four, lambda p, s: save_npy(p, np.cov(size * s.T / s.std()).round(5)))
    with pytest.raises(InputError, match="perhaps covariances"):
        load_cohort(tmp_path, matrices="r")


@pytest.mark.parametrize("labels", [None, AAL.ids, range(1, 117)])
def test_afnis_netts(labels, tmp_path, four):
    """By 3dNetCorr.c: a row for each region in %.3e, after its label under -ts_label."""

    def save(path, scan):
        table = pd.DataFrame(scan.T, index=labels)
        table.to_csv(path, sep="\t", float_format="%.3e", header=False, index=labels is not None)

    cohort = load_cohort(write_study(tmp_path, four, save, "{}_000.netts"))
    np.testing.assert_allclose(cohort.series[1], four.series[1], rtol=1e-3)


def test_conns_cells(tmp_path, four):
    def save(path, scan):
        data = np.empty((1, 119), object)
        for place, cell in enumerate(
            [scan[:, :1], scan[:, :16], scan[:, :16], *scan.T[:, :, None]]
        ):
            data[0, place] = cell
        names = ["Grey Matter", "White Matter", "CSF", *(f"aal.{name}" for name in AAL.names)]
        savemat(path, {"data": data, "names": np.array([names], object)})

    cohort = load_cohort(write_study(tmp_path, four, save, "{}.mat"))
    np.testing.assert_array_equal(cohort.series[1], four.series[1])
    runs = np.empty(2, object)
    runs[:] = four.series[:2]
    savemat(tmp_path / "P1.mat", {"data": runs, "names": np.array(["run 1", "run 2"], object)})
    with pytest.raises(InputError, match="not one person's 2D array"):
        load_cohort(tmp_path)
