"""A random-effects summary of the sites' estimates, and what it says of the next site.

For the average site, τ² is by restricted maximum likelihood, and the mean's variance is Hartung and
Knapp's, but never below the plain one. A few sites say little of τ, so the interval for the next
site averages over it, under the half-t prior that metamisc offers.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, softmax, stdtrit

__all__ = [
    "FEWEST_SITES",
    "PRIOR_SCALE",
    "RandomEffects",
    "next_site",
    "random_effects",
    "stand_apart",
]

FEWEST_SITES = 3
"""A prediction interval needs this many, as the mean and the spread use up two."""
PRIOR_DEGREES = 3
"""Of the prior on τ. Its tail is heavy, so sites that differ more than it expects overrule it."""
PRIOR_SCALE = 0.5
"""metamisc's default. On the logit of an AUC of 0.8, such a τ puts sites from 0.6 to 0.91."""


class RandomEffects(NamedTuple):
    mean: float
    variance: float
    """The variance of the mean."""
    between: float
    """τ², the variance of the sites' true values."""
    sites: int
    unseen: float = 0.0
    """The τ² that these sites could not tell from none."""

    def interval(self) -> np.ndarray:
        t = stdtrit(self.sites - 1, 0.975) if self.sites > 1 else ndtri(0.975)
        return self.mean + t * np.sqrt(self.variance) * np.array([-1, 1])


def random_effects(estimates: np.ndarray, variances: np.ndarray) -> RandomEffects:
    if (sites := len(estimates)) == 1:
        return RandomEffects(estimates[0], variances[0], np.nan, 1)

    def weighted(between: float) -> tuple[np.ndarray, float]:
        weights = 1 / (variances + between)
        return weights, float(weights @ estimates / weights.sum())

    def score(between: float) -> float:
        weights, mean = weighted(between)
        return float(weights**2 @ ((estimates - mean) ** 2 + 1 / weights.sum()) - weights.sum())

    def deviance(between: float) -> float:
        weights, mean = weighted(between)
        squares = weights @ (estimates - mean) ** 2
        return float(squares - np.log(weights).sum() + np.log(weights.sum()))

    # The likelihood can have a peak at 0 and another beyond it.
    most = 4 * (np.ptp(estimates) ** 2 + variances.max())
    grid = np.append(0, most * np.geomspace(1e-8, 1, 25))
    rising = np.array([score(each) > 0 for each in grid])
    turns = np.flatnonzero(rising[:-1] & ~rising[1:])
    peaks = [brentq(score, grid[at], grid[at + 1], xtol=1e-14 * most) for at in turns]
    between = min([0.0, *peaks], key=deviance)
    weights, mean = weighted(between)
    excess = max(weights @ (estimates - mean) ** 2 / (sites - 1), 1)
    shares = 1 / variances / np.sum(1 / variances)
    squares = shares**2 * ((1 - shares) ** 2 + shares @ shares - shares**2)
    unseen = float(np.sqrt(2 / squares.sum()) / np.sum(1 / variances))
    return RandomEffects(mean, float(excess / weights.sum()), between, sites, unseen)


def next_site(
    estimates: np.ndarray, variances: np.ndarray, prior_scale: float = PRIOR_SCALE
) -> np.ndarray:
    """The 95% posterior predictive interval of a new site's true value.

    The mean has a flat prior, and τ a half-t one of `prior_scale`. Given τ the new value is normal,
    so over a grid of τ it is a mixture of normals.
    """
    if len(estimates) < FEWEST_SITES:
        return np.full(2, np.nan)
    smallest = min(prior_scale, np.sqrt(variances.min() / len(estimates)))
    tau = np.geomspace(1e-3 * smallest, 100 * max(prior_scale, np.ptp(estimates)), 1000)
    weights = 1 / (variances + tau[:, None] ** 2)
    precision = weights.sum(axis=1)
    means = weights @ estimates / precision
    squares = weights * (estimates - means[:, None]) ** 2
    log_likelihood = ((np.log(weights) - squares).sum(axis=1) - np.log(precision)) / 2
    log_prior = -(PRIOR_DEGREES + 1) / 2 * np.log1p((tau / prior_scale) ** 2 / PRIOR_DEGREES)
    # The grid's steps are in proportion to τ.
    posterior = softmax(log_likelihood + log_prior + np.log(tau))
    spreads = np.sqrt(tau**2 + 1 / precision)

    def excess(value: float, share: float) -> float:
        return float(posterior @ ndtr((value - means) / spreads) - share)

    ends = (means - 2 * spreads).min(), (means + 2 * spreads).max()
    return np.array([brentq(excess, *ends, (p,), xtol=1e-9 * smallest) for p in (0.025, 0.975)])


def stand_apart(estimates: np.ndarray, variances: np.ndarray, tries: int = 1) -> np.ndarray:
    """True for a site that the others, with their spread, would not lead one to expect.

    It is the deleted residual, at 5% shared among the sites and the `tries` that each gets.
    """
    sites = len(estimates)
    apart = np.zeros(sites, bool)
    for site in range(sites) if sites >= FEWEST_SITES else ():
        others = random_effects(np.delete(estimates, site), np.delete(variances, site))
        error = np.sqrt(variances[site] + max(others.between, others.unseen) + others.variance)
        apart[site] = abs(estimates[site] - others.mean) > error * ndtri(1 - 0.025 / sites / tries)
    return apart
