import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.linear_model import LogisticRegression

from varsure.fitting.bases import BasisTable, training_design
from varsure.fitting.laplace import Quadratic
from varsure.fitting.newton import Fit, Sample, fit_penalised, information_matrix
from varsure.fitting.sparsity import LOCATIONS, LOG_SCALES, SparsityPrior
from varsure.likelihoods import Binary, Gaussian, Multiclass


def sample_of(likelihood, y):
    return Sample(np.arange(len(y)), y, likelihood.targets(y), np.ones(len(y)))


def regression(columns):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, columns)), rng.normal(size=30)
    likelihood = Gaussian(0.0, 1.0, 0.3)
    quadratic = Quadratic(Fit.at_origin(likelihood, columns), x, sample_of(likelihood, y))
    return x, y, rng.lognormal(-2, 1, (columns, 1)), quadratic


@pytest.mark.parametrize("columns", [8, 80], ids=["long", "wide"])
def test_the_posterior_is_gpflows_with_a_linear_kernel(columns):
    gpflow = pytest.importorskip("gpflow")
    x, y, variances, quadratic = regression(columns)
    oracle = gpflow.models.GPR((x, y[:, None]), gpflow.kernels.Linear(variances[:, 0]), None, 0.3)
    # At the unit vectors a linear process's values are its coefficients.
    mean, variance = oracle.predict_f(np.eye(columns))
    ours, removed = quadratic.solve(variances)
    np.testing.assert_allclose(ours, mean, atol=1e-7)
    np.testing.assert_allclose(variances * (1 - removed), variance, atol=1e-7)


def test_the_joint_basis_spans_gpflows_squared_exponential_kernel(tools):
    gpflow = pytest.importorskip("gpflow")
    table = tools.clinic(400)[0][["age", "sodium"]]
    (basis,) = BasisTable(table).joint({0: 2.0, 1: 1.0}, np.ones(400), 60, 0)
    kernel = gpflow.kernels.SquaredExponential(lengthscales=basis.terms[0].widths)
    centring = np.eye(400) - 1 / 400
    exact = centring @ kernel(table.to_numpy()).numpy() @ centring
    ours = basis.training @ basis.training.T * np.trace(exact) / 400
    assert np.linalg.norm(ours - exact) < 0.02 * np.linalg.norm(exact)


@pytest.mark.parametrize("columns", [8, 80], ids=["long", "wide"])
def test_left_out_predictions_are_those_of_refitting(columns):
    x, y, variances, quadratic = regression(columns)
    left_out = quadratic.left_out(x @ quadratic.solve(variances)[0])
    for row in range(3):
        rest = np.arange(30) != row
        matrix = x[rest].T @ x[rest] + np.diag(0.3 / variances[:, 0])
        assert left_out[row] == pytest.approx(x[row] @ np.linalg.solve(matrix, x[rest].T @ y[rest]))


def test_a_wide_solve_serves_several_predictors():
    rng = np.random.default_rng(0)
    x, likelihood = rng.normal(size=(12, 40)), Multiclass(3, 0)
    sample, variances = sample_of(likelihood, np.arange(12) % 3), rng.lognormal(size=(40, 2))
    fit = Fit(likelihood, rng.normal(0, 0.1, (40, 2)))
    score, information = sample.derivatives(likelihood, fit(x))
    matrix = sum(np.kron(np.outer(row, row), own) for row, own in zip(x, information, strict=True))
    np.testing.assert_allclose(information_matrix(x, information), matrix, atol=1e-12)
    gradient = (x.T @ score).ravel() + matrix @ fit.coefficients.ravel()
    expected = np.linalg.solve(matrix + np.diag(1 / variances.ravel()), gradient)
    np.testing.assert_allclose(
        Quadratic(fit, x, sample).solve(variances)[0].ravel(), expected, 1e-5
    )


def test_newtons_method_finds_scikit_learns_logistic_ridge(tools):
    table, score = tools.clinic(200)
    y = tools.outcome("binary", score)[0]
    x = training_design(BasisTable(table).linear_terms, np.arange(200))
    fit = fit_penalised(Fit.at_origin(Binary(), x.shape[1]), x, sample_of(Binary(), y), 0.3, 1e-9)
    oracle = LogisticRegression(C=0.3, tol=1e-10).fit(x[:, 1:], y)
    assert fit.coefficients[:, 0] == pytest.approx([*oracle.intercept_, *oracle.coef_[0]], abs=1e-4)


@pytest.mark.parametrize("estimate", [0.05, 0.3, 1.0])
def test_the_matched_variance_gives_the_horseshoes_posterior_mean(estimate):
    prior, precision = SparsityPrior.of([1], ["linear"], [1.0]), 100.0
    one = SparsityPrior(prior.starts, prior.parts, prior.candidates[[12]])
    variance = one.variances(np.array([precision]), np.array([estimate * precision]))[0]

    def weight(log_scale):
        scale = np.exp(log_scale)
        evidence = stats.norm.pdf(estimate, 0, np.sqrt(scale**2 + 1 / precision))
        return evidence * stats.halfcauchy.pdf(scale, 0, np.exp(LOCATIONS[12])) * scale

    ends = -15, LOG_SCALES[-1]
    kept = integrate.quad(lambda s: weight(s) / (1 + np.exp(-2 * s) / precision), *ends)[0]
    expected = kept / integrate.quad(weight, *ends)[0]
    assert variance / (variance + 1 / precision) == pytest.approx(expected, rel=0.03)
