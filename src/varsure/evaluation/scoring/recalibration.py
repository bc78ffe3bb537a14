"""Regressions of the truth on a prediction: the calibration slope, intercept and smooth curve.

Each is fitted once. A bootstrap draw moves it by the rows' influences, and so costs one product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from varsure import likelihoods
from varsure.core import special
from varsure.equation.expression import spline
from varsure.evaluation.scoring.metrics import Statistic
from varsure.fitting.newton import Fit, Sample, fit_penalised

__all__ = ["Recalibration", "RiskRecalibration", "linearised", "undefined"]

_KNOTS = (0.05, 0.35, 0.65, 0.95)
_PLACES = (np.arange(200) + 0.5) / 200
_FLAT = 1e3
"""A column of this spread is next to free of its coefficient's N(0, 1) prior."""


@dataclass(frozen=True)
class Recalibration:
    """Recalibrates a number by least squares, when first asked. x is the linked prediction."""

    y: np.ndarray
    value: np.ndarray
    mass: np.ndarray

    def scores(self) -> dict[str, Statistic]:
        return {"calibration_slope": self.slope, "calibration_intercept": self.intercept}

    @cached_property
    def has_slope(self) -> bool:
        return bool(self.mass.any() and np.ptp(self._x[self.mass > 0]))

    def slope(self, draws: np.ndarray) -> np.ndarray:
        """b in link(E y) = a + b x."""
        if not self.has_slope:
            return undefined(draws)
        return self._linear_fit(draws)[:, 1] * _FLAT / self._x.std()

    def intercept(self, draws: np.ndarray) -> np.ndarray:
        """a in link(E y) = a + x, which is calibration in the large."""
        return draws @ (self.mass * (self.y - self.value)) / (draws @ self.mass)

    def curve(self, at: np.ndarray) -> Statistic:
        linked = self.linked_curve(at)
        return lambda draws: self.inverse(linked(draws))

    def linked_curve(self, at: np.ndarray) -> Statistic:
        """link(E y) at these predictions, by a natural cubic spline in x with four knots.

        A risk's bends have a N(0, 1) prior, so that with few events it is nearly straight.
        """
        knots = np.unique(np.quantile(self._x, _KNOTS))
        on_rows = self._basis(self._x, knots)
        if np.linalg.matrix_rank(on_rows) < on_rows.shape[1]:
            knots, on_rows = knots[:0], on_rows[:, :2]
        # The bends become orthogonal to the linear term and to each other, and of unit variance.
        mixing = np.linalg.pinv(np.linalg.qr(on_rows, mode="r")) * np.sqrt(len(on_rows))
        mixing[:, 1] *= _FLAT
        fit, wanted = self._fit(on_rows @ mixing), self._basis(self._link(at), knots) @ mixing
        return lambda draws: fit(draws) @ wanted.T

    def _link(self, value: np.ndarray) -> np.ndarray:
        return value

    def inverse(self, x: np.ndarray) -> np.ndarray:
        return x

    @cached_property
    def _x(self) -> np.ndarray:
        return self._link(self.value)

    @cached_property
    def _linear_fit(self) -> Statistic:
        return self._fit(self._basis(self._x, np.empty(0)) * [1, _FLAT])

    def _basis(self, x: np.ndarray, knots: np.ndarray) -> np.ndarray:
        z, knots = ((each - self._x.mean()) / self._x.std() for each in (x, knots))
        bends = (spline(z, knot, *knots[-2:]) * (knots[-1] - knot) for knot in knots[:-2])
        return np.column_stack([np.ones(len(z)), z, *bends])

    def _fit(self, basis: np.ndarray) -> Statistic:
        root = np.sqrt(self.mass)
        beta = np.linalg.lstsq(basis * root[:, None], self.y * root, rcond=None)[0]
        return linearised(beta, basis, self.mass * (self.y - basis @ beta), self.mass)


class RiskRecalibration(Recalibration):
    """Recalibrates a risk by logistic regression on its log odds."""

    def scores(self) -> dict[str, Statistic]:
        return super().scores() | {"ici": lambda draws: self._ici(draws)}

    @cached_property
    def _ici(self) -> Statistic:
        """The mean distance of the curve from the diagonal, over evenly ranked patients."""
        if not self.has_slope:
            return undefined
        order = np.argsort(self.value)
        shares = self.mass[order].cumsum() / self.mass.sum()
        at = self.value[order][np.searchsorted(shares, _PLACES)]
        curve = self.curve(at)
        return lambda draws: abs(curve(draws) - at).mean(axis=1)

    @cached_property
    def has_slope(self) -> bool:
        """There is no slope where the risks separate the classes."""
        no, yes = (self._x[side & (self.mass > 0)] for side in (self.y < 0.5, self.y >= 0.5))
        return bool(len(no) and len(yes) and no.max() > yes.min() and yes.max() > no.min())

    def intercept(self, draws: np.ndarray) -> np.ndarray:
        return self._shift(draws).ravel()

    def _link(self, value: np.ndarray) -> np.ndarray:
        return special.logit(np.clip(value, 1e-6, 1 - 1e-6))

    def inverse(self, x: np.ndarray) -> np.ndarray:
        return special.expit(x)

    @cached_property
    def _shift(self) -> Statistic:
        if not 0 < self.mass @ self.y < self.mass.sum():
            return undefined
        shift = brentq(lambda a: self.mass @ (self.y - special.expit(self._x + a)), -50, 50)
        return self._around(np.array([shift]), np.ones((len(self.y), 1)), self._x)

    def _fit(self, basis: np.ndarray) -> Statistic:
        sample = Sample(np.arange(len(self.y)), self.y, self.y[:, None], self.mass)
        start = Fit.at_origin(likelihoods.Binary(), basis.shape[1])
        return self._around(fit_penalised(start, basis, sample, 1, 1e-8).coefficients[:, 0], basis)

    def _around(
        self, beta: np.ndarray, basis: np.ndarray, offset: np.ndarray | float = 0
    ) -> Statistic:
        risk, prior = special.expit(offset + basis @ beta), np.arange(len(beta)) > 0
        score, information = self.mass * (self.y - risk), self.mass * risk * (1 - risk)
        return linearised(beta, basis, score, information, prior)


def undefined(draws: np.ndarray) -> np.ndarray:
    return np.full(len(draws), np.nan)


def linearised(
    beta: np.ndarray,
    basis: np.ndarray,
    score: np.ndarray,
    information: np.ndarray,
    prior: np.ndarray | float = 0.0,
) -> Statistic:
    """A regression's coefficients under any draw, from what leaving each row out would change."""
    steps = basis @ np.linalg.pinv((basis.T * information) @ basis + prior * np.eye(len(beta)))
    leverage = np.minimum(information * np.einsum("ij,ij->i", steps, basis), 0.9)
    influence = steps * (score / (1 - leverage))[:, None]
    return lambda draws: beta + (draws - 1) @ influence
