"""The user's say in a pathway."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from varsure.core.base_settings import Settings

__all__ = ["MAX_STEPS", "ExpertTerms", "PathwayRequest"]

MAX_STEPS = 3


def _expert(given: Any) -> tuple[float, float]:
    try:
        cost, error = map(float, given if isinstance(given, list | tuple) else ())
    except (TypeError, ValueError):
        raise ValueError("it takes the expert's cost and error rate, as in 200 0.05") from None
    if not 0 <= cost < float("inf"):
        raise ValueError("the expert's cost is a number from 0 up")
    if not 0 <= error <= 0.5:
        raise ValueError("the expert's error rate lies between 0 and 0.5: write 5% as 0.05")
    return cost, error


ExpertTerms = Annotated[tuple[float, float], BeforeValidator(_expert)]


class PathwayRequest(Settings):
    threshold: float = Field(gt=0, lt=1)
    mean_cost: NonNegativeFloat | None = None
    max_steps: NonNegativeInt = MAX_STEPS
    expert: ExpertTerms | None = None
    max_missed: float | None = Field(default=None, gt=0, lt=1)
    confidence: float = 0.9
    """That no more than `max_missed` of the events get no action."""
