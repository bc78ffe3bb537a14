"""Numbers as the paper prints them."""

import math

from varsure.core.wording import number
from varsure.evaluation.intervals import Interval

__all__ = ["estimate"]


def estimate(interval: Interval, decimals: int) -> str:
    """The value, and its interval in brackets if it has one."""
    value, low, high = (number(part, decimals) for part in interval)
    return f"{value} ({low} to {high})" if math.isfinite(interval.low + interval.high) else value
