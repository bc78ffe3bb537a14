"""Deciding at the user's threshold, and promises that mean something."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binom, norm

from varsure import likelihoods
from varsure.core.errors import InputError
from varsure.decisions.promises import calibrate
from varsure.decisions.recorded import referral_of
from varsure.decisions.referral_settings import ReferralSettings
from varsure.outcomes import outcome_of, outcome_with
from varsure.outcomes.amounts import Count, Positive
from varsure.outcomes.cases import Prediction

BINARY = outcome_with(("no", "yes"))


def said(risk):
    return Prediction(risk, risk * (1 - risk), None)


def rule_for(y, prediction, outcome=BINARY, patients=None, **settings):
    patients = np.arange(len(y)) if patients is None else patients
    return calibrate(y, prediction, patients, outcome, ReferralSettings(**settings), 0)


def draw(rng, rows, centre):
    risk = expit(centre + 1.5 * rng.normal(size=rows))
    return (rng.uniform(size=rows) < risk).astype(int), risk


def test_those_are_referred_whose_interval_holds_the_threshold_and_not_those_near_a_half():
    y, risk = draw(np.random.default_rng(0), 500, -2)
    rule = rule_for(y, said(risk), threshold=0.2)
    score, sd = logit([[0.5], [0.22], [0.22], [0.05]]), np.array([0.1, 0.1, 0.01, 2])
    forecast = likelihoods.Forecast.of(
        likelihoods.Binary.of(y), score, None, sd[:, None, None] ** 2
    )
    decision = rule.decide(Prediction.of(forecast, np.ones(1)))
    assert decision.referred.tolist() == [False, True, False, True]
    np.testing.assert_allclose(decision.interval[0], expit(score[:, 0] - norm.ppf(0.95) * sd))
    assert rule.bound is None
    assert "No rate of mistakes is promised" in rule.statement


def test_a_rule_that_refers_most_patients_says_so_and_why():
    y, risk = draw(np.random.default_rng(0), 200, 0)
    wide = np.full((200, 1, 1), 4.0)
    forecast = likelihoods.Forecast.of(likelihoods.Binary.of(y), logit(risk)[:, None], None, wide)
    about = y, Prediction.of(forecast, np.ones(1)), np.arange(200), BINARY
    rule = calibrate(*about, ReferralSettings(threshold=0.4), 0, spans_sites=True)
    assert "other side of 40%" in rule.summary
    assert "decides few cases, as its intervals allow for differences between sites" in rule.summary
    assert "few cases" not in rule_for(y, said(risk), threshold=0.4).summary


def test_a_numbers_cut_is_among_the_widths_of_the_model_that_is_used():
    rng = np.random.default_rng(0)
    y, variance = rng.normal(size=400), rng.uniform(1, 1.1, 400)
    folds, final = (Prediction(np.zeros(400), times * variance, None) for times in (1.2, 1))
    about = y, folds, np.arange(400), outcome_of("regression"), ReferralSettings(), 0
    rule = calibrate(*about, final=final)
    assert rule.interval_scale == calibrate(*about).interval_scale
    assert 0.03 < rule.referred == rule.decide(final).referred.mean() <= 0.05


def test_a_model_with_no_interval_of_its_own_is_surer_after_more_calibration_rows():
    rng = np.random.default_rng(1)
    rules = [
        rule_for(y, said(p), threshold=0.2) for y, p in (draw(rng, n, -2) for n in (100, 10_000))
    ]
    assert rules[0].referred > 0.1 > 0.05 > rules[1].referred > 0


@pytest.mark.parametrize("centre", [-4.8, -2.3, -0.6])
def test_few_enough_of_all_events_are_ruled_out(centre):
    rng, failures, lowered = np.random.default_rng(2), 0, 0
    risks = expit(centre + 1.5 * norm.ppf((np.arange(5000) + 0.5) / 5000))
    for _ in range(300):
        y, risk = draw(rng, 2000, centre)
        rule = rule_for(y, said(risk), threshold=0.3, risk="missed_positive", rate=0.1)
        failures += risks[risks < rule.rule_out].sum() / risks.sum() > 0.1
        lowered += 0 < rule.rule_out < 0.3
    assert 10 < failures <= binom.ppf(0.99, 300, 0.1)
    assert lowered > 280
    between = (risk >= rule.rule_out) & (risk < 0.3)
    assert rule.decide(said(risk)).referred[between].all()


def test_with_too_few_events_nobody_is_ruled_out():
    y, risk = np.arange(100) < 5, np.linspace(0.9, 0.001, 100)
    rule = rule_for(y.astype(int), said(risk), threshold=0.2, risk="missed_positive")
    assert (rule.rule_out, rule.missed) == (0, 0)


def test_a_promise_that_calling_everyone_negative_would_keep_is_not_made():
    y, risk = draw(np.random.default_rng(3), 2000, -4.8)
    rule = rule_for(y, said(risk))
    assert (rule.met, rule.referred, rule.missed) == (False, 1, 0)
    assert "--threshold" in rule.summary and "--threshold" in rule.applying
    assert "confidence" not in rule.statement


def test_a_promise_stands_beside_its_costs_and_says_that_it_is_about_patients():
    y, risk = draw(np.random.default_rng(4), 2000, 0)
    rule = rule_for(y, said(risk), patients=np.arange(2000) // 2, rate=0.15)
    kept = risk * (1 - risk) < rule.threshold
    assert rule.missed == pytest.approx((kept & (risk <= 0.5))[y == 1].mean())
    assert f"Refer the {1 - kept.mean():.0%} of patients" in rule.statement
    low, high = risk[~kept].min(), risk[~kept].max()
    assert f"whose risk lies between about {low:.0%} and {high:.0%}." in rule.statement
    assert f"uncertainty of {rule.threshold} or more" in rule.applying
    assert f". Of all events, {rule.missed:.0%} are then missed." in rule.summary
    assert "about patients" in rule.statement


def test_a_threshold_needs_a_risk():
    with pytest.raises(InputError, match="binary or survival"):
        rule_for(np.arange(9.0), said(np.full(9, 0.5)), outcome_with(()), threshold=0.2)


@pytest.mark.parametrize("outcome", [Count(), Positive()])
def test_intervals_of_an_amount_stay_possible_and_cover_under_a_wrong_model(outcome):
    rng = np.random.default_rng(5)
    score = rng.normal(1, 1, size=(8000, 1))
    y = np.exp(score[:, 0] + 1.2 * rng.normal(size=8000)) * (rng.uniform(size=8000) > 0.2)
    y = np.floor(y) if outcome.task == "count" else y
    likelihood = outcome.likelihood(y)
    old, new = (
        Prediction.of(likelihoods.Forecast.of(likelihood, s), np.ones(1))
        for s in np.split(score, 2)
    )
    low, high = rule_for(y[:4000], old, outcome).interval(new)
    assert low.min() >= 0
    assert ((low <= y[4000:]) & (y[4000:] <= high)).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("outcome", [BINARY, outcome_with(()), Positive()])
def test_a_recorded_row_is_referred_just_where_its_printed_figure_reaches_the_limit(outcome):
    rng = np.random.default_rng(6)
    score, sd = rng.normal(size=(400, 1)), rng.uniform(0.1, 0.5, (400, 1, 1))
    y = np.exp(score[:, 0] + rng.normal(size=400))
    y, asked = ((y > 1).astype(int), {"threshold": 0.3}) if outcome.classes else (y, {})
    forecast = likelihoods.Forecast.of(outcome.likelihood(y), score, None, sd**2)
    prediction = Prediction.of(forecast, np.ones(1))
    rule = rule_for(y, prediction, outcome, **asked)
    columns = {"y": y, "prediction": prediction.value, "uncertainty": prediction.uncertainty}
    decision = referral_of(
        rule, outcome, pd.DataFrame(columns | outcome.own_columns(y, prediction))
    )
    assert 0.02 < decision.referred.mean() < 0.5
    assert [float(text) >= rule.limit for text in rule.figures(decision)] == list(decision.referred)
    assert outcome.classes or f"90% interval is ± {rule.limit:g} or wider" in rule.summary


@pytest.mark.parametrize(
    "asked", [{}, {"threshold": 0.2}, {"threshold": 0.2, "risk": "missed_positive", "rate": 0.2}]
)
def test_a_rules_settings_set_the_same_rule_again(asked):
    y, risk = draw(np.random.default_rng(7), 500, 0)
    rule = rule_for(y, said(risk), **asked)
    assert calibrate(y, said(risk), np.arange(500), BINARY, rule.settings(), 0) == rule
