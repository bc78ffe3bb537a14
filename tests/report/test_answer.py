from dataclasses import replace

import pytest

from varsure.report.answer import MOST_WORDS


def sections(study, tables=None, **model):
    saved = {name: facts | model for name, facts in study.model_facts["methods"].items()}
    text = study.answer(tables or study.evaluate(), {"methods": saved})
    assert len(text.split()) <= MOST_WORDS
    return dict(paragraph.split("\n", 1) for paragraph in text.split("\n\n"))


@pytest.fixture
def study(make_study):
    """Its splits chose the third feature, and by turns the first or its stand-in."""
    return make_study(methods=("gp_projected", "gp_full", "linear"))


def test_a_feature_counts_as_chosen_where_its_stand_in_was(study, markup):
    said = sections(study)
    assert (
        f"measure 2 of 6 features: '{markup[0]}' (100%), '{markup[2]}' (100%)."
        in said["What to measure"]
    )
    assert "unlike" not in said["What to measure"]
    assert said["Whom to refer"] == "- Refer one in ten."


def test_forced_features_are_marked_and_an_unusual_list_draws_a_warning(study):
    said = sections(study, features=["4", "5"], forced=["5"])["What to measure"]
    assert "'4' (0%), '5' (required)" in said
    assert "unlike the splits' own" in said


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.03, -0.01, "better"), (-0.03, 0.01, "no clear difference"), (0.01, 0.03, "worse")],
)
def test_the_comparison_with_all_features_follows_its_interval(study, low, high, verdict):
    tables = study.evaluate()
    tables["differences"] = tables["differences"].assign(low=low, high=high)
    assert sections(study, tables)["How good it is"].endswith(f", {verdict}.")


def test_a_long_list_is_cut_to_fit(make_study):
    study = make_study(methods=("gp_projected",), features=80, splits=1)
    assert " more." in sections(study, features=list(study.dataset.features))["What to measure"]


def test_a_selectors_mask_is_never_offered_as_features_to_measure(make_study):
    said = sections(make_study(methods=("varsure",)))["What to measure"]
    assert "for every patient" in said


def test_unheeded_follow_up_is_said_before_anything_is_recommended(study):
    reading = study.dataset.reading | {"follow_up_warning": "Use --time days."}
    said = sections(replace(study, dataset=replace(study.dataset, reading=reading)))
    assert next(iter(said.items())) == ("Warning", "- Use --time days.")


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize(("signal", "found"), [(0.0, False), (2.0, True)])
def test_nothing_is_found_in_noise_and_only_there(make_study, task, signal, found):
    said = sections(make_study(task, ("ask_in_turn", "linear"), splits=2, signal=signal))
    assert ("Nothing was found" not in said) == ("What to measure" in said) == found


def test_a_rejected_model_whose_splits_beat_chance_is_not_said_to_show_no_sign(study):
    said = sections(study, referral={"rejected": True})["Nothing was found"]
    assert "The splits beat chance, but" in said


@pytest.mark.parametrize("signal", [0.0, 2.0])
def test_a_study_that_saves_no_model_speaks_of_none(make_study, signal):
    study = make_study(methods=("boosting",), splits=2, signal=signal)
    text = study.answer(study.evaluate(), {"methods": {}})
    assert "saved model" not in text
    assert ("cannot be saved" in text) == bool(signal)
