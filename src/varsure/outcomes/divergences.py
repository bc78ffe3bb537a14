"""KL(p ‖ q) per row between two predictions of a target."""

import numpy as np
from scipy.special import rel_entr

__all__ = ["FLOOR", "Moments", "bernoulli_kl", "divergence", "gaussian_kl"]

Moments = tuple[np.ndarray, np.ndarray]
"""A mean and a variance per row."""

FLOOR = 1e-10
SINGLE_FLOOR = 1e-6
"""The networks compute in single precision, which resolves nothing finer next to 1."""


def gaussian_kl(p: Moments, q: Moments) -> np.ndarray:
    ratio = p[1] / q[1]
    return 0.5 * (ratio - 1 - np.log(ratio) + (p[0] - q[0]) ** 2 / q[1])


def bernoulli_kl(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return rel_entr(p, q + FLOOR) + rel_entr(1 - p, 1 - q + FLOOR)


def divergence(first: Moments, second: Moments, regression: bool) -> np.ndarray:
    """For networks, whose means or probabilities have a last axis of targets."""
    (p, p_variance), (q, q_variance) = first, second
    if regression:
        return np.maximum(gaussian_kl((p[..., 0], p_variance), (q[..., 0], q_variance)), 0)
    sides = [(p, q), (1 - p, 1 - q)] if p.shape[-1] == 1 else [(p, q)]
    terms = (a * np.log((a + SINGLE_FLOOR) / (b + SINGLE_FLOOR)) for a, b in sides)
    return np.maximum(sum(term.sum(axis=-1) for term in terms), 0)
