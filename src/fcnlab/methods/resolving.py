"""From what a user gives ``evaluate`` to estimators that can run on a cohort."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from inspect import signature
from typing import Any

from sklearn.base import clone

from fcnlab.classifiers.confounds import ConfoundClassifier
from fcnlab.contract.declaring import parts, traits
from fcnlab.contract.routing import check_classifier
from fcnlab.data import Cohort
from fcnlab.errors import InputError
from fcnlab.methods.adjusting import adjusted
from fcnlab.methods.recipes import make_method


def by_name(methods: Mapping[str, Any] | Iterable[str]) -> Mapping[str, Any]:
    """Each method under the name that its results will have."""
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    if not methods:
        raise InputError("Give at least one method.")
    return methods


def is_factory(method: Any) -> bool:
    """Whether this is ``module:factory``, and so the user's own code."""
    return isinstance(method, str) and ":" in method


def resolved(name: str, method: Any, cohort: Cohort, adjust: Sequence[str], **options: Any) -> Any:
    """The estimator that a name, a factory or an estimator stands for, ready for this cohort.

    ``options`` are the ``seed``, ``profile`` and ``device`` of :func:`make_method`.
    """
    if is_factory(method):
        method = _from_factory(method, {"atlas": cohort.atlas, "seed": options["seed"]})
    elif isinstance(method, str):
        method = make_method(method, cohort.atlas, **options)
    check_classifier(method, name)
    estimator = with_covariates(method, cohort)
    if reason := unusable(estimator, cohort):
        raise InputError(f"{name} {reason}.")
    return adjusted(estimator, adjust, name) if adjust else estimator


def with_covariates(estimator: Any, cohort: Cohort) -> Any:
    """A clone in which any model without scans also reads the cohort's named covariates."""
    model = clone(estimator)
    for part in parts(model):
        if isinstance(part, ConfoundClassifier):
            part.covariates = tuple(dict.fromkeys([*part.covariates, *cohort.covariates]))
    return model


def unusable(estimator: Any, cohort: Cohort) -> str | None:
    """Why this cohort gives the estimator nothing to read, as the end of a sentence; or None."""
    declared = traits(with_covariates(estimator, cohort))
    if declared.needs_signals and not cohort.has_signals:
        return "needs time series, and this cohort has only matrices"
    return declared.lacks(cohort)


def _from_factory(path: str, offered: dict[str, Any]) -> Any:
    module, _, attribute = path.partition(":")
    try:
        factory = getattr(import_module(module), attribute)
        accepted = signature(factory).parameters
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot load the method {path}: {error}.") from error
    return factory(**{key: value for key, value in offered.items() if key in accepted})
