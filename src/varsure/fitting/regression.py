"""The likelihood of any outcome but a time to an event, as a `Point` to climb from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from varsure.fitting.climbing import inverse
from varsure.fitting.errors import joint_derivatives, leverages, row_variances
from varsure.fitting.newton import Fit, Sample
from varsure.likelihoods import Likelihood

__all__ = ["Regression"]

_NUDGE = 1e-5


@dataclass(frozen=True)
class Regression:
    """The first column of `x` is the intercept's. Coefficients are in `Likelihood.unit`."""

    likelihood: Likelihood
    x: np.ndarray
    sample: Sample
    coefficients: np.ndarray
    """(columns × predictors,)"""

    @classmethod
    def at_origin(cls, likelihood: Likelihood, x: np.ndarray, sample: Sample) -> Self:
        return cls(likelihood, x, sample, np.zeros(x.shape[1] * likelihood.predictors))

    @cached_property
    def f(self) -> np.ndarray:
        return self._fit(self._scaled)

    def log_likelihood(self) -> float:
        return -self.sample.loss(self.likelihood, self.f)

    def score(self) -> np.ndarray:
        return self._derivatives[0].sum(axis=0)

    def information(self) -> np.ndarray:
        return self._derivatives[1]

    def score_residuals(self) -> np.ndarray:
        """Inflated as in MacKinnon and White's HC3, since a few rows may carry a coefficient."""
        leverage = leverages(self._variances(), self.sample.derivatives(self.likelihood, self.f)[1])
        return self._derivatives[0] / (1 - leverage)[:, None]

    def jeffreys_score(self) -> np.ndarray:
        """By central differences: for coefficients, in every row's linear predictor at once."""
        variances, size = self._variances(), self.coefficients.size

        def trace(likelihood: Likelihood, f: np.ndarray) -> np.ndarray:
            return np.einsum("nkl,nkl->n", variances, self.sample.derivatives(likelihood, f)[1])

        by_row = [
            trace(self.likelihood, self.f + nudge) - trace(self.likelihood, self.f - nudge)
            for nudge in _NUDGE * self.likelihood.unit * np.eye(self.likelihood.predictors)
        ]
        by_shape = [
            np.sum(
                trace(self.moved(n).likelihood, self.f) - trace(self.moved(-n).likelihood, self.f)
            )
            for n in _NUDGE * np.eye(len(self.information()))[size:]
        ]
        return np.append(self.x.T @ np.column_stack(by_row), by_shape) / (4 * _NUDGE)

    def moved(self, step: np.ndarray) -> Self:
        along, shape = np.split(step, [self.coefficients.size])
        likelihood = self.likelihood.reshaped(shape)
        return replace(self, likelihood=likelihood, coefficients=self.coefficients + along)

    @property
    def _fit(self) -> Fit:
        return Fit(self.likelihood, self.coefficients.reshape(self.x.shape[1], -1))

    @property
    def _scaled(self) -> np.ndarray:
        return self.x if self.likelihood.unit == 1 else self.x * self.likelihood.unit

    @cached_property
    def _derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        return joint_derivatives(self._fit, self._scaled, self.sample)

    def _variances(self) -> np.ndarray:
        size = self.coefficients.size
        return row_variances(self._scaled, inverse(self.information()[:size, :size]))
