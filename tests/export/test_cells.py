"""Whatever a cell holds, an export gives the answer of `predict` or none."""

import runpy
import subprocess
from itertools import product

import numpy as np
import pandas as pd
import pytest

from varsure.core.errors import InputError
from varsure.equation.card import Bands, Choices, Total
from varsure.equation.expression import IsLevel
from varsure.equation.model import ShortModel
from varsure.equation.terms import OTHER, Category, Formula, Number
from varsure.export.program import program_of
from varsure.export.python import python_code
from varsure.export.r import r_code
from varsure.likelihoods import Binary
from varsure.tables.layout import Layout
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import read_features
from varsure.tables.reading.table import read_table
from varsure.tables.table_settings import FileSettings

CODES = ("-9", "900 thru 9999", "refused")
NUMBER = Number("x", -100, 5000, 1, (0, 9))
BANDS = Bands("x", (0, 1, 1.3, 3, 25), (1, 2, 3, 4, 5, 6), 9)


def model_of(item, term):
    return ShortModel(Binary(), (item,), (term,), np.array([-2.0]), np.array([[0.3]]))


def card(*levels, **reading):
    points = Choices("x", levels, tuple(range(len(levels))), 9)
    model = model_of(Category("x", levels), Total((points,)))
    return model, ColumnReading(levels=levels, **reading)


def taking_any(level, **reading):
    model = model_of(Category("x", (OTHER, level), open=True), Formula(IsLevel("x", level, 1)))
    return model, ColumnReading(levels=(level,), open=True, **reading)


MODELS = {
    "number": (model_of(NUMBER, Total((BANDS,))), ColumnReading(missing=CODES, below_range=0.0)),
    "labelled": (model_of(NUMBER, Total((BANDS,))), ColumnReading(labels={"1": "25", "2": "Yes"})),
    "words": card("No", "Yes", "F", "NA"),
    "codes": card("1", "2", "3", labels={"1": "No", "2": "Yes"}, missing=CODES),
    "spellings": card("yes", "Yes", "2", "2.0", exact=True),
    "truths": card("FALSE", "TRUE", labels={"0": "FALSE", "1": "TRUE"}),
    "any word": taking_any("Yes"),
    "any code": taking_any("2", missing=CODES),
}
PLAIN = ["0", "1", "2", "3", "25", "1.3", "-9", "950", "Yes", "No", "F", "NA", "", "refused"]
UNTIDY = [
    *("<3", ">200", "2,5", "1,000", "1 000", "1_0", "0x2", "2e0", "2e+00", "1e999", "2d0", "-0"),
    *("2.00", "02", "+2", "--2", "2..0", "2-1", "2e-", ".5", "٢", "２", "2 mg", "2%", "inf", "nan"),
    *("yes", "YES", "y es", "Ｙes", "Yes\u200b", "'Yes'", "Yse", "TRUE", "False", "T", "*", "-"),
    *("n/a", "NULL", "?", "unknown", "not detected", "#N/A", "1/2", " ", "é"),
]


def tables():
    """Each is a column of one type. Beside the lists, texts are put together at random."""
    ends = ["", "", "", " ", ".", "0", "'", "-", "<", ",", "e1", "\t"]
    rng = np.random.default_rng(0)
    mixed = map("".join, zip(*(rng.choice(x, 120) for x in (ends, PLAIN, ends)), strict=True))
    numbers = [0, -0.0, 1, 2, 1.3, 2.5, 3, -9, 899.5, 900, 950.5, 9999, 1e-5, 1e20, 1e200, np.nan]
    columns = {
        "text": (pd.Series([*PLAIN, None, *UNTIDY, *mixed]), "TEXT"),
        "double": (pd.Series(numbers), "DOUBLE PRECISION"),
        "decimal": (pd.Series([0, 1, 2, 3, 1.3, -9, 950, np.nan]), "NUMERIC(5,2)"),
        "single": (pd.Series([1.3, 2]), "REAL"),
        "boolean": (pd.Series([False, True]), "BOOLEAN"),
    }
    for name, (column, sql) in columns.items():
        table = pd.DataFrame({"x": column, "row": column.index})
        table.attrs["x"] = sql
        yield name, table


TABLES = dict(tables())


def predicted(name, cell):
    """For one patient, through the reader of `predict`."""
    model, reading = MODELS[name]
    layout = Layout(columns=("x",), target="", readings={"x": reading})
    table = read_table(pd.DataFrame({"x": [cell], "row": 1}), FileSettings())
    try:
        return model.predict(read_features(table, ["x"], layout)[0]).value[0]
    except InputError:
        return np.nan


def exported(name):
    model, reading = MODELS[name]
    return program_of(model, readings={"x": reading})


@pytest.fixture(scope="module")
def answers(engine):
    jobs = list(product(MODELS, TABLES))
    found = engine([(exported(name), TABLES[kind]) for name, kind in jobs])
    return {job: [row[0] for row in rows] for job, rows in zip(jobs, found, strict=True)}


@pytest.mark.parametrize("name", MODELS)
def test_no_cell_gets_another_answer(answers, name, request):
    wrong = []
    for kind, table in TABLES.items():
        for cell, found in zip(table["x"].tolist(), answers[name, kind], strict=True):
            # SQLite has no booleans, and keeps them as 0 and 1.
            is_bit = kind == "boolean" and "sqlite" in request.node.name
            expected = predicted(name, int(cell) if is_bit else cell)
            if found is not None and found != pytest.approx(expected, abs=1e-11):
                wrong.append((kind, cell, found, expected))
    assert not wrong


@pytest.mark.parametrize(
    ("name", "kind", "cells"),
    [
        ("number", "text", ["25", "1.3", "-9", "950", "NA", "refused"]),
        ("number", "double", [0, 1.3, 950.5, 1e-5, 1e20]),
        ("number", "single", [1.3]),
        ("number", "boolean", [False, True]),
        ("words", "text", ["Yes", "yes", "F", "NA"]),
        ("codes", "text", ["2", "Yes", "950"]),
        ("codes", "decimal", [1, 2, 3, -9]),
        ("truths", "boolean", [False, True]),
        ("any word", "text", ["Yes", "YES", "No", "0"]),
        ("any code", "text", ["2", "0", "No"]),
        ("any code", "decimal", [0, 2]),
    ],
)
def test_a_tidy_cell_of_any_type_gets_its_answer(answers, name, kind, cells):
    found = dict(zip(TABLES[kind]["x"].tolist(), answers[name, kind], strict=True))
    assert [found[cell] for cell in cells] == pytest.approx([predicted(name, c) for c in cells])


def test_a_database_keeps_every_digit_beside_a_cut_off(engine, request):
    if "spreadsheet" in request.node.name:
        pytest.skip("a spreadsheet holds 15 digits")
    table = pd.DataFrame({"x": [np.nextafter(25, 0), 25], "row": 1})
    assert [row[1] for row in engine([(exported("number"), table)])[0]] == [5, 6]


def test_a_misspelt_key_is_not_a_missing_value(tmp_path):
    (tmp_path / "card.py").write_text(python_code(exported("number")), encoding="utf-8")
    predict = runpy.run_path(str(tmp_path / "card.py"))["predict"]
    assert predict({}) is predict({"X": 2}) is None
    assert predict({"x": None}) == pytest.approx(predicted("number", None))


@pytest.mark.parametrize("made", [card("M", "F"), taking_any("F")])
def test_r_does_not_score_what_read_csv_has_changed(made, program, tmp_path):
    model, reading = made
    (tmp_path / "model.R").write_text(r_code(program_of(model, readings={"x": reading})))
    (tmp_path / "women.csv").write_text("x\nF\nF\n")
    script = """source("model.R")
    stopifnot(is.na(predict_patients(read.csv("women.csv"))))
    stopifnot(is.na(suppressWarnings(predict_patients(data.frame(X = "F")))))
    stopifnot(abs(predict_patients(read_patients("women.csv")) - plogis(-1.7)) < 1e-12)"""
    subprocess.run([program("Rscript"), "--vanilla", "-e", script], cwd=tmp_path, check=True)
