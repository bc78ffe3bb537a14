import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from support.fits import KINDS
from varsure.fitting.conventional import conventional, rubins_rules
from varsure.likelihoods import Binary, Gaussian, Survival

MICE = {
    "age": (0.02805, 0.00784, 0.00112),
    "bili": (0.7146, 0.1001, 0.0245),
    "albumin": (-0.6410, 0.2200, 0.0421),
    "copper": (0.3764, 0.1368, 0.0666),
    "protime": (3.0839, 0.9554, 0.2099),
    "ascites": (0.3555, 0.2828, 0.1214),
    "stage": (0.3160, 0.1164, 0.0228),
}
"""R's mice with 200 imputations, then coxph for death, on the same logarithms and limits: the
estimate, its standard error, and its standard deviation between imputations."""


def part(table, analysis):
    return table[table["analysis"] == analysis]


def pair(rows=300):
    rng = np.random.default_rng(0)
    a = rng.uniform(-2, 2, rows)
    return pd.DataFrame({"a": a, "b": 0.5 * a + rng.uniform(-2, 2, rows)}), rng


def test_complete_cases_are_least_squares_with_an_intercept_for_each_site(plain):
    table, rng = pair(40)
    site = np.arange(40) % 3
    y = (table.a + site + rng.normal(size=40)).to_numpy()
    table.loc[:7, "b"] = np.nan
    model = plain(table, y, Gaussian.of(y), sites=site)[0]
    ours = part(conventional(model, table, y, sites=site, imputations=2), "complete cases")
    oracle = sm.OLS(y, np.c_[table, np.eye(3)[site]], missing="drop").fit()
    np.testing.assert_allclose(ours[["low", "high"]], oracle.conf_int()[:2], atol=1e-4)
    assert (ours["rows"] == 32).all()


def test_each_cause_has_coxs_estimates(plain):
    table, rng = pair(150)
    times = np.ceil(20 * rng.exponential([3 + 0 * table.a, np.exp(-table.a), 4 * np.exp(table.b)]))
    y = np.column_stack([times.min(axis=0), times.argmin(axis=0)])
    ours = conventional(plain(table, y, Survival.of(y, 20.0))[0], table, y)
    ours = part(ours, "imputed")[["low", "high"]].to_numpy()
    for cause, own in enumerate(np.split(ours, 2), start=1):
        oracle = sm.PHReg(y[:, 0], table, status=y[:, 1] == cause).fit()
        np.testing.assert_allclose(own.mean(axis=1), oracle.params, atol=1e-3)
        np.testing.assert_allclose(np.ptp(own, axis=1) / 2 / 1.976, oracle.bse, rtol=0.005)


def test_imputation_mends_complete_cases_where_missingness_follows_the_outcome(plain):
    table, rng = pair(2000)
    y = (table.a + table.b + rng.normal(0, 2, 2000)).to_numpy()
    table.loc[(y > 0) & (rng.random(2000) < 0.8), "b"] = np.nan
    found = conventional(plain(table, y, Gaussian.of(y))[0], table, y, imputations=5)
    assert part(found, "complete cases")["high"].iloc[1] < 1
    assert (part(found, "imputed")["low"] < 1).all() and (part(found, "imputed")["high"] > 1).all()


@pytest.mark.parametrize("kind", KINDS)
def test_every_outcome_has_all_three_analyses_with_missing_numbers_and_levels(plain, tools, kind):
    table, score = tools.clinic(300)
    y, likelihood = tools.outcome(kind, score)
    table.loc[::7, "lab (mg/L)"] = table.loc[::9, "ward"] = np.nan
    model = plain(table, y, likelihood, parts=["curve"])[0]
    found = conventional(model, table, y, weights=1.0 + np.arange(300) % 2, imputations=2)
    assert found["analysis"].unique().tolist() == ["shortlist", "complete cases", "imputed"]
    assert ((found["low"] < found["coefficient"]) & (found["coefficient"] < found["high"])).all()
    imputed, ours = part(found, "imputed"), part(found, "shortlist")["coefficient"].to_numpy()
    assert ((imputed["low"] < ours) & (ours < imputed["high"])).all()


def test_no_complete_case_and_perfect_separation_fail_nothing(plain):
    table, _ = pair(60)
    y = (table.a > 0).to_numpy().astype(int)
    table.loc[:29, "a"] = table.loc[30:, "b"] = np.nan
    found = conventional(plain(table, y, Binary())[0], table, y, imputations=2)
    assert part(found, "complete cases")["coefficient"].isna().all()
    assert np.isfinite(part(found, "imputed")[["low", "high"]]).all(axis=None)


def test_times_that_a_feature_ranks_perfectly_have_no_cox_estimate(plain):
    table, _ = pair(100)
    y = np.column_stack([np.exp(-table.a), np.ones(100)])
    found = conventional(plain(table, y, Survival.of(y, 1.0))[0], table, y)
    assert part(found, "complete cases")["coefficient"].isna().all()


def test_rubins_rules_are_mices():
    # mice::pool.scalar(c(1, 1.4, 0.8), c(0.09, 0.16, 0.11), n = 52, k = 2)
    ends = rubins_rules(np.array([[1], [1.4], [0.8]]), np.array([[0.09], [0.16], [0.11]]), 50)
    assert np.ravel(ends) == pytest.approx([1.066667, -0.152432, 2.285765], abs=1e-5)


def test_pbc_agrees_with_mice(plain):
    if not (folder := os.environ.get("VARSURE_TEST_DATA")):
        pytest.skip("needs VARSURE_TEST_DATA")
    pbc = pd.read_csv(Path(folder, "clinical/pbc.csv"))
    y, table = pbc[["time", "event"]].to_numpy(float), pbc[list(MICE)]
    model = plain(table, y, Survival.of(y, 1825, 2))[0]
    ours = part(conventional(model, table, y), "imputed").tail(len(MICE))
    estimate, error, between = np.transpose(list(MICE.values()))
    assert (abs(ours["coefficient"] - estimate) < 3 * between * np.sqrt(1 / 20 + 1 / 200)).all()
    np.testing.assert_allclose((ours["high"] - ours["low"]) / 2 / 1.97, error, rtol=0.1)
