import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from varsure.evaluation.scoring import scorer
from varsure.evaluation.scoring.concordance import c_index
from varsure.outcomes.censoring import incidence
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
