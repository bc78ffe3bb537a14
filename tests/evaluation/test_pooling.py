"""The expected figures are from metafor 3.8.1: rma(test="adhoc"), and predict(pi.type="riley")."""

import numpy as np
import pytest
from scipy.stats import norm

from varsure.evaluation.pooling import random_effects, stand_apart

ESTIMATES = np.array([1.8, 2.3, 0.9, 1.05, 1.4, 1.6])
VARIANCES = np.array([0.03, 0.05, 0.12, 0.04, 0.02, 0.2])


def test_sites_that_differ_are_pooled_as_by_metafor():
    fit = random_effects(ESTIMATES, VARIANCES)
    expected = [1.52397499, 0.97899056, 2.06895941, 0.13587119, 2.91207879, 0.20500975]
    assert [fit.mean, *fit.interval(), *fit.next_site(), fit.between] == pytest.approx(expected)


def test_sites_that_look_alike_leave_room_for_the_spread_that_they_could_hide():
    fit = random_effects(1 + (ESTIMATES - 1.5) / 6, VARIANCES)
    assert [fit.mean, *fit.interval()] == pytest.approx([1.006176471, 0.790204398, 1.222148544])
    assert fit.between == 0 and fit.unseen == pytest.approx(0.024943373)  # metafor's se.tau2
    assert fit.next_site()[0] < 0.772908423


@pytest.mark.parametrize("between", [0.3, 2])
def test_the_interval_holds_nine_new_sites_in_ten(between):
    rng = np.random.default_rng(0)
    variances = np.exp(rng.uniform(-1, 1, (200, 10)))
    fits = (random_effects(rng.normal(0, np.sqrt(v + between)), v) for v in variances)
    assert np.mean([np.diff(norm.cdf(fit.next_site(), 0, np.sqrt(between))) for fit in fits]) > 0.9


@pytest.mark.parametrize("sites", [1, 2])
def test_under_three_sites_say_nothing_of_the_next(sites):
    fit = random_effects(ESTIMATES[:sites], VARIANCES[:sites])
    assert np.isnan(fit.next_site()).all() and np.isfinite(fit.interval()).all()


def test_only_a_site_unlike_the_rest_stands_apart():
    assert not stand_apart(ESTIMATES, VARIANCES).any()
    assert stand_apart(np.r_[ESTIMATES, 5], np.r_[VARIANCES, 0.05]).tolist() == [0] * 6 + [1]
