import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

from support.protocols import fitted, fitter_of, patients, rows_of
from varsure.fitting.cox import Cox, RiskSets
from varsure.methods.formula.markers import Markers
from varsure.methods.formula.second_step import SecondStep

TABLE, OUTCOMES = patients()
RARE = (np.arange(len(TABLE)) < 8) * 1.0


def test_firths_fit_of_a_two_by_two_table_adds_a_half_to_each_cell():
    y = OUTCOMES.binary.mask(RARE == 1, 0)
    fit = fitted(rows_of("binary", TABLE.assign(rare=RARE), OUTCOMES.assign(binary=y)), "rare")
    (a, b), (c, d) = pd.crosstab(RARE, y).to_numpy() + 0.5
    assert fit.separated.all()
    assert fit.model.coefficients.item() == pytest.approx(np.log(a * d / (b * c)), abs=1e-4)


def test_firths_cox_fit_maximises_the_penalised_partial_likelihood():
    outcomes = OUTCOMES.assign(cause=OUTCOMES.cause.mask(RARE == 1, 0))
    fit = fitted(rows_of("survival", TABLE.assign(rare=RARE), outcomes), "rare + noise")
    sets = RiskSets(outcomes.time.to_numpy(), outcomes.cause.to_numpy() == 1, np.ones(len(RARE)))

    def loss(coefficients):
        cox = Cox(sets, np.column_stack([RARE, TABLE.noise]), coefficients)
        return -cox.log_likelihood() - np.linalg.slogdet(cox.information())[1] / 2

    best = minimize(loss, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12})
    assert fit.model.coefficients[:, 0] == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize("task", ["ordinal", "multiclass", "count"])
def test_separation_of_any_outcome_gives_a_modest_coefficient(task):
    outcomes = OUTCOMES.assign(**{task: OUTCOMES[task].mask(RARE == 1, 0)})
    fit = fitted(rows_of(task, TABLE.assign(rare=RARE), outcomes), "rare + age")
    assert fit.separated.all()
    assert 1.5 < abs(fit.model.coefficients[0]).max() < 6


def test_a_wild_value_is_not_taken_for_separation():
    table = TABLE.assign(age=TABLE.age.mask(OUTCOMES.binary.idxmax() == TABLE.index, 9000))
    fit = fitted(rows_of("binary", table, OUTCOMES), "age")
    plain = sm.Logit(OUTCOMES.binary, sm.add_constant(table.age)).fit(disp=0)
    assert not fit.separated.any()
    assert fit.model.coefficients.item() == pytest.approx(plain.params["age"], abs=1e-7)


def test_imputation_mends_the_complete_cases_and_counts_what_is_lost():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = x + rng.normal(size=3000)
    table = pd.DataFrame({"x": np.where(rng.random(3000) < expit(2 * y), np.nan, x)})
    outcomes, known = pd.DataFrame({"regression": y}), table.x.notna()
    model = fitted(rows_of("regression", table, outcomes), "x", imputations=20).model
    assert np.polyfit(x[known], y[known], 1)[0] < 0.85
    assert model.coefficients.item() == pytest.approx(1, abs=0.06)
    assert np.sqrt(model.error[1, 0, 1, 0]) > 1.1 / np.sqrt(3000)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_imputation_does_not_flatten_a_curve_or_a_product(task):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["x", "z"])
    table["s"] = pd.Categorical(rng.choice(["a", "b", "c"], 3000))
    f = 0.8 * table.x**2 + table.z * (2 * (table.s == "b") - 1) - 1
    outcomes = pd.DataFrame({"binary": rng.binomial(1, expit(f)), "regression": rng.normal(f)})
    whole, found = (
        fitted(rows_of(task, each, outcomes), "pol(x, 2) + z*s").model.coefficients
        for each in (table, table.mask(rng.random(table.shape) < 0.25))
    )
    assert found == pytest.approx(whole, abs=0.2)


def test_a_feature_that_is_only_in_a_product_is_imputed_too():
    lacking = TABLE.assign(age=TABLE.age.mask(RARE == 1), sex=TABLE.sex.mask(TABLE.index > 290))
    found, whole = (
        fitted(rows_of("binary", table, OUTCOMES), "sex:age").model for table in (lacking, TABLE)
    )
    assert found.coefficients == pytest.approx(whole.coefficients, abs=0.005)


def test_the_ridge_of_a_number_is_the_one_with_the_highest_marginal_likelihood():
    table, outcomes = patients(200)
    rows, names = rows_of("regression", table, outcomes), ["age", "marker", "noise"]
    model = fitted(rows, " + ".join(names), "ridge").model
    z = ((table[names] - table[names].mean()) / table[names].std(ddof=0)).to_numpy()
    y, noise = rows.y - rows.y.mean(), model.likelihood.noise

    def loss(log_variance):
        covariance = np.exp(log_variance) * z @ z.T + noise * np.eye(len(y))
        return np.linalg.slogdet(covariance)[1] + y @ np.linalg.solve(covariance, y)

    weight = noise / np.exp(minimize(loss, [0.0]).x.item())
    expected = np.linalg.solve(z.T @ z + weight * np.eye(3), z.T @ y) / table[names].std(ddof=0)
    assert model.coefficients[:, 0] == pytest.approx(expected.to_numpy(), rel=2e-3)


def test_a_term_of_a_few_patients_is_fitted_and_marked():
    table = TABLE.assign(rare=(TABLE.index < 3) * 1.0)
    assert fitter_of(rows_of("regression", table, OUTCOMES), "age + rare").exposing_features() == [
        "rare"
    ]
    table["ward"] = table.ward.cat.add_categories("lone").mask(table.index == 0, "lone")
    assert fitter_of(rows_of("regression", table, OUTCOMES), "(ward == 'c')").exposing_features()
    assert not fitter_of(rows_of("regression", TABLE, OUTCOMES), "age + ward").exposing_features()


def test_copies_of_each_patient_do_not_inflate_a_markers_test():
    def statistic(rows):
        return Markers(fitter_of(rows, "age", ["dose"])).tests()["value"][0]

    once = rows_of("binary", TABLE, OUTCOMES)
    copied = once.take(np.tile(np.arange(len(TABLE)), 4))
    assert statistic(copied) == pytest.approx(statistic(once), rel=0.15)


def test_a_marker_is_measured_only_near_the_threshold_and_keeps_nearly_all_of_its_gain():
    rng = np.random.default_rng(0)
    known, marker = rng.normal(-1, 1.5, 20_000), rng.normal(0, 0.6, 20_000)
    before, after = expit(known / np.sqrt(1 + 0.36 * np.pi / 8)), expit(known + marker)
    step = SecondStep.of(before, after, np.ones(len(after)), 0.3, 10)

    def benefit(risks):
        return np.mean((after - 0.3) / 0.7 * (risks >= 0.3))

    in_steps = benefit(np.where(step.sends(before), after, before))
    assert 0.05 < step.no_action_below < 0.3 < step.act_from < 0.7
    assert in_steps - benefit(before) > 0.97 * (benefit(after) - benefit(before))
