"""Lindley's choice of variables in a linear model whose inputs are jointly Gaussian.

The dropped inputs J are integrated out given the kept ones I. Their mean is their regression on
x_I, and their covariance Σ_J|I adds to the noise. For two classes the linear model is a probit's
latent value, so the same closed form holds.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import BayesianRidge

from varsure.fitting import bases
from varsure.methods.gp.algebra.fic import FicGram
from varsure.methods.gp.algebra.gaussian import Gaussian, row_dots
from varsure.methods.gp.algebra.inputs import Inputs
from varsure.methods.gp.inference import Link
from varsure.methods.gp.model.evidence import Evidence, evidence_for
from varsure.outcomes.divergences import Moments
from varsure.selection.linear import LinearProjection
from varsure.selection.searches import downward, forward, swap_until_stuck, thin
from varsure.selection.units import Subset, Units

__all__ = ["LinearModel", "best_subsets", "fit_linear"]

RIDGE = 1e-8
PRIOR_VARIANCES = np.geomspace(0.01, 1000, 11)
"""Candidates for the prior variance of a probit's whole linear predictor."""
INTERCEPT_SPREAD = 2.0
LARGEST_SWAPPED = 13


@dataclass(frozen=True)
class LinearModel:
    """The latent value is (1, x − centre) · β + noise, and β | y ~ N(mean, covariance)."""

    centre: np.ndarray
    spread: np.ndarray
    """Σ, the covariance of the inputs."""
    mean: np.ndarray
    covariance: np.ndarray
    noise: float
    link: Link

    def loss(self, columns: np.ndarray) -> float:
        """Lindley's b_Jᵀ Σ_J|I b_J: the squared error added by measuring `columns` alone."""
        slopes = self.mean[1:]
        cross_covariance = self.spread @ slopes
        kept = np.linalg.solve(self.spread[np.ix_(columns, columns)], cross_covariance[columns])
        return float(slopes @ cross_covariance - cross_covariance[columns] @ kept)

    def predict(self, columns: np.ndarray, x: np.ndarray) -> Moments:
        """The moments of y given `columns` of `x`, over β and the other columns."""
        regression = np.linalg.solve(self.spread[np.ix_(columns, columns)], self.spread[columns])
        unexplained = self.spread - self.spread[:, columns] @ regression
        design = bases.design([(x[:, columns] - self.centre[columns]) @ regression], len(x))
        added = self.loss(columns) + np.vdot(self.covariance[1:, 1:], unexplained)
        variance = self.noise + added + row_dots(design @ self.covariance, design)
        return self.link(design @ self.mean, variance)


def fit_linear(x: np.ndarray, y: np.ndarray, binary: bool) -> LinearModel:
    """The slopes share one normal prior, whose variance the marginal likelihood chooses."""
    centre = x.mean(axis=0)
    design = bases.design([x - centre], len(x))
    spread = design[:, 1:].T @ design[:, 1:] / len(x) + RIDGE * np.eye(len(centre))
    evidence = evidence_for(Inputs(x), y, binary, tolerance=0.01)
    if binary:
        return LinearModel(centre, spread, *_probit_posterior(design, evidence), 1.0, evidence.link)
    ridge = BayesianRidge(fit_intercept=False).fit(design, evidence.sites.means)
    return LinearModel(centre, spread, ridge.coef_, ridge.sigma_, 1 / ridge.alpha_, evidence.link)


def best_subsets(model: LinearModel, x: np.ndarray, units: Units) -> list[Subset]:
    """The subset with the least loss found for each number of units, the largest first.

    On the rows `x` that fitted `model`, that loss is the squared error of its linear projection.
    """
    weights = np.full(len(x), 1 / len(x))
    objective = LinearProjection(units, x, (x - model.centre) @ model.mean[1:], weights, False)
    downward(objective)
    forward(objective)
    pool = thin(objective).subset
    for size, candidate in objective.best().items():
        if size <= LARGEST_SWAPPED:
            swap_until_stuck(objective, candidate, pool, tries=1)
    return [candidate.subset for candidate in reversed(objective.best().values())]


def _probit_posterior(design: np.ndarray, evidence: Evidence) -> Moments:
    """EP's mean and covariance of β, under the prior variance with the largest evidence."""
    columns, fits = design.shape[1] - 1, []
    for variance in PRIOR_VARIANCES:
        scales = np.array([INTERCEPT_SPREAD, *[np.sqrt(variance / columns)] * columns])
        covariance, normalisers = evidence.settle(_LinearGram(design * scales), 1.0)
        entropy = covariance.cross_entropy(Gaussian.point(evidence.sites.means))
        fits += [(normalisers - entropy, scales, evidence.sites)]
    _, scales, sites = max(fits, key=lambda fit: fit[0])
    weighted = design.T / sites.variances
    posterior = np.linalg.inv(weighted @ design + np.diag(scales**-2))
    return posterior @ weighted @ sites.means, posterior


class _LinearGram(FicGram):
    """K = root rootᵀ, which is FIC's form with nothing left over."""

    def __init__(self, root: np.ndarray) -> None:
        self.root, self.residual = root, np.zeros(len(root))
