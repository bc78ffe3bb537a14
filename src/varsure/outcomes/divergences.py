"""KL(p ‖ q) per row between two predictions of a target."""

import numpy as np

from varsure.core import special

__all__ = ["FLOOR", "Moments", "bernoulli_kl", "categorical_kl", "gaussian_kl"]

Moments = tuple[np.ndarray, np.ndarray]
"""A mean and a variance per row."""

FLOOR = 1e-10
SINGLE_FLOOR = 1e-6
"""The networks compute in single precision, which resolves nothing finer next to 1."""


def gaussian_kl(p: Moments, q: Moments) -> np.ndarray:
    ratio = p[1] / q[1]
    return 0.5 * (ratio - 1 - np.log(ratio) + (p[0] - q[0]) ** 2 / q[1])


def bernoulli_kl(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return special.rel_entr(p, q + FLOOR) + special.rel_entr(1 - p, 1 - q + FLOOR)


def categorical_kl(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The divergence over the last axis, between probabilities that a network gave."""
    return (p * np.log((p + SINGLE_FLOOR) / (q + SINGLE_FLOOR))).sum(axis=-1)
