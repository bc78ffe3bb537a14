"""Given columns fitted as `lm`, `glm`, `polr`, `glm.nb` and `coxph` fit them.

Under separation the fit is Firth's. With sampling weights, or several rows for a patient, the
estimate stays that of the rows and its covariance is a sandwich.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from varsure.core.follow_up import FollowUp
from varsure.core.patients import any_repeats
from varsure.fitting import Penalty
from varsure.fitting.bases import design
from varsure.fitting.climbing import Model, Point, climb, inverse
from varsure.fitting.cox import Cox, RiskSets
from varsure.fitting.newton import Sample
from varsure.fitting.regression import Regression
from varsure.likelihoods import Count, Gaussian, Likelihood, Ordinal, Positive, Survival
from varsure.likelihoods.classes import EMPTY
from varsure.likelihoods.survival import FEWEST_EVENTS

__all__ = ["Estimate", "Orthogonal", "estimate", "is_separated"]

_STILL_RISING = 0.1
"""A last step that moves some row's linear predictor by so much shows separation."""
_RIDGES = 1e-3, 1e6
_NO_HAZARD = 1e-7
"""In events, what stands for none up to a horizon. A hazard of 0 would have no logarithm."""


class Orthogonal(NamedTuple):
    """Centred columns as `x @ loadings`, where those of `x` are uncorrelated and of variance 1.

    On `x` a fit is well conditioned, however alike a spline's terms are.
    """

    x: np.ndarray
    loadings: np.ndarray
    kept: np.ndarray
    """Which columns these are. As in R, one that follows from those before it is left out."""

    @classmethod
    def of(cls, columns: np.ndarray) -> Self:
        centred, x = columns - columns.mean(axis=0), np.zeros(columns.shape)
        kept = np.ptp(columns, axis=0) > 0
        for place in np.flatnonzero(kept):
            new = centred[:, place] - x @ (centred[:, place] @ x) / len(x)
            kept[place] = new.std() > 1e-7 * centred[:, place].std()
            x[:, place] = new / new.std() if kept[place] else 0
        return cls(x[:, kept], x[:, kept].T @ centred[:, kept] / len(x), kept)


@dataclass(frozen=True)
class Estimate:
    likelihood: Likelihood
    """With its cut-points, dispersion or baseline hazards fitted."""
    coefficients: np.ndarray
    """(1 + columns, predictors). The first row is the linear predictors where the columns are 0."""
    covariance: np.ndarray
    """Of the coefficients, with their shape twice. For survival the first row's is that of the log
    cumulative hazard at the horizon."""
    naive: np.ndarray
    """The covariance that `log_likelihood` implies, which is no sandwich."""
    log_likelihood: float
    """Its least upper bound without a penalty. For survival it is the predicted cause's."""
    kept: np.ndarray
    """False for a column that follows from the others. Its coefficient is 0."""
    separated: np.ndarray
    """For each predictor, whether maximum likelihood gave no finite estimate."""


class _Part(NamedTuple):
    """A fit on orthogonal columns, with the intercept first and all flattened."""

    coefficients: np.ndarray
    covariance: np.ndarray
    naive: np.ndarray
    log_likelihood: float
    separated: bool


def estimate(
    likelihood: Likelihood,
    columns: np.ndarray,
    sample: Sample,
    patients: np.ndarray,
    penalty: Penalty = "none",
    horizons: Sequence[float] = (),
    corrects: bool = True,
) -> Estimate:
    """No value of `columns` may be missing, and `patients` are numbered from 0.

    A survival model's baseline is Cox's own at its `horizons`, which are among its edges. Unless
    it `corrects` separation, it only reports it, which is quicker.
    """
    x, loadings, kept = Orthogonal.of(columns)
    back = np.zeros((1 + len(kept), 1 + x.shape[1]))
    back[np.ix_([True, *kept], range(1, len(loadings) + 1))] = np.vstack(
        [-columns.mean(axis=0)[kept], np.eye(len(loadings))]
    ) @ np.linalg.inv(loadings)
    back[0, 0] = 1
    standardised = back[1:] * columns.std(axis=0)[:, None]
    ridge = standardised.T @ standardised if penalty == "ridge" else None
    estimator = _Estimator(sample, patients, ridge, corrects)
    shape = back.shape[1], likelihood.predictors
    if isinstance(likelihood, Survival):
        likelihood, parts = estimator.by_cause(likelihood, x, horizons or [likelihood.horizon])
        by_cause = np.array([[part.covariance, part.naive] for part in parts])
        covariances = np.einsum("kcpq,kl->cpkql", by_cause, np.eye(len(parts)))
        coefficients = np.column_stack([part.coefficients for part in parts])
        height = parts[likelihood.cause - 1].log_likelihood
    else:
        likelihood, part = estimator.regression(likelihood, design([x], len(x)))
        parts, unit, height = [part] * shape[1], likelihood.unit, part.log_likelihood
        covariances = unit**2 * np.reshape([part.covariance, part.naive], (2, *shape, *shape))
        coefficients = unit * part.coefficients.reshape(shape)
        coefficients[0] += likelihood.origin
    covariance, naive = (
        np.moveaxis(np.tensordot(np.tensordot(back, each, 1), back, (2, 1)), 3, 2)
        for each in covariances
    )
    separated = np.array([part.separated for part in parts])
    return Estimate(likelihood, back @ coefficients, covariance, naive, height, kept, separated)


def is_separated(x: np.ndarray, step: np.ndarray) -> bool:
    """From the last `step` of a climb, in the coefficients of `x`."""
    return bool(x.size and not abs(x @ step.reshape(x.shape[1], -1)).max() < _STILL_RISING)


@dataclass(frozen=True)
class _Estimator:
    sample: Sample
    patients: np.ndarray
    ridge: np.ndarray | None
    """βᵀ `ridge` β is the sum of the squared standardised coefficients."""
    corrects: bool

    def regression(self, likelihood: Likelihood, x: np.ndarray) -> tuple[Likelihood, _Part]:
        sample, size = self.sample, x.shape[1] * likelihood.predictors
        if isinstance(likelihood, Ordinal):
            lacking = ~sample.targets.any(axis=0) * EMPTY / sample.weights.sum()
            sample = replace(sample, targets=sample.targets + lacking)
        point, step = _dispersed(Regression.at_origin(likelihood, x, sample))
        separated, height = is_separated(x, step[:size]), _height(point)
        pearson = deviance = 1.0
        if isinstance(point.likelihood, Gaussian | Positive):
            point, pearson, deviance = _with_unbiased_noise(point)
        start = Regression.at_origin(point.likelihood, x, sample)
        if separated and isinstance(likelihood, Ordinal):
            start = replace(start, likelihood=likelihood)
        ridge = None if self.ridge is None else np.kron(self.ridge, np.eye(likelihood.predictors))
        point, naive = _bounded(start if separated else point, separated and self.corrects, ridge)
        covariance = self._sandwich(point, naive) if self._is_robust else pearson * naive
        covariances = covariance[:size, :size], deviance * naive[:size, :size]
        likelihood = point.likelihood
        if isinstance(likelihood, Count | Positive) and (separated or ridge is not None):
            likelihood = sample.dispersed(likelihood, point.f)
        return likelihood, _Part(point.coefficients, *covariances, height, separated)

    def by_cause(
        self, likelihood: Survival, x: np.ndarray, horizons: Sequence[float]
    ) -> tuple[Survival, list[_Part]]:
        (time, ended_by), size = FollowUp.of(self.sample.y), 1 + x.shape[1]
        parts, baseline = [], []
        for cause in range(1, likelihood.causes + 1):
            sets = RiskSets(time, ended_by == cause, self.sample.weights)
            if not len(sets.events):
                none = np.zeros((size, size))
                parts.append(_Part(none[0], none, none, 0.0, False))
                baseline.append(_baseline(likelihood, time[:0], time[:0], len(x), horizons))
                continue
            start = Cox(sets, x, np.zeros(x.shape[1]))
            cox, step = climb(start)
            separated, height = is_separated(x, step), cox.log_likelihood()
            ridge = None if self.ridge is None else self.ridge[1:, 1:]
            cox, naive = _bounded(start if separated else cox, separated and self.corrects, ridge)
            times = time[sets.events]
            baseline.append(_baseline(likelihood, times, cox.hazards(), len(x), horizons))
            variance, centre = cox.baseline_error(times <= max(likelihood.horizon, times[0]))
            spread, level = np.vstack([-centre, np.eye(size - 1)]), np.zeros((size, size))
            level[0, 0] = variance
            robust = self._sandwich(cox, naive) if self._is_robust else naive
            covariances = (level + spread @ each @ spread.T for each in (robust, naive))
            coefficients = np.append(0, cox.coefficients)
            parts.append(
                _Part(coefficients, next(covariances), next(covariances), height, separated)
            )
        return replace(likelihood, baseline=baseline), parts

    @property
    def _is_robust(self) -> bool:
        return self.sample.sampling is not None or any_repeats(self.patients)

    def _sandwich(self, point: Point, bread: np.ndarray) -> np.ndarray:
        scores = np.zeros((self.patients.max() + 1, len(bread)))
        np.add.at(scores, self.patients, point.score_residuals())
        # What a ridge holds in place is as unsure as its prior says.
        prior = bread - bread @ point.information() @ bread
        return bread @ scores.T @ scores @ bread + prior


def _bounded(point: Model, separated: bool, ridge: np.ndarray | None) -> tuple[Model, np.ndarray]:
    """The fit that is published, and the inverse of its information with any penalty.

    The ridge's weight maximises the marginal likelihood, by MacKay's fixed point.
    """
    if ridge is None or not ridge.any():
        point = climb(point, firth=True)[0] if separated else point
        return point, inverse(point.information())
    weight, size = 1.0, len(ridge)
    for _ in range(30):
        point = climb(point, weight * ridge, separated)[0]
        information = point.information()
        covariance = inverse(information + np.pad(weight * ridge, (0, len(information) - size)))
        effective = np.linalg.matrix_rank(ridge) - weight * np.vdot(covariance[:size, :size], ridge)
        squares = point.coefficients @ ridge @ point.coefficients
        before, weight = weight, float(np.clip(effective / max(squares, 1e-300), *_RIDGES))
        if abs(weight / before - 1) < 1e-3:
            break
    return point, covariance


def _dispersed(point: Regression) -> tuple[Regression, np.ndarray]:
    """`climb`, with the dispersion at its maximum too."""
    for _ in range(25):
        (point, step), before = climb(point), point.coefficients
        if not point.likelihood.has_dispersion:
            break
        point = replace(point, likelihood=point.sample.dispersed(point.likelihood, point.f))
        if abs(point.coefficients - before).max() < 1e-7 or is_separated(point.x, step):
            break
    return point, step


def _height(point: Regression) -> float:
    """The log likelihood, with a dispersion at its best. An amount's is a quasi-likelihood."""
    likelihood, sample = point.likelihood, point.sample
    if isinstance(likelihood, Gaussian | Positive):
        deviance = max(-point.log_likelihood() * likelihood.noise, 1e-300)
        return -sample.weights.sum() / 2 * np.log(deviance)
    if isinstance(likelihood, Count):
        return sample.weights @ likelihood.log_density(sample.y, likelihood.parameters(point.f))
    return point.log_likelihood()


def _with_unbiased_noise(point: Regression) -> tuple[Regression, float, float]:
    """The noise over the residual degrees of freedom, as R has it. Also what is left of it by
    Pearson's statistic and by the deviance, both of which are 1 for a normal outcome.
    """
    likelihood, sample, (rows, columns) = point.likelihood, point.sample, point.x.shape
    assert isinstance(likelihood, Gaussian | Positive)
    left = max(rows - columns, 1) / rows
    point = replace(point, likelihood=replace(likelihood, noise=likelihood.noise / left))
    score, information = sample.derivatives(point.likelihood, point.f)
    sums = np.sum(score[:, 0] ** 2 / information[:, 0, 0]), -2 * point.log_likelihood()
    pearson, deviance = np.maximum(sums, 1e-12) / (left * sample.weights.sum())
    return point, pearson, deviance


def _baseline(
    likelihood: Survival,
    times: np.ndarray,
    hazards: np.ndarray,
    rows: int,
    horizons: Sequence[float],
) -> list[float]:
    """One hazard for each interval, from what the events at these `times` add.

    An interval without events takes a little from those that share its horizon, so the cumulative
    hazard stays exact at each horizon.
    """
    edges, one_event = np.array(likelihood.edges), hazards.min(initial=1 / rows)
    spent = np.bincount(np.searchsorted(edges[1:-1], times), hazards, len(edges) - 1)
    floored = np.maximum(spent, FEWEST_EVENTS * one_event)
    stretch = np.searchsorted(np.sort(horizons), edges[1:])
    scales = np.maximum(np.bincount(stretch, spent), _NO_HAZARD * one_event)
    scales /= np.maximum(np.bincount(stretch, floored), 1e-300)
    scales[len(horizons) :] = 1
    return (floored * scales[stretch] / np.diff(edges)).tolist()
