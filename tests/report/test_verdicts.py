import numpy as np
import pandas as pd
import pytest

from varsure.decisions.rules import CallRule, ThresholdRule
from varsure.outcomes import outcome_with
from varsure.report import verdicts
from varsure.report.naming import Names
from varsure.report.sections.features import feature_gains_exhibit
from varsure.report.sections.subgroups import subgroup_words
from varsure.saved.about import scores_in

RISK = outcome_with(("no", "yes"))


def summary(**scores):
    rows = [("lasso", name, *np.broadcast_to(each, 3), 0.2) for name, each in scores.items()]
    return pd.DataFrame(rows, columns=["method", "metric", "value", "low", "high", "cut_off"])


def calibration(slope, ratio):
    means = {"mean_predicted": 0.3, "mean_observed": 0.3 * ratio[0]}
    scores = summary(
        calibration_slope=slope, observed_to_expected=ratio, calibration_intercept=0, **means
    )
    return verdicts.calibration_words(scores, "lasso", RISK)


def test_each_fault_of_calibration_cites_the_figure_that_shows_it():
    assert calibration((1, 0.9, 1.1), (0.7, 0.6, 0.8)) == (
        "Risks are too high on average: 30% predicted, 21% observed."
    )
    assert calibration((1.5, 1.2, 1.9), (1, 0.9, 1.1)) == (
        "Risks are too moderate, so high ones are understated and low ones overstated: "
        "slope 1.50 (1.20 to 1.90)."
    )
    assert calibration((0.5, 0.4, 0.6), (2, 1.8, 2.2)) == (
        "Risks are too low on average: 30% predicted, 60% observed. "
        "They are also too extreme: slope 0.50 (0.40 to 0.60)."
    )


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        ((0.05, 0.02, 0.08), "beats acting on everyone and on no one"),
        ((0.05, -0.01, 0.1), "is not shown to beat acting on everyone"),
        ((0.0001, 0.00001, 0.0003), "is not shown to beat acting on everyone"),
        ((0, -0.01, 0.01), "does no better than acting on everyone"),
        ((-0.09, -0.16, -0.02), "is clearly worse than acting on everyone"),
    ],
)
def test_use_is_set_against_acting_on_everyone(gain, words):
    scores = summary(net_benefit=0.35, net_benefit_all=0.3, net_benefit_gain=gain, flagged=0.99)
    assert verdicts.use_words(scores, "lasso") == (
        f"Acting from a risk of 20% flags 99% of patients, and {words}: "
        "net benefit 0.350, against 0.300 for everyone."
    )


def test_faults_that_cancel_over_the_sites_are_named_and_nothing_reassures():
    each = {"site": [*"abc"], "method": "lasso", "metric": "observed_to_expected", "error": 0.05}
    each = pd.DataFrame(each | {"value": [0.63, 1, 1.47]})
    whole = summary(calibration_slope=(1, 0.9, 1.1), calibration_intercept=(0, -0.1, 0.1))
    off = verdicts.sites_off_words(each, "lasso", RISK)
    assert verdicts.calibration_over_sites(whole, "lasso", RISK, off) == (
        "Risks are clearly too high at 'a', and too low at 'c'."
    )
    saved = scores_in({"sites": each}, "lasso")
    assert saved["sites_too_high"].value == saved["sites_too_low"].value == 1


def test_a_rule_that_is_not_recommended_is_not_ordered():
    rule = CallRule(threshold=0.2, referred=0.13, missed=0.07).worded("")
    assert rule.statement.startswith("Refer the 13%")
    said = rule.unadvised().statement
    assert said.startswith("The model marks as unsure the 13%") and "not recommended" in said
    limited = ThresholdRule(threshold=0.05, acts_at=0.2, rule_out=0.08).unadvised()
    assert limited.summary.endswith("risks from 8% to under 20% still need an expert.")


def test_few_sites_that_cannot_tell_say_so():
    assert verdicts.new_site_words((0.007, 0.999), 3, RISK, 2, (0.002, 463)) == (
        "At a new site, expect AUC-ROC 0.007 to 0.999 (95% prediction interval): 3 sites are too "
        "few to tell."
    )


def test_a_step_of_two_features_has_its_score_on_the_last():
    ends = dict.fromkeys(["value", "low", "high", "gain", "gain_low", "gain_high"], 0.8)
    steps = {"size": [1, 3, 3], "cost": [1, 3, 3], "added": [*"abc"], "chosen": True}
    cells = feature_gains_exhibit.cells(pd.DataFrame(steps | ends | {"metric": "auc_roc"}), Names())
    assert cells.iloc[:, -1].tolist() == ["0.800", "with the next", "0.800"]


def test_each_cost_follows_its_own_score_where_there_are_prices():
    ends = dict.fromkeys(["value", "low", "high"], 0.8)
    gains = dict.fromkeys(["gain", "gain_low", "gain_high"], 0.1)
    step = {"size": [1], "added": "a", "chosen": True, "metric": "auc_roc"} | ends | gains
    table = pd.DataFrame(step | {"cost": 34.0, "gain_cost": 12.5, "saved_cost": 0.4})
    cells = feature_gains_exhibit.cells(table, Names(has_prices=True))
    assert cells.iloc[0, 2:].tolist() == ["0.100", "12.5", "0.800", "34"]


def test_classes_that_are_predicted_too_often_are_named():
    rows = {"method": "lasso", "metric": "observed_to_expected", "class": [*"abc"]}
    rows = pd.DataFrame(rows | {"low": [0.5, 0.9, 1.1], "high": [0.8, 1.1, 1.5]})
    assert verdicts.class_words(rows, "lasso", Names()) == (
        "On average its probabilities are too high for 'a', and too low for 'c'."
    )


def sites(names, next_low, apart=(), unscored=()):
    each = pd.DataFrame({"site": names, "method": "lasso", "metric": "auc_roc", "value": 0.6})
    each = each.assign(
        high=0.7,
        apart=each["site"].isin(apart),
        value=each["value"].mask(each["site"].isin(unscored)),
    )
    pooled = summary(auc_roc=(0.8, 0.7, 0.87))
    pooled = pooled.assign(next_low=next_low, next_high=0.93, sites=len(names) - len(unscored))
    return [line for line in verdicts.sites_words(each, pooled, "lasso", RISK) if line]


def test_sites_lead_with_the_next_one_and_name_those_apart_or_too_small():
    assert sites(list("abcde"), 0.55, apart=["b"], unscored=["e"]) == [
        "At a new site, expect AUC-ROC 0.55 to 0.93 (95% prediction interval, from only 4 sites).",
        "The 4 sites score 0.60 to 0.60, and average AUC-ROC 0.80 (95% interval 0.70 to 0.87).",
        "'b' (AUC-ROC 0.60) stands apart.",
        "Too few patients or events to score: 'e'.",
    ]
    assert sites(list("ab"), np.nan)[0].endswith("takes 3 sites with scores, and there are 2.")


@pytest.mark.parametrize(("men", "differs"), [(0.88, True), (0.79, False)])
def test_subgroups_get_a_verdict_on_who_is_flagged_without_the_event(men, differs):
    rows = [
        (name, 400, "specificity", v, v - 0.04, v + 0.04, 90)
        for name, v in (("f", 0.76), ("m", men))
    ]
    columns = ["subgroup", "patients", "metric", "value", "low", "high", "fewest"]
    table = pd.DataFrame(rows, columns=columns).assign(method="lasso", decided=90)
    said = subgroup_words(table, Names(subgroup="sex"))
    assert ("flags 24% where sex = f, against 12% where sex = m" in said) == differs
    assert said.startswith("The subgroups do not clearly differ") != differs
