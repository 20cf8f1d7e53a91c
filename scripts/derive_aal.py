"""Rewrite src/fcnlab/data/aal116.csv from nilearn's AAL image (SPM12 version).

A region's coordinates are the mean MNI position of its voxels. Its network is assigned below
from anatomy, the same for both hemispheres; docs/data.md gives the reasoning.
"""

from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from nilearn.datasets import fetch_atlas_aal

NETWORKS = {
    "Visual": "Calcarine Cuneus Lingual Occipital_Sup Occipital_Mid Occipital_Inf Fusiform",
    "Sensorimotor": "Precentral Postcentral Paracentral_Lobule Supp_Motor_Area Rolandic_Oper "
    "Heschl Temporal_Sup",
    "Attention": "Parietal_Sup Parietal_Inf Temporal_Inf",
    "Salience": "Insula Cingulum_Ant Cingulum_Mid SupraMarginal",
    "Executive": "Frontal_Mid Frontal_Mid_Orb Frontal_Inf_Oper Frontal_Inf_Tri",
    "Default mode": "Frontal_Sup Frontal_Sup_Medial Frontal_Med_Orb Frontal_Inf_Orb Cingulum_Post "
    "Angular Precuneus Temporal_Mid",
    "Limbic": "Hippocampus ParaHippocampal Amygdala Olfactory Rectus Frontal_Sup_Orb "
    "Temporal_Pole_Sup Temporal_Pole_Mid",
    "Subcortical": "Caudate Putamen Pallidum Thalamus Cerebelum Vermis",
}
NETWORK_OF = {part: network for network, parts in NETWORKS.items() for part in parts.split()}


def network_of(name):
    if name.startswith(("Cerebelum", "Vermis")):
        return NETWORK_OF[name.partition("_")[0]]
    return NETWORK_OF[name.rpartition("_")[0]]


def derive():
    atlas = fetch_atlas_aal(version="SPM12", verbose=0)
    image = nibabel.load(atlas.maps)
    voxels = np.asarray(image.dataobj)
    rows = []
    for name, code in zip(atlas.labels[1:], map(int, atlas.indices[1:]), strict=True):
        centre = nibabel.affines.apply_affine(image.affine, np.argwhere(voxels == code).mean(0))
        rows.append((code, name, *centre.round(2), network_of(name)))
    return pd.DataFrame(rows, columns=["id", "name", "x", "y", "z", "network"])


if __name__ == "__main__":
    derive().to_csv(Path(__file__).parents[1] / "src/fcnlab/data/aal116.csv", index=False)
