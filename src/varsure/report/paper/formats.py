"""Numbers as the paper prints them."""

import math

from varsure.evaluation.intervals import Interval

__all__ = ["estimate", "number", "span"]


def number(value: float, decimals: int) -> str:
    """A dash stands for a value that is undefined or was not measured."""
    return f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"


def span(interval: Interval, decimals: int) -> str:
    if not (math.isfinite(interval.low) and math.isfinite(interval.high)):
        return "no interval"
    return f"{number(interval.low, decimals)} to {number(interval.high, decimals)}"


def estimate(interval: Interval, decimals: int) -> str:
    return f"{number(interval.value, decimals)} ({span(interval, decimals)})"
