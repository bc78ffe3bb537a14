"""The card of a fitted shortlist, which reuses its full model and its search."""

from functools import partial
from typing import Any

import numpy as np

from varsure.equation.model import ShortModel
from varsure.fitting.assembling import project
from varsure.likelihoods import Forecast
from varsure.methods.points.projection import MOST_FEATURES, project_card
from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["card_of", "left_out_card"]


def card_of(fit: ShortlistFit) -> ShortModel:
    step, kept = fit.path[_step(fit)], fit.constraints.required
    return fit.on(step.features, step.bases, partial(project_card, equation=step.model, kept=kept))


def left_out_card(fit: ShortlistFit) -> Forecast:
    """Predict each training row by the card of the inner fold that left it out."""
    step, kept = _step(fit), fit.constraints.required

    def fold_card(*arguments: Any) -> ShortModel:
        # The inner searches keep their lists, and not their equations.
        return project_card(*arguments, equation=project(*arguments), kept=kept)

    return fit.inner.forecast(step, fit.path[step].model.likelihood, fold_card)


def _step(fit: ShortlistFit) -> int:
    """The longest list on the way to the shortlist that a card may hold."""
    if fit.constraints.exact or np.isfinite(fit.constraints.max_features):
        return fit.chosen
    sizes = [len(step.features) for step in fit.path[: fit.chosen + 1]]
    # What must stay, or must enter as one, may be longer than that.
    most = max(MOST_FEATURES, min(filter(None, sizes), default=0))
    return max(place for place, size in enumerate(sizes) if size <= most)
