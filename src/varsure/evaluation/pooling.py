"""A random-effects summary of the sites' estimates, and what it says of the next site.

τ² is by restricted maximum likelihood. The mean's variance is Hartung and Knapp's, but never below
the plain one, and the prediction interval is that of Higgins, Thompson and Spiegelhalter. Theirs
covers too seldom when τ² comes out near 0 by chance, so there τ² is at least what its standard
error would be if the sites were alike.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

__all__ = ["FEWEST_SITES", "RandomEffects", "random_effects", "stand_apart"]

FEWEST_SITES = 3
"""A prediction interval needs this many, as the mean and the spread use up two."""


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

    def next_site(self) -> np.ndarray:
        t = stdtrit(self.sites - 2, 0.975) if self.sites >= FEWEST_SITES else np.nan
        spread = np.sqrt(max(self.between, self.unseen) + self.variance)
        return self.mean + t * spread * np.array([-1, 1])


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
