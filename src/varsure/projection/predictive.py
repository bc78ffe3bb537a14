"""The scale of predictions: how far a submodel's predictions of y are from the full model's."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr, ndtr, xlogy

from varsure.projection.inference import Link, Moments

__all__ = ["PredictiveScale", "bernoulli_kl", "gaussian_kl", "probit_terms"]

SLOPES = (0.5, 4.0)
"""Limits of a calibration's slope. With few features a left-out mean falls as the row's own latent
value rises, and a free slope would read the answer from that."""


def gaussian_kl(p: Moments, q: Moments) -> np.ndarray:
    """KL(p ‖ q) per row."""
    return 0.5 * (np.log(q[1] / p[1]) + (p[1] + (p[0] - q[0]) ** 2) / q[1] - 1)


def bernoulli_kl(p: np.ndarray, z: np.ndarray) -> np.ndarray:
    """KL(p ‖ Φ(z)) per row."""
    return xlogy(p, p) + xlogy(1 - p, 1 - p) - p * log_ndtr(z) - (1 - p) * log_ndtr(-z)


def probit_terms(p: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two derivatives of KL(p ‖ Φ(z)) in z."""
    z = np.clip(z, -25, 25)
    density = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    up, down = density / ndtr(z), density / ndtr(-z)
    return (1 - p) * down - p * up, p * up * (up + z) + (1 - p) * down * (down - z)


@dataclass(frozen=True)
class PredictiveScale:
    """The full model's left-out predictions, against which a submodel's are measured."""

    link: Link
    target: Moments
    """Moments of y, as `link` gives them."""
    weights: np.ndarray
    """Each row's weight. They sum to 1."""

    def loss(self, latent: Moments, link: Link) -> float:
        """The mean KL per row, in nats."""
        if not link.probit:
            return float(self.weights @ gaussian_kl(self.target, link(*latent)))
        z = (link.slope * latent[0] + link.offset) / np.sqrt(latent[1])
        return float(self.weights @ bernoulli_kl(self.target[0], z))

    def calibrate(self, latent: Moments) -> Link:
        """The link with the least `loss`: a probit's slope and offset, or a variance's scale."""
        if self.link.probit:
            return self._calibrate_probit(*latent)
        mean, variance = self.link(*latent)
        ratio = self.weights @ ((self.target[1] + (self.target[0] - mean) ** 2) / variance)
        return replace(self.link, variance_scale=self.link.variance_scale * float(ratio))

    def _calibrate_probit(self, mean: np.ndarray, variance: np.ndarray) -> Link:
        design = np.column_stack([mean, np.ones(len(mean))]) / np.sqrt(variance)[:, None]
        slope, offset = self.link.slope, self.link.offset
        for _ in range(30):
            first, second = probit_terms(self.target[0], design @ [slope, offset])
            by_slope, by_offset = (self.weights * first) @ design
            (slopes, mixed), (_, offsets) = (design.T * (self.weights * second)) @ design + 1e-12
            # Newton's step in the slope, held to its limits, then the best offset for that slope.
            curvature = max(slopes - mixed**2 / offsets, 1e-9)
            wanted = slope - (by_slope - mixed * by_offset / offsets) / curvature
            change = min(max(wanted, SLOPES[0], slope / 2), SLOPES[1], 2 * slope) - slope
            shift = -(by_offset + mixed * change) / offsets
            slope, offset = slope + change, offset + shift
            if -(by_slope * change + by_offset * shift) < 1e-6:
                break
        return Link(True, float(slope), float(offset), 1.0)
