"""Another hospital's table, read in a model's terms."""

import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from varsure.core.base_settings import checked
from varsure.core.errors import InputError
from varsure.outcomes.binary import Binary
from varsure.outcomes.survival import Survival
from varsure.tables.checks.units import unit_doubts
from varsure.tables.layout import Layout
from varsure.tables.loading import load_dataset
from varsure.tables.preparation import Preparation, PreparedFeature
from varsure.tables.reading.column import ColumnReading
from varsure.tables.schema import Schema, Use
from varsure.tables.summary import Inspection
from varsure.tables.table_settings import CohortSettings


@pytest.fixture
def cohort(tmp_path):
    """Reads a table for a schema, or for the model that the dataset `trained` would give."""

    def read(table, trained, use=Use.VALIDATE, **settings):
        table.to_csv(tmp_path / "other.csv", index=False)
        if hasattr(trained, "reading"):
            layout = Layout.from_json(trained.layout.to_json()).only(trained.features)
            trained = Schema(layout, Preparation.fit(trained.features).features, trained.outcome)
        settings = checked(CohortSettings, settings)
        return load_dataset(tmp_path / "other.csv", settings, schema=trained, use=use)

    return read


@pytest.fixture
def trained(followed, load):
    return load(followed, "dead", time="days", horizon=(730,))


def assert_same(dataset, trained):
    pd.testing.assert_frame_equal(dataset.features, trained.features, rtol=1e-12)
    np.testing.assert_allclose(dataset.y, trained.y, rtol=1e-12)
    assert (dataset.outcome, dataset.target) == (trained.outcome, trained.target)


def test_other_names_units_and_levels_give_the_models_own(followed, trained, cohort):
    other = pd.DataFrame(
        {
            "Alter": followed["age"],
            "age": 1,
            "bili": (followed["bili"] * 17.1).map("{!r} umol/L".format),
            "Geschlecht": followed["sex"].map({"F": "w", "M": "<=m"}),
            "Jahre": followed["days"] / 365.25,
            "Status": followed["dead"].map({0: "lebt", 1: "verstorben"}),
        }
    )
    features = {
        "map": ["age=Alter", "sex=Geschlecht"],
        "scale": ["bili=1/17.1"],
        "recode": ["sex:w=F", "sex:<=m=M"],
    }
    recode = ["dead:lebt=0", "dead:verstorben=1"]
    for outcome in (
        {"target": "Status", "time": "Jahre", "scale": ["time=365.25"]},
        {"map": ["dead=Status", "days=Jahre"], "scale": ["days=365.25"]},
        {"target": "status", "time": "jahre", "scale": ["Jahre=365.25"], "recode": recode},
    ):
        both = {key: words + outcome.get(key, []) for key, words in features.items()}
        assert_same(cohort(other, trained, **outcome | both), trained)


def test_an_absent_feature_is_all_missing_and_added_ones_come_last(followed, trained, cohort):
    other = followed.drop(columns="bili").assign(crp=np.arange(300) % 17 * 0.5, ward="A")
    dataset = cohort(other, trained, absent="bili", site="ward", missing="crp=0", add=["CRP"])
    assert list(dataset.features) == ["age", "bili", "sex", "crp"]
    assert dataset.features.isna().sum().tolist() == [0, 300, 0, 18]
    assert dataset.reading.settings.absent == ("bili",)
    assert Inspection(dataset).to_json()["sites"] == {"A": 300}
    assert dataset.layout.readings["crp"].missing == ("0",)


def test_the_same_codes_under_another_name_are_not_read_backwards(followed, load, cohort):
    flagged = followed.assign(CNSR=1 - followed["dead"]).drop(columns="dead")
    by_flag = load(flagged, "CNSR", time="days", censored="1")
    assert_same(cohort(flagged, by_flag), by_flag)
    assert_same(cohort(followed, by_flag, target="dead"), by_flag)
    by_death = load(followed, "dead", time="days")
    with pytest.raises(InputError, match="--censored 1"):
        cohort(flagged, by_death, target="CNSR")
    assert_same(cohort(flagged, by_death, target="CNSR", censored="1"), by_death)


def test_the_models_coding_serves_a_column_of_another_name(followed, load, cohort):
    table = followed.assign(dead=2 - followed["dead"])
    trained = load(table, "dead", time="days", censored="2")
    assert_same(cohort(table.rename(columns={"dead": "end"}), trained, target="end"), trained)
    binary = load(followed, "dead")
    other = followed.assign(alive=1 - followed["dead"])
    with pytest.raises(InputError, match="opposite"):
        cohort(other, binary, target="alive")
    assert_same(cohort(other, binary, target="alive", positive="0"), binary)


def test_dates_and_a_second_time_are_read_as_in_training(followed, dated, load, cohort):
    table = dated("%d/%m/%Y")
    table = table.assign(seen=table["end"], end=table["end"].where(table["dead"] == 1))
    table["dead"] = np.where(table["dead"], "Dead", np.resize(["Alive", "Lost"], 300))
    trained = load(table, "dead", time="end", start="start", last_seen="seen")
    assert_same(cohort(table.replace("Lost", "Moved away"), trained), trained)
    assert_same(cohort(followed, trained, time="days"), trained)
    assert trained.y[:, 0].tolist() == followed["days"].tolist()


def test_competing_causes_keep_the_models_places(followed, load, cohort):
    ends = followed["dead"].map({0: "alive", 1: "death"}).mask(followed["age"] > 70, "transplant")
    trained = load(followed.assign(dead=ends), "dead", time="days", positive="transplant")
    other = followed.drop(columns="dead").assign(end=ends.replace("alive", "C"))
    assert_same(cohort(other, trained, target="end", censored="C"), trained)
    with pytest.raises(InputError, match="the model predicts 'transplant'"):
        cohort(other, trained, target="end", censored="C", positive="death")
    with pytest.raises(InputError, match="an event that the model lacks, 'stroke'"):
        cohort(other.replace("death", "stroke"), trained, target="end", censored="C")


def test_a_binary_event_is_matched_and_never_guessed(followed, load, cohort):
    table = followed.drop(columns="days")
    trained = load(table, "dead")
    assert_same(cohort(table.replace({"dead": {0: "no", 1: "yes"}}), trained), trained)
    coded = table.assign(dead=2 - table["dead"])
    with pytest.raises(InputError, match="--positive"):
        cohort(coded, trained)
    assert_same(cohort(coded, trained, positive="1"), trained)
    for label, message in {0: "no events", 1: "only one class"}.items():
        with pytest.raises(InputError, match=message):
            cohort(table.assign(dead=label), trained)
    assert cohort(table[:3].assign(dead=0), trained, Use.UPDATE).y.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.drop(columns="dead"), {}, "lacks the model's target, 'dead'.*--target"),
        (lambda t: t.drop(columns="days"), {}, "lacks the model's time, 'days'.*--time"),
        (lambda t: t.assign(dead=None), {}, "'dead' is empty"),
        (lambda t: t.assign(dead=0), {}, "no events"),
        (lambda t: t[t["days"] < 500], {}, "ends at 4.*before the horizon"),
        (lambda t: t[t["days"] <= t["days"][t["dead"] == 1].median()], {}, "before the horizon"),
        (lambda t: t.assign(dead=[9, *t["dead"][1:]]), {}, "lacks: '9'.*--missing dead=9"),
        (lambda t: t.rename(columns={"bili": "bilir"}), {}, "--map bili=bilir.*--absent bili"),
        (lambda t: t.replace({"F": "female", "M": "male"}), {}, "--recode sex:female=LEVEL"),
        (lambda t: t.assign(bili=t["bili"] * 17.1), {}, "--scale bili=0.05847.*--trust-units"),
        (lambda t: t.assign(bili=t["bili"] / 10), {}, "unit.*--scale bili=1"),
        (lambda t: t.assign(days=t["days"] / 365.25), {}, "unit.*--scale days=365.25"),
        (lambda t: t.assign(days=t["days"] * 24), {}, "unit.*--scale days=0.04166"),
        (lambda t: t, {"scale": "sex=2"}, "is a category"),
        (lambda t: t, {"scale": "bili=0"}, "above 0"),
        (lambda t: t, {"map": "bil=age"}, "Did you mean 'bili'"),
        (lambda t: t, {"recode": "sex:F=woman"}, "no class 'woman'"),
        (lambda t: t, {"map": ["age=bili", "age=sex"]}, "twice"),
    ],
)
def test_a_cohort_that_cannot_be_scored_gets_a_clear_message(
    followed, trained, cohort, change, settings, message
):
    with pytest.raises(InputError, match=message):
        cohort(change(followed), trained, **settings)


def test_doubts_that_are_overruled_and_a_few_unseen_levels_are_warnings(
    followed, trained, cohort, warned
):
    other = followed.assign(bili=followed["bili"] * 17.1, sex=["X", *followed["sex"][1:]])
    said = warned(cohort(other, trained, trust_units=True))
    assert "another unit" in said
    assert "does not know in 1 row, which count as missing: 'X'" in said


def test_a_sicker_or_smaller_hospital_is_not_stopped(followed, trained, cohort):
    sicker = followed.assign(bili=followed["bili"] * 2.5, age=followed["age"] + 15)
    for rows in (sicker, sicker[:12], followed.assign(days=followed["days"].clip(upper=731))):
        assert len(cohort(rows, trained).y) == len(rows)


@pytest.mark.parametrize("factor", [2.2046, 1 / 2.2046])
def test_pounds_are_told_from_kilograms(factor):
    own, other = np.random.default_rng(0).normal(78, 15, (2, 500)) * max(1, 1 / factor)
    needed = Preparation.fit(pd.DataFrame({"weight": own})).features
    doubt = unit_doubts(pd.DataFrame({"weight": other * factor}), needed)["weight"]
    assert f"--scale weight={1 / factor:.6g}" in doubt


def test_the_suggested_factor_suits_an_age_in_months_and_a_value_that_is_mostly_0():
    rng = np.random.default_rng(0)
    own = pd.DataFrame({"age": rng.normal(55, 9, 500), "fall": rng.exponential(size=500)})
    other = pd.DataFrame({"age": 12 * (own["age"] - 6), "fall": own["fall"] / 10})
    other.loc[:270, "fall"] = 0
    doubts = unit_doubts(other, Preparation.fit(own).features)
    assert "--scale age=0.0833333," in doubts["age"] and "--scale fall=10," in doubts["fall"]


def test_a_flag_with_other_codes_is_told_but_a_higher_grade_is_not():
    own = pd.DataFrame({"male": [0.0, 1] * 20, "stage": [1.0, 1, 2, 3] * 10})
    assert list(unit_doubts(own + 1, Preparation.fit(own).features)) == ["male"]


def test_a_typed_model_and_ready_risks_take_the_tables_own_classes(followed, cohort, warned):
    readings = {"age": ColumnReading(), "sex": ColumnReading(levels=("M",), open=True)}
    layout = Layout(columns=("age", "sex"), target="", readings=readings)
    unknown = (np.nan,), (np.nan,), (np.nan,), -np.inf, np.inf
    needed = [PreparedFeature(name, own.levels, *unknown) for name, own in readings.items()]
    typed = Schema(layout, needed, Survival(("0", "1"), horizons=(730.0,)))
    with pytest.raises(InputError, match="--target"):
        cohort(followed, typed)
    dataset = cohort(followed, typed, target="dead", time="days")
    assert (dataset.y == followed[["days", "dead"]]).all(axis=None)
    assert (dataset.outcome.horizons, warned(dataset)) == ((730,), "")
    assert dataset.features["sex"].tolist() == followed["sex"].tolist()
    with pytest.raises(InputError, match=r"--scale days=365\.25"):
        cohort(followed.assign(days=followed["days"] / 365), typed, target="dead", time="days")
    other, binary = followed.replace({"M": "male"}), Schema(layout, needed, Binary(("0", "1")))
    assert "'male', which the model does not name, and never 'M'" in warned(
        cohort(other[other["sex"] == "male"], binary, target="dead")
    )
    with pytest.raises(InputError, match=r"never 'M'.*--recode sex:THEIRS=M"):
        cohort(other, binary, target="dead")
    with pytest.raises(InputError, match=r"^--risk: there is no column"):
        cohort(followed, None, target="dead", risk="p")
    ready = cohort(followed, None, target="dead", time="days", horizon="365", risk="bili")
    assert (ready.compare.tolist(), ready.features.shape) == (followed["bili"].tolist(), (300, 0))


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
@pytest.mark.parametrize("name", ["heart4", "gusto", "rotterdam_gbsg", "lung"])
def test_no_public_site_seems_to_have_other_units_than_another(name):
    table = pd.read_csv(Path(os.environ["VARSURE_TEST_DATA"], "sites", f"{name}.csv"))
    numbers = table.select_dtypes("number").drop(columns=["y", "time", "event"], errors="ignore")
    sites = dict(list(numbers.astype(float).groupby(table["site"])))
    models = {
        site: Preparation.fit(rows).features for site, rows in sites.items() if len(rows) >= 20
    }
    pairs = itertools.product(models, sites)
    assert [
        (*pair, d) for pair in pairs if (d := unit_doubts(sites[pair[1]], models[pair[0]]))
    ] == []


def test_the_models_weights_and_patients_serve_a_table_that_has_them(followed, load, cohort):
    place = np.arange(len(followed))
    table = followed.assign(
        w=1 + 9 * (followed["dead"] == 0), who=[f"P{n // 2}_{n}" for n in place]
    )
    told = {"weight": "w", "group": "who", "group_pattern": "P[0-9]+"}
    trained = load(table, "dead", time="days", horizon=(730,), **told)
    same = cohort(table.rename(columns={"w": "W"}), trained)
    np.testing.assert_allclose(same.weights, trained.weights)
    assert (same.patients == trained.patients).all() and same.patients.max() < len(table) / 2
    other = cohort(followed, trained)
    assert other.weights is None and "add --weight COL" in other.reading.said("no_weight")
