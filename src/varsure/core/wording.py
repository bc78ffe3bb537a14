"""Numbers as a reader meets them, in the answer, the tables and the page alike."""

import math

__all__ = ["decimals_for", "number", "p_words", "with_interval"]

_ON_THE_TARGETS_SCALE = ("rmse", "squared_error", "aurc", "density")
_FIXED = {"errors": 0, "n_features": 1}


def decimals_for(metric: str, typical: float) -> int:
    """3 for a share and 4 for a small one. In the target's units, three digits of `typical`."""
    if metric not in _ON_THE_TARGETS_SCALE or not typical or not math.isfinite(typical):
        return _FIXED.get(metric, 4 if abs(typical) < 0.02 else 3)
    return min(max(0, 2 - math.floor(math.log10(abs(typical)))), 15)


def number(value: float, decimals: int = 3) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def p_words(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {number(p_value)}"


def with_interval(
    value: float, low: float, high: float, decimals: int = 3, named: bool = False
) -> str:
    """A `named` interval says that it is a 95% one."""
    if not low < high:
        return number(value, decimals)
    lead = "95% interval " if named else ""
    return f"{number(value, decimals)} ({lead}{number(low, decimals)} to {number(high, decimals)})"
