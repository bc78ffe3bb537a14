"""Applying a calibrated referral rule, with NumPy alone so that predicting starts quickly."""

from collections.abc import Mapping
from typing import Any

import numpy as np

__all__ = ["interval", "refer"]


def refer(rule: Mapping[str, Any], uncertainty: np.ndarray) -> np.ndarray:
    """True for the cases to send to an expert. An unknown uncertainty is always sent."""
    threshold = np.inf if rule["threshold"] is None else rule["threshold"]
    return ~(np.asarray(uncertainty, dtype=float) < threshold)


def interval(
    rule: Mapping[str, Any], mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of a regression rule's conformal interval."""
    half_width = rule["interval_scale"] * np.sqrt(np.asarray(variance, dtype=float))
    return mean - half_width, mean + half_width
