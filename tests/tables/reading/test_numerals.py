import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.core.errors import InputError
from varsure.tables.reading.grid import Table
from varsure.tables.reading.numerals import parse_numbers, read_cell


def parse(cells, decimal=None, codes=()):
    # As in a file, the cells are a slice below their header.
    column = pa.array(["a long name", *cells])[1:]
    table = Table("t.csv", {"x": column}, np.arange(len(cells)) + 2, "line", decimal=decimal)
    return parse_numbers(table, "x", codes)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.lists(st.floats(-1e99, 1e99), min_size=1, max_size=5), st.sampled_from(".,"))
def test_arrow_and_the_cell_reader_both_give_pythons_floats(values, mark):
    cells = [repr(value).replace(".", mark) for value in values]
    assert parse(cells, mark).values.tolist() == values
    assert parse([*cells, "text"], mark).values.tolist()[:-1] == values
    assert [read_cell(cell).value(mark) for cell in cells] == values


@pytest.mark.parametrize("gap", ["", "NA", "oops"])
def test_the_last_numbers_of_a_column_with_gaps_are_whole(gap):
    values = parse([*map(str, range(100, 400)), gap, "7"]).values
    np.testing.assert_array_equal(values, [*range(100, 400), np.nan, 7])


@pytest.mark.parametrize(
    ("cell", "value"),
    [("$1,200.50", 1200.5), ("12 %", 12), ("−3", -3), ("1'234", 1234), ("４８", 48), ("'-1'", -1)],
)
def test_a_number_is_read_through_its_ornaments(cell, value):
    assert parse([cell]).values.tolist() == [value]


def test_bounds_text_and_missing_marks_are_told_apart():
    numbers = parse(
        ["<5", "90+", "7", "n/a", "", "high", "inf", "-99.0", "ref"], None, ["-99", "REF"]
    )
    np.testing.assert_array_equal(numbers.values, [5, 90, 7] + [np.nan] * 6)
    assert np.flatnonzero(numbers.where(lambda cell: cell.is_bound)).tolist() == [0, 1]
    assert np.flatnonzero(numbers.is_text).tolist() == [5, 6]


def test_an_ambiguous_comma_follows_its_column_then_the_table_or_is_refused(load, clinic):
    assert parse(["1,234", "2,5"], ".").values[0] == 1.234
    assert parse(["1,234", "950"], ".").values[0] == 1234
    assert parse(["1,234", "950"], ",").values[0] == 1.234
    with pytest.raises(InputError, match=r"line 2.*'1,234'.*--decimal"):
        load(clinic[["outcome"]].assign(x=["1,234", "950"] * 20))
