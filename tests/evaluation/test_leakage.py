import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from varsure.evaluation.intervals import Bootstrap
from varsure.evaluation.leakage import leakage_table
from varsure.outcomes import outcome_of


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    noise = rng.normal(size=(3, 400))
    columns = {"y": y, "gain": noise[0] - noise[0].mean(), "mask_0": noise[1]}
    return pd.DataFrame(
        {"method": "m", "row": np.arange(400), "evaluator_0": y + 0.3 * noise[2], **columns}
    )


def by_measure(scores, task, patients=None):
    outcome = outcome_of(task)
    table = leakage_table(
        scores.assign(split=0), outcome, lambda rows: Bootstrap.of(rows, outcome, patients)
    )
    return table.set_index("measure")


@pytest.mark.parametrize(("task", "score"), [("binary", roc_auc_score), ("regression", r2_score)])
def test_quality_is_scikit_learns_and_is_judged_against_chance(scores, task, score):
    table = by_measure(scores, task).loc[["mask_alone", "evaluator"]]
    expected = [score(scores["y"], scores[column]) for column in ("mask_0", "evaluator_0")]
    np.testing.assert_allclose(table["value"], expected)
    assert table["verdict"].tolist() == ["not above chance", "predicts the outcome"]


@pytest.mark.parametrize(
    ("gain", "spread", "verdict"),
    [(0.03, 0.05, "leaks"), (0.01, 0.05, "no leak found"), (0.03, 1, "cannot tell")],
)
def test_a_verdict_needs_the_whole_interval_on_one_side(scores, gain, spread, verdict):
    table = by_measure(scores.assign(gain=gain + spread * scores["gain"]), "binary")
    assert table.loc["mask_adds", "verdict"] == verdict


def test_repeating_a_patient_does_not_narrow_the_intervals(scores):
    twice = pd.concat([scores, scores.assign(row=scores["row"] + 400)])
    patients = pd.Series(np.arange(800) % 400)
    pd.testing.assert_frame_equal(
        by_measure(twice, "binary", patients), by_measure(scores, "binary")
    )


def test_a_mask_that_is_a_rare_label_leaks():
    y = (np.arange(20_000) % 400 == 0).astype(int)
    gain = -np.log(np.where(y, y.mean(), 1 - y.mean()))
    columns = {"y": y, "gain": gain, "mask_0": y, "evaluator_0": 0.0}
    table = by_measure(pd.DataFrame({"method": "m", "row": range(len(y)), **columns}), "binary")
    assert table.loc["mask_adds", "value"] < 0.02
    assert table.loc["mask_adds", "verdict"] == "leaks"
