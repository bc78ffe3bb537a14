"""The one entry point: fit the full model, project it, and choose the list."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.fitting.assembling import project
from varsure.fitting.bases import BasisTable, training_design
from varsure.fitting.training import Training
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.full.stack import FullModel, fit_full
from varsure.methods.shortlist import list_length
from varsure.methods.shortlist.constraints import Constraints, ListRequest
from varsure.methods.shortlist.inner_searches import InnerSearches, process_bases
from varsure.methods.shortlist.search import EquationSearch
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.selection.stand_ins import stand_ins

__all__ = ["ShortlistFit", "Step", "fit_shortlist"]

BEYOND = 4
"""Steps of the path that are kept past the choice."""
PROCESS_SHARE = 0.03
"""The share of the full model's gain for which the equation is given up."""


@dataclass(frozen=True)
class Step:
    """A list on the path. Its figures come from left-out rows, with the search repeated."""

    added: tuple[str, ...]
    cost: float
    loss: float
    """`Likelihood.loss` for a new patient."""
    noise: float
    """The standard error of the difference between that and the full model's."""
    skill: float
    """The percentage of the no-feature loss that is removed."""
    kept: float
    """The share of the full model's gain that the list keeps, by their divergence."""
    model: ShortModel

    @property
    def features(self) -> tuple[str, ...]:
        """In the order of their entry."""
        return self.model.features


@dataclass(frozen=True)
class ShortlistFit:
    full: FullModel
    path: tuple[Step, ...]
    """From the features that must stay to a little past the choice."""
    chosen: int
    found: bool
    too_few: bool
    """Nothing was found, and with so few patients even a strong effect could have been missed."""
    reason: str
    shortlist: ShortModel
    """`equation`, or a Gaussian process on the same features where that is clearly better."""
    left_out: Forecast
    """The shortlist's for each training row, by the inner fold that left the row out."""
    stand_ins: tuple[tuple[str, str, float], ...]
    """A listed feature, one that is not, and their correlation."""

    @property
    def equation(self) -> ShortModel:
        return self.path[self.chosen].model


def fit_shortlist(
    features: pd.DataFrame,
    y: np.ndarray,
    likelihood: Likelihood,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    request: ListRequest | None = None,
    settings: ShortlistSettings | None = None,
    seed: int = 0,
) -> ShortlistFit:
    """`features` holds numbers and pandas categories under text names, with NaN for a gap.

    Rows with equal `patients` stay on one side of every inner fold. `weights` are sampling weights.
    """
    settings = settings or ShortlistSettings()
    constraints = Constraints.of(request or ListRequest(), list(features.columns))
    training = Training.of(features, y, likelihood, patients, weights, settings.inner_folds, seed)
    basis_table, sample = training.basis_table, training.sample
    full = fit_full(training, likelihood, settings.trees, seed)
    likelihood = likelihood.dispersed(sample.y, full.left_out, sample.weights)

    search = EquationSearch(basis_table, full.teacher, likelihood, sample, constraints)
    left = sample.loss(full.model.likelihood, full.left_out)
    price = list_length.price_of_a_feature(settings.worth, search.gain, left)
    longest = settings.longest if np.isinf(constraints.max_features) else constraints.max_features
    equations = search.path(*((np.inf, -np.inf) if constraints.exact else (longest, price / 3)))
    lists = [search.features(equation.subset) for equation in equations]
    relative_costs = np.array([constraints.relative_cost(listed) for listed in lists])
    divergences = np.array([e.divergence + search.surcharge(e.form) for e in equations])
    best = list_length.best_step(divergences, relative_costs, price)
    chosen = len(lists) - 1 if constraints.exact else best
    shown = min(chosen + BEYOND, len(lists) - 1)
    inner = InnerSearches(
        training, full, likelihood, constraints, relative_costs[: shown + 1], len(lists[shown])
    )
    found = inner.evidence > list_length.FINDING
    if not (found or constraints.exact):
        chosen = 0

    taught, order, path = full.teacher.taught(sample), list[int](), []
    for place, equation in enumerate(equations[: chosen + 1 + BEYOND]):
        added = [feature for feature in lists[place] if feature not in order]
        order += added
        spread = likelihood.dispersed(sample.y, inner.f[place], sample.weights)
        model = project(basis_table, order, search.bases_of(equation), spread, taught)
        names = tuple(basis_table.inputs[feature].name for feature in added)
        path.append(Step(names, constraints.cost(order), *inner.figures(place), model))

    step = path[chosen]
    listed = order[: len(step.features)]
    shortlist, left_out = step.model, inner.forecast(chosen, step.model.likelihood)
    if found and len(listed) > 1 and not settings.equation_only:
        rival = inner.forecast(chosen, step.model.likelihood, seed)
        if inner.clearly_better(rival, left_out, PROCESS_SHARE):
            spread = likelihood.dispersed(sample.y, rival.mean, sample.weights)
            bases = process_bases(basis_table, full.teacher, listed, taught, seed)
            shortlist = project(basis_table, listed, bases, spread, taught)
            left_out = inner.forecast(chosen, shortlist.likelihood, seed)
    too_few = not found and list_length.too_few(likelihood, sample, len(basis_table.inputs))
    if found:
        is_limited = chosen == len(lists) - 1 and len(listed) < len(basis_table.lines)
        reason = list_length.why_this_list(len(listed), step.kept, constraints, is_limited)
    else:
        reason = list_length.why_nothing(len(listed), too_few)
    alike = _stand_ins(basis_table, listed)
    return ShortlistFit(
        full.model, tuple(path), chosen, found, too_few, reason, shortlist, left_out, alike
    )


def _stand_ins(basis_table: BasisTable, listed: list[int]) -> tuple[tuple[str, str, float], ...]:
    """For each listed number or two-level category, the others that could take its place."""
    lines = [line for line in basis_table.lines if line.width == 1]
    x = training_design(lines, np.arange(basis_table.rows))[:, 1:]
    pairs = stand_ins(x, np.array([line.features[0] for line in lines]), listed)
    names = [item.name for item in basis_table.inputs]
    return tuple((names[own], names[other], r) for own, other, r in pairs if other not in listed)
