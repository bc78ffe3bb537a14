"""The training rows as a fit sees them: checked, weighted by what they tell, and folded."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.patients import any_repeats
from varsure.equation.model import ShortModel
from varsure.fitting.bases import BasisTable, training_design
from varsure.fitting.exposure import features_singling_out
from varsure.fitting.laplace import fit_ridge_posterior
from varsure.fitting.newton import Sample, fit_intercept
from varsure.fitting.sites import site_effects
from varsure.likelihoods import Likelihood
from varsure.tables.splitting import folds_needed, inner_folds

__all__ = ["Sides", "Training", "numbered", "weighted_sample"]

Sides = tuple[np.ndarray, np.ndarray]
"""The rows that a fold fits, and those that it leaves out."""

PILOT_TERMS = 50


@dataclass(frozen=True)
class Training:
    basis_table: BasisTable
    sample: Sample
    patients: np.ndarray
    """Each row's patient, numbered from 0."""
    folds: list[Sides]
    site_names: tuple[Any, ...] = ()
    """The sites' labels, in the order of `sample.sites`. One site counts as none."""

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
        sites: Any = None,
        keep: Collection[str] = (),
    ) -> Self:
        """The features named in `keep` get a term even if it rests on too few patients to share."""
        patients = numbered(patients, len(features))
        if patients.max(initial=0) < 1:
            raise InputError("A model needs at least 2 patients, and there is 1. Add patients.")
        sample, names = weighted_sample(y, likelihood, patients, weights), tuple[Any, ...]()
        if sites is not None:
            codes, labels = pd.factorize(np.asarray(sites, dtype=object), sort=True)
            if (codes < 0).any():
                raise InputError(f"sites: row {codes.argmin()} has none. Give each row its site.")
            if len(labels) > 1:
                sample, names = replace(sample, sites=codes), tuple(labels)
        basis_table = BasisTable(features, patients, sample.sites, keep)
        if names or sample.sampling is not None:
            sample = _after_a_pilot(basis_table, likelihood, sample)
        strata = likelihood.strata(sample.y)
        sides = inner_folds(strata, patients, folds_needed(strata, patients, folds), seed)
        return cls(basis_table, sample, patients, sides, names)

    @property
    def lacking(self) -> pd.DataFrame:
        """(sites, features): most of the site's rows have no value. A lone site lacks nothing."""
        is_missing, sites = self.basis_table.missing, self.sample.sites
        if sites is None:
            return pd.DataFrame(False, [0], is_missing.columns)
        return is_missing.groupby(sites).mean() > 0.5

    def exposing_features(self, model: ShortModel) -> list[str]:
        """The features whose terms single out a few patients, so that `model` is unsafe to share.

        One feature does so only if the user kept it. Two do if they differ in just a few patients.
        """
        values = self.basis_table.terms_at(model.terms, self.sample.rows)
        names = features_singling_out(model.terms, values, self.patients)
        return [name for name in model.features if name in names]

    def noise(self, differences: np.ndarray) -> float:
        """The standard error of the weighted sum of a value for each row, counting patients."""
        weights = self.sample.weights
        centred = weights * (differences - np.average(differences, weights=weights))
        return float(np.linalg.norm(np.bincount(self.patients, centred)))


def numbered(patients: np.ndarray | None, rows: int) -> np.ndarray:
    return np.arange(rows) if patients is None else np.unique(patients, return_inverse=True)[1]


def weighted_sample(
    y: np.ndarray, likelihood: Likelihood, patients: np.ndarray, weights: np.ndarray | None
) -> Sample:
    """Sampling `weights` may have any scale. `patients` are `numbered`."""
    y = np.asarray(y)
    sample = Sample(np.arange(len(y)), y, likelihood.targets(y), np.ones(len(y)))
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError("weights: each must be a number above 0. Drop rows that have none.")
        if np.ptp(weights):
            weights = weights / weights.mean()
            sample = replace(sample, weights=weights, sampling=weights)
    null = fit_intercept(likelihood, sample)
    score = null.likelihood.derivatives(sample.targets, null.constant(len(y)))[0]
    sample = replace(sample, weights=sample.weights / _design_effect(score, patients))
    return _as_evidence(sample, score)


def _as_evidence(sample: Sample, score: np.ndarray) -> Sample:
    """Rescale the weights so that a useless feature's score varies as its information says.

    That is Rao and Scott's correction. Kish's n would count the heavy controls of a case-control
    study as all that there is, though their scores are tiny and the light cases hold the evidence.
    """
    if sample.sampling is None:
        return sample
    squares = sample.weights * (score**2).sum(axis=1) + 1e-300
    scale = 1 / np.average(sample.sampling, weights=squares)
    return replace(sample, weights=sample.weights * scale, sampling=sample.sampling * scale)


def _after_a_pilot(basis_table: BasisTable, likelihood: Likelihood, sample: Sample) -> Sample:
    """Set the sites' offsets and the weights' scale from a pilot fit of the features.

    The pilot is a ridge on the strongest linear terms.
    """
    fit, x = fit_intercept(likelihood, sample), np.ones((len(sample.y), 1))
    score = sample.derivatives(fit.likelihood, fit(x))[0]
    ranked = sorted(basis_table.linear_terms, key=lambda b: -np.square(b.training.T @ score).sum())
    strongest = ranked[:PILOT_TERMS]
    for turn in range(3):
        if turn:
            fit = fit_ridge_posterior(fit_intercept(fit.likelihood, sample), strongest, sample).fit
            x = training_design(strongest, sample.rows)
        if sample.sites is not None:
            shifts = site_effects(fit.likelihood, fit(x), sample).shifts
            sample = replace(sample, offsets=shifts[sample.sites])
    return _as_evidence(sample, fit.likelihood.derivatives(sample.targets, sample.at(fit(x)))[0])


def _design_effect(score: np.ndarray, patients: np.ndarray) -> float:
    """The variance of the score by patient over that by row: the visits, if they all say the same.

    All rows share it. A patient's own would favour those with few visits, who often died early.
    """
    if not any_repeats(patients) or not (by_row := (score**2).sum()):
        return 1.0
    by_patient = sum((np.bincount(patients, column) ** 2).sum() for column in score.T)
    return max(float(by_patient / by_row), 1.0)
