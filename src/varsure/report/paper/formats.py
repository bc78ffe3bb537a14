"""Numbers as the paper prints them."""

import math

from varsure.evaluation.intervals import Interval

__all__ = ["estimate", "number"]


def number(value: float, decimals: int) -> str:
    """A dash stands for a value that is undefined or was not measured."""
    return f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"


def estimate(interval: Interval, decimals: int) -> str:
    """The value, and its interval in brackets if it has one."""
    value, low, high = (number(part, decimals) for part in interval)
    return f"{value} ({low} to {high})" if math.isfinite(interval.low + interval.high) else value
