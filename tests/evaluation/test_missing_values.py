from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from varsure.evaluation.cohort import baseline, missing_by_site
from varsure.evaluation.missing_pattern import missing_pattern
from varsure.report.naming import Names
from varsure.report.results import Results
from varsure.report.sections.missing_pattern import pattern_words


@pytest.mark.parametrize("by_pattern", [True, False])
def test_a_lead_is_put_down_to_missing_values_only_if_it_comes_from_them(scored_risks, by_pattern):
    rng = np.random.default_rng(0)
    x, lab, idle = rng.normal(size=(3, 4000))
    is_missing = lab > 0.5  # A test that is left out because of another measurement.
    risk = expit(x + (2 * is_missing if by_pattern else lab) - 1)
    y = (rng.random(4000) < risk).astype(int)
    tested = scored_risks(
        y, expit(x - 0.5), pd.DataFrame({"lab": lab, "idle": np.where(is_missing, np.nan, idle)})
    )
    full = tested.predictions.assign(method="full", prediction=risk)
    tested = replace(tested, predictions=pd.concat([tested.predictions, full], ignore_index=True))
    table = missing_pattern(tested, "linear")
    found = table.set_index("measure")["value"]
    assert found["alone"] == pytest.approx(roc_auc_score(y, is_missing), abs=0.02)
    assert found["lead"] == pytest.approx(roc_auc_score(y, risk) - roc_auc_score(y, x))
    assert found["recovers"] / found["lead"] == pytest.approx(int(by_pattern), abs=0.05)
    said = pattern_words(Results({"missing_pattern": table}, tested.outcome, Names(), "linear"))
    assert said.endswith("because of the outcome?") == by_pattern


def test_a_sites_share_of_missing_values_gives_no_small_count_away(scored_risks):
    def shares(*lacking):
        lab = np.concatenate([np.where(np.arange(100) < n, np.nan, 1.0) for n in lacking])
        dataset = scored_risks(np.arange(len(lab)) % 2, lab).dataset
        sites = pd.Series(np.repeat(list("abc"), 100))
        return missing_by_site(dataset, sites).set_index("site")["share"].to_dict()

    assert shares(0, 42, 100) == shares(4, 38, 97) == {"b": 0.4, "c": 1.0}


def test_a_grade_is_described_by_its_levels(scored_risks):
    features = pd.DataFrame({"stage": np.arange(120) % 4 + 1.0, "age": np.arange(120.0)})
    dataset = scored_risks(np.arange(120) // 60, np.zeros(120), features).dataset
    rows = baseline(dataset).query("group == 'All'")
    assert rows["level"].dropna().tolist() == ["1", "2", "3", "4"]
    assert rows["count"].tolist() == [30, 30, 30, 30, 120]
