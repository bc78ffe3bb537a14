import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from support.fits import KINDS
from support.follow_up import tied_causes
from varsure.equation.terms import evaluate
from varsure.fitting.conventional import conventional, rubins_rules
from varsure.likelihoods import Binary, Gaussian, Survival

SMCFCS = {
    "age": (0.02868, 0.00792, 0.00141),
    "bili": (0.7334, 0.1006, 0.0264),
    "albumin": (-0.6444, 0.2198, 0.0441),
    "copper": (0.3440, 0.1364, 0.0680),
    "protime": (2.6340, 0.8653, 0.2278),
    "ascites": (0.3455, 0.2920, 0.1408),
    "stage": (0.3332, 0.1163, 0.0257),
}
"""R's smcfcs with 200 imputations, then coxph for death, on the same logarithms: the estimate, its
standard error, and its standard deviation between imputations. A transplant is censored."""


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


def test_each_cause_has_coxphs_estimates_on_values_beyond_the_limits(plain):
    table, y, site, _ = tied_causes()
    model = plain(table, y, Survival.of(y, 10.0), sites=site)[0]
    ours = part(conventional(model, table, y, sites=site, imputations=0), "complete cases")
    # confint(coxph(Surv(time, cause == k) ~ a + b + ward + factor(site))), in survival 3.5.3
    low = [0.914675, -0.134563, -0.108698, -0.623707, -0.182035, -0.205757, -0.099017, -0.127625]
    high = [1.341335, 0.026884, 0.650311, 0.434544, 0.496840, -0.046125, 1.411255, 1.550232]
    assert table.b.min() < model.inputs[1].low
    np.testing.assert_allclose(ours[["low", "high"]].T, [low, high], atol=1e-5)


def test_sampling_weights_give_coxphs_robust_intervals(plain):
    table, y, _, weights = tied_causes()
    model = plain(table, y, Survival.of(y, 10.0))[0]
    ours = part(conventional(model, table, y, weights=weights, imputations=0), "complete cases")
    # confint(coxph(Surv(time, cause == 2) ~ a + b + ward, weights = weights))
    low, high = (
        [-0.273547, -0.235132, -0.142951, -0.195485],
        [0.474546, -0.076605, 1.378388, 1.434034],
    )
    np.testing.assert_allclose(ours[["low", "high"]].tail(4).T, [low, high], atol=1e-5)


def test_a_logistic_fit_shrinks_neither_a_wild_value_nor_a_splines_terms(plain):
    table, rng = pair(1000)
    y = (table.a + rng.logistic(size=1000) > 0).to_numpy().astype(int)
    table.loc[0, "b"] = -15
    model = plain(table, y, Binary(), parts=["curve"])[0]
    terms = evaluate(model.terms, {name: table[name].to_numpy() for name in table}, 1000)
    oracle = sm.Logit(y, sm.add_constant(terms)).fit(disp=False)
    ours = part(conventional(model, table, y), "complete cases")
    np.testing.assert_allclose(ours[["low", "high"]], oracle.conf_int()[1:], atol=1e-4)


def test_a_term_that_the_sites_fix_among_complete_cases_has_no_estimate(plain):
    table, rng = pair(90)
    site, y = np.arange(90) % 3, (table.a + rng.normal(size=90)).to_numpy()
    table.loc[:59, "b"], table.loc[60:, "a"] = site[:60], np.nan
    model = plain(table, y, Gaussian.of(y), sites=site)[0]
    ours = part(conventional(model, table, y, sites=site, imputations=0), "complete cases")
    assert ours["coefficient"].isna().tolist() == [False, True]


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
    # Whether the imputed values separate the outcomes too is a matter of chance.
    assert not part(found, "imputed")["coefficient"].iloc[0] < 3
    assert np.isfinite(part(found, "shortlist")[["low", "high"]]).all(axis=None)


def test_times_that_a_feature_ranks_perfectly_have_no_cox_estimate(plain):
    table, _ = pair(100)
    y = np.column_stack([np.exp(-table.a), np.ones(100)])
    found = conventional(plain(table, y, Survival.of(y, 1.0))[0], table, y)
    assert part(found, "complete cases")["coefficient"].isna().all()


def test_rubins_rules_are_mices():
    # mice::pool.scalar(c(1, 1.4, 0.8), c(0.09, 0.16, 0.11), n = 52, k = 2)
    ends = rubins_rules(np.array([[1], [1.4], [0.8]]), np.array([[0.09], [0.16], [0.11]]), 50)
    assert np.ravel(ends) == pytest.approx([1.066667, -0.152432, 2.285765], abs=1e-5)


def test_pbc_agrees_with_smcfcs(plain):
    if not (folder := os.environ.get("VARSURE_TEST_DATA")):
        pytest.skip("needs VARSURE_TEST_DATA")
    pbc = pd.read_csv(Path(folder, "clinical/pbc.csv"))
    y, table = np.column_stack([pbc.time, pbc.event == 2]).astype(float), pbc[list(SMCFCS)]
    model = plain(table, y, Survival.of(y, 1825))[0]
    ours = part(conventional(model, table, y, imputations=60), "imputed")
    estimate, error, between = np.transpose(list(SMCFCS.values()))
    # smcfcs proposes from normal regressions, and we from values that were seen.
    allowed = 3 * between * np.sqrt(1 / 60 + 1 / 200) + 0.1 * error
    assert (abs(ours["coefficient"] - estimate) < allowed).all()
    np.testing.assert_allclose((ours["high"] - ours["low"]) / 2 / 1.97, error, rtol=0.1)
