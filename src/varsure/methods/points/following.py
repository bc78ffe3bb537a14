"""The card of an equation that no search gave."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.fitting.bases import BasisTable, Part
from varsure.fitting.newton import Sample
from varsure.methods.points.projection import card_of_forecast

__all__ = ["card_following"]

_PARTS: tuple[Part, ...] = "linear", "plain", "curve"


def card_following(
    equation: ShortModel, table: pd.DataFrame, sample: Sample, patients: np.ndarray
) -> ShortModel:
    """Its bands and its risks both follow the `equation`, which was fitted to these rows."""
    basis_table = BasisTable(table[list(equation.features)], patients)
    features, forecast = basis_table.varying, equation.predict(table)
    bases = [b for part in _PARTS for b in basis_table.each(part, features)]
    expected = replace(sample, targets=equation.likelihood.expected(sample.targets, forecast.mean))
    about = basis_table, features, bases, equation.likelihood, expected
    return card_of_forecast(*about, forecast=forecast, kept=())
