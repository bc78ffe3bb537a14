import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from varsure.core.follow_up import FollowUp
from varsure.evaluation.scoring import scorer
from varsure.evaluation.scoring.concordance import c_index
from varsure.outcomes.censoring import incidence, pseudo_values
from varsure.outcomes.survival import Survival

STORED = json.loads((Path(__file__).parent / "survival_scores.json").read_bytes())["cases"]
AT = [(name, at) for name, case in STORED.items() for at in case["at"]]


def scores(time, event, risk, horizon, **further):
    outcome = Survival(("0", "1", "2")[: int(event.max()) + 1], horizons=(horizon,), threshold=0.3)
    columns = {"time": time, "y": event, "prediction": risk, "uncertainty": risk, **further}
    cases = outcome.cases_in(pd.DataFrame(columns))
    return {
        name: score(np.ones((1, len(time))))[0]
        for name, score in scorer(outcome, cases).scores().items()
    }


def arrays(name):
    return (np.array(STORED[name][key]) for key in ("time", "event", "risk"))


@pytest.mark.parametrize(("name", "at"), AT)
def test_scores_agree_with_rs_survival(name, at):
    (time, event, risk), r = arrays(name), at["r"]
    ours = scores(time, event, risk, at["horizon"])
    assert event.max() > 1 or ours["c_index"] == pytest.approx(r["uno_c"])
    assert ours["observed_to_expected"] == pytest.approx(r["aalen_johansen"] / risk.mean())
    assert ours["auc_roc"] == pytest.approx(r["auc_from_rttright"])
    assert ours["brier"] == pytest.approx(r["brier_from_rttright"])
    observed = incidence(time, event, np.ones(len(time)), 1, np.array([at["horizon"]]))
    assert observed == pytest.approx(r["aalen_johansen"])


def test_without_ties_scores_agree_with_scikit_survival():
    at = next(at for at in STORED["single_untied"]["at"] if at["horizon"] % 0.5)
    ours, theirs = scores(*arrays("single_untied"), at["horizon"]), at["scikit_survival"]
    assert [ours["c_index"], ours["auc_roc"], ours["brier"]] == pytest.approx(
        [theirs["uno_c"], theirs["auc"], theirs["brier"]]
    )


def test_a_weight_counts_as_that_many_copies_of_its_row():
    time, event, risk = arrays("competing")
    copies = np.random.default_rng(0).integers(1, 4, len(time))
    weighted = scores(time, event, risk, 10.0, own_weight=copies.astype(float))
    repeated = scores(*(each.repeat(copies) for each in (time, event, risk)), 10.0)
    for name in ("c_index", "auc_roc", "brier", "observed_to_expected"):
        assert weighted[name] == pytest.approx(repeated[name])


def test_without_censoring_each_draw_of_c_is_a_count_of_pairs():
    rng = np.random.default_rng(1)
    time, risk = rng.integers(20, size=(2, 70)).astype(float)
    draws = rng.poisson(size=(5, 70)).astype(float)
    pairs = (time[:, None] < time) & (time[:, None] <= 12)
    agree = pairs * ((risk[:, None] > risk) + 0.5 * (risk[:, None] == risk))
    expected = [(draw @ agree @ draw) / (draw @ pairs @ draw) for draw in draws]
    np.testing.assert_allclose(
        c_index(time, np.ones(70), np.ones(70), risk, 1, 12)(draws), expected
    )


def test_censoring_does_not_bias_the_scores_of_true_risks():
    rng = np.random.default_rng(2)
    rate = np.exp(rng.normal(size=40_000))
    first, other, gone = rng.exponential(size=(3, len(rate))) / [
        rate,
        0 * rate + 0.7,
        0 * rate + 0.8,
    ]
    risk = rate / (rate + 0.7) * -np.expm1(-(rate + 0.7))
    time, event = np.minimum(first, other), 1 + (other < first)
    whole = scores(time, event, risk, 1.0)
    censored = scores(np.minimum(time, gone), event * (time < gone), risk, 1.0)
    for name in (
        "auc_roc",
        "brier",
        "observed_to_expected",
        "sensitivity",
        "c_index",
        "net_benefit",
    ):
        assert censored[name] == pytest.approx(whole[name], abs=0.01)


def scored(time, event, risk, horizon):
    outcome = Survival(("0", "1", "2")[: int(event.max()) + 1], horizons=(horizon,))
    columns = {"time": time, "y": event, "prediction": risk, "uncertainty": risk}
    return scorer(outcome, outcome.cases_in(pd.DataFrame(columns)))


def test_the_slope_and_its_error_are_those_of_rs_coxph_ended_at_the_horizon():
    """coxph(Surv(pmin(time, 10), event & time <= 10) ~ log(-log(1 - risk)), ties="breslow",
    robust=TRUE), in survival 3.5.3."""
    slope = scored(*arrays("single"), 10.0).scores()["calibration_slope"]
    value, *each_left_out = slope(np.vstack([np.ones(60), 1 - np.eye(60)]))
    assert value == pytest.approx(0.61647884)
    assert np.linalg.norm(each_left_out - value) == pytest.approx(0.27849931)


def test_pseudo_values_are_each_rows_influence_on_the_incidence():
    (time, event, _), at = arrays("competing"), np.array([10.0])
    weights = np.random.default_rng(0).uniform(0.5, 2, len(time))
    whole = incidence(time, event, weights, 1, at)
    nudged = np.ravel(
        [incidence(time, event, w, 1, at) for w in weights + 1e-7 * np.eye(len(time))]
    )
    expected = whole + weights.sum() * (nudged - whole) / 1e-7
    assert pseudo_values(time, event, weights, 1, 10.0) == pytest.approx(expected, abs=1e-5)


def test_a_patient_with_a_competing_event_stays_a_comparison_for_later_events():
    rng = np.random.default_rng(3)
    time, risk, event = rng.integers(1, 20, 80), rng.integers(9, size=80), rng.integers(1, 3, 80)
    is_case, draws = (event == 1) & (time <= 12), rng.poisson(size=(5, 80)).astype(float)
    pairs = is_case[:, None] & ((time[:, None] < time) | (event == 2))
    agree = pairs * ((risk[:, None] > risk) + 0.5 * (risk[:, None] == risk))
    expected = [(draw @ agree @ draw) / (draw @ pairs @ draw) for draw in draws]
    np.testing.assert_allclose(c_index(time, event, np.ones(80), risk, 1, 12)(draws), expected)


def test_with_competing_events_the_slope_and_intercept_undo_a_distortion():
    rng = np.random.default_rng(4)
    x = rng.normal(-1.5, 0.7, 20_000)
    is_case, gone = rng.random(len(x)) < -np.expm1(-np.exp(x)), rng.uniform(0, 3, len(x))
    time = np.where(is_case, rng.random(len(x)), rng.exponential(size=len(x)))
    observed = np.minimum(time, gone), np.where(is_case, 1, 2) * (time < gone)
    steep, high = (scores(*observed, -np.expm1(-np.exp(z)), 1.0) for z in (2 * x + 1.5, x + 0.4))
    assert steep["calibration_slope"] == pytest.approx(0.5, abs=0.04)
    assert high["calibration_intercept"] == pytest.approx(-0.4, abs=0.04)


def test_a_bin_whose_survivors_are_censored_early_shows_its_own_incidence():
    time = np.r_[1:8, 8.5, 8.5, np.full(20, 30.0)]
    event, risk = (time < 8).astype(int), np.where(time < 30, 0.85, 0.15)
    *_, (_, _, happened) = scored(time, event, risk, 10.0).calibration_bins()
    assert happened.mean() == pytest.approx(7 / 9)


def test_rileys_sample_size_does_not_grow_as_the_horizon_shortens():
    rng = np.random.default_rng(5)
    rate = np.exp(0.5 * rng.normal(size=3000))
    time, gone = rng.exponential(1 / rate), rng.uniform(0, 2, 3000)
    y = np.column_stack([np.minimum(time, gone), time < gone])
    sizes = [
        scored(*y.T, -np.expm1(-rate * at), at).sample_size(y, 20, None) for at in (1.0, 0.3, 0.05)
    ]
    time, cause = FollowUp.of(y)
    cox = PHReg(time, np.log(rate)[:, None], cause)
    r2 = -np.expm1(2 * (cox.loglike(np.zeros(1)) - cox.loglike(np.ones(1))) / 3000)
    assert [size.r2 for size in sizes] == pytest.approx([r2] * 3)
    assert len({size.needed["shrinkage"] for size in sizes}) == 1


@pytest.mark.parametrize("causes", [1, 2])
def test_risks_that_order_the_events_perfectly_have_no_slope(causes):
    time = np.arange(1.0, 41)
    event = np.where(time < 20, 1, np.where(time > 38, causes, 0))
    found = scores(time, event, 1 - time / 41, 19.5)
    assert np.isnan(found["calibration_slope"]) and found["auc_roc"] == found["c_index"] == 1
