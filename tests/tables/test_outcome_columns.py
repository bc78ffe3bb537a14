"""Follow-up, ordered classes, amounts, weights and existing scores, as a table gives them."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from varsure.core.errors import InputError
from varsure.tables.loading import load_dataset
from varsure.tables.summary import Inspection
from varsure.tables.table_settings import TableSettings

ROWS = 120
TIMES = np.arange(ROWS) * 37 % 1900


@pytest.fixture
def read(tmp_path):
    def load(columns, test=None, **settings):
        table = pd.DataFrame({"age": 40 + np.arange(ROWS) * 7 % 41, "lab": np.sin(np.arange(ROWS))})
        for name, values in columns.items():
            table[name] = np.resize(np.array(values, dtype=object), ROWS)
        table.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(
            tmp_path / "t.csv", TableSettings(**settings), test and tmp_path / "t.csv"
        )

    return load


def survival(read, events, times=TIMES, **settings):
    return read({"end": events, "days": times}, target="end", time="days", **settings)


@pytest.mark.parametrize(
    ("events", "settings", "censored", "cause"),
    [
        ([0, 1], {}, "0", "1"),
        ([1, 2], {}, "1", "2"),
        ([1, 2], {"censored": "2"}, "2", "1"),
        ([0, 1], {"censored": "1"}, "1", "0"),
        (["dead", "alive", "dead"], {}, "alive", "dead"),
        (["Censored", "transplant", "death", "death"], {}, "Censored", "death"),
        ([0, 1, 2, 2], {"positive": "1"}, "0", "1"),
        (["A", "B"], {"positive": "a"}, "B", "A"),
        (["A", "B", "C"], {"censored": "C", "positive": "B"}, "C", "B"),
        ([1], {}, "0", "1"),
        (["died", "discharged"], {"censored": "none", "positive": "died"}, "none", "died"),
        ([1, 2, 3, 3], {"censored": "none"}, "none", "3"),
    ],
)
def test_events_are_read_in_any_usual_coding(read, events, settings, censored, cause):
    dataset = survival(read, events, **settings)
    assert (dataset.outcome.classes[0], dataset.outcome.positive) == (censored, cause)
    labels = [dataset.outcome.classes[code] for code in dataset.outcome.codes(dataset.y)]
    assert labels[: len(events)] == list(map(str, events))
    assert dataset.y[:, 0].tolist() == TIMES.tolist()
    assert list(dataset.features) == ["age", "lab"]


@pytest.mark.parametrize("name", ["censored", "CNSR", "is_alive", "Survived", "event_free"])
@pytest.mark.parametrize("values", [("0", "1"), ("no", "yes")])
def test_a_column_whose_yes_means_no_event_is_never_read_backwards(read, name, values):
    columns, yes = {name: values, "days": TIMES}, values[1]
    with pytest.raises(InputError, match=f"--censored {yes}"):
        read(columns, target=name, time="days")
    assert read(columns, target=name, time="days", censored=yes).outcome.positive == values[0]


@pytest.mark.parametrize(
    ("name", "values", "flags"),
    [
        ("cens", [0, 1], ["--censored 1"]),
        ("end", ["died", "discharged"], ["--censored none"]),
        ("end", ["died", "alive"], []),
        ("status", [0, 1], []),
    ],
)
def test_a_doubtful_reading_of_who_was_censored_is_told(read, warned, name, values, flags):
    said = warned(read({name: values, "days": TIMES}, target=name, time="days"))
    assert re.findall(r"--censored \w+", said) == flags


@pytest.mark.parametrize(
    ("events", "times", "message"),
    [
        ([1, 0], TIMES / 30, "before the horizon"),
        ([0], TIMES, "no row"),
        ([1], TIMES / 30, "every row"),
    ],
)
def test_an_external_table_must_allow_scores_at_the_horizon(load, events, times, message):
    own = pd.DataFrame({"lab": np.sin(np.arange(ROWS)), "days": TIMES, "end": [0, 1] * 60})
    other = own.assign(days=np.floor(times), end=np.resize(events, ROWS))
    other.loc[other["days"] == other["days"].max(), "end"] = events[-1]
    with pytest.raises(InputError, match=message):
        load(own, "end", other, time="days")


def test_the_horizon_is_a_round_time_that_enough_reach_and_is_told(read):
    dataset = survival(read, [0, 1])
    assert dataset.outcome.horizons == (1095,)
    assert any("1095" in note and "--horizon" in note for note in dataset.reading.notes)


@pytest.mark.parametrize(
    ("events", "times", "settings", "message"),
    [
        (["A", "B", "C"], TIMES, {}, "Name it with --censored"),
        ([0, 1], [*TIMES[:9], -3], {}, "line 11: 'days' holds a negative time, '-3'"),
        ([0, 1], TIMES, {"horizon": (5000,)}, "past the end of follow-up"),
        ([0] * 59 + [1], TIMES, {}, "too few events"),
        ([0, 1], ["2020-01-05", "2021-03-09"], {}, "days between"),
        ([0, 1, 2], TIMES, {"positive": "0"}, "marks the censored"),
        ([0, 1], TIMES, {"task": "binary"}, "makes the task survival"),
    ],
)
def test_bad_follow_up_gets_a_clear_message(read, events, times, settings, message):
    with pytest.raises(InputError, match=message):
        survival(read, events, times, **settings)


def test_a_row_without_a_time_is_left_out_with_a_warning(read):
    reading = survival(read, [0, 1], [*TIMES[:-1], ""]).reading
    assert reading.rows_without_target == (ROWS - 1,)
    assert "without a target or a time" in reading.findings[0].message


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "event"),
        ("futime", "fustat"),
        ("OS_MONTHS", "OS_STATUS"),
        ("lenfol", "fstat"),
        ("Follow-up (days)", "Died"),
        ("duration", "death"),
        ("days_to_last_followup", "vital_status"),
        ("rfstime", "cens"),
        ("SurvivalTime", "status"),
    ],
)
def test_follow_up_without_time_draws_a_warning_for_either_target(read, time, event):
    for target in (time, event):
        reading = Inspection(read({time: TIMES, event: [0, 1, 0]}, target=target)).to_json()
        assert reading["follow_up_warning"] == reading["warnings"][0]
        assert "--time" in reading["follow_up_warning"]
    told = read({time: TIMES, event: [0, 1, 0]}, target=event, time=time)
    assert Inspection(told).to_json()["follow_up_warning"] is None


@pytest.mark.parametrize("name", ["prothrombin time", "duration", "years", "clotting_time"])
def test_other_times_draw_none(read, name):
    assert not read({name: TIMES, "ill": [0, 1]}, target="ill").reading.said("ignored_follow_up")


@pytest.mark.skipif("VARSURE_TEST_DATA" not in os.environ, reason="needs VARSURE_TEST_DATA")
def test_of_the_public_tables_only_those_with_follow_up_warn():
    for path in Path(os.environ["VARSURE_TEST_DATA"], "clinical").glob("*.csv"):
        targets = {"y", "time", "event"} & set(pd.read_csv(path, nrows=1))
        for target in targets:
            reading = load_dataset(path, TableSettings(target=target)).reading
            assert bool(reading.said("ignored_follow_up")) == (target != "y"), path.name


@pytest.mark.parametrize(
    ("values", "settings", "order"),
    [
        ([10, 2, 1], {"task": "ordinal"}, ("1", "2", "10")),
        (
            ["severe", "mild", "fair"],
            {"order": ("mild", "Fair", "severe")},
            ("mild", "fair", "severe"),
        ),
    ],
)
def test_ordered_classes_keep_their_order(read, values, settings, order):
    dataset = read({"y": values}, target="y", **settings)
    assert (dataset.outcome.task, dataset.outcome.classes, dataset.y[0]) == ("ordinal", order, 2)


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"y": ["b", "a", "c"]}, {"task": "ordinal"}, "--order LOWEST ... HIGHEST"),
        ({"y": ["Mild", "None", "Severe"]}, {"task": "ordinal"}, "--order None Mild Severe"),
        ({"y": ["high", "low", "medium"]}, {"task": "ordinal"}, "--order low medium high"),
        ({"y": ["b", "a", "c"]}, {"order": ("a", "b")}, "each class once"),
        ({"y": [0, 1, 2.5]}, {"task": "count"}, "line 4: 'y' holds a count that is not whole"),
        ({"y": [3.5, -1, 2]}, {"task": "positive"}, "negative amount"),
        ({"y": [0, 1]}, {"horizon": (3,)}, "need --time"),
        ({"y": [0, 1], "w": [1, 0]}, {"weight": "w"}, "line 3: 'w' holds a weight"),
        ({"y": [0, 1, 2], "s": TIMES}, {"compare": "s"}, "several classes"),
    ],
)
def test_what_does_not_fit_the_outcome_is_named(read, columns, settings, message):
    with pytest.raises(InputError, match=message):
        read(columns, target="y", **settings)


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ([0, 0, 1, 1, 2, 3, 4] * 17 + [9], ["--task count", "--task ordinal"]),
        (np.exp(3 * np.sin(np.arange(ROWS))), ["--task positive"]),
    ],
)
def test_counts_and_skewed_amounts_draw_a_hint(read, warned, values, flags):
    warnings = warned(read({"y": values}, target="y"))
    assert all(flag in warnings for flag in flags)
    assert "--missing y=9" not in warnings


def test_an_external_table_brings_its_times_weights_and_scores(read):
    columns = {"end": [0, 1], "days": TIMES, "w": [1, 3], "score": [2, "", 5]}
    dataset = read(columns, test=True, target="end", time="days", weight="w", compare="score")
    assert list(dataset.features) == ["age", "lab"]
    np.testing.assert_array_equal(dataset.y[:ROWS], dataset.y[ROWS:])
    np.testing.assert_array_equal(dataset.weights, [0.5, 1.5] * ROWS)
    np.testing.assert_array_equal(dataset.compare, [2, np.nan, 5] * 80)
