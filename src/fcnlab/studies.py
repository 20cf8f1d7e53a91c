"""Which methods each of the book's tables compares, and how."""

from typing import Any

from fcnlab.data import Atlas
from fcnlab.gnn import REPAIRS
from fcnlab.method import Method
from fcnlab.methods import make_method

#: The cross-validation of each profile.
CV = {"quick": "1x5", "full": "5x5"}
#: Ho-FCN_Tops' Table 2.
NETWORK_METHODS = ("pc", "sr", "sr-sr", "gsr-sr", "ho-fcn-cope", "ho-fcn-tops")
#: HF-BrainGNN's Table 3.
GRAPH_METHODS = (
    *("ridge", "svm", "random-forest", "dnn", "gcn", "gat", "braingnn", "mvs-gcn"),
    *("population-gcn", "hi-gcn", "hf-braingnn"),
)
#: The combination, its parents, and what they have to beat.
BEYOND_METHODS = (
    *("ho-fcn-tops", "hf-braingnn-repaired", "ho-hf-braingnn"),
    *("confounds", "ridge", "tangent", "recommended"),
)
CROSS_SITE_METHODS = ("confounds", "ridge", "hf-braingnn-repaired", "tangent", "recommended")

#: Each repair alone, then each part taken out of the repaired model.
ABLATIONS: dict[str, dict[str, Any]] = {
    "as published": {},
    "standardised gate only": {"standardise_gate": True},
    "sharper kernels only": {"temperature": REPAIRS["temperature"]},
    "mean of neighbours only": {"average_neighbours": True},
    "consistency per region only": {"average_consistency": True},
    "repaired": REPAIRS,
    "repaired, plain top-k": REPAIRS | {"differential": False},
    "repaired, last layer only": REPAIRS | {"integrate": False},
    "repaired, no separation loss": REPAIRS | {"lam1": 0.0},
    "repaired, no consistency loss": REPAIRS | {"lam2": 0.0},
    "repaired, no edges": REPAIRS | {"density": 0.0},
}


def hf_variant(atlas: Atlas, seed: int, profile: str, device: str, **changes: Any) -> Method:
    """``hf-braingnn`` with some parameters changed, and no search that could undo the change."""
    method = make_method("hf-braingnn", atlas, seed, profile, device)
    method.classifier.set_params(grid=None, **changes)
    return method
