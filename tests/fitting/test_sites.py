import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from varsure import InputError
from varsure.fitting.assembling import site_table
from varsure.likelihoods import Binary, Gaussian


def hospitals(sites=8, each=150, spread=0.8):
    """`marker` follows the sites' levels, and `beds` is one number for each. Neither matters."""
    rng = np.random.default_rng(0)
    level, site = spread * rng.normal(size=sites), np.arange(sites).repeat(each)
    noise = rng.uniform(-1.5, 1.5, (2, len(site)))
    table = pd.DataFrame({"x": noise[0] + rng.normal(0, 0.3, sites)[site]})
    table = table.assign(marker=level[site] + noise[1], beds=level[site])
    return table, (table.x + level[site]).to_numpy(), site, level


def test_effects_are_those_of_a_fit_with_an_intercept_for_each_site(plain, tools):
    table, score, site, _ = hospitals()
    y, likelihood = tools.outcome("binary", score)
    model = plain(table, y, likelihood, sites=site)[0]
    oracle = sm.Logit(y, np.c_[table[["x", "marker"]], np.eye(8)[site]]).fit(disp=False)
    assert model.features == ("x", "marker")
    assert model.coefficients[:, 0] == pytest.approx(oracle.params[:2], abs=0.025)
    assert np.diag(model.error[1:, 0, 1:, 0]) == pytest.approx(oracle.bse[:2] ** 2, rel=0.1)
    assert plain(table.drop(columns="beds"), y, likelihood)[0].coefficients[1, 0] > 0.15


def test_the_level_fits_all_patients_and_the_spread_about_it_is_a_mixed_models(plain):
    table, score, site, _ = hospitals(40, 20)
    # One large site pulls the level its way, so a new site is further from it.
    rows = np.r_[np.arange(800), np.tile(np.flatnonzero(site == score.argmax() // 20), 20)]
    table, site = table[["x"]].iloc[rows], site[rows]
    y = score[rows] + np.random.default_rng(1).normal(size=len(rows))
    model = plain(table, y, Gaussian(y.mean(), y.std(), 1.0), sites=site)[0]
    oracle = sm.MixedLM(y, sm.add_constant(table.to_numpy()), site).fit()
    assert model.predict(table).value.mean() == pytest.approx(y.mean())
    spread = oracle.cov_re.item() + (oracle.fe_params[0] - model.intercept[0]) ** 2
    assert model.site_variance.item() == pytest.approx(spread, rel=0.12)
    # Each of the 40 sites gives its own level, to within the noise of 20 rows.
    assert model.error[0, 0, 0, 0] == pytest.approx((spread + 1 / 20) / 40, rel=0.25)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "ordinal", "survival"])
def test_each_sites_shift_is_found(plain, tools, kind):
    table, score, site, level = hospitals()
    y, likelihood = tools.outcome(kind, score)
    model, training = plain(table[["x"]], y, likelihood, sites=np.array(list("abcdefgh"))[site])
    own = site_table(model, training)
    assert own["site"].unique().tolist() == list("abcdefgh") and (own["rows"] == 150).all()
    first = own[own["predictor"] == 0]
    assert abs(np.corrcoef(first["shift"], level)[0, 1]) > 0.85
    if kind != "multiclass":
        assert np.std(first["shift"] - level) < 0.25
    assert (own["low"] < own["shift"]).all() and (own["shift"] < own["high"]).all()


def test_alike_sites_have_little_spread_but_two_cannot_show_that(plain, tools):
    spreads = []
    for sites in (16, 2):
        table, score, site, _ = hospitals(sites, 300, spread=0)
        model = plain(table[["x"]], *tools.outcome("binary", score), sites=site)[0]
        spreads.append(model.site_variance.item() ** 0.5)
    assert spreads[0] < 0.15 and spreads[1] > 0.4


def test_one_site_is_none_and_a_row_without_one_is_refused(plain):
    table, score, site, _ = hospitals(2, 30)
    y = (score > 0).astype(int)
    model, training = plain(table, y, Binary(), sites=["a"] * 60)
    assert model.site_variance is None and site_table(model, training).empty
    with pytest.raises(InputError, match="row 59"):
        plain(table, y, Binary(), sites=[*site[:-1], None])


def test_a_site_lacks_what_most_of_its_rows_do(plain):
    table, score, site, _ = hospitals(4, 30)
    table.loc[:50, "marker"] = np.nan
    assert plain(table, (score > 0) * 1, Binary(), sites=site)[1].lacking.mean().tolist() == [
        0,
        0.5,
        0,
    ]
