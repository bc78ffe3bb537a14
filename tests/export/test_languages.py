import io
import sqlite3
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.equation.card import Bands, Choices, Total, is_card
from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel
from varsure.equation.parser import parse_score
from varsure.equation.terms import (
    UNLIMITED,
    Bump,
    Category,
    Formula,
    Level,
    Number,
    Product,
    Spline,
    Value,
    evaluate,
    read,
)
from varsure.export.excel import workbook
from varsure.export.program import program_of
from varsure.export.sql import sql_code
from varsure.likelihoods import Binary, Count, Gaussian, Multiclass, Ordinal, Positive, Survival
from varsure.saved.model import load_model
from varsure.saved.predicting import predict_table
from varsure.tables.reading.column import ColumnReading

AGE, LAB, WARD = "score", 'lab "µg/L"; --\n{0} `x` \\', "=1+1 '); DROP TABLE patients; 病房 😀"
LEVELS = ("a", "A", "=A1", 'it\'s "b"\nc\\', "*", "1-2", "2", "é😀")
CLASSES = ("=low", "mid\n'\"", "高")
ABOUT = ['"""\nraise SystemExit # coding: rot13\r\nq()\u2028; DROP TABLE patients */ \x01\\']
INPUTS = (
    Number(AGE, 20, 90, 60, (30, 85)),
    Number(LAB, 0, 400, 7, (0.5, 90)),
    Category(WARD, LEVELS),
)
WARDS = tuple(Level(WARD, level, k) for k, level in enumerate(LEVELS) if k)
FACTORS = (Value(AGE), Value(LAB, 0.5))
TERMS = (
    *FACTORS,
    *WARDS,
    Spline(FACTORS[0], (40, 60, 80)),
    Spline(FACTORS[1], (-0.5, 2, 4)),
    Product(FACTORS, (60, 2)),
)
EDGES, HAZARDS = [0, 1, 2.5, 6], [[0.1, 0.3, 0.2], [0.05, 0.01, 0.2], [0.02, 0.1, 0.1]]
TYPED = """0.3 * [g = "x"] - 0.2 * [g != "y"] + ln(a) + a / b / 10 - sqrt(b + 2) + 1 / 2 * [a >= 3]
    + a ^ 0.5 / 9 - 0.1 * -b ^ 2 + b ^ -1 + 0.01 * (a - 1) ^ b + 0.5 ^ b + a ^ 0 + exp(-200 * a)
    + exp(150 * b) / exp(150 * b) + min(a, max(b, 2)) / 7 + if(b - 1, 0.1, ln(a - 2))
    + [a > 1] / (1 + [b < 3]) + if(missing(c), 0.3, c / 4) + spline(min(a, 7), 0, 1, 9)
    + round(b / 2) + floor(a * 0.29 * 100) / 99 + abs(b) + log10(a) + rcs_term(a, 2, 0, 2, 5, 9)"""


def patients():
    """200 complete ones, some beyond the limits."""
    rng = np.random.default_rng(0)
    columns = [rng.integers(5, 110, 200), rng.lognormal(2, 2, 200), rng.choice(LEVELS, 200)]
    return pd.DataFrame(dict(zip((AGE, LAB, WARD), columns, strict=True)))


def with_gaps():
    table = patients()[:6].astype({AGE: float})
    table.loc[0, AGE] = table.loc[1, LAB] = table.loc[2, WARD] = np.nan
    table.loc[3:4, WARD] = ["new", "É😀"]
    return table


def model_of(likelihood, terms=TERMS, size=0.5):
    values = evaluate(terms, read(INPUTS, patients()), 200)
    moments, shape = TermMoments.of(values, np.ones(200)), (len(terms), likelihood.predictors)
    b = np.random.default_rng(1).normal(0, size, shape) / values.std(axis=0)[:, None]
    error = 0.01 * np.eye((1 + shape[0]) * shape[1]).reshape(2 * (1 + shape[0], shape[1]))
    return ShortModel(likelihood, INPUTS, terms, -moments.mean @ b, b, error, moments)


def typed_job():
    score = parse_score(TYPED)
    numbers = [Number(name, -UNLIMITED, UNLIMITED, 0, (-UNLIMITED, UNLIMITED)) for name in "abc"]
    inputs = (*numbers, Category("g", tuple(score.levels["g"]), open=True))
    b = np.array([[b] for b in score.terms.values()])
    terms = tuple(map(Formula, score.terms))
    model = ShortModel(Gaussian(0, 1, 1), inputs, terms, np.array([score.intercept]), b)
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"a": rng.integers(-1, 12, 200), "b": rng.integers(-3, 6, 200)})
    table["c"] = rng.choice([1, 2, np.nan], 200)
    return model, table.assign(g=rng.choice(["x", "y", "other", None], 200)), {}


def jobs():
    scales = Bands(AGE, (50, 65), (0, 1, 3), 2), Choices(WARD, LEVELS, (0, 1, 2, 0, 3, 1, 1, 2), 1)
    card = replace(model_of(Binary(), (Total(scales),)), inputs=INPUTS[::2])
    bumps = tuple(Bump((*FACTORS, WARDS[0]), (c, 2, 0.1), (c / 50, 2, 1)) for c in (25, 60, 80))
    times, classes = {"horizons": [0.5, 6]}, {"names": CLASSES}
    models = {
        "binary": (model_of(Binary()), {}),
        "separated": (model_of(Binary(), size=900), {}),
        "regression": (model_of(Gaussian(0, 1, 1), size=300), {}),
        "count": (model_of(Count(0, 0.5)), {}),
        "positive": (model_of(Positive(3, True)), {}),
        "multiclass": (model_of(Multiclass(3, 1)), classes),
        "ordinal": (model_of(Ordinal(3, [-0.7, 0.7])), classes),
        "survival": (model_of(Survival(2, 1, EDGES, HAZARDS[:1], 0.1), size=5), times),
        "competing": (model_of(Survival(3, 2, EDGES, HAZARDS, 0.1)), times | classes),
        "process": (model_of(Binary(), (*FACTORS, *WARDS, *bumps)), {}),
        "card": (card, {}),
        "no feature": (ShortModel(Binary(), (), (), np.ones(1), np.zeros((0, 1))), {}),
    }
    return {name: (model, patients(), more) for name, (model, more) in models.items()} | {
        "gaps": (model_of(Ordinal(3, [-0.7, 0.7])), with_gaps(), classes),
        "card with gaps": (card, with_gaps(), {}),
        "typed": typed_job(),
    }


JOBS = jobs()


@pytest.fixture(scope="module")
def answers(engine):
    pairs = [(program_of(model, ABOUT, **more), table) for model, table, more in JOBS.values()]
    return dict(zip(JOBS, engine(pairs), strict=True))


@pytest.mark.parametrize("name", JOBS)
def test_each_engine_gives_the_models_own_answers(answers, name):
    model, table, more = JOBS[name]
    forecast, terms = (
        model.predict(table),
        evaluate(model.terms, read(model.inputs, table), len(table)),
    )
    columns = [forecast.value]
    if forecast.value.ndim == 2:
        columns = [np.array(CLASSES)[forecast.value.argmax(axis=1)], *forecast.value.T]
    if "horizons" in more:
        columns += list(model.likelihood.risk(forecast.parameters, more["horizons"]).T)
    columns += [terms.sum(axis=1)] * is_card(model)
    lacks = np.isnan(terms).any(axis=1)
    if WARD in model.features:
        lacks |= table[WARD].notna() & ~table[WARD].isin(LEVELS)
    assert lacks.any() == ("gaps" in name or name == "typed") and not lacks.all()
    for row, found in zip(range(len(table)), answers[name], strict=True):
        expected = [None if lacks[row] else column[row].item() for column in columns]
        near = [pytest.approx(x, 1e-11, 1e-11) if isinstance(x, float) else x for x in expected]
        assert list(found) == near, table.iloc[row]


@pytest.mark.parametrize(
    "rest",
    [
        "binary\nscore: 2 * (a > 2) + a\nrisks: {<=0: 0.05, 1: 0.1, 2-5: 0.3, 9+: 0.6}",
        "survival\nscore: a / 9\nbaseline_by: score\n"
        "baseline_survival: {5: {F: 0.9, M: 0.8}, 2: {F: 0.99, M: 0.85}}",
    ],
)
def test_each_engine_has_a_papers_table_of_risks_and_baselines(engine, rest, tmp_path):
    (tmp_path / "m.yaml").write_text(f"task: {rest}")
    saved = load_model(tmp_path / "m.yaml")
    table = pd.DataFrame({"a": [-1, 1, 3, 4, 8, np.nan], "score": [*"FMMX", "F", "F"]})
    program = program_of(saved.equation("equation"), horizons=saved.outcome.horizons)
    expected = predict_table(saved, table).rows[list(program.outputs)]
    assert expected["prediction"].isna().tolist() == [False, False, False, True, False, True]
    np.testing.assert_allclose(np.array(engine([(program, table)])[0], float), expected, 1e-11)


def in_sqlite(program, *rows):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE patients (x, g)")
    database.executemany("INSERT INTO patients VALUES (?, ?)", rows)
    return [row[-1] for row in database.execute(sql_code(program))]


def test_values_are_read_as_in_the_study_and_text_is_never_0():
    inputs = Number("x", 0, 10, 5, (0, 10)), Category("g", ("no", "2", "True"))
    terms = Value("x"), Level("g", "2", 1), Level("g", "True", 2)
    model = ShortModel(Gaussian(0, 1, 1), inputs, terms, np.zeros(1), np.array([[1], [20], [40]]))
    labels = {"7": "no", "1": "True"}
    readings = {"x": ColumnReading(missing=("99",)), "g": ColumnReading(labels=labels)}
    rows = [("3", 2.0), (3, True), (50, 7), (99, "no"), ("NA", "no"), ("", "no")]
    assert in_sqlite(program_of(model, readings=readings), *rows) == [23, 43, 10, None, None, None]


def test_a_query_fails_on_an_absent_column_and_refuses_names_that_it_would_confuse():
    model = model_of(Binary())
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(program_of(model), (1, "a"))
    twins = replace(model, inputs=(*INPUTS, replace(INPUTS[0], name=AGE.upper())))
    with pytest.raises(InputError, match="differ only in case"):
        sql_code(program_of(twins))


def test_the_workbook_has_units_and_drop_downs_and_no_text_of_the_users_is_a_formula():
    codebook = Codebook({AGE: Entry("=Age", "years")})
    program = program_of(model_of(Multiclass(3, 0)), ["=1+1"], CLASSES, codebook=codebook)
    book = openpyxl.load_workbook(io.BytesIO(workbook(program)))
    sheet = book["Patients"]
    assert sheet["A4"].value == "=Age, in years"
    offered = sheet.data_validations.dataValidation[2].formula1.removeprefix("Levels!")
    assert tuple(cell.value for (cell,) in book["Levels"][offered]) == LEVELS
    cells = [cell for own in book for row in own.iter_rows() for cell in row]
    formulas = {cell.value for cell in cells if cell.data_type == "f"}
    assert not formulas & {"=1+1", "=Age, in years", WARD, *LEVELS, *CLASSES}
    assert not any('"' in formula.replace('""', "") for formula in formulas)
