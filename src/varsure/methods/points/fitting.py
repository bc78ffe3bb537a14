"""The card of a fitted shortlist, which reuses its full model and its search."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from varsure.equation.model import ShortModel
from varsure.likelihoods import Forecast
from varsure.methods.points.projection import MOST_FEATURES, project_card

if TYPE_CHECKING:
    from varsure.methods.shortlist.fitting import ShortlistFit

__all__ = ["card_of", "left_out_card"]


def card_of(fit: "ShortlistFit") -> ShortModel:
    return fit.projected(_step(fit), partial(project_card, kept=_kept(fit)))


def left_out_card(fit: "ShortlistFit") -> Forecast:
    """For each training row, by the card of the inner fold that left it out."""
    return fit.left_out_of(_step(fit), partial(project_card, kept=_kept(fit)))


def _step(fit: "ShortlistFit") -> int:
    """The longest list on the way to the shortlist that a card may hold."""
    if fit.constraints.exact or np.isfinite(fit.constraints.max_features):
        return fit.chosen
    sizes = [len(step.features) for step in fit.path[: fit.chosen + 1]]
    # What must stay, or must enter as one, may be longer than that.
    most = max(MOST_FEATURES, min(filter(None, sizes), default=0))
    return max(place for place, size in enumerate(sizes) if size <= most)


def _kept(fit: "ShortlistFit") -> list[int]:
    return list(map(int, fit.constraints.required))
