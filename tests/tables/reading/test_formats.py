import pandas as pd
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


def test_the_sheet_is_the_one_with_the_target_or_must_be_named(clinic, load, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"note": ["Read me"]}).to_excel(book, sheet_name="Notes")
        clinic.to_excel(book, sheet_name="All", index=False)
        clinic.head(30).drop(columns="age").to_excel(book, sheet_name="Early", index=False)
    assert load(tmp_path / "t.xlsx", target="age").reading["rows"] == 40
    with pytest.raises(InputError, match=r"'All', 'Early'.*--sheet"):
        load(tmp_path / "t.xlsx")
    assert load(tmp_path / "t.xlsx", sheet="early").reading["rows"] == 30


def test_stored_numbers_keep_their_value_among_typed_decimal_commas(clinic, load, tmp_path):
    clinic.assign(marker=[1.234, "2,5", "3,5", "4,5"] * 10).to_excel(tmp_path / "t.xlsx")
    assert load(tmp_path / "t.xlsx").features["marker"].tolist()[:2] == [1.234, 2.5]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_are_used_where_every_value_has_one(suffix, clinic, load, tmp_path):
    clinic["site"] = [1, 2, 3, 3] * 10
    clinic.loc[0, "age"] = 99
    labels = {"site": {1: "east", 2: "north", 3: "west"}, "age": {99: "refused"}}
    write = getattr(pyreadstat, f"write_{suffix}")
    write(clinic, str(tmp_path / f"t.{suffix}"), variable_value_labels=labels)
    dataset = load(tmp_path / f"t.{suffix}")
    assert dataset.features["site"].tolist()[:3] == ["east", "north", "west"]
    assert dataset.features["age"][0] == 99
    assert "--missing age=99" in dataset.reading["warnings"][0]
