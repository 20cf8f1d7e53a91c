"""Fit one method on every fold: cached, in parallel, and with the test labels out of reach."""

from collections.abc import Generator, Iterator
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from fcnlab.cache import keep, recall
from fcnlab.classifiers.edge_svm import BestSettingSVM
from fcnlab.classifiers.labels import BinaryClassifier
from fcnlab.data import Cohort, check_scans
from fcnlab.device import resolve_device
from fcnlab.evaluation.cluster import active_client, on_cluster
from fcnlab.evaluation.nested import nested_leave_one_out
from fcnlab.evaluation.notices import collect_warnings
from fcnlab.evaluation.settings import describe
from fcnlab.evaluation.splits import Split
from fcnlab.evaluation.workers import THREAD_SPEEDS, here_then_workers, one_thread, thread_map
from fcnlab.gnn import HFBrainGNNClassifier, NeuralClassifier
from fcnlab.method import Method, participant_arguments, patient_scores
from fcnlab.networks import NetworkGrid
from fcnlab.progress import progress

#: Each worker holds its own copy of a grid of networks; together they may take this much.
GRID_BYTES = 6 * 2**30


class FoldResult(NamedTuple):
    """The test people's scores and classes, what the fit chose, and what it warned of."""

    scores: np.ndarray
    predicted: np.ndarray
    details: dict[str, Any]
    warnings: list[tuple[str, type[Warning]]]


def fit_folds(
    name: str, estimator: Any, cohort: Cohort, splits: list[Split], use_cache: bool, n_jobs: int
) -> list[FoldResult]:
    """A result per split. Each is cached as it arrives, so that a killed run resumes."""
    keys = _keys(estimator, cohort, [split.test for split in splits]) if use_cache else None
    results: list[Any] = [recall(key) for key in keys] if keys else [None] * len(splits)
    missing = [index for index, result in enumerate(results) if result is None]
    if missing:
        work = _compute(estimator, cohort, [splits[index] for index in missing], n_jobs)
        for result, index in zip(progress(work, name, len(missing)), missing, strict=True):
            results[index] = result
            if keys:
                keep(keys[index], result)
    return results


def follows_nested_protocol(estimator: Any, cv: str) -> bool:
    """Whether this is leave-one-out as Ho-FCN_Tops ran it: one label-free fit on everyone."""
    is_grid = isinstance(estimator, Method) and isinstance(estimator.classifier, BestSettingSVM)
    return cv == "loo" and is_grid


def nested_folds(method: Method, cohort: Cohort, use_cache: bool) -> list[FoldResult]:
    """The paper's nested leave-one-out, as a result per person."""
    key = _keys(method, cohort, ["nested"])[0] if use_cache else None
    if key and (results := recall(key)):
        return results
    with collect_warnings() as caught:
        features = clone(method.features).fit_transform(cohort.series)
        nested = nested_leave_one_out(features.swapaxes(0, 1), cohort.labels)
    results = [
        FoldResult(np.array([score]), np.array([predicted]), {"setting": setting}, caught)
        for setting, score, predicted in nested.itertuples(index=False)
    ]
    if key:
        keep(key, results)
    return results


def learns_from_people(features: Any) -> bool:
    """Whether a person's features depend on who else the transformer was fitted on."""
    if isinstance(features, Pipeline):
        return any(learns_from_people(step) for _, step in features.steps)
    return features is not None and get_tags(features).requires_fit


def _keys(estimator: Any, cohort: Cohort, folds: list[Any]) -> list[str]:
    # "auto" is the same work as the device that it stands for.
    settings = {
        name: resolve_device(value).type if name.endswith("device") else value
        for name, value in describe(estimator).items()
    }
    common = repr((settings, cohort.digest))
    return [joblib.hash((common, fold)) for fold in folds]


def _compute(
    estimator: Any, cohort: Cohort, splits: list[Split], n_jobs: int
) -> Iterator[FoldResult]:
    data, features = cohort.series, None
    with collect_warnings() as caught:
        if isinstance(estimator, Method):
            data = check_scans(data, "series", estimator.n_regions)
            estimator, features = estimator.classifier, estimator.features
            if isinstance(features, NetworkGrid):
                fitting = GRID_BYTES // features.output_bytes(len(data), data[0].shape[1])
                n_jobs = max(1, min(joblib.effective_n_jobs(n_jobs), fitting))
            if features is not None and not learns_from_people(features):
                data, features = clone(features).fit_transform(data), None
    for result in _fit_all(estimator, features, data, cohort, splits, n_jobs):
        yield result._replace(warnings=caught + result.warnings)


def _fit_all(
    classifier: Any, features: Any, data: Any, cohort: Cohort, splits: list[Split], n_jobs: int
) -> Iterator[FoldResult]:
    devices = [getattr(part, "device", "cpu") for part in (classifier, features)]
    on_gpu = "cuda" in devices or ("auto" in devices and resolve_device("auto").type == "cuda")
    # The test people come without their labels, and without the column that holds them.
    known = cohort.participants.drop(columns="group", errors="ignore")
    tasks = [
        partial(_fit_one, classifier, features, split, cohort.labels[split.train], known)
        for split in splits
    ]
    if active_client.get():
        return on_cluster(tasks, data)
    workers = 1 if on_gpu else joblib.effective_n_jobs(n_jobs)
    if features is None and type(classifier) is HFBrainGNNClassifier:
        threads = min(workers, max(THREAD_SPEEDS))
        here = _fit_together(classifier, data, cohort.labels, splits, threads)
    else:
        threads, here = 1, (task(data) for task in tasks)
    return here_then_workers(here, THREAD_SPEEDS[threads], tasks, data, workers)


def _fit_together(
    classifier: HFBrainGNNClassifier,
    data: Any,
    labels: np.ndarray,
    splits: list[Split],
    threads: int,
) -> Generator[FoldResult, None, None]:
    """Build the graphs once, then train the folds as stacks on a GPU, or on threads."""
    with one_thread(), thread_map(threads) as apply:
        folds = [split.train for split in splits]
        models = clone(classifier).iter_folds(data, labels, folds, apply)
        for model, split in zip(models, splits, strict=True):
            yield _score(model, _safe_indexing(data, split.test), None, [])


def _fit_one(
    classifier: Any,
    features: Any,
    split: Split,
    labels: np.ndarray,
    people: pd.DataFrame,
    data: Any,
) -> FoldResult:
    train, test = _safe_indexing(data, split.train), _safe_indexing(data, split.test)
    if isinstance(data, list):  # An estimator that works in place must not reach other folds.
        train, test = [scan.copy() for scan in train], [scan.copy() for scan in test]
    with one_thread(), collect_warnings() as caught:
        if features is not None:
            features = clone(features)
            train, test = features.fit_transform(train), features.transform(test)
        model = clone(classifier)
        model.fit(train, labels, **participant_arguments(model, people.iloc[split.train]))
        return _score(model, test, people.iloc[split.test], caught)


def _score(model: Any, test: Any, people: pd.DataFrame | None, caught: list) -> FoldResult:
    scores = patient_scores(model, test, people)
    if isinstance(model, BinaryClassifier):
        predicted = scores > 0
    else:
        predicted = model.predict(test, **participant_arguments(model, people))
    details: dict[str, Any] = {}
    if isinstance(model, BestSettingSVM):
        details = {"setting": model.setting_, "edges": model.svm_[0].get_support(indices=True)}
    if isinstance(model, NeuralClassifier):
        details = {"history": model.history_, "validation_accuracy": model.validation_accuracy_}
    if isinstance(model, HFBrainGNNClassifier):
        details["explanation"] = model.explain(test)
    return FoldResult(scores, np.asarray(predicted, dtype=int), details, caught)
