"""What an estimator may declare to the runner, and how the runner calls it."""

from fcnlab.contract.declaring import Traits, traits
from fcnlab.contract.plan import Fold, FoldResult, Plan

__all__ = ["Fold", "FoldResult", "Plan", "Traits", "traits"]
