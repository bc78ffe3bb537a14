"""A ridge and a lasso on every feature's linear term, for any likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from sklearn import config_context
from sklearn.linear_model import lasso_path

from varsure.core.errors import FitError
from varsure.equation.model import ShortModel
from varsure.fitting.assembling import assemble
from varsure.fitting.bases import Basis, spans, training_design
from varsure.fitting.laplace import fit_ridge_posterior
from varsure.fitting.newton import Fit, Sample, fit_intercept, information_matrix, newton
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood

__all__ = ["RIDGE_COLUMNS", "fit_lasso", "fit_ridge"]

RIDGE_COLUMNS = 2000
"""A model holds the covariance of its terms, so a ridge can have no more."""
PENALTIES = 30
ENTRANTS = 50
"""The most columns that join the lasso's working set in one step."""
PATIENCE = 4


def fit_ridge(training: Training, likelihood: Likelihood) -> ShortModel:
    """Fit a ridge regression whose penalty is set by the evidence."""
    linear_terms, sample = training.basis_table.linear_terms, training.sample
    if sum(basis.width for basis in linear_terms) * likelihood.predictors > RIDGE_COLUMNS:
        raise FitError(f"A ridge takes at most {RIDGE_COLUMNS:,} coefficients. Use the lasso.")
    fit = fit_ridge_posterior(fit_intercept(likelihood, sample), linear_terms, sample).fit
    return _model(training, linear_terms, fit)


def fit_lasso(training: Training, likelihood: Likelihood) -> ShortModel:
    """Fit a lasso, at the penalty with the least loss on left-out rows."""
    linear_terms, sample = training.basis_table.linear_terms, training.sample
    x = training_design(linear_terms, sample.rows)
    null = fit_intercept(likelihood, sample)
    score = sample.derivatives(null.likelihood, null.constant(len(x)))[0]
    largest = max(abs(x.T @ score).max() / sample.weights.sum(), 1e-12 / likelihood.unit)
    penalties = largest * np.geomspace(1, 1e-2 if x.shape[1] > len(x) else 1e-3, PENALTIES)

    fitted = (rows for rows, _ in training.folds)
    paths = [lasso_fits(x[rows], sample.take(rows), likelihood, penalties) for rows in fitted]
    best, losses = list[tuple[Fit, np.ndarray]](), []
    for fit, *fits in zip(lasso_fits(x, sample, likelihood, penalties), *paths, strict=True):
        f, loss = fit(x), 0.0
        for fold_fit, (_, held) in zip(fits, training.folds, strict=True):
            f[held] = fold_fit(x[held])
            loss += sample.take(held).loss(fold_fit.likelihood, f[held])
        best.append((fit, f))
        losses.append(loss)
        if len(losses) > np.argmin(losses) + PATIENCE:
            break
    fit, left_out = best[np.argmin(losses)]
    columns = spans(linear_terms)
    is_used = [fit.coefficients[span].any() for span in columns]
    coefficients = fit.coefficients[[0, *chain(*compress(columns, is_used))]]
    likelihood = sample.dispersed(fit.likelihood, left_out)
    return _model(training, list(compress(linear_terms, is_used)), Fit(likelihood, coefficients))


def lasso_fits(
    x: np.ndarray, sample: Sample, likelihood: Likelihood, penalties: np.ndarray
) -> Iterator[Fit]:
    """The minimum of the mean loss + penalty × Σ|β| at each penalty, by proximal Newton steps."""
    fit = fit_intercept(likelihood, sample).padded(x.shape[1])
    for penalty in penalties * sample.weights.sum():
        step = partial(_proximal_step, x=x, sample=sample, penalty=penalty)
        yield (fit := newton(fit, step, x, sample, partial(_absolute, penalty)))


def _absolute(penalty: float, coefficients: np.ndarray) -> float:
    return penalty * abs(coefficients[1:]).sum()


def _proximal_step(fit: Fit, x: np.ndarray, sample: Sample, penalty: float) -> np.ndarray:
    """To the lasso of the loss's quadratic expansion, on the columns that are or would be in."""
    score, information = sample.derivatives(fit.likelihood, fit(x))
    slope, predictors = x.T @ score, score.shape[1]
    steepness = abs(slope).max(axis=1)
    working = fit.coefficients.any(axis=1)
    entrants = np.argsort(np.where(working, 0, -steepness), kind="stable")[:ENTRANTS]
    working[entrants[steepness[entrants] > penalty]] = working[0] = True
    current = fit.coefficients[working].ravel()
    matrix = information_matrix(x[:, working], information)
    matrix += np.diag(1e-8 * np.diag(matrix) + 1e-8 / fit.likelihood.unit**2)
    # With the intercepts first, the rest of the Cholesky factor has them profiled out.
    root = cholesky(matrix)
    response = solve_triangular(root, slope[working].ravel(), trans="T") + root @ current
    rest, goal = slice(predictors, None), current.copy()
    if size := len(current) - predictors:
        # scikit-learn's checks would take twice as long as its work.
        with config_context(skip_parameter_validation=True, assume_finite=True):
            goal[rest] = lasso_path(
                np.asfortranarray(root[rest, rest]),
                response[rest],
                alphas=[penalty / size],
                precompute=False,
                coef_init=goal[rest].copy(),
                check_input=False,
                tol=1e-6,
                max_iter=20_000,
            )[1][:, 0]
    left = response[:predictors] - root[:predictors, rest] @ goal[rest]
    goal[:predictors] = solve_triangular(root[:predictors, :predictors], left)
    step = np.zeros_like(fit.coefficients)
    step[working] = (goal - current).reshape(-1, predictors)
    return step


def _model(training: Training, linear_terms: Sequence[Basis], fit: Fit) -> ShortModel:
    features = [basis.features[0] for basis in linear_terms]
    sample = training.sample
    f = fit(training_design(linear_terms, sample.rows))
    level = np.average(f, axis=0, weights=sample.weights)

    def recentred(x: np.ndarray) -> Fit:
        """A model centres its terms by the weights, and the fit did not."""
        coefficients = fit.coefficients.copy()
        coefficients[0] += level - np.average(fit(x), axis=0, weights=sample.weights)
        return replace(fit, coefficients=coefficients)

    return assemble(training.basis_table, features, linear_terms, sample, recentred)
