"""What an estimator may declare about itself, and the one function that reads it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fcnlab.data import Cohort

#: The methods for which a shortcut stands in.
STOOD_IN_FOR = {
    "fit", "fit_transform", "transform", "decision_function", "predict_proba", "predict",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What an estimator's method ``__fcnlab_traits__(self)`` returns. Every field is optional.

    A subclass inherits the method as usual, and changes a field with
    ``dataclasses.replace(super().__fcnlab_traits__(), ...)``.

    Attributes
    ----------
    transductive : bool
        A person's score depends on who else is scored with them.
    needs_signals : bool
        Correlation matrices are not enough.
    reads_scans : bool
        False for a control that reads only the participants table.
    quick : bool
        It was built for the quick profile.
    adjusts_for : tuple of str
        The columns whose effects it removes from its features.
    regions : array of int, optional
        The regions that it keeps, if not all.
    lacks : callable
        Takes a cohort, and says why there is nothing to read in it, or returns None.
    bytes_per_person : callable
        Takes the number of regions, and gives the memory that each person costs.
    devices : tuple of str
        Where its parameter ``device`` can make it work: ``cpu``, and perhaps ``cuda``.
    only_passes_participants : bool
        Its ``fit`` takes ``participants``, but neither it nor any part of it reads them.
    stages : sequence of estimators
        Once fitted, the estimators inside it through which the data pass, in order.
    learned : callable
        Once fitted, takes the test people's data and returns a dict for ``Evaluation.details``.
    training_scores : ndarray, optional
        Once fitted, its training people's scores, if scoring them anew would give others.
    setting : int, optional
        Once fitted, the one setting of a grid of networks that it reads.
    as_edges : callable, optional
        Turns a transformer's output and a grid's setting into an array of shape (people, edges).
    per_person : bool
        A transformer's output for a person depends on nobody else, and on no label.
    transform_setting : callable, optional
        Like a grid's ``transform``, but computes only the setting that it is also given.
    plan : callable, optional
        Takes whether the protocol is leave-one-out, and returns a faster ``Plan``.
    stackable : bool
        Copies of a neural network can train together, under ``torch.vmap``.
    """

    # An estimator takes these on from its parts.
    transductive: bool = False
    needs_signals: bool = False
    reads_scans: bool = True
    quick: bool = False
    adjusts_for: tuple[str, ...] = ()
    regions: np.ndarray | None = None
    lacks: Callable[[Cohort], str | None] = lambda cohort: None
    bytes_per_person: Callable[[int], int] = lambda regions: 0

    # These are the estimator's own.
    devices: tuple[str, ...] = ()
    only_passes_participants: bool = False
    stages: Sequence[Any] = ()
    learned: Callable[[Any], dict[str, Any]] = lambda data: {}
    training_scores: np.ndarray | None = None
    stackable: bool = False

    # These are shortcuts: they are true of particular code for fitting and scoring.
    setting: int | None = None
    as_edges: Callable[[Any, int], np.ndarray] | None = None
    per_person: bool = False
    transform_setting: Callable[[Any, int], np.ndarray] | None = None
    plan: Callable[[bool], Any] | None = None


def traits(estimator: Any) -> Traits:
    """What an estimator declares, together with what it takes on from its parts, at any depth.

    A subclass that overrides how its parent fits or scores, and declares nothing itself, keeps all
    of the parent's traits but the shortcuts, which its own code may have made untrue.
    """
    own, *others = map(_declared, parts(estimator))
    declared = [own, *filter(None, others)] if own else list(filter(None, others))
    return replace(
        own or Traits(),
        transductive=any(each.transductive for each in declared),
        needs_signals=any(each.needs_signals for each in declared),
        reads_scans=all(each.reads_scans for each in declared),
        quick=any(each.quick for each in declared),
        adjusts_for=tuple(dict.fromkeys(name for each in declared for name in each.adjusts_for)),
        regions=next((each.regions for each in declared if each.regions is not None), None),
        lacks=lambda cohort: next(filter(None, (each.lacks(cohort) for each in declared)), None),
        bytes_per_person=lambda regions: sum(each.bytes_per_person(regions) for each in declared),
    )


def parts(value: Any) -> Iterator[Any]:
    """An estimator and all that it is made of: nested estimators, grids, functions, numbers."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set) or getattr(value, "dtype", None) == "object":
        for item in value:
            yield from parts(item)


def _declared(part: Any) -> Traits | None:
    if not hasattr(type(part), "__fcnlab_traits__"):
        return None
    declared = part.__fcnlab_traits__()
    watched = STOOD_IN_FOR | {"__fcnlab_traits__"}
    nearest = next(kind for kind in type(part).__mro__ if watched & vars(kind).keys())
    if "__fcnlab_traits__" in vars(nearest):
        return declared
    return replace(
        declared, setting=None, as_edges=None, per_person=False, transform_setting=None, plan=None
    )
