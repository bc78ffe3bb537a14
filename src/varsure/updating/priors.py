"""The ways in which an equation may change, each with a normal prior at no change.

A direction is a vector over the level of the score at the local mean, the terms' coefficients, and
for survival the log baseline hazard in each interval.
"""

from dataclasses import dataclass

import numpy as np

from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel

__all__ = ["FAR_LEVEL", "LEVEL", "STEP_LEVEL", "Room", "Scales", "Way", "ways"]

Scales = dict[float, float]
"""Standard deviations, each with its prior weight. A wide one serves a model that is far off."""

LEVEL: Scales = {0.1: 2, 0.4: 1, 1.2: 0.6}
FAR_LEVEL: Scales = {20: 0.03}
STEP_LEVEL: Scales = {0.08: 2, 0.3: 1, 1: 0.2}
"""Of a pathway's step, beyond the change that all its steps share."""
OF_SITE_SPREAD: Scales = {0.5: 1, 1: 1, 1.6: 0.6}
"""These multiply the spread between the development sites, which is itself an estimate."""
SLOPE: Scales = {0.08: 1, 0.25: 1, 1.5: 0.02}
EFFECT: Scales = {0.04: 2, 0.15: 1, 0.35: 0.5, 1.5: 0.03}
MARKER: Scales = {0.03: 1, 0.25: 1, 0.8: 1}
BASELINE: Scales = {0.1: 1, 0.5: 1}
FLAT: Scales = {100: 1}
FLAT_BASELINE: Scales = {3: 1}
"""This is narrow enough to keep a hazard above 0 in an interval with no event."""


@dataclass(frozen=True)
class Way:
    directions: np.ndarray
    """(parameters, directions). The amounts of each are independent, and share one scale."""
    scales: Scales


@dataclass(frozen=True)
class Room:
    """What the local rows can speak to, for one of the model's linear predictors."""

    predictor: int
    local: TermMoments
    free: np.ndarray
    """True for each of the old terms that enough patients show."""
    added: np.ndarray
    """True for each term of a new marker."""
    baseline: np.ndarray
    """(intervals, directions): changes of its shape that leave its level alone."""
    is_bounded: bool
    """Each outcome occurs. Otherwise only the prior stops the level, so it must not be wide."""

    def way(self, scales: Scales, level: float = 0, terms: np.ndarray | None = None) -> Way:
        terms = np.zeros((len(self.free), 1)) if terms is None else terms
        directions = np.pad(terms, ((1, len(self.baseline)), (0, 0)))
        directions[0] = level
        return Way(directions, scales)

    def reshaping(self, scales: Scales) -> Way:
        return Way(np.pad(self.baseline, ((1 + len(self.free), 0), (0, 0))), scales)


def ways(change: str, model: ShortModel, moments: TermMoments, room: Room) -> list[Way]:
    """`moments` are the model's. All but the slope's scales are in `Likelihood.unit`."""
    unit, old = model.likelihood.unit, model.coefficients[:, [room.predictor]]
    if change != "auto":
        refitted = room.added | (room.free & (change == "coefficients"))
        return [
            room.way(FLAT, level=unit),
            room.way(FLAT, terms=old * (change == "slope")),
            room.way(FLAT, terms=unit * _whitening(room.local.covariance, refitted)),
            room.reshaping(FLAT_BASELINE),
        ]
    groups = [term.features for term in model.terms]
    effects = [np.zeros((len(groups), 0))]
    for group in sorted(set(groups)):
        directions = _whitening(moments.covariance, room.free & [each == group for each in groups])
        effects.append(directions / max(directions.shape[1], 1) ** 0.25)
    return [
        room.way(_level_scales(model, room) | (FAR_LEVEL if room.is_bounded else {}), level=unit),
        room.way(SLOPE, terms=old * room.free[:, None]),
        room.way(EFFECT, terms=unit * np.hstack(effects)),
        room.way({1: 1}, terms=_old_error(model, room)),
        room.way(MARKER, terms=unit * _beyond_the_rest(room)),
        room.reshaping(BASELINE),
    ]


def _level_scales(model: ShortModel, room: Room) -> Scales:
    """The spread between the development sites says how far a new site's level may lie."""
    if model.site_variance is None or model.is_typed:
        return LEVEL
    k, unit = room.predictor, model.likelihood.unit
    spread, error = model.site_variance[k, k], model.known_error[0, k, 0, k]
    scales = {np.sqrt(times**2 * spread + error) / unit: w for times, w in OF_SITE_SPREAD.items()}
    return scales | {1.2: 0.1}


def _old_error(model: ShortModel, room: Room) -> np.ndarray:
    """A coefficient that was known badly moves more readily. A typed model has no such way."""
    error = model.known_error[1:, room.predictor, 1:, room.predictor]
    return (error * room.free[:, None]) @ _whitening(error, room.free)


def _beyond_the_rest(room: Room) -> np.ndarray:
    """The part of a marker that the old terms do not tell, since they already stand in for it."""
    covariance = room.local.covariance
    rest = _whitening(covariance, room.free)
    residual = np.eye(len(covariance)) - rest @ rest.T @ covariance
    return residual @ _whitening(residual.T @ covariance @ residual, room.added)


def _whitening(covariance: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Uncorrelated combinations of the `chosen` terms, each with a variance of 1."""
    at = np.flatnonzero(chosen & (np.diag(covariance) > 0))
    spread = np.sqrt(np.diag(covariance)[at])
    sizes, axes = np.linalg.eigh(covariance[np.ix_(at, at)] / np.outer(spread, spread))
    combinations = np.zeros((len(covariance), np.count_nonzero(sizes > 1e-9)))
    combinations[at] = axes[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9]) / spread[:, None]
    return combinations
