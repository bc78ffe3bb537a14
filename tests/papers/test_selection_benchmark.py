import numpy as np
import pandas as pd
import pytest

from varsure.outcomes import outcome_with
from varsure.papers.selection_benchmark import benchmark_medians, selection_scores
from varsure.tables.dataset import Dataset


def test_rates_are_taken_per_row_and_then_averaged():
    x = pd.DataFrame(0.0, index=[7, 8, 9], columns=[f"x{i}" for i in range(1, 12)])
    x["x11"] = [-1.0, 1.0, 1.0]
    dataset = Dataset(x, np.zeros(3), outcome_with(("0", "1")), "y", np.arange(3))
    # Row 7 needs x1, x2 and x11. Rows 8 and 9 need x3 to x6 and x11.
    predictions = pd.DataFrame(
        {"method": "m", "split": 4, "row": [9, 8, 7], "features": [None, "x1|x3", "x1|x2|x11"]}
    )
    seconds = pd.DataFrame({"method": ["other", "m"], "split": 4, "seconds": [9.0, 2.0]})
    [row] = selection_scores("syn4", predictions, dataset, seconds).to_dict("records")
    expected = {"problem": "syn4", "method": "m", "seed": 4, "seconds": 2.0}
    assert row == expected | {"tpr": pytest.approx(120 / 3), "fdr": pytest.approx(50 / 3)}


def test_medians_are_rounded_before_they_meet_the_cited_figures():
    scores = pd.DataFrame(
        [("syn4", "good", 98.6, 4.4)] * 2
        + [("syn4", "good", 0, 100), ("syn4", "poor", 100, 4.6), ("syn4_100", "good", 60, 0)],
        columns=["problem", "method", "tpr", "fdr"],
    ).assign(seconds=1.0)
    medians = benchmark_medians(scores)
    assert medians["matches_cited"].tolist() == [True, False, True]
    assert medians["seeds"].tolist() == [3, 1, 1]
    assert medians["f1"].iloc[2] == pytest.approx(75)
