"""One cohort, saved in every supported way, loads as the same numbers."""

from dataclasses import replace

import numpy as np
import pytest

from fcnlab.data import CorrelationMatrix, load_cohort
from scripts.calibrate_effect import logistic_auc
from tests.data.study import MATRICES, SIGNALS, correlations, save_npy, write_study


@pytest.fixture(params=["simulated", "real"])
def pair(request, four):
    """A patient and a control; the real control has flat regions."""
    if request.param == "simulated":
        return four.subset(sorted([four.labels.argmax(), four.labels.argmin()]))
    nyu = request.getfixturevalue("nyu")
    ids = nyu.participants["participant_id"]
    pair = nyu.subset([nyu.labels.argmax(), ids.tolist().index("51095")])
    return replace(pair, series=[scan[:60] for scan in pair.series])


@pytest.mark.parametrize("way", SIGNALS)
def test_signals_are_read_bit_for_bit(way, pair, tmp_path):
    name, save = SIGNALS[way]
    cohort = load_cohort(write_study(tmp_path, pair, save, name))
    assert cohort.participants.equals(pair.participants[["participant_id", "group"]])
    assert cohort.labels.tolist() == pair.labels.tolist()
    assert cohort.has_signals and cohort.atlas.name == "aal116"
    assert not cohort.exclusions
    for loaded, saved in zip(cohort.series, pair.series, strict=True):
        # openpyxl writes 16 significant digits.
        np.testing.assert_allclose(loaded, saved, rtol=1e-15 if way == "Excel" else 0)


@pytest.mark.parametrize("way", MATRICES)
def test_matrices_become_pearson_r(way, pair, tmp_path):
    name, save = MATRICES[way]
    cohort = load_cohort(write_study(tmp_path, pair, save, name))
    for loaded, saved in zip(cohort.series, pair.series, strict=True):
        expected = np.nan_to_num(correlations(saved))
        np.fill_diagonal(expected, 1)
        assert isinstance(loaded, CorrelationMatrix)
        np.testing.assert_allclose(loaded, expected, atol=1e-12)


def test_real_scores_survive_a_folder(nyu, tmp_path):
    original = nyu.subset(np.r_[np.flatnonzero(nyu.labels)[:8], np.flatnonzero(1 - nyu.labels)[:8]])
    name, save = SIGNALS["C-PAC"]
    text = load_cohort(write_study(tmp_path / "text", original, save, name))
    binary = load_cohort(write_study(tmp_path / "binary", original, save_npy))
    assert text.digest == binary.digest
    assert logistic_auc(text) == logistic_auc(original)


def test_loading_changes_no_file(four, tmp_path):
    name, save = SIGNALS["DPARSF"]
    write_study(tmp_path, four, save, name)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    load_cohort(tmp_path).series[0][:] = 0
    assert contents() == before
