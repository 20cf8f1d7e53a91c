"""Pictures of real brains that need no download."""

from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
from scipy.spatial import KDTree

from fcnlab.data import load_atlas


class Parcellation(NamedTuple):
    """AAL as an array of region indices, with -1 outside; and whether it is AAL's own image."""

    regions: np.ndarray
    affine: np.ndarray
    is_real: bool

    def image(self, values: np.ndarray) -> Any:
        """An image in which each region has its value."""
        painted = np.where(self.regions >= 0, values[self.regions], 0)
        return nibabel.Nifti1Image(painted.astype(np.float32), self.affine)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The region nearest to each point, in MNI millimetres."""
        voxels = nibabel.affines.apply_affine(self.affine, np.argwhere(self.regions >= 0))
        return self.regions[self.regions >= 0][KDTree(voxels).query(points)[1]]


def functional_example() -> Any:
    """Two volumes of one person's echo-planar scan, which nibabel ships."""
    return nibabel.load(str(files("nibabel") / "tests/data/example4d.nii.gz"))


def parcellation() -> Parcellation:
    """AAL's image if it has been downloaded; else grey matter, divided by the nearest centre."""
    from nilearn.datasets import get_data_dirs, load_mni152_gm_mask

    atlas = load_atlas("aal116")
    for folder in get_data_dirs():
        if (path := Path(folder, "aal_SPM12/aal/atlas/AAL.nii")).exists():
            image: Any = nibabel.load(path)
            codes = np.asarray(image.dataobj)
            found = np.searchsorted(atlas.ids, codes)
            return Parcellation(np.where(codes > 0, found, -1), image.affine, True)
    grey = load_mni152_gm_mask(resolution=3)
    inside, regions = grey.get_fdata() > 0, np.full(grey.shape, -1)
    voxels = nibabel.affines.apply_affine(grey.affine, np.argwhere(inside))
    regions[inside] = KDTree(atlas.coordinates).query(voxels)[1]
    return Parcellation(regions, grey.affine, False)
