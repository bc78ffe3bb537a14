"""Moving an equation's level and slope to suit some of the patients, under a fixed baseline."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.equation.model import ShortModel
from varsure.fitting.newton import Sample
from varsure.likelihoods import Derivatives, Likelihood
from varsure.likelihoods.small_fits import maximise_each

__all__ = ["CalibrationLine"]


@dataclass(frozen=True)
class CalibrationLine:
    """Each linear predictor f becomes `shift + slope * f`."""

    shift: np.ndarray
    slope: np.ndarray

    @classmethod
    def fitted(
        cls, likelihood: Likelihood, f: np.ndarray, sample: Sample, level_sd: float, slope_sd: float
    ) -> Self:
        """The mode under normal priors on the changes in the mean of `f` and in its slope.

        The predictors are those of a risk, one for each cause, and so are fitted apart.
        """
        centre = sample.weights @ f / max(sample.weights.sum(), 1e-300)
        x = np.stack([np.ones_like(f), f - centre], axis=2)
        precision = np.array([level_sd, slope_sd]) ** -2.0
        changes = np.zeros((f.shape[1], 2))

        def derivatives(points: np.ndarray, moving: np.ndarray) -> Derivatives:
            changes[moving] = points
            score, information = sample.derivatives(likelihood, f + (x * changes).sum(axis=2))
            gradient = np.einsum("nk,nka->ka", score, x) - precision * changes
            curvature = np.einsum("nkk,nka,nkb->kab", information, x, x) + np.diag(precision)
            return gradient[moving], curvature[moving]

        level, steeper = maximise_each(derivatives, changes, 1, 1e-6)[0].T
        return cls(level - steeper * centre, 1 + steeper)

    def __call__(self, model: ShortModel) -> ShortModel:
        return replace(
            model,
            intercept=self.shift + self.slope * model.intercept,
            coefficients=self.slope * model.coefficients,
            error=model.known_error * self.slope[:, None, None] * self.slope,
        )
