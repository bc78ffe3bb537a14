"""The training rows as a fit sees them: checked, weighted by what they tell, and folded."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.fitting.bases import BasisTable
from varsure.fitting.newton import Sample, fit_intercept
from varsure.likelihoods import Likelihood
from varsure.tables.splitting import inner_folds

__all__ = ["Sides", "Training"]

Sides = tuple[np.ndarray, np.ndarray]
"""The rows that a fold fits, and those that it leaves out."""


@dataclass(frozen=True)
class Training:
    basis_table: BasisTable
    sample: Sample
    patients: np.ndarray
    """Numbered from 0."""
    folds: list[Sides]

    @classmethod
    def of(
        cls,
        features: pd.DataFrame,
        y: np.ndarray,
        likelihood: Likelihood,
        patients: np.ndarray | None,
        weights: np.ndarray | None,
        folds: int,
        seed: int,
    ) -> Self:
        y, rows = np.asarray(y), np.arange(len(features))
        patients = rows if patients is None else np.unique(patients, return_inverse=True)[1]
        weights = np.ones(len(rows)) if weights is None else np.asarray(weights, dtype=float)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError("weights: each must be a number above 0. Drop rows that have none.")
        if patients.max(initial=0) < 1:
            raise InputError("A model needs at least 2 patients, and there is 1. Add patients.")
        # Kish's effective number of rows, so that the weights' scale changes nothing.
        weights = weights / weights.max()
        sample = Sample(
            rows, y, likelihood.targets(y), weights * weights.sum() / (weights @ weights)
        )
        sample = replace(sample, weights=sample.weights / _repetition(likelihood, sample, patients))
        sides = inner_folds(likelihood.strata(y), patients, folds, seed)
        return cls(BasisTable(features), sample, patients, sides)

    def noise(self, differences: np.ndarray) -> float:
        """The standard error of the weighted sum of a value for each row, counting patients."""
        weights = self.sample.weights
        centred = weights * (differences - np.average(differences, weights=weights))
        return float(np.linalg.norm(np.bincount(self.patients, centred)))


def _repetition(likelihood: Likelihood, sample: Sample, patients: np.ndarray) -> np.ndarray:
    """Each row's design effect, 1 + (visits - 1) ρ, where ρ is how alike one patient's outcomes
    are. A patient whose outcome never changes so counts once.
    """
    visits = np.bincount(patients)
    null = fit_intercept(likelihood, sample)
    score = null.likelihood.derivatives(sample.targets, null(np.ones((len(patients), 1))))[0]
    totals = np.array([np.bincount(patients, column) for column in score.T])
    squares = np.bincount(patients, (score**2).sum(axis=1))
    if not (scale := (visits - 1) @ squares):
        return np.ones(len(patients))
    likeness = np.clip(((totals**2).sum() - squares.sum()) / scale, 0, 1)
    return 1 + (visits[patients] - 1) * likeness
