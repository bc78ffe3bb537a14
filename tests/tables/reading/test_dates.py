from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest

STEPS = np.arange(40) % 4


def assert_set_aside(dataset, name="x"):
    assert "dates" in dataset.reading.ignored[name]


@pytest.mark.parametrize(
    ("suffix", "display", "number", "text"),
    [
        ("dta", "%td", 21_915, "2020-01-01"),
        ("dta", "%tdDD/NN/CCYY", 21_915, "2020-01-01"),
        ("dta", "%tc", 21_915 * 86_400_000, "2020-01-01T00:00:00"),
        ("dta", "%tw", 52 * 60, "2020-01-01"),
        ("dta", "%tm", 722, "2020-03"),
        ("dta", "%tq", 241, "2020-04"),
        ("dta", "%th", 121, "2020-07"),
        ("sav", "EDATE10", 13_797_216_000, "2020-01-01"),
        ("sav", "MOYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "DATETIME20", 13_797_216_061, "2020-01-01T00:01:01"),
        ("sav", "TIME8", 34_200, "09:30:00"),
        ("sav", "DTIME11", 90_000, "25:00:00"),
    ],
)
def test_spss_and_stata_dates_are_set_aside(suffix, display, number, text, clinic, load, labelled):
    table = clinic.assign(x=np.where(STEPS == 3, np.nan, number + STEPS))
    path = labelled(table, f"t.{suffix}", variable_format={"x": display})
    assert_set_aside(load(path))
    assert load(path, id="x").ids[[0, 3]].tolist() == [text, ""]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv"])
@pytest.mark.parametrize("make", [lambda i: timedelta(hours=17 * i + 1), lambda i: time(9, i, 30)])
def test_times_and_durations_are_set_aside(make, suffix, clinic, load, tmp_path):
    cells, path = [make(int(i)) for i in STEPS], tmp_path / f"t.{suffix}"
    if suffix == "xlsx":
        with pd.ExcelWriter(path) as book:
            clinic.to_excel(book, index=False)
            for row, cell in enumerate(["x", *cells], start=1):
                book.sheets["Sheet1"].cell(row, 7, cell)
    else:
        getattr(clinic.assign(x=cells), f"to_{suffix}")(path, index=False)
    assert_set_aside(load(path))


@pytest.mark.parametrize("form", ["2020-0{}", "2020m{}", "0{}/2020", "0{}JAN2020:10:30:00"])
def test_months_and_packages_spellings_are_set_aside(form, clinic, load):
    assert_set_aside(load(clinic.assign(x=[form.format(i + 1) for i in STEPS])))


@pytest.mark.parametrize("name", ["visit_date", "DOB", "AdmitDate", "Date of surgery"])
@pytest.mark.parametrize("first", [45_000, 45_000.25, 12_000, 20_240_101])
def test_numbers_under_the_name_of_a_date_are_set_aside(name, first, clinic, load):
    table = clinic.assign(**{name: first + 7 * STEPS})
    assert_set_aside(load(table), name)
    assert name in load(table, number=[name]).features


@pytest.mark.parametrize("first", [45_000, 45_000.25, 20_240_101])
def test_serial_dates_under_another_name_draw_a_warning(first, clinic, load, warned):
    assert "If it holds dates, add --drop x" in warned(load(clinic.assign(x=first + 7 * STEPS)))


@pytest.mark.parametrize(
    ("name", "first"), [("days_to_date", 3), ("candidate", 9_000), ("cost", 25_000), ("year", 2001)]
)
def test_other_numbers_are_not_taken_for_dates(name, first, clinic, load, warned):
    dataset = load(clinic.assign(**{name: first + 7 * STEPS}))
    assert (name in dataset.features, warned(dataset)) == (True, "")
