"""From bases to a model in the user's units, with the error of its coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from varsure.equation.model import ShortModel
from varsure.fitting.bases import Basis, BasisTable, design, spans
from varsure.fitting.errors import unshrunk_error
from varsure.fitting.exposure import safe_moments
from varsure.fitting.newton import Fit, Sample, fit_penalised, prior_variances, within_sites
from varsure.fitting.sites import SiteEffects, site_effects
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood

__all__ = ["PROJECTION_VARIANCE", "assemble", "project", "site_table", "weak_ridge"]

PROJECTION_VARIANCE = 25.0
"""The prior variance of the weak ridge on a projection's standardised coefficients."""


def project(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    likelihood: Likelihood,
    reference_targets: Sample,
) -> ShortModel:
    """The model on `bases` that is closest to the reference model, given that model's targets."""
    fitted = partial(weak_ridge, likelihood, reference_targets)
    return assemble(basis_table, features, bases, reference_targets, fitted)


def weak_ridge(likelihood: Likelihood, sample: Sample, x: np.ndarray) -> Fit:
    return fit_penalised(Fit.at_origin(likelihood, x.shape[1]), x, sample, PROJECTION_VARIANCE)


def assemble(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    sample: Sample,
    fitted: Callable[[np.ndarray], Fit],
) -> ShortModel:
    """Build a model by `fitted`, from columns whose missing values are filled as in prediction.

    With sites the effects are those within sites, and the model is for the average one.
    """
    names = [basis_table.inputs[feature].name for feature in features]
    unordered = dict.fromkeys(chain(*(basis.terms for basis in bases)))
    terms = tuple(sorted(unordered, key=lambda t: (len(t.features), names.index(t.features[0]))))
    places = {term: place for place, term in enumerate(terms, start=1)}
    rotation = np.zeros((1 + len(terms), 1 + sum(basis.width for basis in bases)))
    rotation[0, 0] = 1
    for basis, columns in zip(bases, spans(bases), strict=True):
        rotation[np.ix_([places[term] for term in basis.terms], columns)] = basis.rotation

    raw, patients = basis_table.terms_at(terms, sample.rows), basis_table.patients[sample.rows]
    moments, filled = safe_moments(raw, sample.weights, patients)
    x = design([filled - moments.mean], len(raw)) @ rotation
    within = design([within_sites(x[:, 1:], sample.sites)], len(x))
    fit = fitted(within)
    observed = replace(sample, targets=fit.likelihood.targets(sample.y))
    sites = site_effects(fit.likelihood, fit(x), observed)
    coefficients = rotation @ fit.coefficients
    level = fit.likelihood.origin + coefficients[0] + sites.mean
    error = _error(fit, within, observed, sites)
    return ShortModel(
        fit.likelihood,
        tuple(basis_table.inputs[feature] for feature in features),
        terms,
        level - moments.mean @ coefficients[1:],
        coefficients[1:],
        np.einsum("ap,pkql,bq->akbl", rotation, error, rotation, optimize=True),
        moments,
        None if sample.sites is None else np.diag(sites.variance),
    )


def site_table(model: ShortModel, training: Training) -> pd.DataFrame:
    """Each site's own `intercept`, for the linear `predictor` at that position.

    `low` and `high` bound its `shift` from the model's, which is the average site's.
    """
    sample, names, predictors = training.sample, training.site_names, len(model.intercept)
    f = model.linear_predictors(training.basis_table.terms_at(model.terms, sample.rows))[0]
    sites = site_effects(model.likelihood, f, sample)
    shifts, errors = ((part[: len(names)]) for part in (sites.mean + sites.shifts, sites.errors))
    rows = np.bincount(sample.sites) if sample.sites is not None else np.zeros(0, dtype=int)
    return pd.DataFrame(
        {
            "site": np.repeat(np.array(names, dtype=object), predictors),
            "predictor": np.tile(np.arange(predictors), len(names)),
            "rows": rows.repeat(predictors),
            "intercept": (model.intercept + shifts).ravel(),
            "shift": shifts.ravel(),
            "low": (shifts - 1.96 * errors).ravel(),
            "high": (shifts + 1.96 * errors).ravel(),
        }
    )


def _error(fit: Fit, x: np.ndarray, observed: Sample, sites: SiteEffects) -> np.ndarray:
    """The variance of the unshrunk estimate, plus the square of the distance to it.

    Selection inflates the unshrunk estimate, and the full model's prior pulls ours the other way.
    An interval from this error holds both, whichever is nearer the truth.
    """
    shape, size = fit.coefficients.shape, fit.coefficients.size
    variances = prior_variances(fit, PROJECTION_VARIANCE)
    if observed.sites is not None:
        x = np.hstack([x, np.eye(len(sites.shifts))[observed.sites]])
        variances = np.vstack([variances, np.broadcast_to(sites.variance, sites.shifts.shape)])
    variance, step = unshrunk_error(fit.padded(x.shape[1]), x, observed, variances)
    return (variance + np.outer(step, step))[:size, :size].reshape(2 * shape)
