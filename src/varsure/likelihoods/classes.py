"""One of two classes or more, with or without an order. The parameters are probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from varsure.core import special
from varsure.likelihoods.base import Derivatives, Likelihood

__all__ = ["Binary", "Multiclass", "Ordinal"]

EMPTY = 0.05
"""A class counts as at least this many rows, so that its cut-points stay apart."""


@dataclass(frozen=True)
class Binary(Likelihood):
    """Logistic regression's likelihood. The parameter is the risk."""

    name = "binary"
    ratio = "odds ratio"

    @classmethod
    def of(cls, y: np.ndarray) -> Self:
        return cls()

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(y, dtype=int)

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return (np.log1p(np.exp(-abs(f))) + np.maximum(f, 0) - targets * f)[:, 0]

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        risk = special.expit(f)
        return targets - risk, (risk * special.expit(-f))[:, :, None]

    def parameters(self, f: np.ndarray) -> np.ndarray:
        return special.expit(f)

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        return (parameters * (1 - parameters))[:, 0]

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        risk = parameters[:, 0]
        return np.log(np.maximum(np.where(y == 1, risk, 1 - risk), 1e-16))


@dataclass(frozen=True)
class _Classes(Likelihood):
    ratio = "odds ratio"

    classes: int

    def log_probabilities(self, f: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.classes)[self.strata(y)]

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.asarray(y, dtype=int)

    def loss(self, targets: np.ndarray, f: np.ndarray) -> np.ndarray:
        return -np.einsum("nk,nk->n", targets, self.log_probabilities(f))

    def parameters(self, f: np.ndarray) -> np.ndarray:
        return np.exp(self.log_probabilities(f))

    def value(self, parameters: np.ndarray) -> np.ndarray:
        return parameters

    def uncertainty(self, parameters: np.ndarray) -> np.ndarray:
        return 1 - parameters.max(axis=1)

    def log_density(self, y: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(parameters[np.arange(len(y)), self.strata(y)], 1e-16))


@dataclass(frozen=True)
class Multiclass(_Classes):
    """Multinomial logits, each of one class against the `reference`."""

    name = "multiclass"

    reference: int

    @classmethod
    def of(cls, y: np.ndarray, classes: int) -> Self:
        """The commonest class is the reference."""
        return cls(classes, int(np.bincount(np.asarray(y, dtype=int)).argmax()))

    @property
    def predictors(self) -> int:
        return self.classes - 1

    def log_probabilities(self, f: np.ndarray) -> np.ndarray:
        return special.log_softmax(np.insert(f, self.reference, 0, axis=1), axis=1)

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        p = np.delete(self.parameters(f), self.reference, axis=1)
        information = p[:, :, None] * (np.eye(self.predictors) - p[:, None, :])
        return np.delete(targets, self.reference, axis=1) - p, information


@dataclass(frozen=True)
class Ordinal(_Classes):
    """Proportional odds: P(y ≤ j) = expit(cuts[j] - f), so a higher f means a later class."""

    name = "ordinal"

    cuts: Sequence[float]
    """The cut-points sum to 0, which leaves their level to the intercept."""

    @classmethod
    def of(cls, y: np.ndarray, classes: int) -> Self:
        counts = np.bincount(np.asarray(y, dtype=int), minlength=classes) + EMPTY
        cuts = special.logit(np.cumsum(counts)[:-1] / counts.sum())
        return cls(classes, (cuts - cuts.mean()).tolist())

    def log_probabilities(self, f: np.ndarray) -> np.ndarray:
        cuts = np.array([-np.inf, *self.cuts, np.inf])
        apart = np.log(-np.expm1(-np.diff(cuts)))
        return special.log_expit(cuts[1:] - f) + special.log_expit(f - cuts[:-1]) + apart

    def derivatives(self, targets: np.ndarray, f: np.ndarray) -> Derivatives:
        slope, curvature = self._by_cut(targets, f)
        return -slope.sum(axis=1)[:, None], curvature.sum(axis=1)[:, None, None]

    def aligned(self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray) -> Self:
        """One Newton step, shortened so that no two cut-points come near crossing."""
        score, _, information = self.shape_derivatives(targets, f, weights)
        widths, differences = np.diff(self.cuts), np.diff(np.eye(self.classes - 1), axis=0)
        step = np.linalg.solve(information, score.sum(axis=0)) @ differences
        step /= max(1, (-2 * np.diff(step) / widths).max(initial=0), abs(step).max())
        return replace(self, cuts=(self.cuts + step).tolist())

    def reshaped(self, step: np.ndarray) -> Self:
        return replace(self, cuts=(self.cuts - np.diff(step, prepend=0, append=0)).tolist())

    def shape_derivatives(
        self, targets: np.ndarray, f: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each parameter moves two neighbouring cut-points apart, which keeps their sum."""
        slope, curvature = (weights[:, None] * part for part in self._by_cut(targets, f))
        widths, differences = np.diff(self.cuts), np.diff(np.eye(self.classes - 1), axis=0)
        counts = weights[:, None] * targets[:, 1:-1]
        counts = counts + np.maximum(EMPTY - counts.sum(axis=0), 0) / len(f)
        slope = slope + counts / np.expm1(widths) @ differences
        stiffness = counts.sum(axis=0) / (2 * np.sinh(widths / 2)) ** 2
        matrix = np.diag(curvature.sum(axis=0) + 1e-6) + differences.T * stiffness @ differences
        across = -curvature[:, None] @ differences.T
        return slope @ differences.T, across, differences @ matrix @ differences.T

    def _by_cut(self, targets: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood's slope and curvature in each cut-point, its neighbours aside."""
        below, beside = special.expit(np.array(self.cuts) - f), targets[:, :-1] + targets[:, 1:]
        return targets[:, :-1] - beside * below, beside * below * (1 - below)
