"""Specified terms fitted to some rows: imputed, estimated in each imputation, and pooled."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.core.privacy import FEWEST
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Term, read
from varsure.fitting import Penalty
from varsure.fitting.exposure import features_singling_out, safe_moments
from varsure.fitting.imputation import Imputer
from varsure.fitting.inputs import patients_by_level
from varsure.fitting.maximum_likelihood import Estimate, estimate
from varsure.fitting.newton import Sample
from varsure.fitting.specified import Specified
from varsure.fitting.training import numbered, weighted_sample
from varsure.likelihoods import Likelihood, Survival
from varsure.outcomes import Outcome
from varsure.tables.folds import Fold

__all__ = ["Fitter", "FormulaFit", "Rows"]


@dataclass(frozen=True)
class Rows:
    table: pd.DataFrame
    y: np.ndarray
    outcome: Outcome
    patients: np.ndarray
    """Numbered from 0."""
    weights: np.ndarray | None = None

    @classmethod
    def training(cls, fold: Fold) -> Self:
        patients = numbered(fold.train_patients, 0)
        return cls(fold.table_train, fold.y_train, fold.outcome, patients, fold.train_weights)

    def take(self, rows: np.ndarray) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        patients = numbered(self.patients[rows], 0)
        return Rows(self.table.iloc[rows], self.y[rows], self.outcome, patients, weights)

    def with_markers(self, specified: Specified) -> "Rows":
        return self.take(np.flatnonzero(specified.has_markers(self.table)))

    def likelihood(self) -> Likelihood:
        """For survival, every horizon is an edge of the baseline."""
        if not isinstance(likelihood := self.outcome.likelihood(self.y), Survival):
            return likelihood
        return likelihood.cut_at(self.outcome.horizons)


@dataclass(frozen=True)
class FormulaFit:
    model: ShortModel
    estimates: Sequence[Estimate]
    """One for each imputation. Their columns are the terms less the model's mean of them."""

    @property
    def separated(self) -> np.ndarray:
        return np.any([each.separated for each in self.estimates], axis=0)

    @property
    def kept(self) -> np.ndarray:
        return np.any([each.kept for each in self.estimates], axis=0)


@dataclass(frozen=True)
class Fitter:
    """Fits any of the specified terms, all on the same imputations."""

    specified: Specified
    rows: Rows
    imputations: int
    seed: int
    likelihood: Likelihood
    """Fits whose forecasts are to be joined must share one."""

    @cached_property
    def sample(self) -> Sample:
        rows = self.rows
        return weighted_sample(rows.y, self.likelihood, np.arange(len(rows.y)), rows.weights)

    @cached_property
    def values(self) -> np.ndarray:
        return self.specified.values(self.rows.table)

    def exposing_features(self) -> list[str]:
        """Those with a term or a level that rests on too few patients to be shared."""
        patients = self.rows.patients
        names = features_singling_out(self.specified.terms, self.values, patients)
        # The files also name each level, whether or not it has a term.
        for item in self.specified.inputs:
            if isinstance(item, Category):
                counts = patients_by_level(self.rows.table[item.name], patients)
                names |= {item.name} if counts.min() < FEWEST else set()
        return [item.name for item in self.specified.inputs if item.name in names]

    @cached_property
    def _completed(self) -> list[np.ndarray]:
        if not np.isnan(self.values).any():
            return [self.values]
        specified, none = self.specified, self.values[:, :0]
        imputer = Imputer(specified.inputs, specified.terms, self.likelihood, self.sample, none)
        values = read(specified.inputs, self.rows.table)
        return imputer.imputed_terms(values, self.imputations, self.seed)

    def fit(self, terms: Sequence[Term], penalty: Penalty = "none") -> FormulaFit:
        """By Rubin's rules, where values are missing."""
        tables = self._completed
        rows, places = self.rows, [self.specified.terms.index(term) for term in terms]
        moments = safe_moments(self.values[:, places], self.sample.weights, rows.patients)[0]
        about = self.sample, rows.patients, penalty, rows.outcome.horizons
        fits = [estimate(self.likelihood, t[:, places] - moments.mean, *about) for t in tables]
        each = np.array([fit.coefficients for fit in fits])
        mean, error = each.mean(axis=0), np.mean([fit.covariance for fit in fits], axis=0)
        if (count := len(fits)) > 1:
            between = np.einsum("mpk,mql->pkql", each - mean, each - mean) / (count - 1)
            error = error + (1 + 1 / count) * between
        names = {name for term in terms for name in term.features}
        model = ShortModel(
            _pooled([fit.likelihood for fit in fits]),
            tuple(item for item in self.specified.inputs if item.name in names),
            tuple(terms),
            mean[0] - moments.mean @ mean[1:],
            mean[1:],
            error,
            moments,
        )
        return FormulaFit(model, fits)


def _pooled(likelihoods: Sequence[Likelihood]) -> Likelihood:
    """With the mean of each parameter in which the imputations differ."""
    fields: list[dict[str, Any]] = list(map(asdict, likelihoods))
    means = {
        name: np.mean([each[name] for each in fields], axis=0).tolist()
        for name, first in fields[0].items()
        if any(each[name] != first for each in fields)
    }
    return replace(likelihoods[0], **means)
