"""What follows from predicting a risk by one horizon, where follow-up runs on past it.

Effects often fade with time. One hazard ratio for all follow-up then understates the early ones.
Other outcomes pass through these functions unchanged.
"""

from dataclasses import replace

import numpy as np

from varsure.core.follow_up import FollowUp
from varsure.fitting.newton import Sample
from varsure.likelihoods import Likelihood, Survival
from varsure.outcomes.censoring import horizon_weights

__all__ = ["at_horizon", "focused", "level_at_horizon", "prediction_loss"]

LATE = 0.1
"""The most weight that goes to the time after the horizon: enough to set its baseline hazards."""


def focused(likelihood: Likelihood, sample: Sample) -> Sample:
    """Move the weight of the sample's events to the intervals up to the horizon."""
    if not isinstance(likelihood, Survival):
        return sample
    is_early = np.array(likelihood.edges[1:]) <= likelihood.horizon
    events = (sample.weights @ sample.targets).reshape(-1, len(is_early))[1:].sum(axis=0)
    early = events[is_early].sum() / (events.sum() or 1)
    if not 0 < early < 1 - LATE:
        return sample
    factors = np.where(is_early, (1 - LATE) / early, LATE / (1 - early))
    return replace(sample, targets=sample.targets * np.tile(factors, 1 + likelihood.causes))


def at_horizon(
    likelihood: Likelihood, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Who had the event, and weights that make up for those who were censored before."""
    if not isinstance(likelihood, Survival):
        return y == 1, weights
    time, cause = FollowUp.of(y)
    happened = (cause == likelihood.cause) & (time <= likelihood.horizon)
    return happened, horizon_weights(time, cause, weights, likelihood.horizon)


def level_at_horizon(likelihood: Likelihood, sample: Sample, f: np.ndarray) -> np.ndarray:
    """The shift of `f` that takes the mean risk halfway to the incidence by the horizon.

    At visits neither can be trusted alone. Hazards need the right form, though the worst values
    come just before the event. The incidence needs censoring to ignore the risk, though the late
    visits of survivors are censored soonest.
    """
    shift = np.eye(f.shape[1])[likelihood.main_predictor]
    if not isinstance(likelihood, Survival):
        return 0 * shift
    from scipy.optimize import brentq  # Slow to import, and most fits do without it.

    def total(size: float) -> float:
        parameters = likelihood.parameters(sample.at(f + size * shift))
        return float(sample.weights @ likelihood.value(parameters))

    happened, weights = at_horizon(likelihood, sample.y, sample.weights)
    aim = np.clip((total(0) + weights @ happened) / 2, total(-1), total(1))
    return shift * brentq(lambda size: total(size) - aim, -1, 1, xtol=1e-6)


def prediction_loss(likelihood: Likelihood, sample: Sample, f: np.ndarray) -> float:
    """The log loss of the risk by the horizon, weighted for censoring."""
    if not isinstance(likelihood, Survival):
        return sample.loss(likelihood, f)
    risk = likelihood.value(likelihood.parameters(sample.at(f))).clip(1e-9, 1 - 1e-9)
    happened, weights = at_horizon(likelihood, sample.y, sample.weights)
    return float(-weights @ np.log(np.where(happened, risk, 1 - risk)))
