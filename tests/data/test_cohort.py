"""The Cohort, the validator of scans and the ABIDE loader."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fcnlab.data import CorrelationMatrix, check_scans, flat_regions, load_cohort
from fcnlab.errors import InputError

SERIES = np.random.default_rng(0).standard_normal((20, 4))
MATRIX = np.corrcoef(SERIES.T)


def test_a_subset_keeps_people_aligned(four):
    subset = four.subset([3, 0])
    assert subset.participants["participant_id"].tolist() == ["P4", "P1"]
    assert subset.series[0] is four.series[3]
    assert subset.labels.tolist() == four.labels[[3, 0]].tolist()
    assert four.subset(four.labels == 1).labels.tolist() == [1, 1]


def test_the_digest_follows_the_data_and_not_the_name(four):
    assert replace(four, name="other").digest == four.digest
    assert replace(four, labels=1 - four.labels).digest != four.digest
    assert replace(four, series=four.series[::-1]).digest != four.digest


def test_an_inconsistent_cohort_is_refused(four):
    with pytest.raises(InputError, match="differ in number"):
        replace(four, series=four.series[1:])
    with pytest.raises(InputError, match="Labels must be"):
        replace(four, labels=four.labels + 1)
    with pytest.raises(InputError, match="straddle"):
        four.subset([0, 0])


def test_only_mostly_flat_scans_are_excluded(four):
    series = [four.series[0] * (np.arange(116) >= 59), four.series[1] * (np.arange(116) >= 58)]
    usable = replace(four, series=series + four.series[2:]).without_unusable_scans()
    assert (len(usable), usable.exclusions) == (3, {"P1": "most regions are flat"})


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_flatness_does_not_depend_on_scale(scale):
    scan = scale * (SERIES * [1, 0, 1, 0] + [0, 0, 5, 5])
    assert flat_regions(scan).tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("scans", "kind", "cause"),
    [
        ([], "series", "got none"),
        (SERIES, "series", "Put a single scan in a list"),
        ([SERIES, SERIES * np.nan], "series", "Person 1 has NaN"),
        ([MATRIX], "series", "has a symmetric matrix"),
        ([SERIES[:4]], "matrices", "looks like a time series"),
        ([SERIES[:2]], "series", "only 2 time points"),
        ([SERIES, SERIES[:, :3]], "series", "3 regions, expected 4"),
    ],
)
def test_the_validator_names_the_fault(scans, kind, cause):
    with pytest.raises(InputError, match=cause):
        check_scans(scans, kind)


def test_marked_correlations_pass_as_series():
    [checked] = check_scans([MATRIX.view(CorrelationMatrix)], "series")
    assert isinstance(checked, CorrelationMatrix)


def test_abide_nyu(nyu):
    assert (len(nyu), nyu.labels.sum(), nyu.private) == (175, 75, False)
    assert {scan.shape for scan in nyu.series} == {(175, 116)}
    first = nyu.participants.set_index("participant_id").loc["50952"]
    assert (first["group"], first["site"]) == ("autism", "NYU")
    assert nyu.participants["srs"].min() >= 0


def test_a_failed_download_is_explained(monkeypatch):
    def offline(**options):
        raise OSError("no network")

    monkeypatch.setattr("nilearn.datasets.fetch_abide_pcp", offline)
    with pytest.raises(InputError, match="NILEARN_DATA"):
        load_cohort("abide")


def test_a_cut_off_download_is_named(nyu, tmp_path, monkeypatch):
    source = Path(os.environ["NILEARN_DATA"]) / "ABIDE_pcp"
    shutil.copytree(source, tmp_path / "ABIDE_pcp", copy_function=os.symlink)
    [path] = tmp_path.rglob("NYU_0050954_rois_aal.1D")
    text = path.read_text()
    path.unlink()
    path.write_text(text[:5000])
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"NYU_0050954_rois_aal\.1D was cut off"):
        load_cohort("abide-nyu")
