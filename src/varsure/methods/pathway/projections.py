"""The full model's risks, and its projections onto what a pathway may have measured."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from varsure.equation.model import ShortModel
from varsure.fitting.bases import Basis, training_design
from varsure.methods.full.horizon import at_horizon
from varsure.methods.pathway.menu import Menu
from varsure.methods.pathway.population import Population
from varsure.methods.shortlist.fitting import ShortlistFit
from varsure.selection.linear import LinearProjection
from varsure.selection.units import Subset

__all__ = ["Projections"]

SEARCH_ROWS = 1500
"""The size of the population on which plans are compared."""


class Projections:
    """`quick_risks` serve the search, and each `equation` is projected as the shortlist's is."""

    def __init__(self, fit: ShortlistFit, table: pd.DataFrame) -> None:
        self.fit, self.table, self.menu = fit, table, Menu.of(fit)
        sample, teacher = fit.training.sample, fit.teachers[0]
        self.risks = teacher.likelihood.value(teacher.likelihood.parameters(sample.at(teacher.f)))
        self.weights = np.ones(len(table)) if sample.sampling is None else sample.sampling
        self.happened = at_horizon(teacher.likelihood, sample.y, self.weights)[0]
        self.names = np.array(table.columns, dtype=object)
        self.cost, self.equation = cache(self._cost), cache(self._equation)
        self.searched = Population.of(self.risks, self.weights, SEARCH_ROWS)
        rows = self.searched.rows
        x, weights = training_design(self.menu.bases, rows)[:, 1:], self.weights[rows]
        self._quick = LinearProjection(
            self.menu.units, x, self.risks[rows], weights / weights.sum(), True
        )
        self.lacking = cache(self._lacking)

    def quick_risks(self, items: Subset) -> np.ndarray:
        """Those of the `searched` population, by a logistic regression on the menu's terms."""
        log_odds = self._quick.design @ self._quick.project(items).parameters
        return self.searched.risks(expit(log_odds))

    def bases(self, items: Subset) -> list[Basis]:
        search = self.fit.search
        units = search.units.of_feature[self.menu.measured(items)].tolist()
        return search.bases_of(search.project(search.pool.intersection(units)))

    def _lacking(self, features: tuple[int, ...], is_first: bool) -> np.ndarray:
        """The `searched` who cannot take a step with these new features."""
        values, lacks = self.fit.training.basis_table.values, np.zeros(len(self.table), bool)
        for test in self.menu.awaited(features, is_first):
            lacks |= np.isnan([values[name] for name in self.names[test]]).all(axis=0)
        return lacks[self.searched.rows[self.searched.main]]

    def _cost(self, items: Subset) -> float:
        return self.fit.constraints.cost(self.menu.measured(items))

    def _equation(self, items: Subset, features: tuple[int, ...]) -> ShortModel:
        return self.fit.on(self.names[list(features)].tolist(), self.bases(items))
