"""What a file holds is decided by its values; stacks and arrays are read like files."""

import numpy as np
import pandas as pd
import pytest
from nilearn.connectome import sym_matrix_to_vec
from scipy.io import savemat
from scipy.spatial.distance import squareform

from fcnlab import evaluate, load_atlas, load_cohort, make_cohort
from fcnlab.data import simulate_cohort
from fcnlab.errors import InputError
from tests.data.study import (
    AAL,
    SHUFFLED,
    SIGNALS,
    correlations,
    fisher,
    hollow,
    named,
    save_npy,
    write_study,
    write_table,
)


def cell_array(items):
    cells = np.empty((len(items), 1), object)
    for place, item in enumerate(items):
        cells[place, 0] = item
    return cells


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda s: np.vstack([correlations(s), hollow(fisher(s))]), "parts added or cut off"),
        (lambda s: np.c_[hollow(fisher(s)), s[0]], "parts added or cut off"),
        (lambda s: np.r_[s[:1], correlations(s)], "parts added or cut off"),
        (lambda s: correlations(s)[:100], "parts added or cut off"),
        (lambda s: correlations(s) > 0.3, "thresholded or binary"),
        (lambda s: correlations(s) > -0.3, "thresholded or binary"),
        (lambda s: correlations(s).clip(0), "thresholded or binary"),
        (lambda s: correlations(s) * (abs(correlations(s)) > 0.05), "thresholded or binary"),
        (lambda s: np.where(correlations(s) > 0.1, fisher(s), np.nan), "thresholded or binary"),
        (lambda s: abs(correlations(s)), "No signals have these"),
    ],
)
@pytest.mark.parametrize("atlas", [None, "aal116"])
def test_what_is_neither_signals_nor_pearsons_r_stops(make, cause, atlas, tmp_path, four):
    write_study(tmp_path, four, lambda path, scan: save_npy(path, make(scan)))
    with pytest.raises(InputError, match=cause):
        load_cohort(tmp_path, atlas=atlas)


def test_rounded_correlations_are_not_thresholded_ones(tmp_path, four):
    write_study(tmp_path, four, lambda path, scan: save_npy(path, correlations(scan).round(2)))
    assert not load_cohort(tmp_path).has_signals
    with pytest.raises(InputError, match="Fisher z, but its diagonal is 1"):
        load_cohort(tmp_path, matrices="z")


def test_regions_takes_a_matrix_or_signals_out_of_a_wider_file(tmp_path, four):
    write_study(tmp_path, four, lambda p, scan: save_npy(p, np.c_[fisher(scan), scan[0]]))
    loaded = load_cohort(tmp_path, regions="1-116").series[0]
    np.testing.assert_allclose(loaded, correlations(four.series[0]), atol=1e-12)
    write_study(tmp_path, four, lambda p, scan: save_npy(p, np.c_[scan[::-1, :7], scan, scan]))
    np.testing.assert_array_equal(load_cohort(tmp_path, regions="8-123").series[0], four.series[0])
    with pytest.raises(InputError, match="239 columns"):
        load_cohort(tmp_path, regions="200-315")


@pytest.mark.parametrize("suffix", ["mat", "npz"])
def test_labels_inside_a_file_give_the_order(suffix, tmp_path, four):
    def save(path, scan):
        arrays = {"clean": scan[:, SHUFFLED], "raw": scan[::-1], "names": AAL.names[SHUFFLED]}
        savemat(path, arrays) if suffix == "mat" else np.savez(path, **arrays)

    write_study(tmp_path, four, save, "{}." + suffix)
    np.testing.assert_array_equal(load_cohort(tmp_path, variable="clean").series[0], four.series[0])


@pytest.mark.parametrize("right", [range(1, 90, 2), range(89, 0, -2)])
def test_one_hemisphere_first_is_not_aals_order(right, tmp_path, four):
    write_study(tmp_path, four, lambda p, scan: save_npy(p, scan[:, [*range(0, 90, 2), *right]]))
    with pytest.raises(InputError, match="not in AAL's order"):
        load_cohort(tmp_path)


def test_signals_without_structure_load_and_are_named(tmp_path, four):
    rng = np.random.default_rng(0)
    write_study(tmp_path, four, lambda path, scan: save_npy(path, rng.normal(size=(150, 116))))
    assert any("white noise" in note for note in load_cohort(tmp_path).notes)


@pytest.mark.parametrize("name", ["{}_Schaefer116.npy", "brainnetome/{}.npy", "{}_rois_ez.npy"])
def test_a_name_that_gives_another_atlas_stops(name, tmp_path, four):
    with pytest.raises(InputError, match="not AAL"):
        load_cohort(write_study(tmp_path, four, save_npy, name))


@pytest.mark.parametrize("labels", [AAL.names, AAL.ids])
@pytest.mark.parametrize("absent", [True, False])
def test_a_region_without_values_is_flat(labels, absent, folder, four):
    table = named(four.series[0], labels).drop(columns=labels[110])
    (folder / "P1.npy").unlink()
    table.reindex(columns=None if absent else labels).to_csv(folder / "P1.csv", index=False)
    expected = four.series[0] * (np.arange(116) != 110)
    np.testing.assert_array_equal(load_cohort(folder).series[0], expected)


@pytest.mark.parametrize("filler", [0, np.nan])
def test_censored_time_points_are_dropped_and_named(filler, folder, four):
    np.save(folder / "P1.npy", np.insert(four.series[0] + 900, [0, 9, 9], filler, axis=0))
    cohort = load_cohort(folder)
    np.testing.assert_array_equal(cohort.series[0], four.series[0] + 900)
    assert "Dropped censored time points: P1 (3)." in cohort.notes


@pytest.mark.parametrize("mode", ["abcd", "linc"])
def test_xcpds_outliers_are_dropped_once(mode, tmp_path, four):
    """By XCP-D's docs/outputs.rst, abcd interpolates the flagged rows, linc omits them."""

    def save(path, scan):
        flags = np.isin(np.arange(len(scan) + 2), [3, 4])
        series = np.insert(scan, [3, 3], scan[2], axis=0) if mode == "abcd" else scan
        named(series).to_csv(path, sep="\t", index=False)
        outliers = path.with_name(path.name.partition("_seg-")[0] + "_outliers.tsv")
        pd.DataFrame({"framewise_displacement": flags.astype(int)}).to_csv(outliers, index=False)

    cohort = load_cohort(write_study(tmp_path, four, save, SIGNALS["XCP-D"][0]))
    np.testing.assert_array_equal(cohort.series[0], four.series[0])


STACKS = {
    "people first": lambda scans: np.array([scan[:24] for scan in scans]),
    "people last": lambda scans: np.dstack([scan[:24].T for scan in scans]),
    "matrices": lambda scans: np.dstack([correlations(scan[:24]) for scan in scans]),
    "squareform": lambda scans: np.array(
        [squareform(hollow(correlations(scan[:24])), checks=False) for scan in scans]
    ),
    "nilearn": lambda scans: sym_matrix_to_vec(np.array([correlations(s[:24]) for s in scans])),
    "lower z, a column each": lambda scans: np.transpose(
        [fisher(scan[:24])[np.tril_indices(116, -1)] for scan in scans]
    ),
}


@pytest.mark.parametrize("way", STACKS)
@pytest.mark.parametrize("suffix", ["mat", "npy", "npz"])
def test_everyone_in_one_array(way, suffix, tmp_path, four):
    backwards = four.subset([3, 2, 1, 0])
    write_table(tmp_path, backwards)
    array, path = STACKS[way](backwards.series), tmp_path / f"all.{suffix}"
    {"mat": lambda p, a: savemat(p, {"x": a}), "npy": np.save, "npz": np.savez}[suffix](path, array)
    cohort = load_cohort(tmp_path, stack=path.name)
    assert cohort.labels.tolist() == four.labels.tolist()
    for loaded, scan in zip(cohort.series, four.series, strict=True):
        found = correlations(loaded) if cohort.has_signals else loaded
        np.testing.assert_allclose(found, correlations(scan[:24]), atol=1e-9)


def test_a_cell_array_must_agree_with_the_table(tmp_path, four):
    write_table(tmp_path, four)
    cells = cell_array(four.series)
    savemat(tmp_path / "all.mat", {"ts": cells, "ids": cell_array(["P1", "P2", "P3", "P4"])})
    np.testing.assert_array_equal(load_cohort(tmp_path, stack="all.mat").series[3], four.series[3])
    savemat(tmp_path / "all.mat", {"ts": cells, "ids": cell_array(["P2", "P1", "P3", "P4"])})
    with pytest.raises(InputError, match="ids in another order"):
        load_cohort(tmp_path, stack="all.mat")
    savemat(tmp_path / "all.mat", {"ts": cells[:3]})
    with pytest.raises(InputError, match="3 scans, but the table has 4"):
        load_cohort(tmp_path, stack="all.mat")


def test_arrays_in_memory_are_checked_like_a_folder(folder, four):
    table = four.participants[["participant_id", "group"]]
    scans = [named(four.series[0]), four.series[1].T, *four.series[2:]]
    cohort = make_cohort(scans, table.assign(secret=four.labels))
    assert cohort.digest == load_cohort(folder).digest and cohort.private
    with pytest.raises(InputError, match=r"(?s)same scan.*\(P1\) and scans \(P2\)"):
        make_cohort([four.series[0], *four.series[:3]], table)


def test_an_atlas_without_coordinates_serves_the_methods_that_need_none(tmp_path):
    people = simulate_cohort(8, 8)
    write_study(tmp_path, people, lambda path, scan: save_npy(path, scan[:, :12]))
    (tmp_path / "regions.csv").write_text("name\n" + "\n".join("abcdefghijkl"))
    cohort = load_cohort(tmp_path, atlas=load_atlas(tmp_path / "regions.csv"))
    assert len(evaluate(cohort, ["ridge", "pc"], "1x3", n_jobs=1).predictions) == 32
    with pytest.raises(InputError, match="HF-BrainGNN needs positions"):
        evaluate(cohort, ["hf-braingnn"], "1x3")
