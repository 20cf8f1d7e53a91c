"""Every method by name: one function for each family, which returns features and a classifier.

The families import their models on use, since torch and numba take seconds to load.
"""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from fcnlab.classifiers.confounds import ConfoundClassifier
from fcnlab.contract.base import validation_split
from fcnlab.data import Atlas
from fcnlab.errors import InputError
from fcnlab.method import Method
from fcnlab.methods.parameters import set_parameters
from fcnlab.networks import Correlation, Edges

PROFILES = ("quick", "full")
Parts = tuple[Any, Any]
Grid = dict[str, Any]


class Setup(NamedTuple):
    """The arguments of :func:`make_method` that every family takes."""

    atlas: Atlas | None
    seed: int
    profile: str
    device: str


def powers(*exponents: int) -> tuple[float, ...]:
    """:math:`2^{-k}` for each k."""
    return tuple(2.0**-exponent for exponent in exponents)


# The strongest regularisation comes first, because ties go to the earliest setting.
THRESHOLDS = (0.99, 0.89, 0.79, 0.69, 0.59, 0.49, 0.39, 0.29, 0.19, 0.09, 0.01)
BASELINE_LAMBDAS = powers(*range(11))
TOPS_LAMBDAS = powers(*range(7))
#: A shared topology is sparse only at 1; the paper's best cell is (2^-1, 2^-5).
QUICK_FIRST = {"correlation": (0.89, 0.01), "sparse": powers(1, 5), "group": powers(0, 1)}
QUICK_SECOND = powers(3, 5)

RIDGE_PENALTIES = (1e4, 1e3, 1e2, 1.0)
LOSS_GRID = {"lam1": (0.1, 0.01), "lam2": (0.1, 0.01)}
WIDTH_GRID = {"hidden": (32, 64), "weight_decay": (5e-4, 5e-3)}


def network_svm(low_order: Any, encoding: Any, grid: tuple[float, ...], setup: Setup) -> Parts:
    """Ho-FCN_Tops and its baselines: a grid of networks, and an SVM on the best of them."""
    from fcnlab.classifiers.edge_svm import BestSettingSVM
    from fcnlab.networks import NetworkGrid

    full = setup.profile == "full"
    first, second = (grid, grid) if full else (QUICK_FIRST[low_order], QUICK_SECOND)
    return NetworkGrid(low_order, first, encoding, second, device=setup.device), BestSettingSVM()


def flat(name: str, grid: Grid, setup: Setup, **fixed: Any) -> Parts:
    """A scikit-learn classifier on the z-scored vector of correlations."""
    model = Pipeline([("scale", StandardScaler()), ("model", resolve_name(name)(**fixed))])
    if "model__random_state" in model.get_params():
        model.set_params(model__random_state=setup.seed)
    if setup.profile == "full":
        grid = {f"model__{key}": values for key, values in grid.items()}
        model = GridSearchCV(model, grid, cv=validation_split(setup.seed), error_score="raise")
    return make_pipeline(_correlation(setup), Edges()), model


def ridge(setup: Setup) -> Parts:
    """Its leave-one-out search is closed-form, so even ``quick`` can afford the penalties."""
    if setup.profile == "quick":
        return flat("sklearn.linear_model.RidgeClassifierCV", {}, setup, alphas=RIDGE_PENALTIES)
    return flat("sklearn.linear_model.RidgeClassifier", {"alpha": RIDGE_PENALTIES}, setup)


def neural(name: str, grid: Grid, setup: Setup, **fixed: Any) -> Parts:
    """A neural network on correlation matrices. Only ``full`` searches its grid."""
    search = grid if setup.profile == "full" else None
    model = resolve_name(f"fcnlab.gnn.{name}")
    return _correlation(setup), model(grid=search, seed=setup.seed, device=setup.device, **fixed)


def hf_braingnn(setup: Setup, repaired: bool = False) -> Parts:
    """HF-BrainGNN as published, or with our four repairs."""
    from fcnlab.gnn import REPAIRS

    if setup.atlas is None:
        raise InputError("HF-BrainGNN needs the regions' positions: pass atlas=cohort.atlas.")
    setup.atlas.require_coordinates("HF-BrainGNN")
    atlas = setup.atlas.subset(setup.atlas.cerebral)
    return neural(
        "HFBrainGNNClassifier", LOSS_GRID, setup, atlas=atlas, **REPAIRS if repaired else {}
    )


def combined(setup: Setup) -> Parts:
    """The repaired HF-BrainGNN on the graph of Ho-FCN_Tops."""
    from fcnlab.gnn.high_order_graphs import HighOrderGraphs

    correlation, classifier = hf_braingnn(setup, repaired=True)
    return HighOrderGraphs(correlation.regions, setup.device), classifier


def tangent(setup: Setup) -> Parts:
    """The field's baseline: L2 logistic regression on the tangent embedding."""
    from fcnlab.classifiers.tangent import Covariances, TangentSpace

    return make_pipeline(Covariances(), TangentSpace()), LogisticRegression(tol=1e-6, max_iter=1000)


def recommended(setup: Setup) -> Parts:
    """Our attempt to beat it: ridge models of four views of each scan, added up."""
    from fcnlab.classifiers.recommended.view_features import ViewFeatures, Views
    from fcnlab.classifiers.recommended.weighted_views import WeightedViews

    return make_pipeline(Views(), ViewFeatures()), WeightedViews()


def _correlation(setup: Setup) -> Correlation:
    return Correlation(None if setup.atlas is None else setup.atlas.cerebral)


RECIPES: dict[str, Callable[[Setup], Parts]] = {
    "pc": partial(network_svm, "correlation", None, THRESHOLDS),
    "sr": partial(network_svm, "sparse", None, BASELINE_LAMBDAS),
    "sr-sr": partial(network_svm, "sparse", "profiles", BASELINE_LAMBDAS),
    "gsr-sr": partial(network_svm, "group", "profiles", BASELINE_LAMBDAS),
    "ho-fcn-cope": partial(network_svm, "sparse", "embedding", BASELINE_LAMBDAS),
    "ho-fcn-tops": partial(network_svm, "group", "embedding", TOPS_LAMBDAS),
    "ridge": ridge,
    "svm": partial(flat, "sklearn.svm.SVC", {"C": (1.0, 3.0, 10.0, 100.0)}),
    "random-forest": partial(
        flat,
        "sklearn.ensemble.RandomForestClassifier",
        {"min_samples_leaf": (1, 5), "max_features": ("sqrt", 0.05)},
    ),
    "dnn": partial(neural, "baselines.dnn.DNNClassifier", WIDTH_GRID),
    "gcn": partial(neural, "baselines.gcn.GCNClassifier", WIDTH_GRID),
    "gat": partial(neural, "baselines.gat.GATClassifier", WIDTH_GRID),
    "braingnn": partial(neural, "baselines.braingnn.BrainGNNClassifier", WIDTH_GRID),
    "mvs-gcn": partial(
        neural, "baselines.mvs_gcn.MVSGCNClassifier", {"hidden": (8, 16), "penalty": (0.0, 1.0)}
    ),
    "population-gcn": partial(
        neural,
        "baselines.population_gcn.PopulationGCNClassifier",
        WIDTH_GRID | {"hidden": (16, 32)},
    ),
    "hi-gcn": partial(neural, "baselines.hi_gcn.HiGCNClassifier", WIDTH_GRID),
    "hf-braingnn": hf_braingnn,
    "hf-braingnn-repaired": partial(hf_braingnn, repaired=True),
    "ho-hf-braingnn": combined,
    "tangent": tangent,
    "recommended": recommended,
    "confounds": lambda setup: (None, ConfoundClassifier()),
}
METHODS = tuple(RECIPES)
#: These would favour the larger group. The others keep the rule that their papers give.
PLACE_THRESHOLD = ("ridge", "svm", "random-forest", "tangent", "confounds")


def make_method(
    name: str,
    atlas: Atlas | None = None,
    seed: int = 0,
    profile: str = "quick",
    device: str = "auto",
    **parameters: Any,
) -> Method:
    """An unfitted classifier of time series.

    Parameters
    ----------
    name : str
        One of ``METHODS``.
    atlas : Atlas
        The cohort's. HF-BrainGNN and its baselines leave out AAL's cerebellum.
    seed : int
    profile : {"quick", "full"}
        ``full`` searches the papers' grids; ``quick`` tries fewer settings.
    device : {"auto", "cpu", "cuda"}
    **parameters
        Values to fix in place of a default or a search, by the papers' names (``lam1``, ``lam2``
        and ``m`` of Ho-FCN_Tops; ``lam`` of ``sr``; ``threshold`` of ``pc``) or by those of the
        model (``hidden``, ``C``). A list of lambdas or thresholds is searched.

        A group lambda (``lam1`` of ``ho-fcn-tops`` and ``gsr-sr``) is the penalty for the paper's
        137 people. Each fit scales it to its own number of people by ``group_lambda``, so that a
        value means the same sparsity in any cohort. ``HoFCNTops`` takes the penalty as it is.
    """
    if name not in RECIPES:
        raise InputError(f"Unknown method {name!r}. Choose from: {', '.join(METHODS)}.")
    if profile not in PROFILES:
        raise InputError(f"The profile must be quick or full, got {profile!r}.")
    features, classifier = RECIPES[name](Setup(atlas, seed, profile, device))
    regions = None if atlas is None else len(atlas)
    method = Method(features, classifier, regions, profile, (), name in PLACE_THRESHOLD, name)
    return set_parameters(method, name, parameters)
