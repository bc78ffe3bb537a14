"""From rows to coefficients: bases, priors, Newton's method and Laplace's approximation."""

from typing import Literal

IMPUTATIONS = 20
Penalty = Literal["none", "ridge"]
