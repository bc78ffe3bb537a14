import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from varsure import InputError, likelihoods
from varsure.likelihoods import (
    Binary,
    Count,
    Forecast,
    Gaussian,
    Multiclass,
    Ordinal,
    Positive,
    Survival,
)

ROWS = 120


def examples():
    rng = np.random.default_rng(0)
    classes, amounts = rng.integers(4, size=ROWS), 50 * rng.gamma(2, size=ROWS)
    counts, some = rng.negative_binomial(2, 0.4, ROWS), amounts * (classes > 0)
    follow_up = np.column_stack([amounts, rng.integers(3, size=ROWS)])
    return {
        "binary": (Binary.of(classes > 1), classes > 1),
        "gaussian": (Gaussian.of(amounts), amounts),
        "multiclass": (Multiclass.of(classes, 4), classes),
        "ordinal": (Ordinal.of(classes, 4), classes),
        "count": (Count.of(counts), counts),
        "positive": (Positive.of(amounts), amounts),
        "zeros": (Positive.of(some), some),
        "survival": (Survival.of(follow_up, 100), follow_up),
        "varying": (Survival.of(follow_up, 100).flexible(), follow_up),
    }


EXAMPLES = examples()
every_kind = pytest.mark.parametrize("kind", EXAMPLES)
seeds = given(st.integers(0, 10**6))
quick = settings(max_examples=5, deadline=None, derandomize=True)


def somewhere(likelihood, seed=0):
    noise = np.random.default_rng(seed).normal(size=(ROWS, likelihood.predictors))
    return likelihood.origin + likelihood.unit * noise


@every_kind
@quick
@seeds
def test_the_score_and_the_information_are_derivatives_of_the_loss(kind, seed):
    likelihood, y = EXAMPLES[kind]
    f, h = somewhere(likelihood, seed), 1e-5 * likelihood.unit
    targets = likelihood.targets(y)
    expected = likelihood.expected(targets, f)
    score, information = (
        likelihood.derivatives(t, f)[i] for i, t in enumerate((targets, expected))
    )
    for k, step in enumerate(h * np.eye(likelihood.predictors)):
        slope = (likelihood.loss(targets, f + step) - likelihood.loss(targets, f - step)) / (2 * h)
        np.testing.assert_allclose(-slope, score[:, k], atol=1e-6)
        up, down = (likelihood.derivatives(expected, f + s)[0] for s in (step, -step))
        np.testing.assert_allclose((down - up) / (2 * h), information[:, k], atol=1e-6)


@every_kind
def test_a_model_is_the_best_fit_to_the_targets_that_it_expects(kind):
    likelihood, y = EXAMPLES[kind]
    f = somewhere(likelihood)
    expected = likelihood.expected(likelihood.targets(y), f)
    np.testing.assert_allclose(likelihood.derivatives(expected, f)[0], 0, atol=1e-10)


@pytest.mark.parametrize("kind", [k for k in EXAMPLES if k not in ("positive", "zeros")])
def test_the_loss_is_minus_the_log_density_up_to_a_constant(kind):
    likelihood, y = EXAMPLES[kind]
    first, second = (
        likelihood.loss(likelihood.targets(y), f) + Forecast.of(likelihood, f).log_density(y)
        for f in (somewhere(likelihood, 1), somewhere(likelihood, 2))
    )
    np.testing.assert_allclose(first, second, atol=1e-8)


@every_kind
def test_json_gives_the_same_likelihood_back(kind):
    likelihood = EXAMPLES[kind][0]
    restored = likelihoods.from_json(json.loads(json.dumps(likelihood.to_json())))
    f = somewhere(likelihood)
    np.testing.assert_array_equal(restored.parameters(f), likelihood.parameters(f))


@every_kind
def test_missing_values_are_averaged_over_as_by_monte_carlo(kind):
    likelihood = EXAMPLES[kind][0]
    mean, size = somewhere(likelihood)[:1], likelihood.predictors
    covariance = likelihood.unit**2 * (0.2 * np.eye(size) + 0.2)
    draws = np.random.default_rng(0).multivariate_normal(mean[0], covariance, 100_000)
    each, mixed = Forecast.of(likelihood, draws), Forecast.of(likelihood, mean, covariance[None])
    np.testing.assert_allclose(mixed.value[0], each.value.mean(axis=0), rtol=0.02)
    if likelihood.has_dispersion:
        total = each.uncertainty.mean() + each.value.var()
        assert mixed.uncertainty[0] == pytest.approx(total, rel=0.04)


def test_the_interval_of_a_risk_is_the_normal_one_on_the_logit_scale():
    forecast = Forecast.of(Binary(), np.array([[0.5]]), None, 4.0)
    assert np.ravel(forecast.interval(0.9)) == pytest.approx(
        special.expit(stats.norm(0.5, 2).interval(0.9))
    )


def test_counts_agree_with_scipy():
    likelihood, y = EXAMPLES["count"]
    forecast = Forecast.of(likelihood, somewhere(likelihood))
    size = 1 / likelihood.dispersion
    oracle = stats.nbinom(size, size / (size + forecast.value))
    np.testing.assert_allclose(forecast.log_density(y), oracle.logpmf(y))
    np.testing.assert_allclose(forecast.uncertainty, oracle.var())
    assert (oracle.cdf(forecast.quantile(0.9)) >= 0.9).all()
    sizes = np.geomspace(0.3, 10, 500)[:, None]
    best = stats.nbinom(sizes, sizes / (sizes + y.mean())).logpmf(y).sum(axis=1).argmax()
    assert size == pytest.approx(sizes[best, 0], rel=0.02)


def test_an_amounts_density_mean_and_quantiles_belong_to_one_distribution():
    likelihood = EXAMPLES["zeros"][0]
    forecast = Forecast.of(likelihood, somewhere(likelihood)[:1])

    def density(y):
        return np.exp(forecast.log_density(np.array([y])))[0]

    top = forecast.quantile(0.9)[0]
    assert density(0) + integrate.quad(density, 0, top)[0] == pytest.approx(0.9)
    mean = integrate.quad(lambda y: y * density(y), 0, 50 * top)[0]
    assert mean == pytest.approx(forecast.value[0])
    assert forecast.quantile(0.05) == 0


def test_the_gamma_shape_is_scipys():
    likelihood, y = EXAMPLES["positive"]
    assert likelihood.shape == pytest.approx(stats.gamma.fit(y, floc=0)[0], rel=0.015)


@pytest.mark.parametrize(("kind", "y"), [(Count, [1, 2.5]), (Count, [-1, 2]), (Positive, [-1, 2])])
def test_an_impossible_outcome_is_refused(kind, y):
    with pytest.raises(InputError):
        kind.of(np.array(y))


def test_cut_points_converge_to_those_of_a_general_optimiser():
    likelihood, y = EXAMPLES["ordinal"]
    f, targets = somewhere(likelihood), likelihood.targets(y)

    def loss(ends):
        return replace(likelihood, cuts=[ends[0], -ends.sum(), ends[1]]).loss(targets, f).sum()

    best = optimize.minimize(loss, [-1.0, 1.0], method="Nelder-Mead").x
    for _ in range(8):
        likelihood = likelihood.aligned(targets, f, np.ones(ROWS))
    assert likelihood.cuts == pytest.approx([best[0], -best.sum(), best[1]], abs=0.005)


def test_incidence_solves_the_forward_equations():
    likelihood = EXAMPLES["varying"][0]
    parameters = likelihood.parameters(somewhere(likelihood)[:1])
    hazards = parameters.reshape(2, -1)

    def flow(time, state):
        rates = hazards[:, np.searchsorted(likelihood.edges[1:-1], time)]
        return (1 - state.sum()) * rates

    times = [30.0, 100.0, 500.0]
    solved = integrate.solve_ivp(flow, (0, 500), [0, 0], t_eval=times, rtol=1e-9, atol=1e-11).y
    risks = [replace(likelihood, cause=cause).risk(parameters, times)[0] for cause in (1, 2)]
    np.testing.assert_allclose(risks, solved, atol=1e-6)


@pytest.mark.parametrize("recorded", [lambda t: t, np.ceil], ids=["exactly", "in whole years"])
def test_without_features_the_risk_is_kaplan_meiers(recorded):
    rng = np.random.default_rng(0)
    death, leaving = recorded(3 * rng.weibull(1.5, 3000)), recorded(rng.exponential(8, 3000))
    time, died = np.minimum(death, leaving), death <= leaving
    curve = stats.ecdf(stats.CensoredData.right_censored(time, ~died)).cdf
    likelihood = Survival.of(np.column_stack([time, died]), horizon=3)
    risk = Forecast.of(likelihood, np.zeros((1, 1))).value[0]
    assert risk == pytest.approx(curve.evaluate(3), abs=0.012)


def test_vanishing_and_overwhelming_hazards_give_risks_from_zero_to_one():
    likelihood = EXAMPLES["survival"][0]
    f = np.linspace([-90, -90], [60, 0], 500)
    for from_missing in (None, np.tile(25 * np.eye(2), (500, 1, 1))):
        risks = likelihood.risk(Forecast.of(likelihood, f, from_missing).parameters, [1, 100, 500])
        assert risks.min() >= 0 and risks.max() <= 1 and (risks[-1] > 0.999).all()


def test_averaging_over_many_incomplete_rows_takes_little_memory_and_changes_no_row():
    likelihood = EXAMPLES["survival"][0]
    f = np.tile(somewhere(likelihood), (200, 1))
    from_missing = np.tile(np.eye(2), (len(f), 1, 1))
    tracemalloc.start()
    many = Forecast.of(likelihood, f, from_missing).parameters
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    np.testing.assert_allclose(
        many[-1:], Forecast.of(likelihood, f[-1:], from_missing[:1]).parameters
    )
