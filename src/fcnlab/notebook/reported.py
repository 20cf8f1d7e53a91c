"""Figures as the two papers report them, on ADNI. None of them was measured here."""

import pandas as pd

#: Patients and controls in HF-BrainGNN.
HF_PATIENTS, HF_CONTROLS = 104, 114
#: The means of HF-BrainGNN's Table 3.
HF_TABLE_3 = pd.DataFrame.from_dict(
    {
        "ridge": (0.7382, 0.7318, 0.6505, 0.626, 0.7759),
        "svm": (0.7395, 0.8009, 0.6629, 0.675, 0.8277),
        "random-forest": (0.7469, 0.7748, 0.6324, 0.621, 0.7317),
        "dnn": (0.7461, 0.7862, 0.6875, 0.719, 0.8390),
        "gcn": (0.7691, 0.7872, 0.6695, 0.642, 0.8161),
        "gat": (0.7691, 0.8004, 0.6797, 0.708, 0.8296),
        "braingnn": (0.7766, 0.8186, 0.7088, 0.636, 0.8282),
        "mvs-gcn": (0.6928, 0.7266, 0.7626, 0.602, 0.7176),
        "population-gcn": (0.7990, 0.7959, 0.7415, 0.523, 0.8614),
        "hi-gcn": (0.8214, 0.8301, 0.6771, 0.791, 0.8696),
        "hf-braingnn": (0.8678, 0.8520, 0.8730, 0.867, 0.8913),
    },
    orient="index",
    columns=["accuracy", "sensitivity", "specificity", "auc", "f1"],
)
#: HF-BrainGNN's Table 4, in its order.
HF_REGIONS = (
    *("Hippocampus_L", "Hippocampus_R", "Precuneus_L", "Cingulum_Post_R", "Angular_L"),
    *("Temporal_Mid_L", "ParaHippocampal_R", "Frontal_Sup_Medial_L", "Cingulum_Ant_R"),
    "Parietal_Inf_L",
)
#: The only accuracy of Ho-FCN_Tops' Table 2 that its prose gives.
TOPS_ACCURACY = {"ho-fcn-tops": 0.8905}
