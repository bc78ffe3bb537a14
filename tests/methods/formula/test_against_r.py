"""r_answers.R says how R gave these."""

import json
from pathlib import Path

import numpy as np
import pytest

from support.protocols import FORMULA, HORIZONS, fitted, fitter_of, patients, rows_of
from varsure.fitting.knots import default_knots
from varsure.methods.formula.markers import Markers

R = json.loads(Path(__file__).with_name("r_answers.json").read_text())
TABLE, OUTCOMES = patients()
TASKS = ["binary", "regression", "positive", "ordinal", "count", "survival"]


def errors_of(model):
    return np.sqrt(np.diag(model.error[1:, 0, 1:, 0]))


def risks_of(model):
    forecast = model.predict(TABLE[:5])
    return model.likelihood.risk(forecast.parameters, HORIZONS).ravel()


@pytest.mark.parametrize("task", TASKS)
def test_coefficients_standard_errors_and_predictions_are_rs(task):
    model = fitted(rows_of(task, TABLE, OUTCOMES), FORMULA).model
    assert model.coefficients[:, 0] == pytest.approx(R[task]["coefficients"], abs=1e-5)
    assert errors_of(model) == pytest.approx(R[task]["errors"], abs=1e-5)
    found = risks_of(model) if task == "survival" else model.predict(TABLE[:5]).value.ravel()
    assert found == pytest.approx(R[task]["predictions"], rel=1e-5, abs=1e-5)


def test_several_classes_have_multinoms_probabilities():
    model = fitted(rows_of("multiclass", TABLE, OUTCOMES), FORMULA).model
    found = model.predict(TABLE[:5]).value.ravel()
    assert found == pytest.approx(R["multiclass"]["predictions"], abs=1e-5)


def test_a_competing_cause_leaves_the_coefficients_alone_and_the_risks_near_survfits():
    model = fitted(rows_of("competing", TABLE, OUTCOMES), FORMULA).model
    assert model.coefficients[:, 0] == pytest.approx(R["survival"]["coefficients"], abs=1e-5)
    untied = OUTCOMES.assign(time=OUTCOMES.time - np.arange(len(TABLE)) / len(TABLE))
    model = fitted(rows_of("competing", TABLE, untied), FORMULA).model
    # The coarse baseline cannot say which cause came first within an interval.
    assert risks_of(model) == pytest.approx(R["competing"]["predictions"], abs=0.005)


def test_the_error_of_a_cumulative_hazard_is_survfits():
    model = fitted(rows_of("survival", TABLE, OUTCOMES), FORMULA).model
    found = np.sqrt(model.predict(TABLE[:5]).variance[:, 0])
    assert found == pytest.approx(R["baseline"]["errors"], abs=1e-5)


def test_a_patients_rows_change_the_errors_and_not_the_estimates():
    rows = rows_of("survival", TABLE, OUTCOMES, patients=np.arange(len(TABLE)) // 3)
    model = fitted(rows, FORMULA).model
    assert model.coefficients[:, 0] == pytest.approx(R["survival"]["coefficients"], abs=1e-5)
    assert errors_of(model) == pytest.approx(R["clustered"]["errors"], abs=1e-5)


@pytest.mark.parametrize("task", [*TASKS, "multiclass"])
def test_a_markers_p_value_is_anovas(task):
    tests = Markers(fitter_of(rows_of(task, TABLE, OUTCOMES), FORMULA, ["noise"])).tests()
    found = tests.set_index("measure").loc["likelihood_ratio", "p_value"]
    assert found == pytest.approx(R[task]["p_value"][0], abs=1e-3 if task == "positive" else 1e-5)


@pytest.mark.parametrize(
    ("name", "values", "count"),
    [
        ("usual", TABLE.marker, 5),
        ("few", TABLE.age[:60], 4),
        ("heaped", TABLE.age.clip(55), 4),
        ("three", TABLE.age.clip(55), 3),
        ("tied", OUTCOMES["count"], 5),
    ],
)
def test_default_knots_are_rmss(name, values, count):
    assert default_knots(values.to_numpy(float), count) == pytest.approx(R["knots"][name])
