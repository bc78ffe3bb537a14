"""Settings of the `varsure` recipe and of ask-in-turn."""

from typing import Literal

from pydantic import Field

from varsure.core.base_settings import Settings

__all__ = ["METHODS", "RecipeSettings"]

METHODS = ("varsure", "ask_in_turn")


class RecipeSettings(Settings):
    """Settings of `varsure` and `ask_in_turn`."""

    steps: int = Field(default=600, ge=10)
    """The predictor's most training steps, raised for long tables. Later stages take a share."""
    members: int = Field(default=5, ge=2, le=20)
    """Networks in the ensemble. Each holds out its own part of the training rows."""
    sparsity: float = Field(default=1.0, gt=0, le=100)
    """Scales a feature's price and the share of information given up. Larger means fewer."""
    distribution: Literal["gaussian", "laplace", "student_t"] = "gaussian"
    """The output distribution for regression."""
