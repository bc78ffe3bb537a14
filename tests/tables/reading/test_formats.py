from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from varsure.core.errors import InputError

WRITERS = {
    "t.XLSX": lambda t, path: t.to_excel(path, index=False, startrow=2, engine="openpyxl"),
    "t.parquet": lambda t, path: t.astype({"site": "category", "cells": "f4"}).to_parquet(path),
    "t.sav": lambda t, path: pyreadstat.write_sav(t, str(path)),
    "t.dta": lambda t, path: t.astype({"marker": "f4"}).to_stata(path, write_index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_bits(name, clinic, load, assert_is_clinic, tmp_path):
    WRITERS[name](clinic, tmp_path / name)
    assert_is_clinic(load(tmp_path / name))


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_refused(name, load, tmp_path):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="cannot be read as"):
        load(tmp_path / name)


def test_the_sheet_is_the_one_with_the_target_or_must_be_named(clinic, load, inspect, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"note": ["Read me"]}).to_excel(book, sheet_name="Notes")
        clinic.to_excel(book, sheet_name="All", index=False)
        clinic.head(30).drop(columns="age").to_excel(book, sheet_name="Early", index=False)
    assert inspect(tmp_path / "t.xlsx", target="age")["rows"] == 40
    with pytest.raises(InputError, match=r"'All', 'Early'.*--sheet"):
        load(tmp_path / "t.xlsx")
    assert inspect(tmp_path / "t.xlsx", sheet="early")["rows"] == 30


def test_stored_numbers_keep_their_value_among_typed_decimal_commas(clinic, load, tmp_path):
    clinic.assign(marker=[1.234, "2,5", "3,5", "4,5"] * 10).to_excel(tmp_path / "t.xlsx")
    assert load(tmp_path / "t.xlsx").features["marker"].tolist()[:2] == [1.234, 2.5]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_if_named_or_alone(state, clinic, inspect, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        clinic.drop(columns="age").to_excel(book, sheet_name="Shown", index=False)
        clinic.head(30).to_excel(book, sheet_name="Cache", index=False)
        book.sheets["Cache"].sheet_state = state
    assert inspect(tmp_path / "t.xlsx")["rows"] == 40
    assert inspect(tmp_path / "t.xlsx", sheet="Cache")["rows"] == 30
    assert inspect(tmp_path / "t.xlsx", target="age")["rows"] == 30


KEYS = [UUID(int=2**127 + 255 * i) for i in range(40)]


@pytest.mark.parametrize("drop", [[], ["key"]])
@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(16), pa.large_binary(), pa.uuid()])
def test_a_binary_column_does_not_stop_the_read(
    kind, drop, clinic, load, assert_is_clinic, tmp_path
):
    keys = pa.array([key.bytes for key in KEYS], kind)
    pq.write_table(pa.table(clinic).append_column("key", keys), tmp_path / "t.parquet")
    assert_is_clinic(load(tmp_path / "t.parquet", drop=drop))
    assert UUID(load(tmp_path / "t.parquet", id="key").ids[3]) == KEYS[3]


@pytest.mark.parametrize("name", ["t.sav", "t.dta", "t.xpt"])
def test_encoding_reaches_a_file_that_misstates_its_own(clinic, load, tmp_path, name):
    path, table = tmp_path / name, clinic.replace("west", "wXst")
    write = getattr(pyreadstat, "write_" + name[2:].replace("xpt", "xport"))
    write(table, str(path), **{"version": 12} if name == "t.dta" else {})
    path.write_bytes(path.read_bytes().replace(b"wXst", "wжst".encode("cp1251")))
    assert "wжst" in load(path, encoding="cp1251").features["site"].tolist()
    if name != "t.dta":
        with pytest.raises(InputError, match="--encoding"):
            load(path)


def test_an_order_that_the_file_stores_is_used(clinic, load, tmp_path):
    grades = pd.Categorical(clinic["site"], ["north", "west", "east"], ordered=True)
    clinic.assign(site=grades).to_parquet(tmp_path / "t.parquet", row_group_size=7)
    dataset = load(tmp_path / "t.parquet", "site", task="ordinal")
    assert dataset.outcome.classes == ("north", "west", "east")


@pytest.mark.parametrize(
    ("above", "separator"),
    [
        ("#Id\tAge\tMarker\tCells\tSite\tOutcome\n#1\t1\t1\t1\t1\t1\n", "\t"),
        ("# exported; by us, today, at noon, in, a, great, hurry\n\n" * 150, ";"),
        ("# one comment\n#", ","),
        ("#", ","),
    ],
    ids=["like a header", "many", "and a header with one", "a header with one"],
)
def test_lines_that_start_with_a_hash_are_no_header(
    clinic, load, assert_is_clinic, above, separator
):
    assert_is_clinic(load(above + clinic.to_csv(index=False, sep=separator)))


def test_ids_may_start_with_a_hash(clinic, load, assert_is_clinic):
    table = clinic.assign(id="#" + clinic["id"].astype(str))
    assert_is_clinic(load(table))
    assert_is_clinic(load(table.rename(columns={"id": "#"})))


@pytest.mark.parametrize(
    ("cells", "is_number"),
    [
        (["2,5", "1", "3,4", "5"], False),
        (["1,2,5", *map(str, range(1, 13)), "5,2"], False),
        (["5,2", "1", "3,4", "2"], True),
    ],
)
def test_ticked_boxes_are_no_decimals_in_silence(clinic, load, warned, cells, is_number):
    dataset = load(clinic.assign(had=np.resize(cells, 40)))
    assert ("had" in dataset.features) == is_number
    assert "'had' has" in warned(dataset)
