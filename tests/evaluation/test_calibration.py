import numpy as np
import pytest
from scipy.special import expit, logit

from varsure.evaluation.calibration import calibration_curve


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


def test_a_constant_has_no_curve(scored_risks):
    tested = scored_risks(np.arange(40) % 2, np.full(40, 0.5))
    assert calibration_curve(tested).empty


@pytest.mark.parametrize("slope", [1, 0])
def test_the_band_does_not_balloon_at_its_ends_and_still_covers(scored_risks, slope):
    rng, covered, tops = np.random.default_rng(1), [], []
    for _ in range(60):
        x = rng.normal(-1, 1.8, 250)
        y = (rng.random(250) < expit(slope * (x + 1) - 1)).astype(int)
        curve = calibration_curve(scored_risks(y, expit(x)))
        truth = expit(slope * (logit(curve["predicted"]) + 1) - 1)
        covered.append(truth.between(curve["low"], curve["high"]).iloc[[0, 15, -1]])
        tops.append(curve["high"].iloc[0] if curve["observed"].is_monotonic_increasing else 0)
        assert tops[-1] <= curve["high"].min()
    assert np.mean(covered) > 0.9
