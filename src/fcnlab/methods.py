"""Every method by name, with its settings under each profile."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fcnlab.classifiers.confounds import ConfoundClassifier
from fcnlab.classifiers.edge_svm import BestSettingSVM
from fcnlab.data import Atlas
from fcnlab.errors import InputError
from fcnlab.gnn import REPAIRS, HFBrainGNNClassifier
from fcnlab.gnn.estimator import validation_split
from fcnlab.gnn.high_order_graphs import HighOrderGraphs
from fcnlab.method import Method
from fcnlab.networks import Correlation, Edges, NetworkGrid

PROFILES = ("quick", "full")


def _powers(*exponents: int) -> tuple[float, ...]:
    return tuple(2.0**-exponent for exponent in exponents)


# The strongest regularisation comes first, because ties go to the earliest setting.
THRESHOLDS = {
    "full": (0.99, 0.89, 0.79, 0.69, 0.59, 0.49, 0.39, 0.29, 0.19, 0.09, 0.01),
    "quick": (0.89, 0.01),
}
BASELINE_LAMBDAS = {"full": _powers(*range(11)), "quick": _powers(1, 5)}
TOPS_LAMBDAS = {"full": _powers(*range(7)), "quick": _powers(1, 5)}
#: Under ``quick`` a second SR tries these. They include the paper's best cell, (2^-1, 2^-5).
QUICK_SECOND_LAMBDAS = _powers(3, 5)
QUICK_TRAINING = {"max_epochs": 25, "patience": 10}

LOSS_GRID = {"lam1": (0.1, 0.01), "lam2": (0.1, 0.01)}
WIDTH_GRID = {"hidden": (32, 64), "weight_decay": (5e-4, 5e-3)}


@dataclass(frozen=True)
class _Recipes:
    """Builds each method's features and classifier."""

    atlas: Atlas | None
    seed: int
    profile: str
    device: str

    def networks(self, low_order: Any, encoding: Any, grids: dict[str, Any]) -> tuple[Any, Any]:
        first = grids[self.profile]
        second = first if self.profile == "full" else QUICK_SECOND_LAMBDAS
        return NetworkGrid(low_order, first, encoding, second, device=self.device), BestSettingSVM()

    def flat(self, classifier: Any, grid: dict[str, Any]) -> tuple[Any, Any]:
        model = Pipeline([("scale", StandardScaler()), ("model", clone(classifier))])
        if "random_state" in classifier.get_params():
            model.set_params(model__random_state=self.seed)
        if self.profile == "full":
            grid = {f"model__{name}": values for name, values in grid.items()}
            model = GridSearchCV(model, grid, cv=validation_split(self.seed), error_score="raise")
        return make_pipeline(self.correlation(), Edges()), model

    def ridge(self) -> tuple[Any, Any]:
        # Its leave-one-out search is closed-form, so even ``quick`` can afford the penalties.
        alphas = (1e4, 1e3, 1e2, 1.0)
        model = RidgeClassifier() if self.profile == "full" else RidgeClassifierCV(alphas)
        return self.flat(model, {"alpha": alphas})

    def baseline(self, module: str, name: str, grid: dict[str, Any]) -> tuple[Any, Any]:
        # PyTorch Geometric takes seconds to import, so only the baselines that need it do.
        classifier = getattr(import_module(f"fcnlab.gnn.baselines.{module}"), name)
        model = classifier(**self.training(grid))
        if model.batch_size is None:  # At one step an epoch, it has no epochs to spare.
            model.set_params(**{key: getattr(classifier, key) for key in QUICK_TRAINING})
        return self.correlation(), model

    def hf_braingnn(self, **repairs: Any) -> tuple[Any, Any]:
        if self.atlas is None:
            raise InputError("HF-BrainGNN needs the regions' positions: pass atlas=cohort.atlas.")
        atlas = self.atlas.subset(self.atlas.cerebral)
        return self.correlation(), HFBrainGNNClassifier(
            atlas, **self.training(LOSS_GRID), **repairs
        )

    def combined(self) -> tuple[Any, Any]:
        correlation, classifier = self.hf_braingnn(**REPAIRS)
        return HighOrderGraphs(correlation.regions, self.device), classifier

    def on_signals(self, module: str, name: str) -> tuple[Any, Any]:
        return None, getattr(import_module(f"fcnlab.classifiers.{module}"), name)()

    def correlation(self) -> Correlation:
        return Correlation(None if self.atlas is None else self.atlas.cerebral)

    def training(self, grid: dict[str, Any]) -> dict[str, Any]:
        effort: dict[str, Any] = {"grid": grid} if self.profile == "full" else QUICK_TRAINING
        return {"seed": self.seed, "device": self.device, **effort}


RECIPES: dict[str, Callable[[_Recipes], tuple[Any, Any]]] = {
    "pc": lambda make: make.networks("correlation", None, THRESHOLDS),
    "sr": lambda make: make.networks("sparse", None, BASELINE_LAMBDAS),
    "sr-sr": lambda make: make.networks("sparse", "profiles", BASELINE_LAMBDAS),
    "gsr-sr": lambda make: make.networks("group", "profiles", BASELINE_LAMBDAS),
    "ho-fcn-cope": lambda make: make.networks("sparse", "embedding", BASELINE_LAMBDAS),
    "ho-fcn-tops": lambda make: make.networks("group", "embedding", TOPS_LAMBDAS),
    "ridge": _Recipes.ridge,
    "svm": lambda make: make.flat(SVC(), {"C": (1.0, 3.0, 10.0, 100.0)}),
    "random-forest": lambda make: make.flat(
        RandomForestClassifier(100), {"min_samples_leaf": (1, 5), "max_features": ("sqrt", 0.05)}
    ),
    "dnn": lambda make: make.baseline("dnn", "DNNClassifier", WIDTH_GRID),
    "gcn": lambda make: make.baseline("gcn", "GCNClassifier", WIDTH_GRID),
    "gat": lambda make: make.baseline("gat", "GATClassifier", WIDTH_GRID),
    "braingnn": lambda make: make.baseline("braingnn", "BrainGNNClassifier", WIDTH_GRID),
    "mvs-gcn": lambda make: make.baseline(
        "mvs_gcn", "MVSGCNClassifier", {"hidden": (8, 16), "penalty": (0.0, 1.0)}
    ),
    "population-gcn": lambda make: make.baseline(
        "population_gcn", "PopulationGCNClassifier", WIDTH_GRID | {"hidden": (16, 32)}
    ),
    "hi-gcn": lambda make: make.baseline("hi_gcn", "HiGCNClassifier", WIDTH_GRID),
    "hf-braingnn": _Recipes.hf_braingnn,
    "hf-braingnn-repaired": partial(_Recipes.hf_braingnn, **REPAIRS),
    "ho-hf-braingnn": _Recipes.combined,
    "tangent": lambda make: make.on_signals("tangent", "TangentClassifier"),
    "recommended": lambda make: make.on_signals("recommended", "RecommendedClassifier"),
    "confounds": lambda make: (None, ConfoundClassifier()),
}
METHODS = tuple(RECIPES)


def make_method(
    name: str,
    atlas: Atlas | None = None,
    seed: int = 0,
    profile: str = "quick",
    device: str = "auto",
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
        ``full`` searches the papers' grids; ``quick`` has fewer settings and epochs.
    device : {"auto", "cpu", "cuda"}
    """
    if name not in RECIPES:
        raise InputError(f"Unknown method {name!r}. Choose from: {', '.join(METHODS)}.")
    if profile not in PROFILES:
        raise InputError(f"The profile must be quick or full, got {profile!r}.")
    features, classifier = RECIPES[name](_Recipes(atlas, seed, profile, device))
    return Method(features, classifier, None if atlas is None else len(atlas), profile)
