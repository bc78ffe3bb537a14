"""What a fit and a projection need to know of an outcome, and what a model says of a patient."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from varsure.core import special

__all__ = ["NODES", "WEIGHTS", "Derivatives", "Forecast", "Likelihood", "bounded", "bounded_exp"]

Derivatives = tuple[np.ndarray, np.ndarray]
"""The score, (rows, predictors), and the information, (rows, predictors, predictors)."""

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
MIXED_AT_ONCE = 200_000
"""The most numbers held at once when averaging over missing values, to bound the memory."""


@dataclass(frozen=True)
class Likelihood(ABC):
    """The distribution of y given `f`, the linear predictors, of shape (rows, predictors).

    A fit sees y only as `targets`, in which `loss` is linear. So the targets that one model
    expects can stand in for y, and fitting another to them minimises the Kullback-Leibler
    divergence between the two: that is a projection. The fields are the nuisance parameters.
    """

    name: ClassVar[str]
    ratio: ClassVar[str | None] = None
    """What the exponential of a coefficient is called, where it means anything."""
    has_dispersion: ClassVar[bool] = False

    @property
    def predictors(self) -> int:
        return 1

    @property
    def main_predictor(self) -> int:
        """The place of the predicted cause's linear predictor, or else the first."""
        return 0

    @property
    def origin(self) -> float:
        """Where a linear predictor starts from."""
        return 0.0

    @property
    def unit(self) -> float:
        """The size of a large effect on a linear predictor."""
        return 1.0

    def targets(self, y: np.ndarray) -> np.ndarray:
        """The sufficient statistics, (rows, statistics)."""
        return np.asarray(y, dtype=float)[:, None]

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Whole numbers that folds keep in proportion."""
        return np.zeros(len(y), dtype=int)

    @abstractmethod
    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Minus the log likelihood of each row, up to a term that is free of `f`."""

    @abstractmethod
    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives: ...

    def expected(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        """The targets that `f` expects of rows that were followed as long as these."""
        return self.parameters(f)

    def aligned(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        """Refit the parameters that shape the mean: cut-points and baseline hazards."""
        return self

    def shape_derivatives(
        self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weighted derivatives in the parameters that `aligned` fits: the scores, (rows,
        parameters), their information with `f`, (rows, predictors, parameters), and their total
        information.
        """
        return np.zeros((len(f), 0)), np.zeros((*f.shape, 0)), np.zeros((0, 0))

    def reshaped(self, step: np.ndarray) -> Self:
        """Move the cut-points, if there are any, in the parameters of `shape_derivatives`."""
        return self

    def dispersed(self, y: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        """Refit the parameters that set the spread. Give it left-out predictors."""
        return self

    def flexible(self) -> Self:
        """The form that the full model fits, with the same targets."""
        return self

    @abstractmethod
    def parameters(self, f: np.ndarray) -> np.ndarray:
        """The parameters of each row's distribution, (rows, parameters)."""

    def mixed(self, parameters: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The parameters that match a mixture of (components, rows, parameters)."""
        return np.tensordot(shares, parameters, 1)

    def widened(self, parameters: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Add the coefficients' uncertainty, where that leaves the prediction itself alone."""
        return parameters

    def value(self, parameters: np.ndarray) -> np.ndarray:
        """The prediction: a risk, a mean, or a probability for each class."""
        return parameters[:, 0]

    @abstractmethod
    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        """The variance of y, or for several classes 1 - max p."""

    @abstractmethod
    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray: ...

    def quantile(self, parameters: np.ndarray, share: float) -> np.ndarray:
        raise TypeError(f"A {self.name} outcome has no quantiles.")

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}


@dataclass(frozen=True)
class Forecast:
    """A model's predictive distribution, with a row for each patient."""

    likelihood: Likelihood
    parameters: np.ndarray
    mean: np.ndarray
    """The mean of the linear predictors, (rows, predictors)."""
    covariance: np.ndarray
    """The linear predictors' covariance, from missing values and the coefficients' uncertainty."""

    @classmethod
    def of(
        cls,
        likelihood: Likelihood,
        mean: np.ndarray,
        from_missing: np.ndarray | None = None,
        from_coefficients: np.ndarray | float = 0.0,
    ) -> Self:
        """Average over the missing values. A complete row gets the equation's own answer.

        The average is by Gauss-Hermite quadrature along each column of the Cholesky factor in
        turn, stretched so that the covariance is matched.
        """
        rows, predictors = mean.shape
        if from_missing is None:
            from_missing = np.zeros((rows, predictors, predictors))
        parameters = likelihood.parameters(mean)
        incomplete = np.flatnonzero(from_missing.any(axis=(1, 2)))
        shares = np.tile(WEIGHTS / WEIGHTS.sum() / predictors, predictors)
        at_once = 1 + MIXED_AT_ONCE // (len(shares) * parameters.shape[1])
        for start in range(0, len(incomplete), at_once):
            chunk = incomplete[start : start + at_once]
            axes = _axes(likelihood, from_missing[chunk]) * np.sqrt(predictors)
            nodes = [likelihood.parameters(mean[chunk] + z * a) for a in axes for z in NODES]
            parameters[chunk] = likelihood.mixed(np.array(nodes), shares)
        parameters = likelihood.widened(parameters, 0 * from_missing + from_coefficients)
        return cls(likelihood, parameters, mean, from_missing + from_coefficients)

    @classmethod
    def given(cls, likelihood: Likelihood, parameters: np.ndarray) -> Self:
        """The forecast of a model that predicts the parameters directly, not linear predictors."""
        rows, predictors = len(parameters), likelihood.predictors
        mean, covariance = np.zeros((rows, predictors)), np.zeros((rows, predictors, predictors))
        return cls(likelihood, parameters, mean, covariance)

    @classmethod
    def joined(
        cls, likelihood: Likelihood, parts: Sequence["Forecast"], rows: Sequence[np.ndarray]
    ) -> Self:
        """Each of `parts` is for its `rows`, and together they hold every row once."""
        order = np.argsort(np.concatenate(rows))
        fields = zip(*((p.parameters, p.mean, p.covariance) for p in parts), strict=True)
        return cls(likelihood, *(np.concatenate(field)[order] for field in fields))

    def take(self, rows: np.ndarray) -> "Forecast":
        return Forecast(
            self.likelihood, self.parameters[rows], self.mean[rows], self.covariance[rows]
        )

    @property
    def value(self) -> np.ndarray:
        return self.likelihood.value(self.parameters)

    @property
    def variance(self) -> np.ndarray:
        return np.diagonal(self.covariance, axis1=1, axis2=2)

    @property
    def uncertainty(self) -> np.ndarray:
        return self.likelihood.uncertainty(self.parameters)

    def log_density(self, y: np.ndarray) -> np.ndarray:
        return self.likelihood.log_density(np.asarray(y), self.parameters)

    def quantile(self, share: float) -> np.ndarray:
        return self.likelihood.quantile(self.parameters, share)

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The range of `value` as the linear predictors move along each axis of their error."""
        link, reach = self.likelihood, special.ndtri(0.5 + level / 2)
        moves = [side * reach * a for a in _axes(link, self.covariance) for side in (-1, 1)]
        values = [self.value, *(link.value(link.parameters(self.mean + m)) for m in moves)]
        return np.min(values, axis=0), np.max(values, axis=0)


def bounded(f: np.ndarray) -> np.ndarray:
    return np.clip(f, -100, 100)


def bounded_exp(f: np.ndarray) -> np.ndarray:
    """The exponential, kept from being 0 or infinite even when squared."""
    return np.exp(bounded(f))


def _axes(likelihood: Likelihood, covariance: np.ndarray) -> np.ndarray:
    """The columns of each row's Cholesky factor, (columns, rows, predictors)."""
    jitter = 1e-12 * (np.trace(covariance, axis1=1, axis2=2) + 1e-12 * likelihood.unit**2)
    identity = np.eye(covariance.shape[1])
    return np.linalg.cholesky(covariance + jitter[:, None, None] * identity).transpose(2, 0, 1)
