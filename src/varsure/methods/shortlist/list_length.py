"""Whether anything was found, how long the list should be, and why."""

import numpy as np

from varsure.core.names import counted
from varsure.fitting.newton import Sample, fit_intercept
from varsure.likelihoods import Likelihood
from varsure.methods.shortlist.constraints import Constraints

__all__ = ["FINDING", "best_step", "price_of_a_feature", "too_few", "why_nothing", "why_this_list"]

FINDING = np.log(100)
"""Nats by which the full model's left-out predictions must beat a constant's. Folds share their
training rows, so noise passes a likelihood ratio of 10 in about one study of 12."""
CAUTION = 0.5
"""The standard errors that are added to a list's expected loss."""


def price_of_a_feature(worth: float, gain: float, left: float) -> float:
    """The share `worth` of the full model's gain, or down to a quarter of that where the full
    model has little loss `left`: there a small gain is a large part of the errors.
    """
    return worth * float(np.clip(2.5 * left, gain / 4, gain))


def best_step(divergences: np.ndarray, relative_costs: np.ndarray, price: float) -> int:
    """The step with the least loss against the full model, plus the `price` of its relative cost.

    A divergence of D nats is what the list is expected to lose over as many new patients as there
    are training ones, with a standard error near √(2D). So the fewer the patients, the more a
    list must keep. After a finding, the empty list is no answer.
    """
    expected = np.maximum(divergences, 0)
    totals = expected + CAUTION * np.sqrt(2 * expected) + price * relative_costs
    first = int(not relative_costs[0] and len(relative_costs) > 1)
    return first + int(np.argmin(totals[first:]))


def too_few(likelihood: Likelihood, sample: Sample, features: int) -> bool:
    """Whether one feature with an effect of a unit per standard deviation would be expected to
    gain little more than it takes to pick it out and to count as a finding.
    """
    null = fit_intercept(likelihood, sample)
    f = null(np.ones((len(sample.y), 1)))
    information = sample.derivatives(null.likelihood.dispersed(sample.y, f, sample.weights), f)[1]
    gain = information.sum(axis=0).max() * likelihood.unit**2 / 2
    return bool(gain < 1.5 * (FINDING + np.log(features)))


def why_nothing(listed: int, few: bool) -> str:
    cause = (
        "there are too few patients or events to say whether the features help"
        if few
        else "the features predict left-out patients no better than a constant does, beyond chance"
    )
    rest = ", so the list holds only what was asked for" if listed else ""
    return f"Nothing was found: {cause}{rest}."


def why_this_list(listed: int, kept: float, constraints: Constraints, is_last: bool) -> str:
    # Rounded down, so that a loss never reads as none.
    keeps = f"keeps {np.floor(100 * kept):.0f}% of what the full model gains for a new patient"
    subject = f"The list of {counted(listed, 'feature')}"
    if constraints.exact:
        return f"{subject} was asked for, and {keeps}."
    if is_last and np.isfinite(min(constraints.max_features, constraints.budget)):
        return f"{subject} {keeps}, and the limit that was set allows no more."
    return f"{subject} {keeps}, and no further feature buys enough to be worth measuring."
