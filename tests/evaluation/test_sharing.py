"""Figures that look harmless, and from which a few patients' data would follow."""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.evaluation.cohort import baseline, missing_by_site, subgroup_labels
from varsure.evaluation.scores import subgroups
from varsure.evaluation.sharing import shareable
from varsure.outcomes import outcome_of


def shown(tested, groups, metric):
    labels = subgroup_labels(replace(tested.dataset, subgroup=pd.Series(groups)))
    table = shareable({"subgroups": subgroups(tested, labels)})["subgroups"]
    assert shareable({"subgroups": table})["subgroups"].equals(table)
    return list(table[table["metric"] == metric].dropna(subset="value")["subgroup"])


def test_a_subgroups_scores_go_with_those_of_a_group_that_has_few(scored_risks):
    y, groups = np.arange(300) % 2, np.repeat(list("abc"), [60, 100, 140])
    risk = np.random.default_rng(0).uniform(0.1, 0.9, 300)
    assert shown(scored_risks(y, risk), groups, "sensitivity") == list("abc")
    two_flagged = scored_risks(y, np.r_[risk[:58] / 2, 0.8, 0.9, risk[60:]])
    assert shown(two_flagged, groups, "sensitivity") == ["c"]
    assert shown(two_flagged, groups, "auc_roc") == list("abc")
    assert shown(scored_risks(np.r_[[0] * 58, 1, 1, y[60:]], risk), groups, "auc_roc") == ["c"]
    rare = ["x"] * 3 + list(groups[3:])
    assert shown(scored_risks(y, risk), rare, "auc_roc") == ["a, or a rare level", "b", "c"]


def test_median_follow_up_is_not_one_censored_patients_time(scored_risks):
    time, event = np.arange(1.0, 121), np.r_[np.ones(119), 0]
    outcome = outcome_of("survival", classes=("no", "yes"), time="t", horizons=(50,))
    dataset = replace(scored_risks(event, time).dataset, y=np.c_[time, event], outcome=outcome)
    assert baseline(dataset).iloc[0][["median", "q1", "q3"]].isna().all()


def test_one_patients_many_visits_make_no_share_of_missing_values(scored_risks):
    patients = np.r_[np.zeros(30, int), np.arange(1, 271)]
    tested = scored_risks(patients % 2, np.where(patients, 1, np.nan), patients=patients)
    assert missing_by_site(tested.dataset, "here").empty
