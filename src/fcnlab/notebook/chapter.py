"""What a chapter's four parameters stand for."""

import os
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import numpy as np

from fcnlab import networks
from fcnlab.data import Atlas, Cohort, load_cohort, simulate_cohort
from fcnlab.data.disclosure import is_few
from fcnlab.evaluation import Evaluation, evaluate, sample_people
from fcnlab.evaluation.cluster import connect
from fcnlab.method import Method
from fcnlab.methods import make_method
from fcnlab.methods.resolving import unusable
from fcnlab.notebook.display import note
from fcnlab.plotting import STYLE
from fcnlab.runtime.device import device_name

Choice = TypeVar("Choice")

#: Nested leave-one-out takes a fit per pair of people, so ``quick`` draws at most this many.
QUICK_LEAVE_ONE_OUT = 250
#: How many people of a private cohort are averaged where a page would show one.
PRIVATE_EXAMPLES = 20


@dataclass
class Run:
    """A cohort, and how much effort to spend on it, and where."""

    cohort: Cohort
    profile: str
    device: str
    seed: int
    #: Whether ``auto`` chose the device, so that each method may still keep to the CPU's cores.
    automatic: bool = False

    def pick(self, quick: Choice, full: Choice) -> Choice:
        """Whichever belongs to this profile."""
        return quick if self.profile == "quick" else full

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that :func:`evaluate` and :func:`make_method` share."""
        device = "auto" if self.automatic and self.device == "cuda" else self.device
        return {"seed": self.seed, "profile": self.profile, "device": device}

    @cached_property
    def cerebrum(self) -> Atlas:
        """The regions that HF-BrainGNN and its baselines use."""
        return self.cohort.atlas.subset(self.cohort.atlas.cerebral)

    @cached_property
    def examples(self) -> list[np.ndarray]:
        """Scans to average for a figure: one person's, or for a private cohort many."""
        return (
            self.sample(PRIVATE_EXAMPLES).series if self.cohort.private else self.cohort.series[:1]
        )

    @cached_property
    def public(self) -> Cohort:
        """People whose signals may be drawn one by one: these, or else simulated ones."""
        return simulate_cohort(20, 20) if self.cohort.private else self.sample(40)

    @property
    def public_name(self) -> str:
        """Who one of ``public`` is, for a caption."""
        return "a simulated person" if self.public.truth else "a real person of ABIDE"

    @property
    def example_name(self) -> str:
        """What the average of ``examples`` is, for a caption."""
        return f"the mean of {len(self.examples)} people" if self.cohort.private else "one person"

    @cached_property
    def loo_cohort(self) -> Cohort:
        """Who takes part in leave-one-out."""
        return self.sample(self.pick(QUICK_LEAVE_ONE_OUT, len(self.cohort)))

    def sample(self, size: int) -> Cohort:
        """About this many of the people, with enough of the smaller group for five folds."""
        cohort = self.cohort
        smaller_share = np.bincount(cohort.labels).min() / len(cohort)
        size = max(size, int(7 / smaller_share) + 1)
        # A mean over all but a few, beside the mean over everyone, would give those few away.
        if is_few(len(cohort) - size, cohort.private):
            return cohort
        return sample_people(cohort, size, self.seed)

    def method(self, name: str) -> Method:
        """A named method for this run."""
        return make_method(name, self.cohort.atlas, **self.options)

    def variant(self, **changes: Any) -> Method:
        """HF-BrainGNN with some parameters changed and none searched."""
        from fcnlab.notebook import studies  # It loads torch, which many chapters do not need.

        return studies.hf_variant(self.cohort.atlas, **self.options, **changes)

    def readings(self) -> dict[str, Method]:
        """Ho-FCN_Tops under each reading of its shared topology."""
        from fcnlab.notebook import studies

        methods = {name: self.method("ho-fcn-tops") for name in studies.READINGS}
        for name, changes in studies.READINGS.items():
            methods[name].features.set_params(**changes)
        return methods

    def possible(self, names: Iterable[str]) -> list[str]:
        """Those of these methods that have something to read in this cohort."""
        return [name for name in names if not unusable(self.method(name), self.cohort)]

    @property
    def cv(self) -> str:
        """This profile's k-fold protocol."""
        return self.pick("1x5", "5x5")

    @property
    def paper_cell(self) -> "networks.NetworkGrid":
        """The paper's best lambdas, as a grid of one cell."""
        return networks.NetworkGrid(encoding="embedding", device=self.device)

    def embedding_grid(self) -> "networks.NetworkGrid":
        """The lambdas over which each embedding size is averaged."""
        return self.pick(self.paper_cell, self.method("ho-fcn-tops").features)

    def evaluate(
        self, methods: Any, cv: str | None = None, cohort: Cohort | None = None, **options: Any
    ) -> Evaluation:
        """Cross-validate, by default with this profile's protocol on the whole cohort.

        Warnings stay in the result, whose table shows them.
        """
        if cohort is None:
            cohort = self.loo_cohort if cv == "loo" else self.cohort
        with warnings.catch_warnings(action="ignore"):
            return evaluate(cohort, methods, cv or self.cv, **self.options, **options)


def start(cohort: str, profile: str, device: str, seed: int) -> Run:
    """Load the cohort, set the figures' style, and say on the page what made it."""
    run = Run(load_cohort(cohort), profile, device_name(device), seed, device == "auto")
    run.method("ridge")  # Refuses an unknown profile now, not halfway down the page.
    if scheduler := os.environ.get("FCNLAB_SCHEDULER"):
        connect(scheduler)
    plt.rcParams.update(STYLE)
    np.set_printoptions(precision=3, suppress=True)
    if torch := sys.modules.get("torch"):  # A chapter that uses it has imported it by now.
        torch.set_printoptions(precision=3, sci_mode=False)
        torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (seaborn jitters with the global generator)
    note(
        f"Cohort: {run.cohort.name} ({len(run.cohort)} people). Profile: {profile}. "
        f"Device: {run.device}. Seed: {seed}. {run.cohort.description}"
    )
    return run
