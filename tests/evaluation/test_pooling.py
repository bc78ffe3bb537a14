"""The average site's figures are from metafor 3.8.1, by rma(test="adhoc")."""

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import norm

from varsure.evaluation.pooling import next_site, random_effects, stand_apart
from varsure.evaluation.sites import Score, Site, site_tables

ESTIMATES = np.array([1.8, 2.3, 0.9, 1.05, 1.4, 1.6])
VARIANCES = np.array([0.03, 0.05, 0.12, 0.04, 0.02, 0.2])


def test_sites_that_differ_are_pooled_as_by_metafor():
    fit = random_effects(ESTIMATES, VARIANCES)
    expected = [1.52397499, 0.97899056, 2.06895941, 0.20500975]
    assert [fit.mean, *fit.interval(), fit.between] == pytest.approx(expected)


def test_sites_that_look_alike_leave_room_for_the_spread_that_they_could_hide():
    fit = random_effects(1 + (ESTIMATES - 1.5) / 6, VARIANCES)
    assert [fit.mean, *fit.interval()] == pytest.approx([1.006176471, 0.790204398, 1.222148544])
    assert fit.between == 0 and fit.unseen == pytest.approx(0.024943373)  # metafor's se.tau2


def test_the_next_sites_interval_is_that_of_the_posterior():
    # R's integrate over the mean and τ, of prod(dnorm(y, mean, sqrt(v + τ^2))) * dt(τ / 0.5, 3)
    assert next_site(ESTIMATES[:4], VARIANCES[:4]) == pytest.approx([-0.10084, 3.15416], abs=1e-4)


@pytest.mark.parametrize("sites", [4, 10])
@pytest.mark.parametrize("tau", [0.1, 0.3, 0.7])
def test_the_interval_holds_nine_new_sites_in_ten(sites, tau):
    rng = np.random.default_rng(0)
    variances = 0.04 * np.exp(rng.uniform(-1, 1, (300, sites)))
    ends = [next_site(rng.normal(0, np.sqrt(v + tau**2)), v) for v in variances]
    assert np.diff(norm.cdf(ends, 0, tau)).mean() > 0.9


def pooled(**by_metric):
    """pooled.csv, from each metric's value, estimate and variance at each site."""
    sites = [
        Site(name=str(k), scores=dict(zip(by_metric, scores, strict=True)))
        for k, scores in enumerate(zip(*by_metric.values(), strict=True))
    ]
    return site_tables({"equation": sites})[1].set_index("metric")


def scores(values, error, link=float):
    return [Score(value=value, estimate=link(value), variance=error**2) for value in values]


def test_four_good_sites_promise_more_than_a_guess():
    row = pooled(auc_roc=scores([0.76, 0.8, 0.84, 0.88], 0.2, logit)).iloc[0]
    assert 0.55 < row.next_low < 0.76 and 0.88 < row.next_high < 0.95


def test_a_new_site_is_never_surer_than_the_average_one():
    row = pooled(calibration_slope=scores([0.9, 1, 1.1], 1)).iloc[0]
    assert row.next_low <= row.low and row.high <= row.next_high


def test_the_prior_follows_the_unit_of_a_number():
    def ends(unit):
        rmse = scores(unit * np.array([1, 1.1, 1.2, 0.9]), 0.1, np.log)
        table = pooled(rmse=rmse, calibration_intercept=scores(unit * ESTIMATES[:4], unit / 10))
        return table[["next_low", "next_high"]].to_numpy() / unit

    np.testing.assert_allclose(ends(1000), ends(0.001), rtol=1e-6)


@pytest.mark.parametrize("sites", [1, 2])
def test_under_three_sites_say_nothing_of_the_next(sites):
    fit = random_effects(ESTIMATES[:sites], VARIANCES[:sites])
    assert np.isnan(next_site(ESTIMATES[:sites], VARIANCES[:sites])).all()
    assert np.isfinite(fit.interval()).all()


def test_only_a_site_unlike_the_rest_stands_apart():
    assert not stand_apart(ESTIMATES, VARIANCES).any()
    assert stand_apart(np.r_[ESTIMATES, 5], np.r_[VARIANCES, 0.05]).tolist() == [0] * 6 + [1]
