import os

import nibabel
import numpy as np
import pytest

from fcnlab.data import load_atlas
from fcnlab.data.folder.regions import labels_image_of
from fcnlab.errors import InputError


def test_aal90_is_the_cerebrum_of_aal116():
    whole, cerebrum = load_atlas("aal116"), load_atlas("AAL90")
    assert whole.cerebral.tolist() == list(range(90))
    assert whole.subset(whole.cerebral).names.tolist() == cerebrum.names.tolist()
    assert (whole.index("Hippocampus_L"), whole.ids[0], len(set(whole.networks))) == (36, 2001, 8)


def test_hemispheres_mirror_each_other():
    atlas = load_atlas("aal116")
    left = np.flatnonzero(np.char.endswith(atlas.names, "_L"))
    assert len(left) == 54
    assert (atlas.coordinates[left, 0] < 0).all() and (atlas.coordinates[left + 1, 0] > 0).all()
    assert atlas.networks[left].tolist() == atlas.networks[left + 1].tolist()


@pytest.mark.skipif("NILEARN_DATA" not in os.environ, reason="needs nilearn's AAL image")
def test_the_built_in_table_is_that_of_the_aal_image():
    built_in, derived = load_atlas("aal116"), load_atlas(labels_image_of("aal116"))
    assert derived.names.tolist() == built_in.names.tolist()
    np.testing.assert_allclose(derived.coordinates, built_in.coordinates, atol=0.006)


def test_a_label_image_gives_centroids_and_clusters(tmp_path):
    labels = np.arange(13, dtype=np.float32).repeat(2).reshape(26, 1, 1)
    nibabel.Nifti1Image(labels, np.diag([2.0, 1, 1, 1])).to_filename(tmp_path / "secret.nii.gz")
    atlas = load_atlas(tmp_path / "secret.nii.gz")
    assert (atlas.name, atlas.ids.tolist()) == ("custom12", list(range(1, 13)))
    np.testing.assert_allclose(atlas.coordinates[:, 0], 4 * atlas.ids + 1)
    assert len(set(atlas.networks)) == 8


@pytest.mark.parametrize("shape", [(4, 4, 4), (4, 4, 4, 2)])
def test_a_probability_map_is_no_label_image(shape, tmp_path):
    nibabel.Nifti1Image(np.full(shape, 0.4), np.eye(4)).to_filename(tmp_path / "map.nii")
    with pytest.raises(InputError, match=r"(?s)A label image.*In: map.nii"):
        load_atlas(tmp_path / "map.nii")


def test_a_table_in_schaefers_layout(tmp_path):
    (tmp_path / "a.csv").write_text(
        "ROI Label;ROI Name;R;A;S;Network\n1;a;-1,5;2;3;Vis\n2;b;4;5;6;Vis\n3;c;7;8;9;n/a\n"
    )
    atlas = load_atlas(tmp_path / "a.csv")
    assert atlas.names.tolist() == ["a", "b", "c"]
    assert atlas.coordinates[0].tolist() == [-1.5, 2, 3]
    assert atlas.networks.tolist() == ["Vis", "Vis", "Unassigned"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,x,y\n1,2,3\n", "only some of the columns"),
        ("colour,size\nred,3\n", "no column id; the columns are colour"),
        ("x,y,z\n1,2,3\n1,,3\n", "Line 3 has '' as y"),
        ("x,y,z\n1,2,3\n", "needs 3 regions"),
        ("name,x,y,z\na,1,2,3\nb,2,2,3\na,3,2,3\n", "name a is repeated"),
        ("x,y,z\n" + "1,2,3\n" * 1201, "more than the limit"),
    ],
    ids=range(6),
)
def test_an_unusable_table_is_explained(table, cause, tmp_path):
    (tmp_path / "a.csv").write_text(table)
    with pytest.raises(InputError, match=f"(?s){cause}.*In: a.csv"):
        load_atlas(tmp_path / "a.csv")
