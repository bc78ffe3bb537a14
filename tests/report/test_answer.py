import pytest

from varsure.report.answer import answer
from varsure.report.tables import read_tables


def sections(tables, study, model_facts=None, left_out=None):
    text = answer(tables, model_facts or study.model_facts, study.dataset, left_out or {})
    return dict(paragraph.split("\n", 1) for paragraph in text.split("\n\n"))


@pytest.fixture
def tables(published, make_study):
    return read_tables(published / "tables", make_study().facts)


def test_names_the_subset_its_stand_ins_the_promise_and_what_was_left_out(
    tables, make_study, markup
):
    said = sections(tables, make_study(), left_out={"invase": "It was not asked for."})
    first, second, third = markup
    assert f"Measure 2 of the 6: '{first}', '{third}'." in said["Features to measure"]
    assert f"'{second}' for '{first}'" in said["Features to measure"]
    assert "gp_projected: Refer one in ten." in said["Whom to refer"]
    assert said["Left out"] == "- INVASE, vanilla: It was not asked for."


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.03, -0.01, "below"), (-0.03, 0.01, "not clearly apart from"), (0.01, 0.03, "above")],
)
def test_the_comparison_with_all_features_follows_its_interval(
    tables, make_study, low, high, verdict
):
    tables["differences"] = tables["differences"].assign(low=low, high=high)
    assert f"That is {verdict} GP, all features" in sections(tables, make_study())["How good it is"]


def test_the_worth_of_referral_is_counted_from_the_predictions(tables, make_study):
    rows = make_study().raw["predictions"].query("method == 'varsure'")
    wrong = (rows["prediction"] > 0.5) != rows["y"]
    left = wrong.drop(rows["uncertainty"].nlargest(18).index).sum()
    expected = (
        f"from {wrong.sum()} to {left}. Referring as many at random leaves {0.8 * wrong.sum():.0f}."
    )
    assert expected in sections(tables, make_study())["Whom to refer"]


def test_says_so_when_no_subset_is_good_enough(tables, make_study):
    model = make_study().model_facts["methods"]["gp_projected"] | {"good_enough": False}
    said = sections(tables, make_study(), {"methods": {"gp_projected": model}})
    assert said["Features to measure"].startswith("- No subset is good enough.")


def test_with_no_saved_model_the_subset_is_the_one_that_most_splits_chose(tables, make_study):
    said = sections(tables, make_study(), {"methods": {}})
    assert "Most splits chose each" in said["Features to measure"]


def test_a_selectors_mask_is_never_offered_as_features_to_measure(make_study):
    study = make_study(methods=("varsure", "linear"))
    said = sections(study.evaluate(), study)
    assert said["Features to measure"].startswith("- No smaller set is named.")
    assert "No method that saves measurements was run" in said["Features to measure"]
    assert "saves no measurement" in said["How good it is"]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize(("signal", "found"), [(0.0, False), (2.0, True)])
def test_nothing_is_found_in_noise_and_only_there(make_study, task, signal, found):
    study = make_study(task, ("ask_in_turn", "linear"), splits=2, signal=signal)
    said = sections(study.evaluate(), study)
    assert ("Nothing was found" not in said) == ("Features to measure" in said) == found
