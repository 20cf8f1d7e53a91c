"""Which methods each of the book's tables compares, and how."""

from typing import Any

from fcnlab.data import Atlas
from fcnlab.gnn import REPAIRS
from fcnlab.method import Method
from fcnlab.methods import make_method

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

#: Other readings of Ho-FCN_Tops' shared topology, as changes to its grid.
READINGS: dict[str, dict[str, Any]] = {
    "ho-fcn-tops": {},
    "with each lambda as a ratio": {"relative": True},
    "group SR alone": {"encoding": None},
}
#: HF-BrainGNN as published, less one part.
REMOVALS: dict[str, dict[str, Any]] = {
    "Standard-Conv": {"region_kernels": False},
    "plain top-k": {"differential": False},
    "last layer only": {"integrate": False},
    "no separation loss": {"lam1": 0.0},
    "no consistency loss": {"lam2": 0.0},
}
#: Each of our repairs alone.
SINGLE_REPAIRS: dict[str, dict[str, Any]] = {
    "standardised gate only": {"standardise_gate": True},
    "sharper kernels only": {"temperature": REPAIRS["temperature"]},
    "mean of neighbours only": {"average_neighbours": True},
    "consistency per region only": {"average_consistency": True},
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "as published": {},
    **REMOVALS,
    "signed edge weights": {"weighted": True},
    **SINGLE_REPAIRS,
    "repaired": REPAIRS,
    **{f"repaired, {name}": REPAIRS | REMOVALS[name] for name in list(REMOVALS)[1:]},
    "repaired, no edges": REPAIRS | {"density": 0.0},
}


def hf_variant(atlas: Atlas, seed: int, profile: str, device: str, **changes: Any) -> Method:
    """``hf-braingnn`` with some parameters changed, and no search that could undo the change."""
    method = make_method("hf-braingnn", atlas, seed, profile, device)
    method.classifier.set_params(grid=None, **changes)
    return method
