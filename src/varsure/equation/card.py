"""A points card, which is a model whose one term is a `Total`, as tables for a reader."""

import json
from itertools import pairwise, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from varsure.core.codebook import Codebook
from varsure.equation.model import ShortModel
from varsure.equation.printer import numeral
from varsure.equation.terms import Bands, Choices, Total
from varsure.likelihoods import Forecast

__all__ = [
    "MISSING",
    "Bands",
    "Choices",
    "Total",
    "card_table",
    "forecast_of_totals",
    "is_card",
    "risk_table",
    "total",
]

MISSING = "missing"
"""The `condition` of a missing value."""


def is_card(model: ShortModel) -> bool:
    return any(isinstance(term, Total) for term in model.terms)


def total(model: ShortModel, table: pd.DataFrame) -> np.ndarray:
    """Each row's points. They are 0 on a card with no features."""
    return model.term_values(table).sum(axis=1).astype(int)


def card_table(model: ShortModel, codebook: Codebook | None = None) -> pd.DataFrame:
    """The card as `feature, condition, points`. A `codebook` gives the levels' names."""
    rows, codebook = [], codebook or Codebook()
    for scale in _scales(model):
        known = _bands(scale, codebook) if isinstance(scale, Bands) else _choices(scale, codebook)
        rows += [(scale.feature, *row) for row in [*known, (MISSING, scale.missing)]]
    return pd.DataFrame(rows, columns=["feature", "condition", "points"]).astype({"points": int})


def risk_table(model: ShortModel) -> pd.DataFrame:
    """A table of `total, prediction`, for every total that a patient can have."""
    totals = {0}
    for scale in _scales(model):
        totals = set(map(sum, product(totals, {*scale.points, scale.missing})))
    column = np.array(sorted(totals))
    return pd.DataFrame({"total": column, "prediction": forecast_of_totals(model, column).value})


def forecast_of_totals(model: ShortModel, totals: ArrayLike) -> Forecast:
    terms = np.tile(np.array(totals, dtype=float)[:, None], len(model.terms))
    return Forecast.of(model.likelihood, *model.linear_predictors(terms))


def _scales(model: ShortModel) -> list[Bands | Choices]:
    return [scale for term in model.terms if isinstance(term, Total) for scale in term.scales]


def _bands(scale: Bands, codebook: Codebook) -> list[tuple[str, int]]:
    cuts = list(map(numeral, scale.cut_offs))
    between = [
        low if scale.is_whole and float(high) - float(low) == 1 else f"{low} to under {high}"
        for low, high in pairwise(cuts)
    ]
    named = [_named(codebook.level(scale.feature, numeral(value))) for value in scale.values]
    bands = [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"] if cuts else ["any value"]
    return list(zip(named or bands, scale.points, strict=True))


def _choices(scale: Choices, codebook: Codebook) -> list[tuple[str, int]]:
    alike: dict[int, list[str]] = {}
    for points, level in sorted(zip(scale.points, scale.levels, strict=True)):
        alike.setdefault(points, []).append(_named(codebook.level(scale.feature, level)))
    return [(" or ".join(levels), points) for points, levels in alike.items()]


def _named(level: str) -> str:
    """Quote a level that could be read as a missing value, or as two levels."""
    is_plain = level.casefold() != MISSING and " or " not in level
    return level if is_plain else json.dumps(level, ensure_ascii=False)
