"""The verdict and the tables by which a reader chooses between methods."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import EvaluationSettings
from varsure.evaluation.intervals import Interval
from varsure.evaluation.rivals import judged
from varsure.evaluation.verdicts import referral
from varsure.methods.registry import FITTED, METHODS
from varsure.report.document import Bullets, Facts, Table
from varsure.report.rivals_verdict import rivals_verdict
from varsure.report.sections import comparison, overview, rivals

LEVEL, AHEAD, FAR_AHEAD = (0, -0.02, 0.02), (0.021, 0.001, 0.041), (0.06, 0.04, 0.08)
BEHIND = (-0.06, -0.08, -0.04)


@pytest.fixture(scope="module")
def results(make_study):
    return make_study(methods=("varsure", "gp_projected", "linear")).results()


def verdict_of(results):
    lead, *rest = filter(None, rivals_verdict(results))
    points = [" ".join(each.items) if isinstance(each, Bullets) else each for each in rest]
    return lead.text, " ".join(points)


def beside_the_shortlist(results, unfound=(), fewer=(), **differences):
    """With these differences in AUC-ROC. Those in `fewer` measure 2 features, and the rest 5."""
    rows = [("shortlist", "auc_roc", 0.8), ("shortlist", "n_measured", 5)]
    for name, figures in differences.items():
        verdict, saved = judged(Interval(*figures), len(differences)), 3 * (name in fewer)
        rows += [(name, "auc_roc", 0.8 + figures[0], *figures, verdict)]
        rows += [(name, "n_measured", 5 - saved, -saved, -saved, -saved)]
    columns = ["method", "metric", "score", "value", "low", "high", "verdict"]
    table = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
    chance = pd.DataFrame({"method": ["shortlist", *differences], "verdict": ""})
    chance["beats_chance"] = ~chance["method"].isin(unfound)
    tables = results.tables | {"rivals": table, "chance": chance}
    return replace(results, tables=tables, method="shortlist", model=None)


def table_of(section, results, name):
    tables = (block for block in section.SECTION.blocks(results) if isinstance(block, Table))
    cells = next(table for table in tables if table.name == name).cells
    return cells.set_index(cells.columns[0])


def test_differences_are_from_the_answers_model_on_the_same_rows(results):
    by_method = results.tables["predictions"].groupby("method")
    aucs = {name: roc_auc_score(rows["y"], rows["prediction"]) for name, rows in by_method}
    rows = results.tables["rivals"].query("metric == 'auc_roc'").set_index("method")
    assert rows.index[0] == results.method and set(rows["reference"]) == {results.method}
    for name in set(aucs) - {results.method}:
        assert rows["value"][name] == pytest.approx(aucs[name] - aucs[results.method])
    needs = results.tables["rivals"].query("metric == 'n_measured'").set_index("method")["score"]
    assert needs.to_dict() == {"varsure": 6, "gp_projected": 2, "linear": 6}


def test_the_correction_keeps_false_leads_among_many_to_one_study_in_forty():
    # Fourteen independent rivals that all equal the reference.
    leads = np.random.default_rng(0).normal(size=(2000, 14)).max(axis=1)
    verdicts = pd.Series([judged(Interval(z, z - 1.96, z + 1.96), 14) for z in leads])
    assert (verdicts == "better").mean() == pytest.approx(0.025, abs=0.01)
    assert (verdicts == "perhaps better").mean() > 0.2
    assert judged(Interval(*AHEAD), 1) == "better"
    assert judged(Interval(*BEHIND), 14) == "worse"


def test_a_clearly_better_rival_is_named_with_what_speaks_against_it(results):
    lead, points = verdict_of(beside_the_shortlist(results, boosting=FAR_AHEAD, lasso=LEVEL))
    assert lead == "“Boosting” scored clearly better than the shortlist."
    assert "0.060 (0.040 to 0.080) in AUC-ROC" in points
    assert "cannot be saved" in points and "2 comparisons" in points and "flattered" in points


def test_a_lead_that_many_comparisons_explain_decides_nothing(results):
    lead, points = verdict_of(beside_the_shortlist(results, boosting=AHEAD, lasso=LEVEL))
    assert lead == "No other method is clearly better than the shortlist."
    assert "could be luck: “Boosting”" in points and "up to 0.041 in AUC-ROC" in points


def test_a_rival_that_measures_less_is_offered_unless_it_is_worse(results):
    cheap = {"lasso": LEVEL, "gp_projected": BEHIND}
    _, points = verdict_of(beside_the_shortlist(results, fewer=cheap, linear=LEVEL, **cheap))
    assert re.findall("less: “(.*?)”", points) == ["Lasso"]
    assert "2.0 features measured against 5.0" in points and "0.020 in AUC-ROC" in points


def test_no_method_is_advised_that_did_not_beat_chance(results):
    study = beside_the_shortlist(results, ["shortlist", "lasso"], lasso=FAR_AHEAD)
    assert verdict_of(study)[0].startswith("No method was shown to predict")
    lead, points = verdict_of(beside_the_shortlist(results, ["shortlist"], lasso=LEVEL))
    assert lead.startswith("The shortlist was not shown to predict")
    assert "“Lasso” passed the test against chance" in points


def test_without_the_shortlist_or_a_rival_the_verdict_says_so(results):
    assert "The shortlist was not in this study" in verdict_of(results)[1]
    assert "nothing to compare" in verdict_of(beside_the_shortlist(results))[0]


def test_with_few_events_the_page_to_be_shared_shows_no_score(make_study, published, tmp_path):
    study = make_study()
    few = replace(study.dataset, y=(np.arange(len(study.dataset.y)) < 3).astype(int))
    for name in ("tables", "figures"):
        (tmp_path / name).symlink_to(published / name)
    replace(study, dataset=few).page(tmp_path, patient_rows=False)
    text = (tmp_path / "other_methods.html").read_text("utf-8")
    assert "cannot be compared" in text and "<figure" not in text


def test_features_per_case_says_that_a_selector_needs_them_all(results):
    used = table_of(comparison, results, "summary")["Features per case"]
    assert used.str.contains("every feature measured").to_dict() == {
        "Masked ensemble": True,
        "GP, projected": False,
        "Linear, all features": False,
    }
    assert table_of(rivals, results, "rivals")["Features to measure"]["Masked ensemble"] == "6.0"


def with_shares(results, **shares):
    table = pd.DataFrame(shares).rename(index="gene {}".format).rename_axis("feature")
    table = table.reset_index().melt("feature", var_name="method", value_name="share")
    return replace(results, tables=results.tables | {"selection_frequency": table})


def test_of_2000_features_the_most_used_are_shown_and_the_rest_are_summed(results):
    ours, lasso = np.zeros(2000), np.r_[np.full(1000, 0.25), np.zeros(1000)]
    ours[[1500, 1999]] = 0.5, 1
    cells = table_of(overview, with_shares(results, shortlist=ours, lasso=lasso), "usage")
    assert len(cells) == 26
    assert cells["Shortlist"].iloc[:2].to_dict() == {"gene 1999": "100", "gene 1500": "50"}
    assert cells.loc["The other 1,975: number per case"].tolist() == ["0.0", "244.2"]


def test_a_feature_that_no_method_uses_gets_no_row(results):
    cells = table_of(overview, with_shares(results, lasso=[0, 1, 0.5]), "usage")
    assert cells["Lasso"].to_dict() == {"gene 1": "100", "gene 2": "50"}


def test_a_shared_page_gives_no_share_of_a_few_patients(results):
    study = with_shares(results, lasso=[0.33], varsure=[0.03])
    assert table_of(overview, study, "usage").iloc[0].tolist() == ["3", "33"]
    shared = replace(study, settings=EvaluationSettings(patient_rows=False))
    assert table_of(overview, shared, "usage").iloc[0].tolist() == ["0", "33"]


@pytest.mark.parametrize("low", [-0.01, 0.01])
def test_referral_is_advised_only_where_it_beat_chance(results, low):
    saved = {m: rule.unadvised() if low < 0 else rule for m, rule in results.model.rules.items()}
    study = replace(results, model=replace(results.model, rules=saved))
    rules = table_of(comparison, study, "rules")["Rule"]
    assert set(rules.str.contains("not recommended")) == {low < 0}
    assert set(rules.str.contains("Refer the")) == {low > 0}


def test_every_method_is_introduced_in_two_sentences_under_a_label_of_its_own():
    assert {METHODS[name].in_brief.count(". ") for name in FITTED} == {1}
    assert "varsure" not in {method.label.lower() for method in METHODS.values()}


def test_the_page_gives_the_key_of_each_saved_method_beside_its_label(results):
    [said] = (block for block in overview.SECTION.blocks(results) if isinstance(block, Facts))
    assert next(iter(said.pairs)) == METHODS[results.method].label
    assert said.pairs["Masked ensemble"].endswith("Saved as “varsure”.")


def test_the_early_answer_tests_a_rivals_referral_as_the_report_does(make_study):
    study = make_study(methods=("varsure", "linear"))
    settings = EvaluationSettings(draws=100)
    brief, whole = (
        evaluate(study.raw, study.dataset, settings, ["summary"], in_full=in_full)["summary"]
        for in_full in (["varsure"], None)
    )
    assert referral(brief, "linear").gain == pytest.approx(referral(whole, "linear").gain)


def test_no_method_is_advised_for_measuring_less_if_its_saved_list_is_as_long(results):
    in_splits = beside_the_shortlist(results, fewer=["gp_projected"], gp_projected=LEVEL)
    assert "To measure less" in verdict_of(in_splits)[1]
    alike = dict.fromkeys(["shortlist", "gp_projected"], results.model.methods["gp_projected"])
    rules = dict.fromkeys(alike, results.model.rules["gp_projected"])
    saved = replace(in_splits, model=replace(results.model, methods=alike, rules=rules))
    assert "To measure less" not in verdict_of(saved)[1]
