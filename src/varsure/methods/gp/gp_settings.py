"""What a user may choose about Gaussian-process selection and its optional jobs."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from varsure.core.base_settings import Settings
from varsure.selection.worth import WORTH

__all__ = ["AlternativesSettings", "HmcSettings", "ProjectionSettings", "SearchName"]

SearchName = Literal["swaps", "downward", "forward", "stepwise", "stochastic", "branch_and_bound"]


class ProjectionSettings(Settings):
    """The full Gaussian process, the search for submodels and the choice of their size."""

    kernel: Literal["SquaredExponential", "Matern12", "Matern32", "Matern52"] = "SquaredExponential"
    """GPflow's name for the kernel. A Matérn kernel suits rougher effects, and is slower."""
    engine: Literal["closed_form", "gpflow"] = "closed_form"
    """With `gpflow`, GPflow fits the full model, and projects the suggested size and `refit_sizes`.
    The closed forms do the search and the refits."""
    search: SearchName = "swaps"
    """How subsets of features are searched. `downward` is the slides' excursion."""
    worth: float = Field(default=WORTH, ge=0, le=1)
    """The share of the full model's explanatory power that a feature of average cost must bring, as
    for the shortlist. Lower it for a longer list."""
    explanatory_power: float | None = Field(default=None, gt=0, lt=1)
    """If set, `worth` is not used: the cheapest submodel that keeps this share is suggested."""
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

    @property
    def needs_gpflow(self) -> bool:
        """The closed forms know the gradients of one kernel."""
        return self.engine == "gpflow" or self.kernel != "SquaredExponential"


class HmcSettings(Settings):
    """Hamiltonian Monte Carlo over the full Gaussian process's hyperparameters."""

    chains: int = Field(4, ge=2, le=64)
    """Chains, each from its own starting point."""
    draws: int = Field(500, ge=20, le=100_000)
    """Draws kept from each chain, after a warm-up of a quarter as many."""
    projected_draws: int = Field(20, ge=1, le=1000)
    """How many of the draws, evenly spaced, are projected and mixed."""


class AlternativesSettings(Settings):
    """Projection beside ARD, predictive comparison, reversible jump and Lindley's method."""

    searches: tuple[SearchName, ...] = ()
    """Searches of the projection to compare, besides the one that `gp` names."""
    jump_steps: int = Field(4000, ge=100, le=10_000_000)
    """Proposals of the reversible-jump chain. The first quarter are its warm-up."""
