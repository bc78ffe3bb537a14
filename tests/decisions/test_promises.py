import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest, norm

from varsure.core.errors import FitError, InputError
from varsure.decisions import promises
from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.rules import CallRule, rule_of
from varsure.outcomes import outcome_of
from varsure.outcomes.cases import Prediction

DEFAULTS = ReferralSettings()
GRID = (np.arange(4000) + 0.5) / 4000
TRIALS = 500
MOST_FAILURES = binom.ppf(0.99, TRIALS, 1 - DEFAULTS.confidence)
# The chance of a misclassification, given an uncertainty that is uniform on (0, 1).
WORLDS = {
    "rising": lambda u: 0.3 * u**3,
    "just too high everywhere": lambda u: np.full_like(u, 0.052),
    "crossing the rate again and again": lambda u: 0.05 + 0.05 * np.sin(40 * u + np.pi / 2),
    "sure and wrong": lambda u: np.where(u < 0.04, 0.6, 0.02),
    "hopeless": lambda u: 0.2 + 0.2 * u,
    "a cliff": lambda u: np.where(u < 0.5, 0.0, 0.25),
}


def calibrate(y, value, uncertainty, *others):
    return promises.calibrate(y, Prediction(value, uncertainty, None), *others)


def rule_for(wrong, uncertainty, patients=None, settings=DEFAULTS, seed=0):
    """Half of the cases are positive, so that no one decision would do for all."""
    patients = np.arange(len(wrong)) if patients is None else patients
    y = np.arange(len(wrong)) % 2
    value = np.where(wrong, 1.0 - y, y)
    return calibrate(y, value, uncertainty, patients, outcome_of("binary"), settings, seed)


def refer(rule, uncertainty):
    uncertainty = np.array(uncertainty)
    return rule.decide(Prediction(0 * uncertainty, uncertainty, None)).referred


def is_broken(rule, chance, uncertainty=GRID):
    kept = ~refer(rule, uncertainty)
    return kept.any() and chance(GRID)[kept].mean() > rule.bound


@pytest.mark.parametrize(("world", "patients"), [*((w, 140) for w in WORLDS), ("hopeless", 25)])
def test_the_promise_or_the_weaker_one_fails_no_more_often_than_stated(world, patients):
    rng, chance, failures = np.random.default_rng(0), WORLDS[world], 0
    for seed in range(TRIALS):
        u = rng.uniform(size=patients)
        failures += is_broken(
            rule_for(rng.uniform(size=patients) < chance(u), u, seed=seed), chance
        )
    assert failures <= MOST_FAILURES


def test_the_promise_holds_when_uncertainties_tie():
    rng, chance, failures = np.random.default_rng(1), WORLDS["rising"], 0
    for seed in range(TRIALS):
        u = rng.uniform(size=140)
        rule = rule_for(rng.uniform(size=140) < chance(u), np.ceil(8 * u), seed=seed)
        failures += is_broken(rule, chance, np.ceil(8 * GRID))
    assert failures <= MOST_FAILURES


def test_repeated_rows_keep_the_promise_only_if_their_patients_are_named():
    rng, chance = np.random.default_rng(2), WORLDS["just too high everywhere"]
    patients, named, unnamed = np.repeat(np.arange(60), 6), 0, 0
    for seed in range(TRIALS):
        u = rng.uniform(size=60)[patients] * 0.99 + rng.uniform(size=360) * 0.01
        wrong = (rng.uniform(size=60) < 0.052)[patients]
        named += is_broken(rule_for(wrong, u, patients, seed=seed), chance)
        unnamed += is_broken(rule_for(wrong, u, seed=seed), chance)
    assert named <= MOST_FAILURES < unnamed


def test_missed_positives_are_counted_among_positives():
    rng, failures, met = np.random.default_rng(3), 0, 0
    asked = ReferralSettings(risk="missed_positive")
    chance = WORLDS["rising"]
    for seed in range(TRIALS):
        y, u = rng.uniform(size=400) < 0.3, rng.uniform(size=400)
        # Every negative is misclassified, which must not count.
        value = np.where(y, rng.uniform(size=400) > chance(u), 1.0)
        rule = calibrate(y.astype(int), value, u, np.arange(400), outcome_of("binary"), asked, seed)
        assert rule.patients == y.sum()
        failures, met = failures + is_broken(rule, chance), met + rule.met
    assert failures <= MOST_FAILURES
    assert met > 350


def test_a_good_model_keeps_most_cases_with_few_calibration_rows():
    rng, referred = np.random.default_rng(4), []
    for _ in range(200):
        u = rng.uniform(size=140)
        rule = rule_for(rng.uniform(size=140) < 0.4 * u**14, u)
        referred.append(refer(rule, GRID).mean() if rule.met else 1)
    assert np.mean(referred) < 0.06


def test_a_large_table_refers_nearly_as_few_as_the_truth_allows():
    rng = np.random.default_rng(5)
    u = rng.uniform(size=50_000)
    wrong = (rng.uniform(size=len(u)) < 0.3 * u**3) | (u == u.min())
    assert rule_for(wrong, u).threshold == pytest.approx((0.05 * 4 / 0.3) ** (1 / 3), abs=0.03)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sets(st.integers(78, 139), max_size=8))
def test_the_threshold_is_where_scipys_binomial_test_first_fails(errors):
    # With 140 patients the first test covers 77, and allows the one early error.
    wrong = np.isin(np.arange(140), [0, *errors])
    failed = (k for k in range(77, 141) if binom.cdf(wrong[:k].sum(), k, 0.05) > 0.1)
    expected = next((k - 1.0 for k in failed), None)
    assert rule_for(wrong, np.arange(140.0)).threshold == expected


def test_a_small_table_is_told_what_it_can_promise():
    rule = rule_for(np.arange(20) == 3, np.arange(20.0))
    exact = binomtest(1, 16, alternative="less").proportion_ci(0.9).high
    assert (rule.met, rule.threshold, rule.patients_needed) == (False, 16, 45)
    assert rule.bound == pytest.approx(exact)
    assert "too small" in rule.statement
    assert f"at most {np.ceil(1000 * exact) / 10}%" in rule.statement


def test_everyone_is_referred_when_nothing_can_be_promised():
    no_positives = calibrate(
        np.zeros(9, int), np.zeros(9), np.arange(9.0), np.arange(9), outcome_of("binary"),
        ReferralSettings(risk="missed_positive"), 0,
    )  # fmt: skip
    for rule in (no_positives, rule_for(np.arange(100) % 2, np.ones(100))):
        assert not rule.met
        assert refer(rule_of(json.loads(json.dumps(rule.to_json(), allow_nan=False))), [0, 1]).all()
        assert "every case is referred" in rule.statement


def test_with_more_classes_the_call_is_the_likeliest_class():
    y = np.arange(100) % 3
    value = np.full((100, 3), 0.3) + 0.1 * np.eye(3)[np.where(np.arange(100) < 80, y, (y + 1) % 3)]
    rule = calibrate(
        y, value, np.arange(100.0), np.arange(100), outcome_of("multiclass"), DEFAULTS, 0
    )
    assert (rule.met, rule.threshold, rule.referred) == (True, 81, 0.19)


@pytest.mark.parametrize(("patients", "coverage"), [(4, 0.8), (9, 0.9), (59, 0.9)])
def test_intervals_cover_as_stated_even_if_the_variance_is_wrong(patients, coverage):
    rng, covered, referred = np.random.default_rng(6), [], []
    of_row = np.repeat(np.arange(patients), 3)
    for seed in range(TRIALS):
        variance = rng.uniform(0.5, 2, size=len(of_row))
        y = 3 * np.sqrt(variance) * rng.normal(size=patients)[of_row]
        rule = calibrate(
            y, np.zeros(len(y)), variance, of_row, outcome_of("regression"), DEFAULTS, seed
        )
        low, high = rule.interval(Prediction(np.zeros(1), np.array([4.0]), None))
        covered.append(norm.cdf(high / 6) - norm.cdf(low / 6))
        referred.append(refer(rule, 0.5 + 1.5 * GRID).mean())
    assert (rule.met, rule.bound) == (coverage == 0.9, coverage)
    assert np.mean(covered) == pytest.approx(coverage, abs=0.015)
    assert np.mean(referred) == pytest.approx(max(0.05, 1 / (patients + 1)), abs=0.015)


def test_an_unknown_uncertainty_is_referred():
    assert refer(CallRule(), [0.0, np.nan]).tolist() == [False, True]


def test_bad_input_is_refused():
    ones, rows = np.ones(5), np.arange(5)
    with pytest.raises(InputError, match="binary"):
        calibrate(
            ones,
            ones,
            ones,
            rows,
            outcome_of("regression"),
            ReferralSettings(risk="missed_positive"),
            0,
        )
    with pytest.raises(FitError, match="finite"):
        calibrate(ones, ones, ones * np.nan, rows, outcome_of("binary"), DEFAULTS, 0)
    with pytest.raises(FitError, match="variance"):
        calibrate(ones, ones, ones * 0, rows, outcome_of("regression"), DEFAULTS, 0)


def test_applying_a_rule_loads_nothing_slow():
    code = "import sys, varsure.decisions.rules; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"scipy", b"sklearn", b"pydantic"} & set(modules.split())
