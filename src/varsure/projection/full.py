"""A GP on all its features at one value of the hyperparameters: what a projection aims at."""

from dataclasses import dataclass

import numpy as np

from varsure.outcomes import distributions
from varsure.outcomes.binary import Binary
from varsure.outcomes.cases import Cases
from varsure.outcomes.divergences import Moments
from varsure.projection.conditioning import condition
from varsure.projection.ep import Sites, cavities
from varsure.projection.gaussian import Gaussian
from varsure.projection.inference import LatentPredictor, Link
from varsure.projection.inputs import Inputs
from varsure.projection.kernel import NOISE

__all__ = ["FullModel", "log_densities"]


def log_densities(y: np.ndarray, predicted: Moments, link: Link) -> np.ndarray:
    """log p(y) per row, from the moments that `link` returned."""
    if link.probit:
        return Binary().log_density(Cases(y, *predicted))
    return distributions.Gaussian(*predicted).log_density(y)


@dataclass(frozen=True)
class FullModel:
    inputs: Inputs
    y: np.ndarray
    theta: np.ndarray
    sites: Sites
    link: Link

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
        return condition(gram, covariance, known, self.theta, columns, self.noise)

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
