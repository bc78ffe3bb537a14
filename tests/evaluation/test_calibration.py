import numpy as np
import pytest
from scipy.special import expit, logit

from varsure.evaluation.calibration import calibration_curve, calibration_verdict
from varsure.evaluation.scores import score_replicates, summary


def patients(rows, shift=0.0, slope=1.0):
    rng = np.random.default_rng(1)
    x = rng.normal(0, 1.5, rows)
    return (rng.random(rows) < expit(shift + slope * x)).astype(int), expit(x)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((3000,), "are well calibrated"),
        ((80,), "no clear miscalibration"),
        ((1000, 0, 0.5), "are too extreme:"),
        ((1000, 0.7, 2), "too cautious and too low on average"),
        ((1000, -0.7), "are too high on average"),
    ],
)
def test_the_verdict_names_the_fault_that_the_risks_were_given(scored_risks, given, words):
    table = summary(score_replicates(scored_risks(*patients(*given))))
    assert words in calibration_verdict(table, "linear")


def test_the_curve_spans_where_rare_risks_lie_and_its_band_holds_the_truth(scored_risks):
    rng = np.random.default_rng(0)
    x = rng.normal(-4, 0.7, 4000)
    curve = calibration_curve(
        scored_risks((rng.random(4000) < expit(x + 0.5)).astype(int), expit(x))
    )
    assert curve["predicted"].iloc[[0, -1]].tolist() == pytest.approx([0.0036, 0.085], rel=0.15)
    truth = expit(logit(curve["predicted"]) + 0.5)
    assert truth.between(curve["low"], curve["high"]).all() and curve["low"].min() >= 0
    assert (curve["low"] > curve["predicted"]).any()


def test_a_constant_has_no_curve_and_says_why(scored_risks):
    tested = scored_risks(np.arange(40) % 2, np.full(40, 0.5))
    assert calibration_curve(tested).empty
    assert "cannot be judged" in calibration_verdict(summary(score_replicates(tested)), "linear")
