import csv

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.data import csvfiles
from varsure.data.csvfiles import join_features, read_csv, split_features, write_csv

TEXT = st.text("'\"=+-@,;|\\\n\r\t 01.eaé", max_size=5) | st.sampled_from(
    ["NA", "01", "nan", "-inf", "True", "None", "1e5", "-1", 'a,"1",b']
)


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(name=TEXT, rows=st.lists(st.tuples(TEXT, st.floats()), min_size=1, max_size=3))
def test_text_and_numbers_come_back_exactly(tmp_path_factory, name, rows):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    table = pd.DataFrame(rows, columns=[name, "number"]).assign(count=3, flag=True)
    write_csv(table, path)
    pd.testing.assert_frame_equal(read_csv(path), table.astype({name: object}), check_exact=True)


def test_formulas_are_disarmed_in_cells_and_headers_but_numbers_are_not(tmp_path):
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-2+3", " +y", "'q", "-1"], "n": -1.5})
    write_csv(table, tmp_path / "t.csv")
    first, second = zip(*csv.reader((tmp_path / "t.csv").read_text().splitlines()), strict=True)
    assert first == ("'=a", "'=1+1", "'@x", "'-2+3", "' +y", "''q", "-1")
    assert set(second[1:]) == {"-1.5"}


def test_an_ordinary_table_is_written_as_pandas_writes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(csvfiles, "BLOCK_ROWS", 2)
    table = pd.DataFrame(
        {
            "method": pd.Categorical(["a", "b,c", None]),
            "value": [1.0, np.nan, 0.1 + 0.2],
            "size": pd.array([1, None, 3], dtype="Int64"),
            "mixed": [2, "b", None],
            "kept": [True, False, True],
        }
    )
    for part in (table, table.iloc[:0]):
        write_csv(part, tmp_path / "t.csv")
        assert (tmp_path / "t.csv").read_text() == part.to_csv(index=False, lineterminator="\n")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(TEXT.filter(bool), max_size=4))
def test_feature_lists_split_into_the_names_that_were_joined(names):
    assert split_features(join_features(names)) == names
