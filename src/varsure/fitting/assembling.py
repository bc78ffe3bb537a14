"""From bases to a model in the user's units, with the error of its coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.terms import Term, evaluate
from varsure.fitting.bases import Basis, BasisTable, design
from varsure.fitting.newton import (
    Fit,
    Sample,
    fit_penalised,
    information_matrix,
    prior_variances,
)
from varsure.likelihoods import Likelihood

__all__ = ["PROJECTION_VARIANCE", "assemble", "project", "terms_at"]

PROJECTION_VARIANCE = 25.0
"""Of the weak ridge on a projection's standardised coefficients."""


def project(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    likelihood: Likelihood,
    taught: Sample,
) -> ShortModel:
    """The model on `bases` that is closest to the full model, whose targets `taught` holds."""

    def fitted(x: np.ndarray) -> Fit:
        return fit_penalised(Fit.at_origin(likelihood, x.shape[1]), x, taught, PROJECTION_VARIANCE)

    return assemble(basis_table, features, bases, taught, fitted)


def assemble(
    basis_table: BasisTable,
    features: Sequence[int],
    bases: Sequence[Basis],
    sample: Sample,
    fitted: Callable[[np.ndarray], Fit],
) -> ShortModel:
    """`fitted` is given the bases' columns with gaps filled as the model will fill them."""
    names = [basis_table.inputs[feature].name for feature in features]
    unordered = dict.fromkeys(chain(*(basis.terms for basis in bases)))
    terms = tuple(sorted(unordered, key=lambda t: (len(t.features), names.index(t.features[0]))))
    places = {term: place for place, term in enumerate(terms, start=1)}
    rotation = np.zeros((1 + len(terms), 1 + sum(basis.width for basis in bases)))
    rotation[0, 0], start = 1, 1
    for basis in bases:
        rotation[[places[t] for t in basis.terms], start : start + basis.width] = basis.rotation
        start += basis.width

    raw = terms_at(basis_table, terms, sample.rows)
    moments = TermMoments.of(raw, sample.weights)
    x = (
        design([moments.condition(raw, np.zeros((len(terms), len(terms), 0)))[0]], len(raw))
        @ rotation
    )
    fit = fitted(x)
    coefficients = rotation @ fit.coefficients
    intercept = fit.likelihood.origin + coefficients[0] - moments.mean @ coefficients[1:]
    observed = replace(sample, targets=fit.likelihood.targets(sample.y))
    error = np.einsum(
        "ap,pkql,bq->akbl", rotation, _error(fit, x, observed), rotation, optimize=True
    )
    inputs = tuple(basis_table.inputs[feature] for feature in features)
    return ShortModel(fit.likelihood, inputs, terms, intercept, coefficients[1:], error, moments)


def terms_at(basis_table: BasisTable, terms: tuple[Term, ...], rows: np.ndarray) -> np.ndarray:
    names = set(chain(*(term.features for term in terms)))
    return evaluate(terms, {name: basis_table.values[name][rows] for name in names}, len(rows))


def _error(fit: Fit, x: np.ndarray, observed: Sample) -> np.ndarray:
    """The variance of the unshrunk estimate, plus the square of the distance to it.

    Selection inflates the unshrunk estimate, and the full model's prior pulls ours the other way.
    An interval from this error holds both, whichever is nearer the truth.
    """
    score, information = observed.derivatives(fit.likelihood, fit(x))
    ridge = np.diag(1 / prior_variances(fit, PROJECTION_VARIANCE).ravel())
    variance = np.linalg.inv(information_matrix(x, information) + ridge)
    shrinkage = variance @ (x.T @ score).ravel()
    return (variance + np.outer(shrinkage, shrinkage)).reshape(2 * fit.coefficients.shape)
