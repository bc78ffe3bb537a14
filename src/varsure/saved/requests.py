"""The feature that a saved model wants next, for each row that lacks one."""

from pkgutil import resolve_name

import numpy as np
import pandas as pd

from varsure.decisions.questions import SETTLED, weigh_questions
from varsure.equation import terms
from varsure.methods.registry import METHODS
from varsure.saved.contents import EQUATION, FORMULA, SHORTLIST, Model

__all__ = ["NOTHING", "requested", "weighs_questions"]

NOTHING = -1


def weighs_questions(model: Model, method: str) -> bool:
    """Whether it knows its features' costs, and what a missing one could change."""
    return method in (FORMULA, SHORTLIST, EQUATION) and model.origin != "typed"


def requested(
    model: Model,
    method: str,
    features: pd.DataFrame,
    askable: np.ndarray,
    forecast: tuple[np.ndarray, np.ndarray],
    goes_on: np.ndarray,
) -> np.ndarray:
    """Per row, a position among the needed features, or `NOTHING`.

    `askable` is (rows, needed), and true somewhere in each row. `forecast` holds the linear
    predictors and the predictions. Where `goes_on`, a settled call is no reason to stop.
    """
    predictor = model.methods[method]
    if METHODS[method].picks == "in_turn":
        # The model stops at the first value that it requests and finds unknown.
        unknown = np.zeros((len(features), len(model.preparation.features)), dtype=bool)
        unknown[:, predictor.features] = askable
        x = model.preparation.transform(features)
        x[unknown[:, model.preparation.feature_of_column]] = np.nan
        selected = resolve_name(str(METHODS[method].predict))(predictor, x).selected
        wanted = askable & selected[:, predictor.features]
        return np.where(wanted.any(axis=1), wanted.argmax(axis=1), NOTHING)
    if not weighs_questions(model, method):
        return askable.argmax(axis=1)
    equation = model.equation(method)
    missing = np.isnan(np.column_stack(list(terms.read(equation.inputs, features).values())))
    prices = predictor.selection.prices(equation.features)
    outcome = model.acting(method)
    best, chance = weigh_questions(equation, prices, outcome, *forecast, missing, askable)
    return np.where(goes_on | (chance >= SETTLED), best, NOTHING)
