"""A ridge and a lasso on every feature's line, for any likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from sklearn.linear_model import lasso_path

from varsure.core.errors import FitError
from varsure.equation.model import ShortModel
from varsure.fitting.assembling import assemble
from varsure.fitting.bases import Basis, training_design
from varsure.fitting.laplace import fit_ridge_posterior
from varsure.fitting.newton import Fit, Sample, fit_intercept, information_matrix
from varsure.fitting.training import Training
from varsure.likelihoods import Likelihood

__all__ = ["RIDGE_COLUMNS", "fit_lasso", "fit_ridge"]

RIDGE_COLUMNS = 2000
"""A model holds the covariance of its terms, so a ridge can have no more."""
FOLDS = 5
PENALTIES = 30
ENTRANTS = 50
"""The most columns that join the lasso's working set in one step."""
PATIENCE = 4


def fit_ridge(
    features: pd.DataFrame,
    y: np.ndarray,
    likelihood: Likelihood,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    seed: int = 0,
) -> ShortModel:
    """Its penalty is set by the evidence."""
    training = Training.of(features, y, likelihood, patients, weights, FOLDS, seed)
    lines, sample = training.basis_table.lines, training.sample
    if sum(line.width for line in lines) * likelihood.predictors > RIDGE_COLUMNS:
        raise FitError(f"A ridge takes at most {RIDGE_COLUMNS:,} coefficients. Use the lasso.")
    fit = fit_ridge_posterior(fit_intercept(likelihood, sample), lines, sample).fit
    return _model(training, lines, fit)


def fit_lasso(
    features: pd.DataFrame,
    y: np.ndarray,
    likelihood: Likelihood,
    *,
    patients: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    seed: int = 0,
) -> ShortModel:
    """Its penalty is the one with the least loss on left-out rows."""
    training = Training.of(features, y, likelihood, patients, weights, FOLDS, seed)
    lines, sample = training.basis_table.lines, training.sample
    x = training_design(lines, sample.rows)
    null = fit_intercept(likelihood, sample)
    score = sample.derivatives(null.likelihood, null(x[:, :1]))[0]
    largest = max(abs(x.T @ score).max() / sample.weights.sum(), 1e-12 / likelihood.unit)
    penalties = largest * np.geomspace(1, 1e-2 if x.shape[1] > len(x) else 1e-3, PENALTIES)

    paths = [
        lasso_fits(x[own], sample.take(own), likelihood, penalties) for own, _ in training.folds
    ]
    best, losses = list[tuple[Fit, np.ndarray]](), []
    for fit, *fits in zip(lasso_fits(x, sample, likelihood, penalties), *paths, strict=True):
        f, loss = fit(x), 0.0
        for own, (_, held) in zip(fits, training.folds, strict=True):
            f[held] = own(x[held])
            loss += sample.take(held).loss(own.likelihood, f[held])
        best.append((fit, f))
        losses.append(loss)
        if len(losses) > np.argmin(losses) + PATIENCE:
            break
    fit, left_out = best[np.argmin(losses)]
    owner = np.repeat(np.arange(len(lines)), [line.width for line in lines])
    used = np.unique(owner[fit.coefficients[1:].any(axis=1)])
    coefficients = fit.coefficients[[True, *np.isin(owner, used)]]
    likelihood = fit.likelihood.dispersed(sample.y, left_out, sample.weights)
    return _model(training, [lines[i] for i in used], Fit(likelihood, coefficients))


def lasso_fits(
    x: np.ndarray, sample: Sample, likelihood: Likelihood, penalties: np.ndarray
) -> Iterator[Fit]:
    """The minimum of the mean loss + penalty × Σ|β| at each penalty, by proximal Newton steps."""
    fit = Fit.at_origin(likelihood, x.shape[1])
    null = fit_intercept(likelihood, sample)
    fit.coefficients[0] = null.coefficients[0]
    fit = replace(fit, likelihood=null.likelihood)
    for penalty in penalties * sample.weights.sum():

        def objective(trial: Fit, penalty: float = penalty) -> float:
            with np.errstate(over="ignore", invalid="ignore"):
                loss = sample.loss(trial.likelihood, trial(x))
            return loss + penalty * abs(trial.coefficients[1:]).sum()

        for _ in range(30):
            before, step = objective(fit), _proximal_step(fit, x, sample, penalty)
            trials = (replace(fit, coefficients=fit.coefficients + step / 2**i) for i in range(20))
            fit = next((t for t in trials if objective(t) <= before), fit).aligned(x, sample)
            if before - objective(fit) < 1e-3:
                break
        yield fit


def _proximal_step(fit: Fit, x: np.ndarray, sample: Sample, penalty: float) -> np.ndarray:
    """To the lasso of the loss's quadratic expansion, on the columns that are or would be in."""
    score, information = sample.derivatives(fit.likelihood, fit(x))
    slope, predictors = x.T @ score, score.shape[1]
    urge = abs(slope).max(axis=1)
    working = fit.coefficients.any(axis=1)
    entrants = np.argsort(np.where(working, 0, -urge))[:ENTRANTS]
    working[entrants[urge[entrants] > penalty]] = working[0] = True
    current = fit.coefficients[working].ravel()
    matrix = information_matrix(x[:, working], information)
    matrix += np.diag(1e-8 * np.diag(matrix) + 1e-8 / fit.likelihood.unit**2)
    # With the intercepts first, the rest of the Cholesky factor has them profiled out.
    root = cholesky(matrix)
    response = solve_triangular(root, slope[working].ravel(), trans="T") + root @ current
    rest, goal = slice(predictors, None), current.copy()
    if size := len(current) - predictors:
        goal[rest] = lasso_path(
            root[rest, rest],
            response[rest],
            alphas=[penalty / size],
            coef_init=goal[rest].copy(),
            tol=1e-6,
            max_iter=20_000,
        )[1][:, 0]
    left = response[:predictors] - root[:predictors, rest] @ goal[rest]
    goal[:predictors] = solve_triangular(root[:predictors, :predictors], left)
    step = np.zeros_like(fit.coefficients)
    step[working] = (goal - current).reshape(-1, predictors)
    return step


def _model(training: Training, lines: Sequence[Basis], fit: Fit) -> ShortModel:
    features = [line.features[0] for line in lines]
    sample = training.sample
    level = np.average(fit(training_design(lines, sample.rows)), axis=0, weights=sample.weights)

    def recentred(x: np.ndarray) -> Fit:
        """A model centres its terms by the weights, and the fit did not."""
        coefficients = fit.coefficients.copy()
        coefficients[0] += level - np.average(fit(x), axis=0, weights=sample.weights)
        return replace(fit, coefficients=coefficients)

    return assemble(training.basis_table, features, lines, sample, recentred)
