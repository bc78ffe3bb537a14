import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from varsure.fitting.training import weighted_sample
from varsure.likelihoods import Binary, Ordinal, Survival


def errors(model):
    return np.sqrt(np.diag(model.error[1:, 0, 1:, 0]))


def uniform(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(-2, 2, (rows, 2)), columns=["a", "b"]), rng


def test_an_ordinal_error_allows_for_the_cut_points(plain):
    table, rng = uniform(800)
    y = np.digitize(1.5 * table.a + rng.logistic(size=800), [-2, 0, 1.5])
    oracle = OrderedModel(y, table, distr="logit").fit(method="newton", disp=False)
    model = plain(table, y, Ordinal.of(y, 4))[0]
    assert model.coefficients[:, 0] == pytest.approx(oracle.params[:2], abs=0.01)
    assert errors(model) == pytest.approx(oracle.bse[:2], rel=0.015)


def test_a_hazard_ratios_error_is_coxs(plain):
    table, rng = uniform(800)
    death, leaving = rng.exponential(np.exp(-table.a)), rng.exponential(4, 800)
    y = np.column_stack([np.minimum(death, leaving), death < leaving])
    oracle = sm.PHReg(y[:, 0], table, status=y[:, 1]).fit()
    assert errors(plain(table, y, Survival.of(y, 1.0))[0]) == pytest.approx(oracle.bse, rel=0.04)


def test_an_early_risks_error_rests_on_the_events_by_then(plain):
    time = np.random.default_rng(0).exponential(size=2000)
    y = np.column_stack([time, np.ones(2000)])
    model = plain(pd.DataFrame({"a": np.ones(2000)}), y, Survival.of(y, 0.05))[0]
    assert model.error.item() == pytest.approx(1 / (time < 0.05).sum(), rel=0.1)


@pytest.fixture(scope="module")
def case_control():
    table, rng = uniform(60_000)
    y = rng.random(60_000) < expit(-5.4 + np.log(2) * table.a)
    rows = np.r_[np.flatnonzero(y), np.flatnonzero(~y)[:600]]
    return table.iloc[rows], y.to_numpy()[rows].astype(int), np.where(y[rows], 1.0, 99.0)


def test_a_case_control_study_has_the_information_of_its_cases_and_controls(case_control):
    _, y, weights = case_control
    for scale in (1, 1e-6):
        sample = weighted_sample(y, Binary(), np.arange(len(y)), scale * weights)
        risk = np.average(y, weights=weights)
        woolf = 1 / (1 / y.sum() + 1 / 600)
        assert sample.weights.sum() * risk * (1 - risk) == pytest.approx(woolf, rel=0.001)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_under_sampling_weights_the_error_is_the_sandwich(plain, case_control):
    table, y, weights = case_control
    oracle = sm.GLM(y, sm.add_constant(table), sm.families.Binomial(), var_weights=weights)
    oracle = oracle.fit(cov_type="HC0")
    model = plain(table, y, Binary(), weights=weights)[0]
    assert model.coefficients[:, 0] == pytest.approx(oracle.params[1:], abs=0.002)
    assert errors(model) == pytest.approx(oracle.bse[1:], rel=0.03)


def test_a_level_with_no_events_is_not_certain_under_weights(plain):
    table, rng = uniform(300)
    table["b"] = (np.arange(300) < 8) * 1.0
    y = (rng.random(300) < 0.3) * (table.b == 0).to_numpy().astype(int)
    assert errors(plain(table, y, Binary(), weights=rng.uniform(1, 2, 300))[0])[1] > 3
