"""Whether anything was found, how long the list should be, and why."""

import numpy as np

from varsure.core.names import counted
from varsure.fitting.newton import Sample, fit_intercept
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood
from varsure.methods.full.stack import FINDING, FullFit
from varsure.methods.shortlist.constraints import Constraints
from varsure.methods.shortlist.evidence import FIRM, noise_chances, z_values
from varsure.methods.shortlist.search import Equation, EquationSearch
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.selection.worth import price_of_a_feature

__all__ = ["path_and_choice", "too_few", "why_nothing", "why_this_list"]


def path_and_choice(
    search: EquationSearch, training: Training, full: FullFit, settings: ShortlistSettings
) -> tuple[list[Equation], int]:
    """The step with the least divergence from the full model, plus the price of its features.

    A feature of average cost pays `price_of_a_feature`. On top of that it pays `CHANCE_NATS` for
    each linear predictor, times the chance that it is noise.
    """
    constraints, likelihood = search.constraints, search.likelihood
    if constraints.exact:
        path = search.path(np.inf, -np.inf)
        return path, len(path) - 1
    left = training.sample.loss(full.model.likelihood, full.left_out)
    price = price_of_a_feature(settings.worth, search.gain, left)
    most = settings.longest if np.isinf(constraints.max_features) else constraints.max_features
    path = search.path(most, price)
    if not full.found:
        return path, 0
    # Noise bears on the outcome neither alone nor beside the others.
    beside = z_values(training.basis_table, likelihood, training.sample, search.bases_of(path[-1]))
    doubts = search.chance_price * np.fmin(search.noise_chances, noise_chances(beside))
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
    cause = "the features predict left-out patients no better than a constant does, beyond chance"
    if few:
        cause = "there are too few patients or events to say whether the features help"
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
