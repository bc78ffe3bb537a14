"""Expectation propagation (EP) for the probit likelihood, with all sites updated at once.

A site is a Gaussian pseudo-observation of one latent value, so each sweep is a GP regression
on the sites, and the cavities are that regression's leave-one-out predictions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from varsure.core.errors import FitError
from varsure.methods.gp.algebra.inputs import Covariance, Gram

__all__ = ["Sites", "cavities", "probit_sites", "propagate", "site_normalisers"]

WEAKEST_SITE = 1e-8
DAMPING = 0.8
MOST_SWEEPS = 500


@dataclass(frozen=True)
class Sites:
    """The slides' μ̃ and σ̃². In regression they are the targets and the noise variance."""

    means: np.ndarray
    variances: np.ndarray

    def towards(self, other: "Sites", step: float) -> "Sites":
        """A damped update, in natural parameters."""
        old, new = (1 - step) / self.variances, step / other.variances
        return Sites((old * self.means + new * other.means) / (old + new), 1 / (old + new))


def cavities(covariance: Covariance, sites: Sites) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance of each latent value given every site but its own."""
    total = 1 / covariance.precision_diagonal
    mean = sites.means - total * covariance.solve(sites.means)
    return mean, np.maximum(total - sites.variances, 0.0)


def probit_sites(signs: np.ndarray, offset: float, mean: np.ndarray, variance: np.ndarray) -> Sites:
    """The sites that give cavity × site the first two moments of cavity × Φ(sign (f + offset))."""
    spread = np.sqrt(1 + variance)
    z = signs * (mean + offset) / spread
    hazard = np.exp(-0.5 * z**2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
    total = spread**2 / np.clip(hazard * (z + hazard), WEAKEST_SITE, 1.0)
    return Sites(mean + total * signs * hazard / spread, total - variance)


def site_normalisers(
    signs: np.ndarray, offset: float, covariance: Covariance, sites: Sites
) -> float:
    """Σ log Z̃_i, so that log Z_EP = log N(μ̃ | 0, K + Σ̃) + Σ log Z̃_i."""
    mean, variance = cavities(covariance, sites)
    total = variance + sites.variances
    tilted = log_ndtr(signs * (mean + offset) / np.sqrt(1 + variance))
    surprise = 0.5 * (np.log(2 * np.pi * total) + (sites.means - mean) ** 2 / total)
    return float((tilted + surprise).sum())


def propagate(
    gram: Gram, signs: np.ndarray, offset: float, sites: Sites, tolerance: float
) -> tuple[Sites, Covariance]:
    """Sweep from `sites` until their `_mismatch` is below `tolerance`. Also returns K + Σ̃."""
    step, last = DAMPING, np.inf
    for _ in range(MOST_SWEEPS):
        covariance = gram.plus(sites.variances)
        mean, variance = cavities(covariance, sites)
        matched = probit_sites(signs, offset, mean, variance)
        mismatch = _mismatch(mean, variance, sites, matched)
        if mismatch < tolerance:
            return sites, covariance
        # Parallel updates overshoot when many sites say the same thing.
        step = max(step / 2, 0.05) if mismatch > last else min(step * 1.2, DAMPING)
        sites, last = sites.towards(matched, step), mismatch
    raise FitError(
        f"Expectation propagation did not settle in {MOST_SWEEPS} sweeps. "
        "Look for extreme values among the features."
    )


def _mismatch(mean: np.ndarray, variance: np.ndarray, old: Sites, new: Sites) -> float:
    """The size of a full update: the root of Σ_i KL between each marginal before and after."""
    old_gain, new_gain = 1 / (variance + old.variances), 1 / (variance + new.variances)
    shift = new_gain * (new.means - mean) - old_gain * (old.means - mean)
    kept = old.variances * old_gain
    squeeze = variance * (new_gain - old_gain) / kept
    return float(np.sqrt((0.5 * variance * shift**2 / kept + 0.25 * squeeze**2).sum()))
