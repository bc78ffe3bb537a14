"""The card of a fitted shortlist, which reuses its full model and its search."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from varsure.equation.model import ShortModel
from varsure.fitting.assembling import project
from varsure.likelihoods import Forecast
from varsure.methods.points.projection import MOST_FEATURES, project_card

if TYPE_CHECKING:
    from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["card_of", "left_out_card"]


def card_of(fit: "ShortlistFit") -> ShortModel:
    step, kept = _step(fit), fit.constraints.required
    return fit.projected(step, partial(project_card, equation=fit.path[step].model, kept=kept))


def left_out_card(fit: "ShortlistFit") -> Forecast:
    """Predict each training row by the card of the inner fold that left it out."""
    card = partial(project_card, kept=fit.constraints.required)

    def fold_card(*arguments: Any) -> ShortModel:
        # The inner searches keep their lists, and not their equations.
        return card(*arguments, equation=project(*arguments))

    return fit.left_out_of(_step(fit), fold_card)


def _step(fit: "ShortlistFit") -> int:
    """The longest list on the way to the shortlist that a card may hold."""
    if fit.constraints.exact or np.isfinite(fit.constraints.max_features):
        return fit.chosen
    sizes = [len(step.features) for step in fit.path[: fit.chosen + 1]]
    # What must stay, or must enter as one, may be longer than that.
    most = max(MOST_FEATURES, min(filter(None, sizes), default=0))
    return max(place for place, size in enumerate(sizes) if size <= most)
