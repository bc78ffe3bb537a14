import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import varsure
from varsure.validation.precision import widest


def summary(**scores):
    rows = [("equation", metric, *figures) for metric, figures in scores.items()]
    return pd.DataFrame(rows, columns=["method", "metric", "value", "low", "high"])


@pytest.mark.parametrize(
    ("mean", "spread", "metric", "needed"),
    [(-1.4, 1.1, "calibration_slope", 2989), (-4.5, 2.5, "observed_to_expected", 5031)],
)
def test_a_cohort_is_asked_for_the_patients_that_pmvalsampsize_asks_for(
    mean, spread, metric, needed, tmp_path
):
    # pmvalsampsize("b", lpnormal=(mean, spread)), with prevalence=0.243 and cstatistic=0.761, and
    # then 0.071 and 0.922
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(mean, spread, 4000)})
    (model := tmp_path / "typed.yaml").write_text("task: binary\nscore: 1 * x\n")
    scores = varsure.validate(model, table, 1 * (rng.random(4000) < expit(table.x)))
    worst = widest(scores.assign(method="equation"), "equation")
    assert worst.metric == metric and 4000 * worst.times == pytest.approx(needed, rel=0.2)


def test_net_benefit_is_held_to_a_fifth_of_the_event_rate():
    scores = summary(net_benefit=(0.05, 0.03, 0.07), mean_observed=(0.1, 0.08, 0.12))
    assert widest(scores, "equation") == ("net_benefit", 0.1, pytest.approx(4))


def test_a_ratio_of_zero_and_an_undefined_slope_ask_for_nothing():
    scores = summary(observed_to_expected=(0, 0, 0.3), calibration_slope=[np.nan] * 3)
    assert widest(scores, "equation") is None
