"""Output distributions: what a predictor's raw outputs mean, and the loss that trains them.

To add one, write a class with the members of `Output`. Losses use tensor methods alone, so this
module does not import torch and a stored model can read it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np
from scipy.special import expit, softmax

from varsure.likelihoods import Survival
from varsure.outcomes.cases import Prediction
from varsure.outcomes.distributions import SHAPES

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["OUTPUTS", "Gaussian", "Hazards", "Output", "shaped"]

_MOST_LOG_RATIO = 12.0

# Its exponential is finite in float32, with room for the target's units.
_LARGEST_LOG = 30.0


class Output(Protocol):
    """The protocol of an output distribution, which gives a network's raw outputs their meaning.

    There is one target for a number or two classes, and one per class with more.
    """

    @property
    def spreads(self) -> int:
        """How many more raw values there are than targets."""

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        """Return each row's negative log likelihood, of shape (...).

        Parameters
        ----------
        raw
            The network's outputs, (..., targets + spreads).
        y
            The targets, (..., targets): a standardised number, 0 or 1, or class indicators.
        """

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean or probabilities (..., targets) and the variance (...) of `raw`.

        `raw` is as in `loss`, but a NumPy array.
        """


@dataclass(frozen=True)
class Point:
    """A prediction with no spread, under squared error: Eq. 3 and 4 of Zhong and Zhang."""

    spreads: ClassVar[int] = 0
    labels: bool = False
    """The target is a class, so the mean is squashed into probabilities."""

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        return (y - _tensor_mean(raw, self.labels)).square().sum(-1)

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _probabilities(raw) if self.labels else raw, np.zeros(raw.shape[:-1])


@dataclass(frozen=True)
class _LocationScale:
    """The last raw value sets σ², between two bounds that keep it from running away."""

    spreads: ClassVar[int] = 1
    labels: bool = False
    """The target is a class, so the mean is squashed into probabilities."""
    min_variance: float = 1e-4
    max_variance: float | None = 4.0
    """The ceiling of σ². With None, the raw value is the log of what lies above the floor."""

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = _probabilities(raw[..., :-1]) if self.labels else raw[..., :-1]
        if self.max_variance is None:
            return mean, self.min_variance + np.exp(np.minimum(raw[..., -1], _LARGEST_LOG))
        span = self.max_variance - self.min_variance
        return mean, self.min_variance + span * expit(raw[..., -1])

    def _residual_and_log_variance(self, raw: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        if self.max_variance is None:
            log_variance = raw[..., -1:].logaddexp(raw.new_tensor(math.log(self.min_variance)))
        else:
            span = self.max_variance - self.min_variance
            log_variance = (self.min_variance + span * raw[..., -1:].sigmoid()).log()
        return y - _tensor_mean(raw[..., :-1], self.labels), log_variance


@dataclass(frozen=True)
class Gaussian(_LocationScale):
    """Eq. 7 of Zhong and Zhang: log σ² / 2 + (y − μ)² / 2σ², with its constant."""

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        residual, log_variance = self._residual_and_log_variance(raw, y)
        mahalanobis = residual.square() * (-log_variance).exp()
        return 0.5 * (log_variance + mahalanobis + math.log(2 * math.pi)).sum(-1)


@dataclass(frozen=True)
class Laplace(_LocationScale):
    """log 2b + |y − μ| / b, with variance 2b²."""

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        residual, log_variance = self._residual_and_log_variance(raw, y)
        log_scale = 0.5 * (log_variance - math.log(2))
        return (math.log(2) + log_scale + residual.abs() * (-log_scale).exp()).sum(-1)


@dataclass(frozen=True)
class StudentT(_LocationScale):
    """Student's t with ν fixed above 2 and scale s, so that its variance is s² ν / (ν − 2)."""

    degrees_of_freedom: float = 4.0

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        residual, log_variance = self._residual_and_log_variance(raw, y)
        nu = self.degrees_of_freedom
        log_gamma_ratio = math.lgamma(nu / 2) - math.lgamma((nu + 1) / 2)
        constant = log_gamma_ratio + math.log(math.pi * (nu - 2)) / 2
        tail = (residual.square() * (-log_variance).exp() / (nu - 2)).log1p()
        return (constant + log_variance / 2 + (nu + 1) / 2 * tail).sum(-1)


@dataclass(frozen=True)
class Bernoulli:
    """The raw value is a logit. `y` may be a probability."""

    spreads: ClassVar[int] = 0

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        return (raw.logaddexp(raw.new_zeros(())) - y * raw).sum(-1)

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        positive = expit(raw)
        return positive, (positive * expit(-raw))[..., 0]


@dataclass(frozen=True)
class Categorical:
    """One logit per class. `y` may be probabilities. The variance is Σ p(1 − p)."""

    spreads: ClassVar[int] = 0

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        return -(y * raw.log_softmax(-1)).sum(-1)

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities = softmax(raw, axis=-1)
        return probabilities, (probabilities * (1 - probabilities)).sum(axis=-1)


@dataclass(frozen=True)
class Hazards:
    """Each cause's log hazard ratio to the baseline, and then its trend over the intervals.

    A *cell* is one cause in one interval. `y` holds the events that the baseline expects of the
    row in each cell, and then those that it had. So the loss depends on the numbers of causes and
    intervals alone, and folds with different baselines train as one stack.
    """

    likelihood: Survival

    @property
    def spreads(self) -> int:
        return 2 * (self.likelihood.causes - np.size(self.likelihood.baseline))

    def targets(self, statistics: np.ndarray) -> np.ndarray:
        """`y`, from `Survival.targets`."""
        exposure, events = np.hsplit(statistics, [len(self._widths)])
        expected = np.tile(exposure, self.likelihood.causes) * np.ravel(self.likelihood.baseline)
        return np.hstack([expected, events])

    def loss(self, raw: Tensor, y: Tensor) -> Tensor:
        expected, events = y.chunk(2, -1)
        log_ratio = (raw @ raw.new_tensor(self._to_cells)).clamp(-_MOST_LOG_RATIO, _MOST_LOG_RATIO)
        return (expected * log_ratio.exp() - events * log_ratio).sum(-1)

    def moments(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance of an event in each cell and, last, of none. These mix and diverge as the
        probabilities of classes do.
        """
        ratio = np.exp(np.clip(raw @ self._to_cells, -_MOST_LOG_RATIO, _MOST_LOG_RATIO))
        spent = self._by_cause(ratio) * (self.likelihood.baseline * self._widths)
        total = spent.sum(axis=-2, keepdims=True)
        so_far = total.cumsum(axis=-1)
        cells = spent * (np.exp(total - so_far) * -np.expm1(-total) / total)
        chances = np.concatenate([cells.reshape(ratio.shape), np.exp(-so_far[..., -1])], axis=-1)
        return chances, np.zeros(raw.shape[:-1])

    def hazards(self, chances: np.ndarray) -> np.ndarray:
        """The parameters of `likelihood` that give these chances, (rows, cells)."""
        chances = np.maximum(chances, 1e-300)
        cells = self._by_cause(chances[:, :-1])
        failing = cells.sum(axis=1, keepdims=True)
        later = np.concatenate([failing[..., 1:], chances[:, None, -1:]], axis=-1)
        total = np.log1p(failing / later[..., ::-1].cumsum(axis=-1)[..., ::-1]) / self._widths
        return (total * (cells / failing)).reshape(chances[:, :-1].shape)

    @property
    def _widths(self) -> np.ndarray:
        return np.diff(self.likelihood.edges)

    @property
    def _to_cells(self) -> np.ndarray:
        """The matrix from raw values to log hazard ratios, (raw values, cells)."""
        causes, trend = np.eye(self.likelihood.causes), np.linspace(-0.5, 0.5, len(self._widths))
        return np.vstack([np.kron(causes, np.ones_like(trend)), np.kron(causes, trend)])

    def _by_cause(self, cells: np.ndarray) -> np.ndarray:
        return cells.reshape(*cells.shape[:-1], *np.shape(self.likelihood.baseline))


OUTPUTS: dict[str, type[Output]] = {
    "point": Point,
    "gaussian": Gaussian,
    "laplace": Laplace,
    "student_t": StudentT,
    "bernoulli": Bernoulli,
    "categorical": Categorical,
}
"""The output distributions, by the name that settings and stored models use."""


def shaped(output: str, value: np.ndarray, uncertainty: np.ndarray, used: np.ndarray) -> Prediction:
    """A prediction with the distribution that the networks were trained for."""
    shape = SHAPES.get(output, SHAPES["gaussian"])
    distribution = shape(value.astype(float), uncertainty.astype(float))
    return Prediction(value, uncertainty, used, distribution)


def _probabilities(raw: np.ndarray) -> np.ndarray:
    return expit(raw) if raw.shape[-1] == 1 else softmax(raw, axis=-1)


def _tensor_mean(raw: Tensor, labels: bool) -> Tensor:
    if not labels:
        return raw
    return raw.sigmoid() if raw.shape[-1] == 1 else raw.softmax(-1)
