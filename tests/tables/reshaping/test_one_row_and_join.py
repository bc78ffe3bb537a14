"""A patient's rows or files, put together, give the table that they were taken from."""

import numpy as np
import pandas as pd
import pytest

from support.visits import as_dates, on_first_rows, visits
from varsure.core.errors import InputError
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import CohortSettings

VISITS = visits()
WHOLE = VISITS[VISITS["day"] == 0].drop(columns="day").reset_index(drop=True)
EVENTS = pd.concat([WHOLE[["id", "age", "bili"]], WHOLE[["id", "futime", "death"]]]).sort_index(
    kind="stable"
)
BASE, LABS = WHOLE.drop(columns="bili"), WHOLE[["id", "bili"]].sample(frac=1, random_state=0)
ONE_ROW = {"group": "id", "one_row": True}


def read(table, *join, **told):
    return load_dataset(table, CohortSettings(target="death", time="futime", **told), join=join)


def assert_is_whole(dataset):
    found = np.c_[dataset.features[["age", "bili"]], dataset.y]
    np.testing.assert_array_equal(found, WHOLE[["age", "bili", "futime", "death"]])


def said(dataset):
    return " ".join(map(str, dataset.reading.findings))


@pytest.mark.parametrize(
    ("table", "told"),
    [
        (EVENTS, {}),
        (on_first_rows(EVENTS, "id"), {}),
        (EVENTS.replace({"death": {0: np.nan}}), {"censored": ""}),
    ],
)
def test_redcap_s_events_become_one_row(table, told):
    assert_is_whole(dataset := read(table, **ONE_ROW, **told))
    assert dataset.features.index.tolist() == list(range(0, 240, 2))
    assert not said(dataset)


def test_first_values_are_taken_and_the_features_that_differ_are_named():
    assert_is_whole(dataset := read(VISITS, **ONE_ROW))
    assert "differ in 'bili' (" in said(dataset)
    assert "'age'" not in said(dataset)


def test_a_feature_that_comes_with_the_outcome_is_named():
    table = EVENTS.assign(weight=np.where(EVENTS["death"].isna(), np.nan, np.arange(240) % 17))
    assert "'weight' stands in a later row" in said(read(table, **ONE_ROW))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (VISITS.assign(death=VISITS.index % 2), "'death' differs between the rows"),
        (VISITS[::-1], "'day' falls down"),
        (as_dates(VISITS).assign(futime=VISITS["futime"])[::-1], "'day' falls down"),
    ],
)
def test_one_row_stops_at_two_outcomes_or_at_the_latest_row_first(table, message):
    with pytest.raises(InputError, match=message):
        read(table, **ONE_ROW)


def test_files_with_other_decimal_marks_are_joined(tmp_path):
    BASE.assign(size=np.arange(120) % 7 + 0.5).to_csv(base := tmp_path / "base.csv", index=False)
    LABS.to_csv(
        labs := tmp_path / "labs.csv", index=False, sep=";", decimal=",", float_format="%.3f"
    )
    assert_is_whole(dataset := read(base, labs, id="id"))
    assert "120 of the 120 ids in base.csv matched a row of labs.csv." in dataset.reading.notes
    assert not said(dataset)


@pytest.mark.parametrize("spelling", ["{:04}", "{:.1f}"])
def test_ids_match_without_zeros_and_the_user_hears_of_it(spelling):
    dataset = read(BASE, LABS.assign(id=LABS["id"].map(spelling.format)), id="id")
    assert_is_whole(dataset)
    assert "leading zeros" in said(dataset)


def test_ids_that_either_file_lacks_are_counted():
    dataset = read(BASE[:100], LABS[LABS["id"] > 10], id="id")
    assert dataset.features["bili"].isna().tolist() == [True] * 10 + [False] * 90
    assert "90 of the 100 ids" in said(dataset)
    assert dataset.reading.flow.unmatched == {"joined table 1": 20}


def test_a_column_in_both_files_is_filled_from_either():
    assert_is_whole(read(WHOLE.assign(bili=WHOLE["bili"][:50]), LABS, id="id"))


@pytest.mark.parametrize(
    ("table", "other", "message"),
    [
        (BASE, pd.concat([LABS, LABS[:2]]), "repeats 2 ids"),
        (BASE, LABS.assign(id=LABS["id"] + 1000), "share no id"),
        (BASE, LABS.assign(age=1), "both have a column 'age'"),
        (BASE, LABS.rename(columns={"id": "who"}), "no column 'id'"),
        (BASE.assign(id=["07", *map(str, range(2, 121))]), LABS, "'07', '7'"),
    ],
)
def test_a_join_that_is_ambiguous_is_refused(table, other, message):
    with pytest.raises(InputError, match=message):
        read(table, other, id="id")
