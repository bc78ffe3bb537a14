"""The one entry point: fit the full model, project it, and choose the list."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.shortlist import sizes
from varsure.methods.shortlist.assembling import project
from varsure.methods.shortlist.bases import Dictionary, training_design
from varsure.methods.shortlist.full import FullModel, fit_full
from varsure.methods.shortlist.model import ShortModel
from varsure.methods.shortlist.repeats import Repeats, process_bases
from varsure.methods.shortlist.search import EquationSearch
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.methods.shortlist.training import Training
from varsure.methods.shortlist.wishes import Menu, Wishes
from varsure.selection.stand_ins import MOST_PER_FEATURE, STRONG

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
    wishes: Wishes | None = None,
    settings: ShortlistSettings | None = None,
    seed: int = 0,
) -> ShortlistFit:
    """`features` holds numbers and pandas categories under text names, with NaN for a gap.

    Rows with equal `patients` stay on one side of every inner fold. `weights` are sampling weights.
    """
    settings = settings or ShortlistSettings()
    menu = Menu.of(wishes or Wishes(), list(features.columns))
    training = Training.of(features, y, likelihood, patients, weights, settings.inner_folds, seed)
    dictionary, sample = training.dictionary, training.sample
    full = fit_full(training, likelihood, settings.trees, seed)
    likelihood = likelihood.dispersed(sample.y, full.left_out, sample.weights)

    search = EquationSearch(dictionary, full.teacher, likelihood, sample, menu)
    left = sample.loss(full.model.likelihood, full.left_out)
    price = sizes.price_of_a_feature(settings.worth, search.gain, left)
    longest = menu.max_features if np.isfinite(menu.max_features) else settings.longest
    equations = search.path(np.inf, -np.inf) if menu.exact else search.path(longest, price / 3)
    lists = [search.features(equation.subset) for equation in equations]
    outlays = np.array([menu.outlay(listed) for listed in lists])
    divergences = np.array([e.divergence + search.surcharge(e.form) for e in equations])
    chosen = len(lists) - 1 if menu.exact else sizes.best_step(divergences, outlays, price)
    shown = min(chosen + BEYOND, len(lists) - 1)
    repeats = Repeats(training, full, likelihood, menu, outlays[: shown + 1], len(lists[shown]))
    found = repeats.evidence > sizes.FINDING
    if not (found or menu.exact):
        chosen = 0

    taught, order, path = full.teacher.taught(sample), list[int](), []
    for place, equation in enumerate(equations[: chosen + 1 + BEYOND]):
        added = [feature for feature in lists[place] if feature not in order]
        order += added
        spread = likelihood.dispersed(sample.y, repeats.f[place], sample.weights)
        model = project(dictionary, order, search.bases_of(equation), spread, taught)
        names = tuple(dictionary.inputs[feature].name for feature in added)
        path.append(Step(names, menu.cost(order), *repeats.figures(place), model))

    step = path[chosen]
    listed = order[: len(step.features)]
    shortlist, left_out = step.model, repeats.forecast(chosen, step.model.likelihood)
    if found and len(listed) > 1 and not settings.equation_only:
        rival = repeats.forecast(chosen, step.model.likelihood, seed)
        if repeats.clearly_better(rival, left_out, PROCESS_SHARE):
            spread = likelihood.dispersed(sample.y, rival.mean, sample.weights)
            bases = process_bases(dictionary, full.teacher, listed, taught, seed)
            shortlist = project(dictionary, listed, bases, spread, taught)
            left_out = repeats.forecast(chosen, shortlist.likelihood, seed)
    too_few = not found and sizes.too_few(likelihood, sample, len(dictionary.inputs))
    if found:
        is_limited = chosen == len(lists) - 1 and len(listed) < len(dictionary.lines)
        reason = sizes.why_this_list(len(listed), step.kept, menu, is_limited)
    else:
        reason = sizes.why_nothing(len(listed), too_few)
    stand_ins = _stand_ins(dictionary, listed)
    return ShortlistFit(
        full.model, tuple(path), chosen, found, too_few, reason, shortlist, left_out, stand_ins
    )


def _stand_ins(dictionary: Dictionary, listed: list[int]) -> tuple[tuple[str, str, float], ...]:
    """For each listed number or two-level category, the others that could take its place."""
    lines = [line for line in dictionary.lines if line.width == 1]
    names = [dictionary.inputs[line.features[0]].name for line in lines]
    x = training_design(lines, np.arange(dictionary.rows))[:, 1:]
    x /= np.linalg.norm(x, axis=0)
    is_listed = np.array([line.features[0] in listed for line in lines], dtype=bool)
    pairs = []
    for own in np.flatnonzero(is_listed):
        correlations = np.where(is_listed, 0, np.clip(x[:, own] @ x, -1, 1))
        closest = np.argsort(-abs(correlations), kind="stable")[:MOST_PER_FEATURE]
        strong = closest[abs(correlations[closest]) >= STRONG]
        pairs += [(names[own], names[other], float(correlations[other])) for other in strong]
    return tuple(pairs)
