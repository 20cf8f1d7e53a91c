"""What an estimator does, in words for a paper.

They are read off its parts and their parameters, never off its name: a named method may have been
changed since it was made, and a user's pipeline of known parts is described as well as ours.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from inspect import Parameter, signature
from numbers import Real
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fcnlab.contract.declaring import parts as everything
from fcnlab.method import Method
from fcnlab.methods.adjusting import AdjustedSearch

#: What each class does, and which parameters to state even where they have their default. An empty
#: phrase is a step that the text need not mention. A subclass is somebody else's code.
PHRASES: dict[str, tuple[str, ...]] = {
    "Correlation": ("Pearson correlation between the regions",),
    "Edges": ("",),
    "Adjustment": ("",),
    "StandardScaler": ("z-scoring of each feature",),
    "RidgeClassifier": ("a ridge classifier", "alpha"),
    "RidgeClassifierCV": ("a ridge classifier", "alpha"),
    "SVC": ("a support vector machine", "kernel", "C"),
    "RandomForestClassifier": (
        "a random forest",
        "n_estimators",
        "min_samples_leaf",
        "max_features",
    ),
    "LogisticRegression": ("logistic regression", "C"),
    "Covariances": ("the Ledoit-Wolf covariance of the standardised signals",),
    "TangentSpace": (
        "its embedding in the tangent space at the training people's geometric mean "
        "(Varoquaux et al. 2010; Dadi et al. 2019)",
    ),
    "Views": (
        "four views of each scan (broadband and slow correlations, phase leads and amplitudes), "
        "or of ready-made matrices their correlations alone",
    ),
    "ViewFeatures": ("",),
    "WeightedViews": (
        "a ridge model of each view, weighted and given a common threshold by scores held out "
        "within the training people",
    ),
    "ConfoundClassifier": ("logistic regression on the covariates",),
    "BestSettingSVM": (
        "selection of the edges with p < 0.01 in a t-test, scaling to [-1, 1] and a linear "
        "support vector machine with C = 1",
    ),
    "HighOrderGraphs": (
        "Pearson correlations as node features, on the graph of Ho-FCN_Tops (Zhang et al. 2024) "
        "as estimated on all regions at its paper's best setting",
    ),
    "DNNClassifier": ("a fully connected neural network",),
    "GCNClassifier": ("a graph convolutional network (Kipf and Welling 2017)",),
    "GATClassifier": ("a graph attention network (Veličković et al. 2018)",),
    "BrainGNNClassifier": ("a reconstruction of BrainGNN (Li et al. 2021)",),
    "MVSGCNClassifier": ("MVS-GCN (Wen et al. 2022) without its prior subnetworks", "penalty"),
    "PopulationGCNClassifier": ("a graph convolutional network of people (Parisot et al. 2018)",),
    "HiGCNClassifier": ("a reconstruction of Hi-GCN (Jiang et al. 2020)",),
    "HFBrainGNNClassifier": (
        "the graph network of the HF-BrainGNN paper",
        "lam1",
        "lam2",
        "density",
    ),
}
LOW_ORDER = {
    "correlation": "Pearson correlation with a share of the weakest edges discarded",
    "sparse": "sparse representation (Lee et al. 2011)",
    "group": "group sparse representation (Wee et al. 2014)",
}
ENCODINGS = {
    "profiles": "sparse representation of the regions' connectivity profiles",
    "embedding": "sparse representation of the regions' correlation-preserving embedding "
    "(Su et al. 2022)",
}
#: Stated of every neural network.
TRAINING = ("hidden", "learning_rate", "weight_decay", "batch_size", "max_epochs", "patience")
#: These are recorded elsewhere, or are no choice of the model's.
UNSTATED = ("atlas", "covariates", "device", "grid", "random_state", "regions", "seed")


def description(estimator: Any) -> dict[str, Any]:
    """An estimator's ``steps`` in words, the values that it ``searched``, and ``how`` it chose.

    Unless it is ``fully_described``, some step is only named, and may do anything inside.
    """
    parts = list(_parts(estimator))
    grids = {key: values for part in parts for key, values in _grid(part).items()}
    fixed = {key: values[0] for key, values in grids.items() if _is_one(values)}
    searched = {key: values for key, values in grids.items() if key not in fixed}
    steps = [_phrase(part, searched, fixed) for part in parts if not _is_search(part)]
    return {
        "steps": list(filter(None, steps)),
        "searched": {_short(key): _text(values) for key, values in searched.items()},
        "how": next(filter(None, map(_how, parts)), "by a search"),
        "places_threshold": any(
            type(part) is Method and part.place_threshold for part in everything(estimator)
        ),
        "fully_described": all(
            _is_search(part) or _is_network_grid(part) or _known_as(part) in PHRASES
            for part in parts
        ),
    }


def chosen(estimator: Any, folds: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Each setting that a search chose, and in how many folds, from what the folds learned."""
    grid = next(filter(_is_network_grid, _parts(estimator)), None)
    searched, counts = description(estimator)["searched"], Counter[str]()
    for fold in folds:
        setting = {_short(key): value for key, value in fold.get("chosen", {}).items()}
        if grid is not None and "setting" in fold:
            setting |= dict(zip(_grid(grid), grid.settings.iloc[fold["setting"]], strict=True))
        if text := _assignments({key: setting[key] for key in searched if key in setting}):
            counts[text] += 1
    return dict(counts.most_common())


def _parts(estimator: Any) -> Iterator[Any]:
    """The steps that data pass through, in order, each search coming before what it searches."""
    if type(estimator) is Method:
        inner = [estimator.features, estimator.classifier]
    elif type(estimator) is Pipeline:
        inner = [step for _, step in estimator.steps]
    elif type(estimator) is AdjustedSearch:
        yield estimator.search
        inner = [estimator.search.estimator.model]
    else:
        yield estimator
        inner = [estimator.estimator] if _is_search(estimator) else []
    for part in inner:
        if part is not None and not isinstance(part, str):
            yield from _parts(part)


def _known_as(part: Any) -> str:
    is_known = type(part).__module__.partition(".")[0] in ("fcnlab", "sklearn")
    return type(part).__name__ * is_known


def _is_network_grid(part: Any) -> bool:
    return _known_as(part) == "NetworkGrid"


def _is_search(part: Any) -> bool:
    return hasattr(part, "param_grid") or hasattr(part, "param_distributions")


def _is_one(values: Any) -> bool:
    return isinstance(values, list) and len(values) == 1


def _grid(part: Any) -> dict[str, Any]:
    """The values that a part may take for each parameter: a list, or a distribution."""
    if _is_network_grid(part):
        name = (
            "threshold" if part.low_order == "correlation" else "lam1" if part.encoding else "lam"
        )
        return {name: list(part.first)} | ({"lam2": list(part.second)} if part.encoding else {})
    if _known_as(part) == "RidgeClassifierCV":
        return {"alpha": np.ravel(part.alphas).tolist()}
    holders = ["param_grid", "param_distributions"] + ["grid"] * bool(_known_as(part))
    grids: Any = next(filter(None, (getattr(part, holder, None) for holder in holders)), {})
    merged: dict[str, Any] = {}
    for grid in [grids] if isinstance(grids, Mapping) else grids:
        for key, values in grid.items():
            is_drawn = hasattr(values, "rvs")
            merged[key] = values if is_drawn else [*merged.get(key, ()), *values]
    return merged


def _how(part: Any) -> str:
    """How a part chooses among settings, if it does."""
    if _known_as(part) == "BestSettingSVM":
        return "by leave-one-out accuracy"
    if _known_as(part) == "RidgeClassifierCV" and part.cv is None:
        return "by leave-one-out"
    if _is_search(part):
        is_split = getattr(part.cv, "n_splits", None) == 1
        return "on a validation part" if is_split else "by cross-validation"
    return "on a validation part" * bool(_known_as(part) and hasattr(part, "grid"))


def _phrase(part: Any, searched: Mapping[str, Any], fixed: Mapping[str, Any]) -> str:
    """What one step does, with each setting that was not left to a search."""
    if _is_network_grid(part):
        return _networks(part)
    name = f"{type(part).__module__}.{type(part).__qualname__}"
    phrase, *stated = PHRASES.get(_known_as(part), (_known_as(part) or name,))
    defaults = {key: each.default for key, each in signature(type(part)).parameters.items()}
    stated += TRAINING * ("patience" in defaults)
    values = part.get_params(deep=False) if hasattr(part, "get_params") else {}
    if _known_as(part) == "RidgeClassifierCV":
        values["alpha"] = values.pop("alphas")
    values |= {last: value for key, value in fixed.items() if (last := _last(key)) in values}
    settings = {
        key: value
        for key, value in values.items()
        if (_known_as(part) or isinstance(value, Real))  # Others' text may be a path or an id.
        and key not in (*UNSTATED, *map(_last, searched))
        and (key in stated or _text(value) != _text(defaults.get(key, Parameter.empty)))
    }
    return f"{phrase} ({_assignments(settings)})" if phrase and settings else phrase


def _networks(grid: Any) -> str:
    """Ho-FCN_Tops' six kinds of network, and any other that a grid can make."""
    settings = {key: values[0] for key, values in _grid(grid).items() if _is_one(values)}
    if grid.encoding == "embedding" and grid.n_components is not None:
        settings["m"] = grid.n_components
    elif grid.encoding == "embedding":
        settings["m"] = f"{grid.embedding_share:.0%} of the regions"
    settings |= {"relative": True} if grid.relative else {}
    phrase = " and ".join(filter(None, [LOW_ORDER[grid.low_order], ENCODINGS.get(grid.encoding)]))
    if (grid.low_order, grid.encoding) == ("group", "embedding"):
        phrase = f"Ho-FCN_Tops (Zhang et al. 2024), which is {phrase}"
    if grid.low_order == "group" and not grid.relative:
        phrase += ", with the group penalty stated for 137 people and scaled to those fitted on"
    return f"{phrase} ({_assignments(settings)})" if settings else phrase


def _last(key: str) -> str:
    return key.rpartition("__")[2]


def _short(key: str) -> str:
    return key.removeprefix("model__")


def _assignments(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {_text(value)}" for key, value in settings.items())


def _text(value: Any) -> str:
    """A value in brief. Arrays and objects are only named: they may hold people's data."""
    if isinstance(value, float | np.floating):
        return f"{value:.10g}"
    if isinstance(value, str | int | np.integer | np.bool_ | None):
        return str(value)
    if isinstance(value, list | tuple) and len(value) <= 20:
        return ", ".join(dict.fromkeys(map(_text, value)))
    if hasattr(value, "rvs") and hasattr(value, "dist"):
        return f"{value.dist.name}({', '.join(map(_text, value.args))})"
    if isinstance(value, list | tuple | np.ndarray):
        return f"{len(value)} values"
    return re.sub(r".*<locals>\.", "", getattr(value, "__qualname__", type(value).__name__))
