"""Regressions of the truth on a prediction: the calibration slope, intercept and smooth curve.

Each is a `Statistic`. A draw's weights are shared out between the two nearest of a few hundred
nodes and the fit runs on those, so a draw costs one pass over the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from varsure.core import special
from varsure.outcomes.metrics import Statistic

__all__ = ["IDENTITY", "LOGIT", "Link", "Recalibration"]

_NODES = 200
_KNOTS = (0.05, 0.35, 0.65, 0.95)
_STEPS, _LONGEST_STEP, _TOLERANCE = 25, 3.0, 1e-4


@dataclass(frozen=True)
class Link:
    forward: Callable[[np.ndarray], np.ndarray]
    inverse: Callable[[np.ndarray], np.ndarray]
    variance: Callable[[np.ndarray], np.ndarray]
    """Of the outcome, given its mean."""
    limits: tuple[float, float] = (-np.inf, np.inf)


IDENTITY = Link(np.asarray, np.asarray, np.ones_like)
LOGIT = Link(
    lambda risk: special.logit(np.clip(risk, 1e-6, 1 - 1e-6)),
    lambda odds: 0.5 + 0.5 * np.tanh(odds / 2),
    lambda risk: risk * (1 - risk),
    (0, 1),
)


@dataclass(frozen=True)
class Recalibration:
    """x is the linked prediction: its log odds, or a number itself. Nothing is done until used."""

    y: np.ndarray
    value: np.ndarray
    link: Link

    def scores(self) -> dict[str, Statistic]:
        return {"calibration_slope": self.slope, "calibration_intercept": self.intercept}

    def slope(self, weights: np.ndarray) -> np.ndarray:
        """b in link(E y) = a + b x. NaN if x is constant or separates the classes."""
        return self._line(weights)[:, 1] / self._scale

    def intercept(self, weights: np.ndarray) -> np.ndarray:
        """a in link(E y) = a + x, which is calibration in the large."""
        return self._shift(weights)[:, 0]

    def curve(self, at: np.ndarray) -> Statistic:
        """E y at these predictions, by a natural cubic spline in x with four knots.

        Its bends have a N(0, 1) prior, so that with few events it is nearly the slope's line.
        """
        knots = np.unique(np.quantile(self._x, _KNOTS))
        on_rows = self._basis(self._x, knots)
        if np.linalg.matrix_rank(on_rows) < on_rows.shape[1]:
            knots, on_rows = knots[:0], on_rows[:, :2]
        # The bends become orthogonal to the line and to each other, and of unit variance.
        mixing = np.linalg.pinv(np.linalg.qr(on_rows, mode="r")) * np.sqrt(len(on_rows))
        precision = (np.arange(len(mixing)) > 1).astype(float)
        fit = self._fit(self._basis(self._nodes, knots) @ mixing, 0.0, precision)
        wanted = self._basis(self.link.forward(at), knots) @ mixing
        return lambda weights: self.link.inverse(fit(weights) @ wanted.T)

    @cached_property
    def _x(self) -> np.ndarray:
        return self.link.forward(self.value)

    @cached_property
    def _scale(self) -> float:
        return float(self._x.std()) if np.ptp(self._x) else 1.0

    @cached_property
    def _nodes(self) -> np.ndarray:
        """Values of x, evenly by rank and evenly by size."""
        distinct = np.unique(self._x)
        by_rank = np.linspace(0, len(distinct) - 1, _NODES).astype(int)
        by_size = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], _NODES))
        return distinct[np.unique([by_rank, by_size, np.maximum(by_size - 1, 0)])]

    @cached_property
    def _line(self) -> Statistic:
        return self._fit(self._basis(self._nodes, np.empty(0)), 0.0, np.zeros(2))

    @cached_property
    def _shift(self) -> Statistic:
        return self._fit(np.ones((len(self._nodes), 1)), self._nodes, np.zeros(1))

    @cached_property
    def _at_nodes(self) -> Statistic:
        order = np.argsort(self._x)
        starts = np.searchsorted(self._x[order], self._nodes)
        upper = np.interp(self._x[order], self._nodes, np.arange(len(self._nodes))) % 1

        def shared(weights: np.ndarray) -> np.ndarray:
            weights = weights.take(order, axis=1)
            passed = np.add.reduceat(weights * upper, starts, axis=1)
            return np.add.reduceat(weights, starts, axis=1) - passed + np.roll(passed, 1, axis=1)

        return shared

    def _basis(self, x: np.ndarray, knots: np.ndarray) -> np.ndarray:
        z, knots = ((each - self._x.mean()) / self._scale for each in (x, knots))
        cubes = np.maximum(z[:, None] - knots, 0) ** 3
        bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1:] - knots[:-1])
        return np.column_stack([np.ones(len(z)), z, bends[:, :-1] - bends[:, -1:]])

    def _fit(
        self, basis: np.ndarray, offset: np.ndarray | float, precision: np.ndarray
    ) -> Statistic:
        """Newton's method on all draws at once. `basis` and `offset` are at the nodes."""
        on_rows = np.column_stack([np.interp(self._x, self._nodes, column) for column in basis.T])
        moments, size = self.y[:, None] * on_rows, len(precision)
        products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
        unit = self.y.std() + abs(self.y.mean()) + self._scale if self.link is IDENTITY else 1.0

        def newton(weights: np.ndarray, start: np.ndarray) -> np.ndarray:
            mass, observed = self._at_nodes(weights), weights @ moments
            beta, moving = np.tile(start, (len(mass), 1)), np.arange(len(mass))
            for _ in range(_STEPS):
                own, mean = mass[moving], self.link.inverse(offset + beta[moving] @ basis.T)
                gradient = observed[moving] - (own * mean) @ basis - precision * beta[moving]
                hessian = ((own * self.link.variance(mean)) @ products).reshape(-1, size, size)
                hessian += np.diag(precision)
                solvable = np.linalg.det(hessian) > 1e-10 * hessian[:, 0, 0] ** size
                beta[moving[~solvable]], moving = np.nan, moving[solvable]
                step = np.linalg.solve(hessian[solvable], gradient[solvable, :, None])[..., 0]
                length = abs(step).max(axis=1) / unit
                beta[moving] += step / np.maximum(length / _LONGEST_STEP, 1)[:, None]
                moving = moving[length > _TOLERANCE]
                if not len(moving):
                    break
            beta[moving] = np.nan
            return beta

        start = np.nan_to_num(newton(np.ones((1, len(self.y))), np.zeros(size))[0])
        return lambda weights: newton(weights, start)
