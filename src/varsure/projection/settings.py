"""What a user may choose about Gaussian-process selection."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from varsure.core.base_settings import Settings

__all__ = ["ProjectionSettings", "SearchName"]

SearchName = Literal["swaps", "downward", "forward", "stepwise", "stochastic", "branch_and_bound"]


class ProjectionSettings(Settings):
    """The full Gaussian process, the search for submodels and the choice of their size."""

    search: SearchName = "swaps"
    """How subsets of features are searched. `downward` is the slides' excursion."""
    explanatory_power: float = Field(default=0.99, gt=0, lt=1)
    """The share of what the full model predicts that a submodel must keep to be good enough."""
    refit_sizes: tuple[NonNegativeInt, ...] = ()
    """Sizes, besides the suggested one, at which a GP is also fitted afresh for comparison."""
    slides: bool = False
    """Also run Riihimäki and Vehtari's excursion as their slides have it."""
    validate_search: bool = False
    """Repeat the fit and the search in 5 folds of the training rows, to show their overfit."""
    sketch: bool = True
    """Search on a small stand-in for the full model. `false` is slower and finds a lower KL."""
    exact_rows: int = Field(default=1000, ge=50, le=5000)
    """The FIC approximation takes over above this many training rows."""
    inducing_points: int = Field(default=200, ge=8, le=2000)
    """The most inducing points that FIC may use."""
