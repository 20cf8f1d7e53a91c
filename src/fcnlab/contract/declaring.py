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

    The book's page "Your own estimator" describes each in full.
    """

    # An estimator takes these on from its parts.
    #: A person's score depends on who else is scored with them.
    transductive: bool = False
    #: Correlation matrices are not enough.
    needs_signals: bool = False
    #: False for a control that reads only the participants table.
    reads_scans: bool = True
    #: It was built for the quick profile.
    quick: bool = False
    #: The columns whose effects it removes from its features.
    adjusts_for: tuple[str, ...] = ()
    #: The regions that it keeps, if not all.
    regions: np.ndarray | None = None
    #: Why there is nothing for it to read in a cohort, if that is so.
    lacks: Callable[[Cohort], str | None] = lambda cohort: None
    #: The memory that each person costs, on this many regions.
    bytes_per_person: Callable[[int], int] = lambda regions: 0

    # These are the estimator's own.
    #: Where its parameter ``device`` can make it work.
    devices: tuple[str, ...] = ()
    #: Its ``fit`` takes ``participants``, but neither it nor any part of it reads them.
    only_passes_participants: bool = False
    #: The fitted estimators inside it through which the data pass, in order.
    stages: Sequence[Any] = ()
    #: What the fit chose, or sees in these test data, for ``Evaluation.details``.
    learned: Callable[[Any], dict[str, Any]] = lambda data: {}
    #: Its training people's scores, if scoring them anew would give others.
    training_scores: np.ndarray | None = None
    #: Copies of a neural network can train together, under ``torch.vmap``.
    stackable: bool = False

    # These are shortcuts: they are true of particular code for fitting and scoring.
    #: A transformer's output for a person depends on nobody else, and on no label.
    per_person: bool = False
    #: A transformer's output, in this setting of a grid, as (people, edges).
    as_edges: Callable[[Any, int], np.ndarray] | None = None
    #: The one setting of a grid that a fitted classifier reads.
    setting: int | None = None
    #: A grid's ``transform``, with only this setting computed.
    transform_setting: Callable[[Any, int], np.ndarray] | None = None
    #: Its faster ``Plan``, given whether the protocol is leave-one-out.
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
