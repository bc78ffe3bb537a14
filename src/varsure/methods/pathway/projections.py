"""The full model's risks, and its projections onto what a pathway may have measured."""

from functools import cache

import numpy as np
import pandas as pd

from varsure.core.thinning import thinned
from varsure.equation.model import ShortModel
from varsure.fitting.bases import Basis, training_design
from varsure.methods.pathway.menu import Menu
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.selection.linear import LinearProjection
from varsure.selection.units import Subset

__all__ = ["Projections"]

SEARCH_ROWS = 1500
"""Plans are compared on no more, since the full model's risks hold little noise."""


class Projections:
    """`quick` projects by logistic regression on few rows, `equation` as the shortlist does."""

    def __init__(self, fit: ShortlistFit, table: pd.DataFrame) -> None:
        self.fit, self.table, self.menu = fit, table, Menu.of(fit)
        sample, teacher = fit.training.sample, fit.teachers[0]
        self.risks = teacher.likelihood.value(teacher.likelihood.parameters(sample.at(teacher.f)))
        self.weights = np.ones(len(table)) if sample.sampling is None else sample.sampling
        self.names = np.array(table.columns, dtype=object)
        self.cost, self.equation = cache(self._cost), cache(self._equation)
        self.search_rows = rows = self.spread_rows(SEARCH_ROWS)
        x, weights = training_design(self.menu.bases, rows)[:, 1:], self.weights[rows]
        self.quick = LinearProjection(
            self.menu.units, x, self.risks[rows], weights / weights.sum(), True
        )
        self.lacking = np.zeros((len(table), len(self.menu.units)), bool)
        for item in self.menu.items:
            values = [
                fit.training.basis_table.values[n] for n in self.names[self.menu.members(item)]
            ]
            self.lacking[:, item] = np.isnan(values).all(axis=0)

    def spread_rows(self, most: int) -> np.ndarray:
        """Rows that are evenly spread over the risks."""
        return np.sort(thinned(np.argsort(self.risks, kind="stable"), most))

    def bases(self, items: Subset) -> list[Basis]:
        search = self.fit.search
        units = search.units.of_feature[self.menu.measured(items)].tolist()
        return search.bases_of(search.project(search.pool.intersection(units)))

    def _cost(self, items: Subset) -> float:
        return self.fit.constraints.cost(self.menu.measured(items))

    def _equation(self, items: Subset, features: tuple[int, ...]) -> ShortModel:
        return self.fit.on(self.names[list(features)].tolist(), self.bases(items))
