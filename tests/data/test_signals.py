"""Files of signals and matrices that are damaged, ambiguous or from another atlas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from fcnlab.data import load_atlas, load_cohort, simulate_cohort
from fcnlab.data.folder import files
from fcnlab.errors import InputError
from tests.data.study import (
    AAL,
    SIGNALS,
    correlations,
    fisher,
    hollow,
    named,
    save_dparsf,
    save_npy,
    write_study,
)


def text(scan):
    return pd.DataFrame(scan).to_csv(index=False, header=False)


def altered(scan, place, value):
    scan = scan.copy()
    scan[place] = value
    return scan


def inserted(scan, line):
    return text(scan[:5]) + line + "\n" + text(scan[5:])


DAMAGED_TEXT = {
    "is cut off: line 24": lambda scan: text(scan)[:-900],
    "is ragged: line 6": lambda scan: inserted(scan, "1.5,2.5"),
    "is ragged: line 1": lambda scan: "1.5,2.5\n" + text(scan),
    "empty": lambda scan: "\n",
    "no table of numbers": lambda scan: "<html>Not found</html>",
    "Time point 3 of region 5 is NaN": lambda scan: text(altered(scan, (2, 4), np.nan)),
    "Time point 3 of region 116 is NaN": lambda scan: text(altered(scan, (2, 115), np.nan)),
    "Time point 1 of region 1 is NaN": lambda scan: text(altered(scan, (0, 0), np.inf)),
    "'#DIV/0!' where a number": lambda scan: inserted(scan, "#DIV/0!" + ",1.5" * 115),
    "'Mean' where a number": lambda scan: pd.DataFrame(scan).to_csv() + "Mean" + ",1.5" * 116,
    "mm' where a number": lambda scan: text(altered(scan.astype(object), np.s_[:, 0], "0.5 mm")),
    "commas and points": lambda scan: inserted(scan, '"1,234"' + ",1.5" * 115),
    "115 columns, but aal116 has 116": lambda scan: text(scan[:, 1:]),
    "4 time points": lambda scan: text(scan[:4]),
    "'Insula' are not in": lambda scan: named(scan).to_csv().replace("Insula_L", "Insula"),
    "Insula_R is repeated": lambda scan: named(scan).to_csv().replace("Insula_L", "Insula_R"),
    "Its 40 regions do not match": lambda scan: named(scan).iloc[:, :40].to_csv(),
    "never closed": lambda scan: '"title\n' + text(scan),
    "Most files hold signals": lambda scan: text(correlations(scan)),
    "not symmetric": lambda scan: text(altered(correlations(scan), (0, 1), 0.99)),
    "perhaps covariances": lambda scan: text(np.cov(scan.T)),
    "NaN between regions 1 and 2": lambda scan: text(
        altered(correlations(scan), ([0, 1], [1, 0]), np.nan)
    ),
}

DAMAGED_BINARY = [
    (".npy", lambda path, scan: path.write_bytes(pickle.dumps(scan)), "plain NumPy array"),
    (".npy", lambda path, scan: np.save(path, scan.astype(object)), "plain NumPy array"),
    (".npy", lambda path, scan: np.save(path, [scan, scan]), "one person's 2D array"),
    (".npy", lambda path, scan: np.save(path, scan * 1j), "real numbers"),
    (".npy", lambda path, scan: path.symlink_to("nowhere"), "no such file"),
    (".mat", lambda path, scan: savemat(path, {"a": scan, "b": scan}), "the arrays a, b"),
    (".mat", lambda path, scan: path.write_bytes(b"MATLAB 5.0"), "MATLAB file"),
    (".xlsx", lambda path, scan: path.write_text("text"), "Excel workbook"),
    (".txt", lambda path, scan: path.write_text(text(scan), "utf-16"), "not UTF-8"),
]


@pytest.mark.parametrize("cause", DAMAGED_TEXT)
def test_damaged_text_is_refused_by_name(cause, folder, four):
    (folder / "P1.npy").unlink()
    (folder / "P1.csv").write_text(DAMAGED_TEXT[cause](four.series[0]))
    with pytest.raises(InputError, match=f"(?s){cause}.*In: P1.csv"):
        load_cohort(folder)


@pytest.mark.parametrize(("suffix", "save", "cause"), DAMAGED_BINARY)
def test_other_damaged_files_are_refused_by_name(suffix, save, cause, folder, four):
    (folder / "P1.npy").unlink()
    save(folder / f"P1{suffix}", four.series[0])
    with pytest.raises(InputError, match=f"(?s){cause}.*In: P1{suffix}"):
        load_cohort(folder)


def test_a_huge_file_is_refused_unread(folder):
    with (folder / "P1.npy").open("r+b") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"(?s)more than the limit.*P1.npy"):
        load_cohort(folder)


def test_a_rescaled_and_rounded_copy_is_the_same_scan(folder, four):
    (folder / "P3.npy").unlink()
    np.savetxt(folder / "P3.txt", 500 + 7 * four.series[0] / four.series[0].std(), "%.4f")
    with pytest.raises(InputError, match=r"(?s)The same scan.*P1.npy and P3.txt"):
        load_cohort(folder)


def test_twins_are_one_scan_only_if_they_agree(folder, four):
    np.savetxt(folder / "P1.txt", four.series[0], "%.6e")
    np.testing.assert_array_equal(load_cohort(folder).series[0], four.series[0])
    np.savetxt(folder / "P1.txt", four.series[0][::-1])
    with pytest.raises(InputError, match=r"(?s)different scans.*P1.npy and P1.txt"):
        load_cohort(folder)


def test_whole_number_signals_keep_their_first_row(folder, four):
    scan = np.rint(5000 + 100 * four.series[0] / four.series[0].std())
    (folder / "P1.npy").unlink()
    np.savetxt(folder / "P1.txt", scan, "%d")
    np.testing.assert_array_equal(load_cohort(folder).series[0], scan)


def test_a_region_that_xcpd_did_not_cover_is_flat(tmp_path, four):
    def save(path, scan):
        named(scan).assign(Insula_L=np.nan).to_csv(path, sep="\t", index=False, na_rep="n/a")

    cohort = load_cohort(write_study(tmp_path, four, save, SIGNALS["XCP-D"][0]))
    expected = altered(four.series[0], np.s_[:, AAL.index("Insula_L")], 0)
    np.testing.assert_array_equal(cohort.series[0], expected)
    assert any("P1 (Insula_L)" in note for note in cohort.notes)


def test_a_hollow_matrix_needs_its_scale_stated(tmp_path, four):
    def save(path, scan):
        save_npy(path, hollow(fisher(scan)).clip(-0.9, 0.9))

    write_study(tmp_path, four, save)
    with pytest.raises(InputError, match='matrices = "z"'):
        load_cohort(tmp_path)
    stored = np.load(tmp_path / "P1.npy")
    np.testing.assert_allclose(hollow(load_cohort(tmp_path, matrices="r").series[0]), stored)
    as_z = load_cohort(tmp_path, matrices="z").series[0]
    np.testing.assert_allclose(hollow(as_z), np.tanh(stored))


def test_fisher_z_with_a_unit_diagonal_is_not_taken_for_r(tmp_path, four):
    write_study(tmp_path, four, lambda p, scan: save_npy(p, hollow(fisher(scan)) + np.eye(116)))
    for stated in ("r", None):
        with pytest.raises(InputError, match="as Pearson r, but has values beyond 1"):
            load_cohort(tmp_path, matrices=stated)
    as_z = load_cohort(tmp_path, matrices="z").series[0]
    np.testing.assert_allclose(as_z, correlations(four.series[0]), atol=1e-12)


def test_partial_correlations_are_not_taken_for_pearsons(tmp_path, four):
    for kind, scale in (("Pearson", 1), ("Partial", 0.5)):
        write_study(
            tmp_path,
            four,
            lambda p, scan, scale=scale: save_npy(p, scale * hollow(correlations(scan))),
            f"sub-{{}}_desc-{kind}Nilearn_correlations.npy",
        )
    np.testing.assert_allclose(load_cohort(tmp_path).series[0], correlations(four.series[0]))


def test_a_square_scan_follows_the_other_files(tmp_path, four):
    square = simulate_cohort(1, 1, seed=5).series[0][:116]
    write_study(tmp_path, four, lambda path, scan: save_npy(path, scan.T))
    np.save(tmp_path / "P1.npy", square.T)
    np.testing.assert_array_equal(load_cohort(tmp_path).series[0], square)


@pytest.mark.parametrize("atlas", [None, "aal116"])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_116_time_points_are_not_taken_for_regions(turn, atlas, tmp_path, four):
    rng = np.random.default_rng(0)

    def save(path, scan):
        save_npy(path, turn(rng.standard_normal((116, 200)).cumsum(axis=0)))

    with pytest.raises(InputError, match="suggest that they are time points"):
        load_cohort(write_study(tmp_path, four, save), atlas=atlas)
    axis = "rows" if turn is np.asarray else "columns"
    assert load_cohort(tmp_path, regions_in=axis).series[0].shape == (200, 116)


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize(
    ("length", "size", "atlas"), [(116, 116, None), (90, 116, "aal90"), (116, 90, None)]
)
def test_the_values_tell_the_axes_where_both_fit(length, size, atlas, turn, tmp_path):
    people = simulate_cohort(2, 2)
    write_study(tmp_path, people, lambda path, scan: save_npy(path, turn(scan[:length, :size])))
    loaded = load_cohort(tmp_path, atlas=atlas).series[0]
    np.testing.assert_array_equal(loaded, people.series[0][:length, : 90 if atlas else size])


def test_116_by_90_needs_the_atlas_named(tmp_path, four):
    rng = np.random.default_rng(0)
    write_study(tmp_path, four, lambda path, scan: save_npy(path, rng.standard_normal((116, 90))))
    with pytest.raises(InputError, match="either may be the regions"):
        load_cohort(tmp_path)
    assert load_cohort(tmp_path, atlas="aal90").series[0].shape == (116, 90)


def test_aal90_is_recognised_or_cut_from_aal116(folder, tmp_path, four):
    cut = load_cohort(folder, atlas=load_atlas("aal90"))
    whole = load_cohort(write_study(tmp_path / "90", four, lambda p, s: save_npy(p, s[:, :90])))
    assert cut.digest == whole.digest
    assert any("90 unnamed columns taken as AAL" in note for note in whole.notes)


def test_another_atlas_of_116_regions_is_not_taken_for_aal(tmp_path, four):
    write_study(tmp_path, four, save_npy, "{}_seg-SchaeferTian_timeseries.npy")
    with pytest.raises(InputError, match="gives the atlas schaefertian"):
        load_cohort(tmp_path)


def test_files_chooses_among_atlases_side_by_side(tmp_path, four):
    write_study(tmp_path, four, save_npy, "{}_seg-AAL.npy")
    write_study(tmp_path, four, lambda path, scan: save_npy(path, scan[:, :50]), "{}_small.npy")
    np.testing.assert_array_equal(load_cohort(tmp_path).series[0], four.series[0])
    write_study(tmp_path, four, lambda path, scan: save_npy(path, scan[::-1]), "{}_gsr.npy")
    with pytest.raises(InputError, match=r"(?s)files =.*P1_gsr.npy and P1_seg-AAL.npy"):
        load_cohort(tmp_path)
    np.testing.assert_array_equal(load_cohort(tmp_path, files="*aal*").series[0], four.series[0])


@pytest.mark.parametrize("template", ["AAL_61x73x61_YCG.nii", "FCROI_2_P1.nii", "other.nii"])
def test_the_order_key_finds_aal_among_several_atlases(template, tmp_path, four):
    def save(path, scan):
        masks = ("/t/HarvardOxford.nii", 5), (f"/t/{template}", 116)
        save_dparsf(path, np.c_[scan[::-1, :5], scan], masks)

    pair = four.subset(sorted([four.labels.argmax(), four.labels.argmin()]))
    write_study(tmp_path, pair, save, SIGNALS["DPARSF"][0])
    if template == "other.nii":
        with pytest.raises(InputError, match="masks in the columns 1-5, 6-121"):
            load_cohort(tmp_path)
        stated = load_cohort(tmp_path, regions="6-121")
        np.testing.assert_array_equal(stated.series[0], pair.series[0])
        return
    np.testing.assert_array_equal(load_cohort(tmp_path).series[0], pair.series[0])
    for signals in tmp_path.rglob("ROISignals_P*"):
        signals.unlink()
    np.testing.assert_allclose(load_cohort(tmp_path).series[0], correlations(pair.series[0]))


def test_a_table_of_regions_selects_and_orders_named_columns(tmp_path, four):
    wanted = [30, 2, 71, 9]
    write_study(tmp_path, four, lambda path, scan: named(scan).to_csv(path), "{}.csv")
    regions = pd.DataFrame(AAL.coordinates, columns=["x", "y", "z"]).assign(name=AAL.names)
    regions.iloc[wanted].to_csv(tmp_path / "regions.csv", index=False)
    (tmp_path / "cohort.toml").write_text('atlas = "regions.csv"')
    cohort = load_cohort(tmp_path)
    np.testing.assert_array_equal(cohort.series[0], four.series[0][:, wanted])
    assert (cohort.atlas.name, cohort.notes) == ("custom4", ())


def test_an_unsorted_table_cannot_order_unnamed_columns(folder):
    regions = pd.DataFrame(AAL.coordinates, columns=["x", "y", "z"]).assign(id=AAL.ids)
    regions[::-1].to_csv(folder / "regions.csv", index=False)
    with pytest.raises(InputError, match="not in order of id"):
        load_cohort(folder, atlas="regions.csv")
