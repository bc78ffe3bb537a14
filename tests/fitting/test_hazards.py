import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from support.follow_up import tied_causes
from varsure.fitting.assembling import project
from varsure.fitting.hazards import proportional_hazards
from varsure.fitting.training import Training
from varsure.likelihoods import Survival


@pytest.fixture(scope="module")
def fading(tools):
    """One log hazard ratio is 1 up to the horizon and 0 after it. The other is always 0.5."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1200, 2)), columns=["early", "steady"])
    first, later = rng.exponential(
        5 / np.exp([table.early, 0 * table.early] + 0.5 * table.steady.to_numpy())
    )
    time = np.where(first < 1, first, 1 + later)
    y = np.column_stack([np.minimum(time, 10), time < 10])
    return table, y, tools.quick_fit(table, y, Survival.of(y, 1.0))


def test_an_effect_that_fades_after_the_horizon_keeps_its_strength_before_it(fading):
    table, y, fit = fading
    risk = fit.equation.predict(table).value.clip(0, 1 - 1e-9)
    cut = pd.DataFrame({"time": y[:, 0].clip(0, 1), "event": y[:, 0] < 1})
    cut["score"] = np.log(-np.log1p(-risk))
    assert 0.9 < CoxPHFitter().fit(cut, "time", "event").params_.iloc[0] < 1.25
    assert risk.mean() == pytest.approx(cut.event.mean(), abs=0.02)


def checked(table, y, cause=1, products=(), sites=None):
    likelihood = Survival.of(y, 10.0, cause)
    training = Training.of(table, y, likelihood, None, None, 2, 0, sites)
    terms = training.basis_table
    bases = [*terms.linear_terms, *terms.bases("product", products)]
    model = project(terms, range(table.shape[1]), bases, likelihood, training.sample)
    return proportional_hazards(model, table, training.sample, cause).set_index("feature")


def test_the_check_of_proportional_hazards_is_cox_zphs():
    ours = checked(*tied_causes()[:2])
    # cox.zph(coxph(Surv(time, cause == 1) ~ a + b + ward)), in survival 3.5.3
    assert ours.df.to_dict() == {"a": 1, "b": 1, "ward": 2, "GLOBAL": 4}
    np.testing.assert_allclose(ours.statistic, [5.161212, 1.955438, 5.292832, 11.413547], 1e-4)
    np.testing.assert_allclose(ours.p_value, [0.0230968, 0.162002, 0.0709049, 0.0222891], 1e-4)


def test_another_cause_is_checked_within_sites_as_by_cox_zph():
    table, y, site, _ = tied_causes()
    # cox.zph(coxph(Surv(time, cause == 2) ~ a + b + ward + factor(site)))
    expected = [1.0921174, 7.0641878, 0.3704116]
    np.testing.assert_allclose(checked(table, y, 2, sites=site).statistic[:3], expected, 1e-4)


def test_a_product_has_its_own_test_and_counts_in_the_global_one():
    ours = checked(*tied_causes()[:2], products=[(0, 1)])
    # cox.zph(coxph(Surv(time, cause == 1) ~ a + b + ward + a:b)). Centring leaves this one alone.
    assert ours.statistic["GLOBAL"] == pytest.approx(13.035708, 1e-4) and ours.df["a * b"] == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_that_ends_is_said_to_fade_whichever_its_sign(fading, sign):
    ours = checked(sign * fading[0], fading[1])
    assert ours.trend["early"] == "fades"
    assert ours.p_value["early"] < 1e-6 < 0.01 < ours.p_value["steady"]


def test_nothing_is_tested_without_complete_cases_or_with_one_time_of_event():
    table, y, *_ = tied_causes()
    assert checked(table.assign(b=table.b.where(table.a.isna())), y).empty
    assert checked(table, np.c_[np.where(y[:, 1] == 1, 3, y[:, 0]), y[:, 1]]).empty


@pytest.mark.parametrize("seed", range(4))
def test_three_events_are_too_few_to_say(tools, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(60, 8))).add_prefix("x")
    y = np.column_stack([rng.exponential(size=60), np.arange(60) < 3])
    fit = tools.quick_fit(table, y, Survival.of(y, np.median(y[:3, 0])))
    assert (fit.too_few, fit.shortlist.features) == (True, ())
