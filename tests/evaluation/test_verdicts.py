from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from varsure.evaluation import verdicts
from varsure.evaluation.curves import net_benefit
from varsure.evaluation.scores import scored


def patients(rows, shift=0.0, slope=1.0, centre=0.0):
    rng = np.random.default_rng(1)
    x = rng.normal(centre, 1.5, rows)
    return (rng.random(rows) < expit(shift + slope * x)).astype(int), expit(x)


def acting(tested, threshold):
    return replace(
        tested, dataset=replace(tested.dataset, outcome=tested.outcome.acting_at(threshold))
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((3000,), ("good", None, None)),
        ((80,), ("unclear", None, None)),
        ((1000, 0, 0.5), ("faulty", None, "too extreme")),
        ((1000, 0.7, 2), ("faulty", "too low", "too moderate")),
        ((1000, -0.7), ("faulty", "too high", None)),
    ],
)
def test_calibration_names_the_fault_that_the_risks_were_given(scored_risks, given, expected):
    found = verdicts.calibration(scored(scored_risks(*patients(*given)))[0], "linear")
    assert (found.grade, found.level, found.spread) == expected
    assert found.observed / found.predicted == pytest.approx(found.ratio.value)


@pytest.mark.parametrize("risk", [np.full(40, 0.5), np.tile([0.1, 0.9], 20), np.tile([0.0, 1], 20)])
def test_constant_or_separating_risks_have_no_slope(scored_risks, risk):
    summary = scored(scored_risks(np.arange(40) % 2, risk))[0]
    assert verdicts.calibration(summary, "linear").grade == "undefined"


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0.4, ("better", "everyone")),
        (0.002, ("no better", "everyone")),
        (0.7, ("better", "no one")),
    ],
)
def test_use_is_judged_against_the_better_plain_policy(scored_risks, threshold, expected):
    y, risk = patients(1000)
    found = verdicts.use(scored(acting(scored_risks(y, risk), threshold))[0], "linear")
    assert (found.grade, found.rival) == expected
    assert found.flagged == pytest.approx(np.mean(risk >= threshold))
    assert found.everyone.value == pytest.approx(
        y.mean() - (1 - y.mean()) * threshold / (1 - threshold)
    )


def test_noise_is_of_use_at_no_threshold(scored_risks):
    useful, useless = (net_benefit(scored_risks(*patients(1000, slope=s))) for s in (1, 0))
    [(low, high)] = verdicts.useful_ranges(useful, "linear")
    assert low < 0.3 < 0.7 < high and verdicts.useful_ranges(useless, "linear") == []


def test_every_useful_range_is_named_and_agrees_with_the_verdict_at_the_threshold(scored_risks):
    tested = scored_risks(*patients(1000))
    curve = net_benefit(tested)
    [(low, high)] = verdicts.useful_ranges(curve, "linear")
    doubted = verdicts.use(scored(acting(tested, 0.52))[0], "linear")._replace(grade="unclear")
    assert verdicts.useful_ranges(curve, "linear", doubted) == [(low, 0.5), (0.55, high)]


def test_referral_beats_random_only_if_the_uncertainty_finds_mistakes(scored_risks):
    y, risk = patients(1000)
    tested = scored_risks(y, risk)
    for uncertainty, beats in [(risk * (1 - risk), True), (np.arange(1000) % 7, False), (0, False)]:
        ranked = replace(tested, predictions=tested.predictions.assign(uncertainty=uncertainty))
        assert verdicts.referral(scored(ranked)[0], "linear").beats_random == beats
