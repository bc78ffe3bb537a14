import numpy as np
import pandas as pd

from varsure.decisions.row_checks import check_rows
from varsure.tables.layout import Layout
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.schema import Expected, Schema

TRAINING = pd.DataFrame(
    {
        "glucose": np.linspace(44, 199, 90),
        "age": np.linspace(20, 80, 90),
        "change": np.linspace(-5, 5, 90),
        "site": pd.Categorical(["a", "b", "c"] * 30),
    }
)
NEEDED = Preparation.fit(TRAINING).features
EXPECTED = {feature.name: Expected.of(feature) for feature in NEEDED if not feature.levels}
READINGS = {name: ColumnReading.of(column) for name, column in TRAINING.items()}
SCHEMA = Schema(
    Layout(columns=tuple(READINGS), target="", readings=READINGS), NEEDED, None, EXPECTED
)


def reasons(rows, allowed=None, is_read=True):
    read = np.broadcast_to(is_read, rows.shape)
    checked = check_rows(SCHEMA, rows, rows.isna() & False, read, allowed)
    return [[why for why, held in checked.reasons.items() if held[i]] for i in range(len(rows))]


def usual(rows, **changes):
    return TRAINING.iloc[40 : 40 + rows].reset_index(drop=True).assign(**changes)


def test_a_value_must_be_clearly_outside_its_range():
    found = reasons(usual(4, glucose=[5.5, 40, 210, 900]))
    assert found == [["glucose: far out"], [], [], ["glucose: far out"]]


def test_a_column_that_has_left_its_range_refers_every_row_that_has_it():
    found = reasons(usual(8, age=[85, 90, 88, 95, 99, 70, 60, np.nan]))
    assert found == [["age: out of range as a whole"]] * 7 + [[]]


def test_an_unseen_level_is_referred():
    assert reasons(usual(2, site=pd.Categorical(["a", "z"]))) == [[], ["site: unseen category"]]


def test_missing_values_are_referred_beyond_those_that_the_promise_was_made_for():
    rows = usual(5).mask(np.tri(5, 4, -1, dtype=bool))
    for allowed, referred in {None: 3, 0: 4, 2: 2, 4: 1}.items():
        assert (
            reasons(rows, allowed)
            == [[]] * (5 - referred) + [["too many values missing"]] * referred
        )


def test_what_the_model_did_not_read_is_no_reason():
    assert reasons(usual(1, glucose=5.5, age=np.nan), 0, [False, False, True, True]) == [[]]


def test_a_value_gets_the_gravest_flag_that_it_earns():
    expected = Expected((1, 4), (0.5, 6), possible=(0, 9), is_grade=True, caps=(1, 4))
    flags = expected.flags(np.array([2, 2.5, -1, 10, 7, 5, np.nan]))
    assert [[flag for flag, rows in flags.items() if rows[i]] for i in range(7)] == [
        [],
        ["impossible"],
        ["impossible"],
        ["impossible"],
        ["far out"],
        ["out of range", "capped"],
        [],
    ]
