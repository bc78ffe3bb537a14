"""A GP on all its features at one value of the hyperparameters: what a projection aims at."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from varsure.methods.gp.algebra.ep import Sites, cavities
from varsure.methods.gp.algebra.gaussian import Gaussian
from varsure.methods.gp.algebra.inputs import Covariance, Gram, Inputs
from varsure.methods.gp.algebra.kernel import NOISE, SCALES, VARIANCE
from varsure.methods.gp.inference import LatentPredictor, Link
from varsure.outcomes import distributions
from varsure.outcomes.binary import Binary
from varsure.outcomes.cases import Cases
from varsure.outcomes.divergences import Moments

__all__ = ["FullModel", "Submodel", "log_densities"]

EXACT_ROWS = 120
"""The number of rows up to which the exact model is as quick as a sketch."""
POINTS = (40, 96)
UNEXPLAINED = 0.1


def log_densities(y: np.ndarray, predicted: Moments, link: Link) -> np.ndarray:
    """log p(y) per row, from the moments that `link` returned."""
    if link.probit:
        return Binary().log_density(Cases(y, *predicted))
    return distributions.Gaussian(*predicted).log_density(y)


@dataclass(frozen=True)
class Submodel:
    """Some columns at some hyperparameters, with C = K + a diagonal factorised."""

    columns: np.ndarray
    theta: np.ndarray
    gram: Gram
    covariance: Covariance

    @property
    def noise(self) -> float:
        return float(np.exp(self.theta[NOISE]))

    def condition(self, q: Gaussian, noise: float) -> LatentPredictor:
        """The predictor for new rows when the training rows' latent values are q = N(μ, Σ).

        The mean is kᵀC⁻¹μ and the variance k(x, x) + noise − kᵀC⁻¹k + kᵀC⁻¹ΣC⁻¹k. In an ordinary
        GP, q is a point at the sites and C holds their variances.
        """
        whitener, solved, explained = self.covariance.basis()
        spread = q.root.T @ solved
        explained = explained - spread.T @ spread
        if q.diagonal.any():
            explained -= solved.T @ (q.diagonal[:, None] * solved)
        variances = np.array([np.exp(self.theta[VARIANCE]), noise])
        inputs = self.columns, np.exp(-self.theta[SCALES]), self.gram.centres
        kernel = self.gram.kernel.smoothness or self.gram.kernel
        return LatentPredictor(*inputs, whitener, q.mean @ solved, explained, variances, kernel)


@dataclass(frozen=True)
class FullModel:
    inputs: Inputs
    y: np.ndarray
    theta: np.ndarray
    sites: Sites
    link: Link
    by_gpflow: Callable[[], tuple["FullModel", float]] | None = None
    """Has GPflow repeat the closed forms' optimisation that ended here, from the same start."""

    @property
    def noise(self) -> float:
        """σ² in regression, and the probit's unit variance in classification."""
        return float(np.exp(self.theta[NOISE]))

    def predictor(self, columns: np.ndarray | None = None) -> LatentPredictor:
        """`columns` says where this model's inputs stand in a wider table."""
        if columns is None:
            columns = np.arange(self.inputs.x.shape[1])
        gram = self.inputs.gram(self.theta)
        covariance, known = gram.plus(self.sites.variances), Gaussian.point(self.sites.means)
        return Submodel(columns, self.theta, gram, covariance).condition(known, self.noise)

    def left_out(self) -> Moments:
        """The moments of each y_i given the other rows, with the hyperparameters held."""
        covariance = self.inputs.gram(self.theta).plus(self.sites.variances)
        mean, variance = cavities(covariance, self.sites)
        return self.link(mean, variance + self.noise)

    def gain(self) -> float:
        """The nats by which the left-out predictions beat a constant, over all rows."""
        y, link = self.y, self.link
        if np.ptp(y) == 0:
            return 0.0
        constant = log_densities(y, (np.full(len(y), y.mean()), np.full(len(y), y.var())), link)
        return float((log_densities(y, self.left_out(), link) - constant).sum())

    def sketch(self, most: int) -> "FullModel":
        """A stand-in that a search can afford: FIC, with few inducing points and at most `most`."""
        if len(self.y) <= EXACT_ROWS:
            return self
        inputs = self.inputs.sparse(self.theta, min(POINTS[1], most), UNEXPLAINED * self.noise)
        assert inputs.inducing is not None
        if len(inputs.inducing) < POINTS[0]:
            inputs = self.inputs.sparse(self.theta, min(POINTS[0], most), 0.0)
        return replace(self, inputs=inputs)

    def sketch_rows(self, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """At most `most` rows, and weights that sum to 1 and make them stand for all rows.

        Half of the sample follows the sites' precisions, which are high near the boundary
        between the classes, so that a rare class is not lost.
        """
        count = len(self.y)
        if count <= most:
            return np.arange(count), np.full(count, 1 / count)
        precisions = 1 / self.sites.variances
        chances = most * (precisions / precisions.sum() + 1 / count) / 2
        order = rng.permutation(count)
        marks = np.arange(most) + 0.5
        rows = np.unique(order[np.searchsorted(np.cumsum(chances[order]), marks)])
        weights = 1 / np.minimum(chances[rows], 1.0)
        return rows, weights / weights.sum()
