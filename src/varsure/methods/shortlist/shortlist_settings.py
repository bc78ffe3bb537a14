"""The settings of the full model and of its shortlist."""

import math

from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.selection.worth import WORTH

__all__ = ["ShortlistSettings"]


class ShortlistSettings(Settings):
    inner_folds: int = Field(default=5, ge=2)
    """The folds of the training rows in which the full model and the search are repeated.
    Fewer are used if they still leave each fit 20,000 patients, and 1,000 with each outcome."""
    trees: int = Field(default=300, ge=10)
    """The trees of the full model's forest, over all inner folds. Fewer folds grow fewer."""
    worth: float = Field(default=WORTH, ge=0, le=1)
    """The share of the full model's gain that a feature of average cost must bring. Lower it for a
    longer list."""
    longest: int = Field(default=30, ge=1)
    """The most features that the search adds, unless `max_features` or `features` names more."""
    equation_only: bool = False
    """Keep the equation as the shortlist even where a Gaussian process is clearly better."""

    def trees_over(self, folds: int) -> int:
        return math.ceil(self.trees / self.inner_folds) * folds
