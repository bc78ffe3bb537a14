"""How far sites lie apart, once a model has said what it can of their patients.

The sites' shifts of each linear predictor are normal. Their standard deviation τ has a half-normal
prior of one `Likelihood.unit`, and is averaged over, so that two sites which happen to agree do not
promise that a third will.

The average site counts each site by its patients: its level predicts as many events as they all
had. The normal's own mean would let one small, extreme site move every prediction.
"""

from dataclasses import dataclass, replace

import numpy as np

from varsure.core import special
from varsure.fitting.newton import Sample
from varsure.likelihoods import Derivatives, Likelihood
from varsure.likelihoods.small_fits import maximise_each

__all__ = ["SiteEffects", "site_effects"]

SPREADS = np.linspace(0, 2, 41)[1:, None, None] ** 2
"""The values of τ that are tried, in units."""


@dataclass(frozen=True)
class SiteEffects:
    mean: np.ndarray
    """The average site's shift, (predictors,)."""
    variance: np.ndarray
    """The variance of a new site about the average one, (predictors,)."""
    shifts: np.ndarray
    """Each site's shift from the average one, (sites, predictors), shrunk if the site is small."""
    errors: np.ndarray
    """The standard error of each site's whole shift."""


def site_effects(likelihood: Likelihood, f: np.ndarray, sample: Sample) -> SiteEffects:
    """Estimate the sites' shifts of `f`, by Breslow and Clayton's working estimates."""
    none, sites, unit = np.zeros((1, f.shape[1])), sample.sites, likelihood.unit
    if sites is None:
        return SiteEffects(none[0], none[0], none, none)
    shifts, pooled = none.repeat(sites.max() + 1, axis=0), replace(sample, offsets=None)
    for _ in range(25):
        score, information = pooled.derivatives(likelihood, f + unit * shifts[sites])
        by_row = score * unit, np.diagonal(information, axis1=1, axis2=2) * unit**2 + 1e-12
        slope, precision = (np.array([np.bincount(sites, c) for c in part.T]).T for part in by_row)
        precision = np.maximum(precision, 1e-12)
        estimates = shifts + slope / precision
        mean, variance = _average_and_spread(estimates, precision)
        kept = variance * precision / (1 + variance * precision)
        step = mean + kept * (estimates - mean) - shifts
        shifts = shifts + np.clip(step, -1, 1)
        if abs(step).max() < 1e-3:
            break
    errors = np.sqrt(kept / precision + (1 - kept) ** 2 * variance / kept.sum(axis=0))

    def derivatives(shift: np.ndarray, _: np.ndarray) -> Derivatives:
        score, information = pooled.derivatives(likelihood, f + unit * shift)
        ridge = 1e-6 * np.eye(f.shape[1])
        return unit * score.sum(axis=0)[None], unit**2 * information.sum(axis=0)[None] + ridge

    level = maximise_each(derivatives, mean[None], 1, 1e-6)[0][0]
    variance = variance + (mean - level) ** 2
    return SiteEffects(unit * level, unit**2 * variance, unit * (shifts - level), unit * errors)


def _average_and_spread(
    estimates: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior means of the average and of τ², from the restricted likelihood."""
    weights = precision / (1 + precision * SPREADS**2)
    total = weights.sum(axis=1, keepdims=True)
    means = (weights * estimates).sum(axis=1, keepdims=True) / total
    misfit = (weights * (estimates - means) ** 2 - np.log(weights)).sum(axis=1, keepdims=True)
    # The grid is even in √τ.
    chances = special.softmax((np.log(SPREADS / total) - misfit - SPREADS**2) / 2, axis=0)
    return (chances * means).sum(axis=0)[0], (chances * SPREADS**2).sum(axis=0)[0]
