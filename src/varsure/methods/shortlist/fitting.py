"""The one entry point: fit the full model, project it, and choose the list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.fitting.assembling import project
from varsure.fitting.bases import Basis
from varsure.fitting.newton import Sample
from varsure.fitting.training import Training
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.full.stack import FullModel, Teacher, fit_stack, recalibrate
from varsure.methods.shortlist import list_length
from varsure.methods.shortlist.constraints import Constraints, ListRequest
from varsure.methods.shortlist.evidence import evidence_table
from varsure.methods.shortlist.inner_searches import InnerSearches, Projection, process_bases
from varsure.methods.shortlist.search import EquationSearch
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings

__all__ = ["ShortlistFit", "Step", "fit_shortlist"]

BEYOND = 4
"""Steps of the path that are kept past the choice."""
PROCESS_SHARE = 0.03
"""The share of the full model's gain for which the equation is given up."""
PROCESS_PREDICTORS = 8
"""The most predictors for a Gaussian process, whose error would else take millions of numbers."""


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
    bases: tuple[Basis, ...] = field(repr=False)

    @property
    def features(self) -> tuple[str, ...]:
        """The listed features, in the order of their entry."""
        return self.model.features


@dataclass(frozen=True)
class ShortlistFit:
    full: FullModel
    path: tuple[Step, ...]
    """The lists, from the features that must stay to a little past the choice."""
    chosen: int
    found: bool
    too_few: bool
    """Nothing was found, but there are too few patients to say that nothing is there."""
    reason: str
    shortlist: ShortModel
    """`equation`, or a Gaussian process on the same features where that is clearly better."""
    left_out: Forecast
    """The shortlist's for each training row, by the inner fold that left the row out."""
    stand_ins: tuple[tuple[str, str, float], ...]
    """A listed feature, one that is not, and their correlation."""
    evidence: pd.DataFrame
    """For each listed `feature`, whether it is `firm`, and any `stand_in` that shares that."""
    constraints: Constraints
    training: Training = field(repr=False)
    reference_targets: Sample = field(repr=False)
    inner: InnerSearches = field(repr=False)
    search: EquationSearch = field(repr=False)
    teachers: tuple[Teacher, ...] = field(repr=False)
    """The full model of all the rows, and then that of each inner fold."""

    @property
    def listed(self) -> list[int]:
        """The positions of the shortlist's features."""
        inputs = self.training.basis_table.inputs
        return [at for at, item in enumerate(inputs) if item.name in self.equation.features]

    @property
    def equation(self) -> ShortModel:
        return self.path[self.chosen].model

    def without_and_with(self, step: Step, names: Collection[str]) -> tuple[ShortModel, ShortModel]:
        """The equation refitted without some features that `step` added, or else with them."""
        chosen, inputs = self.path[self.chosen], self.training.basis_table.inputs

        def reads(basis: Basis) -> set[str]:
            return {inputs[feature].name for feature in basis.features}

        if set(names) <= set(chosen.features):
            rest = [name for name in chosen.features if name not in names]
            return self.on(rest, [b for b in chosen.bases if reads(b) <= set(rest)]), chosen.model
        longer = [*chosen.features, *names]
        more = [b for b in step.bases if reads(b) <= set(longer) and reads(b) & set(names)]
        return chosen.model, self.on(longer, [*chosen.bases, *more])

    def on(
        self, names: Sequence[str], bases: Sequence[Basis], projection: Projection = project
    ) -> ShortModel:
        """The full model's projection onto these features and their `bases`."""
        basis_table, likelihood = self.training.basis_table, self.equation.likelihood
        position = {item.name: feature for feature, item in enumerate(basis_table.inputs)}
        features = [position[name] for name in names]
        return projection(basis_table, features, bases, likelihood, self.reference_targets)


def fit_shortlist(
    features: pd.DataFrame,
    y: np.ndarray,
    likelihood: Likelihood,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    sites: Any = None,
    request: ListRequest | None = None,
    settings: ShortlistSettings | None = None,
    seed: int = 0,
) -> ShortlistFit:
    """Fit a shortlist to `features`: numbers and categories under text names, NaN if missing.

    Rows with equal `patients` stay on one side of every inner fold. `weights` are sampling weights.
    With `sites`, effects are estimated within them, and the models are for an average one.
    """
    settings, names = settings or ShortlistSettings(), list(features.columns)
    constraints = Constraints.of(request or ListRequest(), names)
    keep = [names[feature] for feature in constraints.required]
    training = Training.of(
        features, y, likelihood, patients, weights, settings.inner_folds, seed, sites, keep
    )
    constraints = replace(constraints, lacking=dict(enumerate(training.lacking.mean())))
    basis_table, sample = training.basis_table, training.sample
    trees = settings.trees_over(len(training.folds))
    full = recalibrate(fit_stack(training, likelihood, trees, seed), training)
    likelihood, found = sample.dispersed(likelihood, full.left_out), full.found

    search = EquationSearch(basis_table, full.teacher, likelihood, sample, constraints)
    equations, chosen = list_length.path_and_choice(search, training, full, settings)
    lists = [search.features(equation.subset) for equation in equations[: chosen + 1 + BEYOND]]
    inner = InnerSearches(training, full, search, lists)

    reference_targets, order, path = full.teacher.reference_targets(sample), list[int](), []
    for place, (equation, members) in enumerate(zip(equations, lists, strict=False)):
        added = [feature for feature in members if feature not in order]
        order += added
        bases, spread = search.bases_of(equation), sample.dispersed(likelihood, inner.f[place])
        model = project(basis_table, order, bases, spread, reference_targets)
        new, cost = tuple(names[feature] for feature in added), constraints.cost(order)
        path.append(Step(new, cost, *inner.figures(place), model, tuple(bases)))

    step = path[chosen]
    listed = order[: len(step.features)]
    shortlist, left_out = step.model, inner.forecast(chosen, step.model.likelihood)
    has_room = 1 - step.kept > PROCESS_SHARE and likelihood.predictors <= PROCESS_PREDICTORS
    if found and len(listed) > 1 and has_room and not settings.equation_only:
        rival = inner.forecast(chosen, step.model.likelihood, process=seed)
        if inner.clearly_better(rival, left_out, PROCESS_SHARE):
            spread = likelihood.dispersed(sample.y, rival.mean, sample.weights)
            bases = process_bases(basis_table, full.teacher, listed, reference_targets, seed)
            shortlist = project(basis_table, listed, bases, spread, reference_targets)
            left_out = inner.forecast(chosen, shortlist.likelihood, process=seed)
    too_few = not found and list_length.too_few(likelihood, sample, search.noise_chances)
    if found:
        is_limited = chosen == len(equations) - 1 and len(listed) < len(basis_table.linear_terms)
        reason = list_length.why_this_list(len(listed), step.kept, constraints, is_limited)
    else:
        reason = list_length.why_nothing(len(listed), too_few)
    evidence, stand_ins = evidence_table(training, likelihood, listed, step.bases)
    return ShortlistFit(
        full.model,
        tuple(path),
        chosen,
        found,
        too_few,
        reason,
        shortlist,
        left_out,
        stand_ins,
        evidence.assign(firm=evidence["firm"] & found),
        constraints,
        training,
        reference_targets,
        inner,
        search,
        (full.teacher, *full.fold_teachers),
    )
