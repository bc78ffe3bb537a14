from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from varsure.evaluation.adequacy import sample_size
from varsure.evaluation.verdicts import adequacy


def test_patients_and_parameters_are_counted_and_r2_is_cox_and_snells(scored_risks):
    rows = np.arange(400)
    y = (rows < 100).astype(int)
    risk = np.where(rows % 5, 0.15 + 0.4 * y, 0.25)
    features = pd.DataFrame({"x": risk, "same": 1.0, "site": pd.Categorical(rows % 4)})
    table = sample_size(scored_risks(y, risk, features, patients=rows // 4))
    assert table.loc[0, ["parameters", "patients", "events"]].tolist() == [4, 100, 25]
    gain = log_loss(y, np.full(400, 0.25)) - log_loss(y, risk)
    assert table.loc[0, "r2"] == pytest.approx(1 - np.exp(-2 * gain))
    assert adequacy(table, "linear") == (100, 25, 4, 289, False, False)
    assert adequacy(sample_size(scored_risks(y, risk, features)), "linear").met


def test_a_method_that_explains_nothing_is_judged_for_a_modest_signal(scored_risks):
    table = sample_size(scored_risks(np.arange(40) % 2, np.full(40, 0.4)))
    assert table["r2_assumed"].all() and adequacy(table, "linear").assumed


def test_a_case_control_sample_needs_the_events_that_its_cohort_would(scored_risks):
    y, risk = (
        np.repeat([1, 1, 0, 0], [60, 40, 40, 160]),
        np.repeat([0.1, 0.02, 0.1, 0.02], [60, 40, 40, 160]),
    )
    copies, tested = np.where(y, 1, 10), scored_risks(y, risk)
    dataset = replace(tested.dataset, weights=copies / copies.mean())
    sample = replace(
        tested, dataset=dataset, predictions=tested.predictions.assign(own_weight=dataset.weights)
    )
    cohort = sample_size(scored_risks(y.repeat(copies), risk.repeat(copies)))
    assert (sample_size(sample)["needed"] / 3).tolist() == pytest.approx(
        cohort["needed"] / 21, abs=0.4
    )
