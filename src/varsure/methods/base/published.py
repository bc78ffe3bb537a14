"""The tables of the equation and the card that a study publishes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from varsure.equation.card import card_table, risk_table
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table, contrast_table, effects_table
from varsure.fitting.hazards import proportional_hazards
from varsure.fitting.newton import Sample
from varsure.likelihoods import Survival
from varsure.tables.folds import Fold

__all__ = ["Tables", "card_tables", "equation_tables"]

Tables = Iterator[tuple[str, pd.DataFrame]]


def equation_tables(fold: Fold, equation: ShortModel, drawn: ShortModel, sample: Sample) -> Tables:
    """The curves of effects are those of the model that is `drawn`."""
    names = fold.outcome.names or None
    yield "equation", coefficient_table(equation, names)
    yield "contrasts", contrast_table(equation, names)
    effects = effects_table(drawn)
    if "class" in effects:
        effects["class"] = np.array(fold.outcome.classes, dtype=object)[effects["class"]]
    # A table between jobs has one type for each column.
    is_level = effects["value"].map(lambda value: isinstance(value, str)).astype(bool)
    level, number = effects["value"].where(is_level), effects["value"].mask(is_level)
    yield "effects", effects.assign(value=number.astype(float), level=level)
    if isinstance(equation.likelihood, Survival):
        tests = proportional_hazards(equation, fold.table_train, sample, equation.likelihood.cause)
        yield "proportional_hazards", tests


def card_tables(card: ShortModel) -> Tables:
    yield "points", card_table(card)
    yield "points_risk", risk_table(card)
