"""The paper's three variants and their settings."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from varsure.core.base_settings import Settings

__all__ = ["VARIANTS", "PaperSettings", "Variant"]


@dataclass(frozen=True)
class Variant:
    """Which of the paper's two additions to INVASE a method has."""

    variance_branch: bool
    shaping: bool


VARIANTS = {
    "invase": Variant(variance_branch=False, shaping=False),
    "invase_uncertainty": Variant(variance_branch=True, shaping=False),
    "invase_shaped": Variant(variance_branch=True, shaping=True),
}

_AUTHORS = {
    "sparsity_weight": 0.1,
    "selector_layers": (100, 100),
    "predictor_layers": (200, 200),
    "variance_layers": (100, 100),
    "activation": "selu",
    "batch_norm": True,
    "standardise": False,
    "steps": 2000,
    "batch_rows": 1000,
    "learning_rate": 1e-4,
    "l2_penalty": 1e-3,
    "min_variance": 1e-6,
    "variance_ceiling": False,
    "schedule": "constant",
}
_VARIANCE_FIELDS = ("variance_layers", "distribution", "min_variance", "variance_ceiling")


class PaperSettings(Settings):
    """Settings of `invase`, `invase_uncertainty` and `invase_shaped`."""

    preset: Literal["small", "authors"] = "small"
    """`authors` gives the authors' value to every setting that is left out."""
    shaping_weight: float = Field(default=0.1, ge=0)
    """ω: the selector's reward per unit of predicted variance, in `invase_shaped`."""
    sparsity_weight: float | None = Field(default=None, ge=0)
    """λ: the selector's penalty for selecting every feature. If unset: 0.05, or 0.15 if staged."""
    selector_layers: tuple[PositiveInt, ...] = (32, 32)
    """Widths of the selector's hidden layers."""
    predictor_layers: tuple[PositiveInt, ...] = (32, 32)
    """Widths of the hidden layers of the predictor and of the baseline."""
    variance_layers: tuple[PositiveInt, ...] = (16, 16)
    """Widths of the variance branch's hidden layers."""
    activation: Literal["relu", "selu", "silu"] = "relu"
    """The activation of every hidden layer."""
    batch_norm: bool = False
    """Normalise the hidden layers of every network but the selector."""
    standardise: bool = True
    """Give the networks standardised inputs, and not the table's own units."""
    distribution: Literal["gaussian", "laplace", "student_t"] = "gaussian"
    """The output distribution of the two variants with a variance branch."""
    min_variance: float = Field(default=0.01, gt=0, lt=0.25)
    """The floor of σ², for a 0/1 label or a standardised target."""
    variance_ceiling: bool = True
    """Keep σ² itself under 0.25 for a label, or 4 for a standardised target, and not only what
    shaping pays for. Turn it off with `batch_norm`, which drives many rows to the ceiling."""
    schedule: Literal["constant", "staged"] | None = None
    """`staged` trains the predictor first, keeps the selector exploring, and scores classes by
    cross-entropy. If unset: `staged` from 4,000 training rows, else `constant`."""
    steps: PositiveInt | None = None
    """Training steps. If unset: 400, doubled from 1,000, 2,000 and 4,000 training rows, or 6,000
    if staged."""
    batch_rows: int | None = Field(default=None, ge=2)
    """Rows in a step's minibatch, or all training rows if they are fewer. If unset: 64, or 256 if
    staged."""
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    """Adam's step size. If unset: 0.00125, or 0.005 if staged."""
    l2_penalty: float | None = Field(default=None, ge=0)
    """The weight of each network's sum of squared weights in its loss. If unset: 0.001. If
    staged, the selector has 0.0008, and the others 0.0001 in `invase`, or with a variance branch a
    value that is chosen on held-out training rows."""

    @model_validator(mode="before")
    @classmethod
    def _fill_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("preset") == "authors":
            return _AUTHORS | given
        return given

    def for_variant(self, method: str) -> Self:
        """What `method` depends on: settings that it does not read take one fixed value."""
        variant = VARIANTS[method]
        fixed: dict[str, Any] = {} if variant.shaping else {"shaping_weight": 0.0}
        if not variant.variance_branch:
            fixed |= {name: type(self).model_fields[name].default for name in _VARIANCE_FIELDS}
        return self.model_copy(update=fixed)
