"""Whether anything was found, how long the list should be, and why."""

import numpy as np

from varsure.core.names import counted
from varsure.fitting.newton import Sample, fit_intercept
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood
from varsure.methods.shortlist.constraints import Constraints
from varsure.methods.shortlist.evidence import FIRM, noise_chances, z_values
from varsure.methods.shortlist.search import CHANCE_NATS, Equation, EquationSearch

__all__ = [
    "FINDING",
    "path_and_choice",
    "price_of_a_feature",
    "too_few",
    "why_nothing",
    "why_this_list",
]

FINDING = np.log(100)
"""Nats by which the full model's left-out predictions must beat a constant's. Folds share their
training rows, so noise passes a likelihood ratio of 10 in about one study of 12."""


def price_of_a_feature(worth: float, gain: float, left: float) -> float:
    """The share `worth` of the full model's gain, or down to a quarter of that where it has little
    loss `left`. Where one feature explains 99% of the variance, the next may still halve the error.
    """
    return worth * float(np.clip(2.5 * left, gain / 4, gain))


def path_and_choice(
    search: EquationSearch,
    training: Training,
    likelihood: Likelihood,
    price: float,
    longest: int,
    found: bool,
) -> tuple[list[Equation], int]:
    """The step with the least divergence from the full model, plus the price of its features.

    A feature of average cost pays `price`. On top of that it pays `CHANCE_NATS` for each linear
    predictor, times the chance that it is noise.
    """
    constraints = search.constraints
    if constraints.exact:
        path = search.path(np.inf, -np.inf)
        return path, len(path) - 1
    most = constraints.max_features
    path = search.path(longest if np.isinf(most) else most, price)
    if not found:
        return path, 0
    # Noise bears on the outcome neither alone nor beside the others.
    beside = z_values(training.basis_table, likelihood, training.sample, search.bases_of(path[-1]))
    doubts = (
        CHANCE_NATS * likelihood.predictors * np.fmin(search.noise_chances, noise_chances(beside))
    )
    totals = []
    for step in path:
        listed = search.features(step.subset)
        total = price * constraints.relative_cost(listed) + doubts[listed].sum()
        # After a finding, the empty list is no answer.
        totals.append(total + step.divergence + search.surcharge(step.form) if listed else np.inf)
    return path, int(np.argmin(totals))


def too_few(likelihood: Likelihood, sample: Sample, noise_chances: np.ndarray) -> bool:
    """Whether finding nothing leaves the question open: some feature stands out on its own, or one
    with an effect of a unit per standard deviation would be expected to gain little more than it
    takes to pick it out and to count as a finding.
    """
    null = fit_intercept(likelihood, sample)
    f = null.constant(len(sample.y))
    information = sample.derivatives(sample.dispersed(null.likelihood, f), f)[1]
    gain = information.sum(axis=0).max() * likelihood.unit**2 / 2
    return bool(noise_chances.min() <= FIRM or gain < 1.5 * (FINDING + np.log(len(noise_chances))))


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
