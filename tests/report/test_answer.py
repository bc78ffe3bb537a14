import re
from dataclasses import replace

import numpy as np
import pytest

from varsure.core.findings import Finding
from varsure.report.study_answer import MOST_WORDS, study_answer
from varsure.tables.dataset import Reading, SourceFile


def sections(study, tables=None, **model):
    study = study.with_model(**model) if model else study
    text = study_answer(study.results(tables)).text
    assert len(text.split()) <= MOST_WORDS
    return dict(paragraph.split("\n", 1) for paragraph in text.split("\n\n"))


@pytest.fixture
def study(make_study):
    """Its splits chose the third feature, and by turns the first or its stand-in."""
    return make_study(methods=("gp_projected", "gp_full", "linear"))


def test_features_are_firm_alone_or_as_a_pair_or_could_be_chance(study, markup):
    evidence = [
        {"feature": "4", "firm": False},
        {"feature": "5", "firm": False},
        {"feature": markup[0], "firm": True, "stand_in": markup[1]},
    ]
    facts = {"evidence": evidence, "forced": ["5"], "lacking": {"4": ["Basel"]}}
    said = sections(study, features=["4", markup[0], "5"], **facts)
    assert said["What to measure"].splitlines()[1:4] == [
        f"- Firm: '{markup[0]}' (or '{markup[1]}').",
        "- Could be chance: '4', '5' (required).",
        "- '4' is mostly missing at 'Basel'.",
    ]


@pytest.mark.parametrize(("low", "is_advised"), [(0.01, True), (-0.01, False)])
def test_referral_is_recommended_only_where_it_beats_chance(study, low, is_advised):
    tables = study.evaluate()
    tables["summary"].loc[tables["summary"]["metric"] == "referral_gain", "low"] = low
    said = sections(study, tables)["Whom to refer"]
    assert (said == "- Refer one in ten.") == is_advised == ("not recommended" not in said)


@pytest.mark.parametrize(("low", "is_said"), [(0.49, True), (0.51, False)])
def test_a_finding_that_its_test_rows_do_not_bear_out_is_not_to_be_used(study, low, is_said):
    tables = study.evaluate()
    tables["summary"].loc[tables["summary"]["metric"] == "auc_roc", "low"] = low
    assert ("better than a guess" in sections(study, tables)["How far to trust it"]) == is_said


def test_with_a_test_table_each_figure_is_of_its_patients(study):
    reading = Reading(test=SourceFile(source="test.csv", sha256="", rows=30))
    dataset = replace(study.dataset, external=np.arange(150) >= 120, reading=reading)
    tables = study.evaluate()
    tables["summary"].loc[tables["summary"]["metric"] == "referral_gain", "low"] = 0.1
    said = sections(replace(study, dataset=dataset), tables)
    assert "on the 30 external test rows" in said["How good it is"]
    assert re.search(
        r"In the test table it refers \d+% of patients, and misses", said["Whom to refer"]
    )
    assert said["How far to trust it"].startswith("- In the test table: ")


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.03, -0.01, "better"), (-0.03, 0.01, "no clear difference"), (0.01, 0.03, "worse")],
)
def test_the_comparison_with_all_features_follows_its_interval(study, low, high, verdict):
    tables = study.evaluate()
    tables["differences"] = tables["differences"].assign(low=low, high=high)
    assert sections(study, tables)["How good it is"].endswith(f", {verdict}.")


def test_a_long_list_is_cut_to_fit(make_study):
    study = make_study(methods=("gp_projected",), features=300, splits=1)
    assert " more." in sections(study, features=list(study.dataset.features))["What to measure"]


def test_a_selectors_mask_is_never_offered_as_features_to_measure(make_study):
    said = sections(make_study(methods=("varsure",)))["What to measure"]
    assert "for every patient" in said


def test_unheeded_follow_up_is_said_before_anything_is_recommended(study):
    reading = Reading(findings=(Finding("ignored_follow_up", "days", "Use --time days."),))
    said = sections(replace(study, dataset=replace(study.dataset, reading=reading)))
    assert next(iter(said.items())) == ("Warning", "- Use --time days.")


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize(("signal", "found"), [(0.0, False), (2.0, True)])
def test_nothing_is_found_in_noise_and_only_there(make_study, task, signal, found):
    study = make_study(task, ("boosting",), splits=2, signal=signal)
    said = sections(study)
    assert ("Nothing was found" not in said) == ("What to measure" in said) == found


def test_the_saved_models_verdict_is_the_only_one(study):
    assert list(sections(study, rule={"rejected": True})) == ["Nothing was found"]
    tables = study.evaluate()
    tables["chance"] = tables["chance"].assign(beats_chance=False)
    assert "What to measure" in sections(study, tables)


@pytest.mark.parametrize("signal", [0.0, 2.0])
def test_a_study_that_saves_no_model_speaks_of_none(make_study, signal):
    study = make_study(methods=("boosting",), splits=2, signal=signal)
    text = study_answer(study.results()).text
    assert "saved model" not in text
    assert ("cannot be saved" in text) == bool(signal)


def test_a_short_list_is_named_whole_however_long_the_rest(study, monkeypatch):
    monkeypatch.setattr("varsure.report.study_answer.MOST_WORDS", 20)
    said = sections(study, features=["3", "4", "5"])["What to measure"]
    assert all(f"'{name}'" in said for name in "345") and "more" not in said
