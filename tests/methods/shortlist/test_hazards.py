import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import proportional_hazard_test

from varsure.likelihoods import Survival
from varsure.methods.shortlist.hazards import proportional_hazards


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


def test_the_check_of_proportional_hazards_agrees_with_lifelines(fading):
    table, y, fit = fading
    lines = fit.training.basis_table.linear_terms
    ours = proportional_hazards(fit.training, fit.equation.likelihood, lines).set_index("feature")
    frame = table.assign(time=y[:, 0], event=y[:, 1])
    theirs = proportional_hazard_test(CoxPHFitter().fit(frame, "time", "event"), frame, "rank")
    assert ours.statistic["early"] == pytest.approx(theirs.summary.test_statistic["early"], rel=0.2)
    assert ours.trend["early"] == "fades"
    assert ours.p_value["early"] < 1e-6 < 0.01 < ours.p_value["steady"]


@pytest.mark.parametrize("seed", range(4))
def test_three_events_are_too_few_to_say(tools, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(60, 8))).add_prefix("x")
    y = np.column_stack([rng.exponential(size=60), np.arange(60) < 3])
    fit = tools.quick_fit(table, y, Survival.of(y, np.median(y[:3, 0])))
    assert (fit.too_few, fit.shortlist.features) == (True, ())
