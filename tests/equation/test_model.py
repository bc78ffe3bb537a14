import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from varsure.equation.gaps import TermMoments
from varsure.equation.model import ShortModel


def test_a_stored_model_predicts_the_same_from_its_listed_columns(study):
    table, _, fit = study
    for model in (fit.shortlist, fit.path[0].model):
        text = json.dumps(model.to_json(), allow_nan=False)
        for twin in (
            ShortModel.from_json(json.loads(text)),
            ShortModel.from_json(model.description | model.arrays),
        ):
            first, second = model.predict(table), twin.predict(table[list(model.features)])
            np.testing.assert_allclose(first.parameters, second.parameters, rtol=1e-12)
            np.testing.assert_allclose(first.variance, second.variance, rtol=1e-12)


def test_no_stored_array_has_a_row_for_each_patient(study):
    assert all(max(a.shape) < 20 for a in study[2].equation.arrays.values())


def test_the_interval_widens_as_values_go_missing(study):
    table, _, fit = study
    model = fit.shortlist
    variances = [
        model.predict(table.drop(columns=list(model.features[:lost]))).variance.mean()
        for lost in range(len(model.features) + 1)
    ]
    assert variances == sorted(set(variances))


def test_with_nothing_measured_the_prediction_is_near_the_average(study):
    table, _, fit = study
    blank = fit.shortlist.predict(table[[]][:1]).value[0]
    np.testing.assert_allclose(blank, fit.shortlist.predict(table).value.mean(axis=0), rtol=0.15)


def test_an_unseen_level_counts_as_missing(study):
    table, _, fit = study
    unseen, absent = table.assign(ward="new"), table.drop(columns="ward")
    np.testing.assert_array_equal(*(fit.shortlist.predict(t).value for t in (unseen, absent)))


def test_no_rows_give_no_predictions(study):
    table, _, fit = study
    assert len(fit.shortlist.predict(table[:0]).value) == 0


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 4))
def test_missing_terms_are_filled_as_by_least_squares_on_the_training_rows(seed, lost):
    rng = np.random.default_rng(seed)
    terms = rng.normal(size=(60, 5)) @ (np.eye(5) + 0.5) * rng.lognormal(0, 3, 5) + 7
    coefficients = rng.normal(size=(5, 2))
    partial = np.where(np.arange(5) < lost, np.nan, terms)
    moments = TermMoments.of(terms, np.ones(60))
    centred, left = moments.condition(partial, np.einsum("pk,ql->pqkl", coefficients, coefficients))
    x, scores = np.c_[np.ones(60), terms[:, lost:]], terms @ coefficients
    fitted = x @ np.linalg.lstsq(x, scores, rcond=None)[0]
    assert (centred + moments.mean) @ coefficients == pytest.approx(fitted, abs=1e-4 * scores.std())
    np.testing.assert_allclose(left[0], np.cov((scores - fitted).T, bias=True), rtol=1e-3)


def test_predicting_and_publishing_load_no_heavy_library():
    heavy = "{'torch', 'tensorflow', 'sklearn'}"
    code = f"import sys, varsure.equation.publishing; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
