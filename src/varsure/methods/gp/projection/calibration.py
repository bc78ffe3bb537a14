"""The scale of predictions: how far a submodel's predictions of y are from the full model's."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from varsure.methods.gp.inference import TAIL_WIDTH, Link
from varsure.outcomes.divergences import FLOOR, Moments, bernoulli_kl, gaussian_kl

__all__ = ["PredictiveScale"]

SLOPES = (0.5, 4.0)
"""Limits of a calibration's slope. With few features a left-out mean falls as the row's own latent
value rises, and a free slope would read the answer from that."""


def normal_density(z: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)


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
        predicted = link(*latent)
        if link.probit:
            return float(self.weights @ bernoulli_kl(self.target[0], predicted[0]))
        return float(self.weights @ gaussian_kl(self.target, predicted))

    def least_loss(self, latent: Moments) -> float:
        return self.loss(latent, self.calibrate(latent))

    def calibrate(self, latent: Moments) -> Link:
        """The link with the least `loss`, by a probit's slope, offset and tail, or a variance."""
        if not self.link.probit:
            mean, variance = self.link(*latent)
            ratio = self.weights @ ((self.target[1] + (self.target[0] - mean) ** 2) / variance)
            return replace(self.link, variance_scale=self.link.variance_scale * float(ratio))
        design = np.column_stack([latent[0], np.ones(len(latent[0]))]) / np.sqrt(latent[1])[:, None]
        # Against the entropy of the base rate, so that the tolerances suit a rare class too.
        rate = self.weights @ self.target[0]
        weights = self.weights / max(rate * (1 - rate), 1e-6)
        slope, offset, tail = minimize(
            lambda values: _probit_loss(values, design, self.target[0], weights),
            [1.0, self.link.offset, 0.0],
            jac=True,
            method="L-BFGS-B",
            bounds=[SLOPES, (None, None), (0.0, 0.9)],
            options={"ftol": 1e-7, "gtol": 1e-4},
        ).x.tolist()
        return Link(True, slope, offset, 1.0, tail)


def _probit_loss(
    values: np.ndarray, design: np.ndarray, p: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """Σ weights KL(p ‖ q) for `Link`'s q, and its gradient in the slope, offset and tail."""
    z, tail = design @ values[:2], values[2]
    narrow, wide = ndtr(z), ndtr(z / TAIL_WIDTH)
    q = narrow + tail * (wide - narrow)
    by_q = weights * ((1 - p) / (1 - q + FLOOR) - p / (q + FLOOR))
    by_z = (1 - tail) * normal_density(z) + tail * normal_density(z / TAIL_WIDTH) / TAIL_WIDTH
    gradient = np.append((by_q * by_z) @ design, by_q @ (wide - narrow))
    return float(weights @ bernoulli_kl(p, q)), gradient
