import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.core.errors import InputError
from varsure.tables import limits
from varsure.tables.reading.delimited import read_delimited
from varsure.tables.reading.table import read_table
from varsure.tables.table_settings import FileSettings


def text(table, **options):
    return table.to_csv(index=False, **options)


def with_line(table, position, line):
    lines = text(table).splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


def with_thousands(table, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    cells = [f"{value:,.1f}".translate(marks) for value in table["cells"]]
    return text(table.assign(cells=cells), sep=";" if decimal == "," else ",", decimal=decimal)


SAVED_AS = {
    "plain": text,
    "tabs": lambda t: text(t, sep="\t"),
    "bars": lambda t: text(t, sep="|"),
    "decimal commas": lambda t: text(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: text(t, decimal=","),
    "thousands commas": lambda t: with_thousands(t, ",", "."),
    "thousands points": lambda t: with_thousands(t, ".", ","),
    "thousands spaces": lambda t: with_thousands(t, "\xa0", ","),
    "aligned": lambda t: t.to_string(index=False),
    "all quoted": lambda t: text(t, quoting=csv.QUOTE_ALL),
    "mark and Windows line ends": lambda t: "\ufeff" + text(t, lineterminator="\r\n"),
    "spaces around cells": lambda t: text(t).replace(",", " , \t"),
    "comma after the header": lambda t: text(t).replace("\n", ",\n", 1),
    "comma after each row": lambda t: text(t).replace("\n", ",\n").replace(",\n", "\n", 1),
    "title": lambda t: "Clinic study, 2024\nRows:,40\n\n" + text(t),
    "group names": lambda t: "Who,Who,Blood,Blood,Place,Result\n" + text(t),
    "units row": lambda t: with_line(t, 1, ",years,mg/l,per ml,,"),
    "units row of dashes": lambda t: with_line(t, 1, "-,-,-,-,-,-"),
    "one unit among dashes": lambda t: with_line(t, 1, "-,years,-,-,-,-"),
    "row of descriptions": lambda t: with_line(t, 1, "Record,Age at entry,Marker,Count,Site,End"),
    "spaces before quotes": lambda t: text(t, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "aligned names with spaces": lambda t: t.rename(columns={"age": "age now"}).to_string(
        index=False, col_space=12
    ),
    "units in cells": lambda t: text(t.assign(cells=[f"{value} ml" for value in t["cells"]])),
    "percent signs": lambda t: text(t.assign(age=[f"{value}%" for value in t["age"]])),
    "empty rows": lambda t: with_line(t, 5, "\n,,,,,\n  ") + "\n\n",
    "header again": lambda t: with_line(t, 20, ",".join(t)),
    "totals and footnote": lambda t: text(t) + "Total,2200,190.1,99999,,\n\nSource: the ward\n",
    "R's missing": lambda t: text(t, na_rep="NA"),
    "spreadsheet error": lambda t: text(t, na_rep="#DIV/0!"),
    "R's row names": lambda t: text(t).removeprefix("id,"),
    "pandas index": lambda t: t.drop(columns="id").to_csv(),
    "case of labels": lambda t: text(t).replace("well", " WELL.", 2).replace("east", "East", 1),
    "quoted labels": lambda t: text(t).replace(",ill", ",'ill'"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_is_saved(way, clinic, load, assert_is_clinic):
    assert_is_clinic(load(SAVED_AS[way](clinic)))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " ", "na_rep": "?"}])
def test_without_a_header_columns_are_named_by_position(options, clinic, load, assert_is_clinic):
    dataset = load("A title\n" + text(clinic, header=False, **options), target="6")
    assert_is_clinic(dataset)
    assert list(dataset.features) == ["2", "3", "4", "5"]


def test_a_table_of_labels_alone_is_known_to_have_no_header(clinic, inspect):
    assert inspect(text(clinic[["site", "outcome"]], header=False), target="2")["rows"] == 40


@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["400", "455.5", "610", "y"]])
def test_numbers_can_be_column_names(names, inspect):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=names)
    reading = inspect(table, target=names[-1])
    assert (reading["rows"], reading["features"]) == (30, names[:-1])


def test_flags_settle_the_layout(clinic, load, assert_is_clinic, tmp_path):
    assert_is_clinic(load("1,2,3,4,5,6\n" + text(clinic, sep="~"), separator="~", skip_rows=1))
    odd_names = text(clinic, header=["9", "1", "7", "3", "west", "5"])
    assert_is_clinic(load(odd_names, target="5", header=True))
    assert load("0,1,2,3,west,ill\n" + text(clinic, header=False), "6", header=False).y.size == 41


def test_text_that_is_not_utf8_needs_its_encoding_named(clinic, load, tmp_path):
    clinic.rename(columns={"age": "âge"}).to_csv(tmp_path / "t.csv", index=False, encoding="cp1252")
    with pytest.raises(InputError, match="--encoding"):
        load(tmp_path / "t.csv")
    assert "âge" in load(tmp_path / "t.csv", encoding="cp1252").features


def test_repeated_and_empty_names_get_their_position(clinic, load):
    dataset = load(text(clinic, header=["id", "x", "x", "", "site", "outcome"]))
    assert list(dataset.features) == ["x (column 2)", "x (column 3)", "unnamed (column 4)", "site"]
    with pytest.raises(InputError, match="2 columns named 'outcome'"):
        load(text(clinic, header=["id", "a", "b", "c", "outcome", "outcome"]))


@pytest.mark.parametrize(
    ("line", "message"),
    [("7,50,1,5,900,east,ill", "line 8 has 7 cells"), ('7,50,1,900,"east,ill', "line 8: a quote")],
)
def test_a_broken_line_is_refused_by_its_number(line, message, clinic, load):
    with pytest.raises(InputError, match=message):
        load(with_line(clinic, 7, line))


def test_an_absent_cell_is_refused_between_spaces_and_reported_between_commas(clinic, load):
    with pytest.raises(InputError, match="line 5 has 5 cells"):
        load(clinic.to_string(index=False, na_rep=""))
    assert "too few cells" in load(with_line(clinic, 7, "7,50,1.5,900")).reading.findings[0].message


CELLS = st.text('ab1 ,;"\n', max_size=6).map(str.strip)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=4), min_size=1, max_size=6))
def test_ragged_and_quoted_rows_are_split_as_the_csv_module_splits_them(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "ragged.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    table = read_delimited(path, FileSettings(separator=","))
    cells = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
    assert [list(row[:width]) for row, width in zip(cells, table.widths, strict=True)] == rows
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert table.lines.tolist() == np.cumsum([1, *heights[:-1]]).tolist()


def test_a_quote_left_open_in_the_last_column_does_not_swallow_the_rows_below(clinic, load):
    with pytest.raises(InputError, match="line 8: a quote"):
        load(with_line(clinic, 7, '7,50,1,900,east,"ill'))


def test_a_wide_table_is_read_whole(tmp_path):
    values = np.random.default_rng(0).normal(size=(20, 5_001)).round(2)
    names = [f"gene {j}" for j in range(values.shape[1])]
    np.savetxt(tmp_path / "t.csv", values, "%g", ",", header=",".join(names), comments="")
    table = read_table(tmp_path / "t.csv", FileSettings(), names[-1:])
    assert list(table.columns) == names
    np.testing.assert_array_equal(table.columns[names[-1]].cast("double"), values[:, -1])


@pytest.mark.parametrize(
    "limit", ["FILE_BYTES", "FILE_ROWS", "STUDY_ROWS", "COLUMNS", "LEVELS", "PREPARED_CELLS"]
)
def test_a_table_past_a_limit_is_refused(limit, clinic, load, monkeypatch):
    monkeypatch.setattr(limits, limit, limits.Limit(2, "things"))
    with pytest.raises(InputError, match="things, and the limit is 2"):
        load(clinic)
