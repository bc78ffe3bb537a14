"""Visits and landmarks give the rows that a statistician would make by hand."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import KaplanMeierFitter

from support.visits import BY_VISIT, as_dates, as_intervals, by_hand, on_first_rows, visits
from varsure.core.errors import InputError
from varsure.tables.loading import load_dataset
from varsure.tables.table_settings import CohortSettings

TABLE = visits()
IS_LAST = ~TABLE["id"].duplicated(keep="last")


def read(table, **told):
    return load_dataset(table, CohortSettings(target="death", **BY_VISIT | told))


def codes(dataset):
    return [finding.code for finding in dataset.reading.findings]


def assert_is(dataset, expected):
    visit = np.zeros(len(dataset.y)) if dataset.visits is None else dataset.visits
    found = np.c_[dataset.features[["age", "bili"]], dataset.y]
    order = np.lexsort((visit, dataset.ids.astype(float)))
    np.testing.assert_array_equal(found[order], expected[["age", "bili", "left", "death"]])


def with_closing_rows(table):
    """The status on the day of each visit, and a row for the day on which follow-up ended."""
    closing = table[IS_LAST].assign(day=table["futime"], bili=np.nan)
    return pd.concat([table.assign(death=0), closing]).drop(columns="futime")


LAYOUTS = {
    "whole follow-up": (TABLE, {}),
    "shuffled": (TABLE.sample(frac=1, random_state=0), {}),
    "on first rows": (on_first_rows(TABLE, "id", "futime", "death", "age"), {}),
    "the event on the last row": (TABLE.assign(death=TABLE["death"] * IS_LAST), {}),
    "intervals": (as_intervals(TABLE).sample(frac=1, random_state=0), {}),
    "intervals with the patient's status": (as_intervals(TABLE).assign(death=TABLE["death"]), {}),
    "intervals with it first": (
        on_first_rows(as_intervals(TABLE).assign(death=TABLE["death"]), "death"),
        {},
    ),
    "intervals with empty cells": (
        as_intervals(TABLE).replace({"death": {0: np.nan}}),
        {"censored": ""},
    ),
    "the status at each visit": (with_closing_rows(TABLE), {"time": "day"}),
    "dates": (as_dates(TABLE), {}),
    "words for missing": (TABLE.assign(bili=TABLE["bili"].astype(object).fillna("not done")), {}),
    "codes for missing": (TABLE.fillna({"bili": 999}), {"missing": {"bili": 999}}),
}


@pytest.mark.parametrize("landmark", [None, 365])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_predictions(layout, landmark):
    table, told = LAYOUTS[layout]
    dataset = read(table, landmark=landmark, **told)
    assert_is(dataset, by_hand(TABLE, landmark))
    assert codes(dataset) == (["text_in_numbers"] if layout == "words for missing" else [])


def test_the_time_of_the_visit_is_a_feature_unless_it_is_dropped_or_at_a_landmark():
    assert read(TABLE).features["day"].tolist() == TABLE["day"].tolist()
    assert read(as_dates(TABLE)).features["days_since_start"].tolist() == TABLE["day"].tolist()
    assert "day" not in read(TABLE, drop="day").features
    assert "day" not in read(TABLE, landmark=365).features


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    moment=st.integers(0, 700),
    at_landmark=st.booleans(),
    later=st.sampled_from([np.nan, 0.01, 77.0, "pending"]),
    seed=st.integers(0, 1000),
)
def test_no_later_value_changes_a_feature(moment, at_landmark, later, seed):
    rng = np.random.default_rng(seed)
    table = TABLE.sample(frac=1, random_state=seed, ignore_index=True)
    table = table.assign(age=table["age"].mask(rng.random(len(table)) < 0.3))
    is_changed = (table["day"] > moment) & (rng.random(len(table)) < 0.3)
    changed = table.assign(
        **{n: table[n].astype(object).mask(is_changed, later) for n in ("age", "bili")}
    )
    before, after = (read(t, landmark=moment if at_landmark else None) for t in (table, changed))
    early = slice(None) if at_landmark else before.visits <= moment
    pd.testing.assert_frame_equal(before.features[early], after.features[early])


def test_the_flow_accounts_for_every_row():
    first = TABLE[TABLE["day"] == 0].head(6)
    odd = [first.assign(day=day, bili=50.0) for day in (np.nan, -7, 5000)]
    dataset = read(pd.concat([*odd, TABLE]))
    assert_is(dataset, by_hand(TABLE))
    flow = dataset.reading.flow
    assert list(flow.left_out.values()) == [6, 6, 6]
    assert (flow.rows, flow.patients) == (len(dataset.y) + 18, 120)
    assert codes(dataset) == ["undated_visit"]


def test_the_flow_accounts_for_every_patient_at_a_landmark():
    table = TABLE[(TABLE["id"] > 10) | (TABLE["day"] > 400)].assign(entry=TABLE["id"] * 4)
    dataset = read(table, landmark=365, entry="entry")
    expected = by_hand(table, 365).query("entry <= 365")
    assert dataset.ids.astype(int).tolist() == expected["id"].tolist()
    assert sum(dataset.reading.flow.left_out.values()) + len(expected) == table["id"].nunique()


@pytest.mark.parametrize("others", [0, np.nan])
def test_follow_up_ends_at_the_first_event(others):
    table = as_intervals(TABLE)
    is_second = table.groupby("id").cumcount() == 1
    has_event = is_second & (table["id"] % 2 == 0)
    quiet = np.where(table["id"] % 2, 0, others)
    dataset = read(table.assign(death=np.where(has_event, 1, quiet)))
    ends = (dataset.y[:, 0] + dataset.visits)[dataset.y[:, 1] == 1]
    assert sorted(ends) == sorted(table["futime"][has_event].repeat(2))


@pytest.mark.parametrize("landmark", [None, 365])
def test_an_interval_s_end_length_and_status_are_no_features(landmark):
    stop, status = as_intervals(TABLE)[["futime", "death"]].to_numpy().T
    table = TABLE.assign(stop=stop, length=stop - TABLE["day"], status=status)
    assert {"stop", "length", "status"} <= set(read(table, landmark=landmark).reading.ignored)


def test_an_age_is_a_scale_of_time_too():
    table = as_intervals(TABLE)
    dataset = read(table.assign(day=table["day"] + 20_000, futime=table["futime"] + 20_000))
    assert_is(dataset, by_hand(TABLE))


def test_a_target_without_follow_up_is_the_patient_s_or_else_the_row_s():
    told = {"time": None, "horizon": (), "drop": "futime"}
    assert read(on_first_rows(TABLE, "death"), **told).y.tolist() == TABLE["death"].tolist()
    varying = as_intervals(TABLE)
    assert read(varying, **told).y.tolist() == varying["death"].tolist()


def slip(name, value, table=TABLE):
    row = table.index[(table["death"] == 1) & (table["day"] > 0)][0]
    return table.assign(**{name: table[name].mask(table.index == row, value)})


@pytest.mark.parametrize(
    ("table", "told", "message"),
    [
        (slip("futime", 9000), {}, "'futime' differs between the rows of 1 patient"),
        (slip("death", 0), {}, "'death' differs between the rows of 1 patient"),
        (slip("futime", np.nan, as_intervals(TABLE)), {}, "no time for 1 event"),
        (slip("day", -99), {}, "--missing day=-99"),
        (slip("id", np.nan), {}, "finds no patient"),
        (TABLE.assign(futime=TABLE["futime"] - TABLE["day"]), {}, "counts from each visit"),
        (TABLE.assign(futime=TABLE["futime"] / 365), {}, "most visits come after"),
        (TABLE.assign(day=TABLE["day"] / 30), {}, "in the same unit"),
        (
            TABLE.assign(day=TABLE.groupby("id").cumcount(), futime=TABLE["futime"] / 60),
            {},
            "not its number",
        ),
        (TABLE, {"group": None}, "--visit needs --group"),
        (TABLE, {"entry": "age"}, "--entry needs --landmark"),
        (TABLE, {"one_row": True}, "Choose one"),
        (TABLE, {"landmark": 5000}, "nobody to predict for"),
        (TABLE, {"landmark": 9, "time": None, "horizon": ()}, "--landmark needs --time"),
    ],
)
def test_what_cannot_be_reshaped_is_refused_with_its_cause(table, told, message):
    with pytest.raises(InputError, match=message):
        read(table, **told)


def test_a_test_table_is_reshaped_alike_and_numbered_on():
    own, test = TABLE[TABLE["id"] <= 80], TABLE[TABLE["id"] > 80]
    told = CohortSettings(target="death", **BY_VISIT, landmark=365)
    dataset = load_dataset(as_dates(own), told, as_dates(test))
    assert_is(dataset, by_hand(TABLE, 365))
    assert (TABLE["id"][dataset.features.index] == dataset.ids.astype(int)).all()


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
@pytest.mark.parametrize(
    ("name", "told", "rows", "risk"),
    [
        ("pbcseq", {}, 1945, 0.142),
        ("pbcseq", {"landmark": 365}, 290, 0.129),
        ("pbcseq", {"landmark": 1095}, 245, 0.121),
        ("myeloma", {"landmark": 180, "entry": "entry", "visit": None, "group": None}, 2258, 0.434),
    ],
)
def test_the_mayo_tables_give_r_s_risks(name, told, rows, risk):
    dataset = read(Path(os.environ["VARSURE_TEST_DATA"], f"visits/{name}.csv"), **told)
    assert len(dataset.y) == rows
    assert 1 - KaplanMeierFitter().fit(*dataset.y.T).predict(730) == pytest.approx(risk, abs=5e-4)
