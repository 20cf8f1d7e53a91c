import json

import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import butter, detrend, sosfiltfilt

from fcnlab.data import PRESETS, Preset, extract_series, flat_regions, load_cohort
from fcnlab.data.folder import images
from fcnlab.errors import InputError
from tests.data.study import write_table

AFFINE = np.diag([3.0, 3, 3, 1])
IDS = [2, 5, 7, 11]
LABELS = np.kron(np.reshape(IDS, (2, 2, 1)), np.ones((3, 3, 4))).astype(np.int16)
LABELS_IMAGE = nibabel.Nifti1Image(LABELS, AFFINE)
VOLUMES, TR = 100, 2.0


def image_of(series):
    return nibabel.Nifti1Image((100 + series.T)[np.searchsorted(IDS, LABELS)], AFFINE)


def noise(seed, columns=4):
    return np.random.default_rng(seed).standard_normal((VOLUMES, columns))


def bold(folder, person):
    run = f"sub-{person}/func/sub-{person}_task-rest"
    return folder / f"{run}_space-MNI152NLin6Asym_res-2_desc-preproc_bold.nii.gz"


def confounds(folder, person):
    return bold(folder, person).with_name(f"sub-{person}_task-rest_desc-confounds_timeseries.tsv")


@pytest.fixture
def fmriprep(tmp_path, four):
    """A derivatives tree in which P4 moves too much."""
    write_table(tmp_path, four)
    LABELS_IMAGE.to_filename(tmp_path / "labels.nii.gz")
    (tmp_path / "cohort.toml").write_text('atlas = "labels.nii.gz"')
    for seed, person in enumerate(four.participants["participant_id"]):
        path = bold(tmp_path, person)
        path.parent.mkdir(parents=True)
        image_of(noise(seed)).to_filename(path)
        path.with_name(path.name.replace("nii.gz", "json")).write_text(
            f'{{"RepetitionTime": {TR}}}'
        )
        for old, new in (("preproc_bold", "brain_mask"), ("MNI152NLin6Asym", "T1w"), ("rest", "a")):
            path.with_name(path.name.replace(old, new)).touch()
        table = pd.DataFrame(noise(10 + seed, 3), columns=["csf", "white_matter", "trans_x"])
        table["framewise_displacement"] = [np.nan] + [0.6 if person == "P4" else 0.1] * 99
        table.to_csv(confounds(tmp_path, person), sep="\t", index=False, na_rep="n/a")
    return tmp_path


def test_without_cleaning_a_region_is_the_mean_of_its_voxels():
    series = extract_series(image_of(noise(0)), LABELS_IMAGE, preset="none")
    np.testing.assert_allclose(series, 100 + noise(0), rtol=1e-5)


@pytest.mark.parametrize(
    ("preset", "dropped", "fwhm", "band", "trend"),
    [("hf-braingnn", 10, 6, (0.01, 0.1), True), ("ho-fcn-tops", 3, 4, (0.015, 0.15), False)],
)
def test_presets_do_what_the_papers_describe(preset, dropped, fwhm, band, trend):
    image, nuisance = image_of(noise(0) + np.linspace(0, 5, VOLUMES)[:, None]), noise(1, 2)
    width = fwhm / 3 / np.sqrt(8 * np.log(2))
    blurred = gaussian_filter(image.get_fdata(), width, axes=(0, 1, 2))
    means = np.transpose([blurred[region == LABELS].mean(axis=0) for region in IDS])
    both = np.c_[means, nuisance][dropped:]
    sections = butter(5, band, "bandpass", fs=1 / TR, output="sos")
    both = sosfiltfilt(sections, detrend(both, axis=0) if trend else both, axis=0)
    signals, regressors = both[:, :4], both[:, 4:] - both[:, 4:].mean(axis=0)
    expected = signals - regressors @ np.linalg.lstsq(regressors, signals)[0]
    series = extract_series(image, LABELS_IMAGE, tr=TR, preset=preset, confounds=nuisance)
    np.testing.assert_allclose(series, expected, atol=1e-4)


def test_regions_without_signal_are_flat_and_keep_their_place():
    voxels = image_of(noise(0) * [1, 1, 0, 1]).get_fdata()
    voxels[LABELS == 2] = np.nan
    outside = np.concatenate([LABELS, np.full((6, 6, 1), 3, np.int16)], axis=2)
    series = extract_series(
        nibabel.Nifti1Image(voxels, AFFINE),
        nibabel.Nifti1Image(outside, AFFINE),
        tr=TR,
        preset=Preset(band=(0.01, 0.1)),
    )
    assert flat_regions(series).tolist() == [True, True, False, True, False]


def test_the_header_gives_the_repetition_time_only_if_it_states_one():
    image = image_of(noise(0))
    with pytest.raises(InputError, match="tr = SECONDS"):
        extract_series(image, LABELS_IMAGE)
    image.header.set_xyzt_units("mm", "sec")
    with pytest.raises(InputError, match="default of 1"):
        extract_series(image, LABELS_IMAGE)
    image.header.set_zooms((3, 3, 3, 2000))
    image.header.set_xyzt_units("mm", "msec")
    expected = extract_series(image, LABELS_IMAGE, tr=2.0)
    np.testing.assert_array_equal(extract_series(image, LABELS_IMAGE), expected)


def test_an_fmriprep_tree_takes_the_same_path_as_one_image(fmriprep):
    cohort = load_cohort(fmriprep)
    expected = extract_series(
        image_of(noise(0)), LABELS_IMAGE, tr=TR, confounds=noise(10, 3)[:, :2]
    )
    np.testing.assert_allclose(cohort.series[0], expected, atol=1e-6)
    assert cohort.exclusions == {"P4": "moved more than 0.5 mm for over 150 s"}
    assert cohort.tr == TR and any("time as 2 s" in note for note in cohort.notes)
    np.testing.assert_allclose(cohort.participants["mean_fd"], 0.1)
    other = load_cohort(fmriprep, preset="hf-braingnn")
    assert [len(scan) for scan in other.series] == [VOLUMES - 10] * 4
    assert set(PRESETS) == {"hf-braingnn", "ho-fcn-tops"}


def test_loose_images_follow_the_order_of_the_atlas_table(tmp_path, four):
    write_table(tmp_path, four)
    LABELS_IMAGE.to_filename(tmp_path / "labels.nii")
    (tmp_path / "labels.tsv").write_text("index\tname\n11\td\n2\ta\n7\tc\n")
    for seed in range(4):
        image_of(noise(seed)).to_filename(tmp_path / f"P{seed + 1}.NII")
    cohort = load_cohort(tmp_path, atlas="labels.nii", preset="none")
    np.testing.assert_allclose(cohort.series[2], 100 + noise(2)[:, [3, 0, 2]], rtol=1e-5)


def test_the_cache_follows_the_content_of_the_file(tmp_path, monkeypatch):
    calls, extract = [], images._extract
    monkeypatch.setattr(images, "_extract", lambda *args: calls.append(1) or extract(*args))
    for seed in (0, 0, 1):
        image_of(noise(seed)).to_filename(tmp_path / "scan.nii")
        series = extract_series(tmp_path / "scan.nii", LABELS_IMAGE, preset="none")
        np.testing.assert_allclose(series, 100 + noise(seed), rtol=1e-5)
    assert len(calls) == 2


def test_extraction_is_keyed_by_its_code_and_takes_strings(tmp_path, monkeypatch):
    monkeypatch.setenv("FCNLAB_CACHE", str(tmp_path / "cache"))
    image_of(noise(0)).to_filename(scan := str(tmp_path / "scan.nii"))
    LABELS_IMAGE.to_filename(labels := str(tmp_path / "labels.nii"))
    (edited := tmp_path / "edited.py").write_text("# Another version.")
    for source, entries in ((images.__file__, 1), (images.__file__, 1), (str(edited), 2)):
        monkeypatch.setattr(images, "__file__", source)
        series = extract_series(scan, labels, preset="none")
        np.testing.assert_allclose(series, 100 + noise(0), rtol=1e-5)
        assert len(list(tmp_path.rglob("*.pkl"))) == entries


def test_faults_in_headers_and_confounds_are_listed_together(fmriprep):
    LABELS_IMAGE.to_filename(bold(fmriprep, "P1"))
    confounds(fmriprep, "P2").unlink()
    lines = confounds(fmriprep, "P3").read_text().splitlines()
    confounds(fmriprep, "P3").write_text("\n".join(lines[:50]))
    sidecar = next(bold(fmriprep, "P4").parent.glob("*.json"))
    sidecar.write_text(json.dumps({"RepetitionTime": 2000}))
    with pytest.raises(InputError, match=r"(?s)4D image.*no confounds.*49 rows.*not plausible"):
        load_cohort(fmriprep)


def test_faults_in_voxels_are_listed_together(fmriprep):
    path = bold(fmriprep, "P1")
    path.write_bytes(path.read_bytes()[:-500])
    far = nibabel.Nifti1Image(image_of(noise(1)).dataobj, AFFINE + 99 * np.eye(4, k=3))
    far.to_filename(bold(fmriprep, "P2"))
    image_of(np.where(noise(2) > 2, np.nan, noise(2))).to_filename(bold(fmriprep, "P3"))
    with pytest.raises(InputError, match=r"(?s)cut off.*covers 0 of.*NaN"):
        load_cohort(fmriprep)
