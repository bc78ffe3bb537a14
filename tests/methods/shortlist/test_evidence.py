import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from varsure.fitting.training import Training
from varsure.likelihoods import Binary, Gaussian
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.evidence import noise_chances, z_values


def normal_table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x"), rng


def test_the_tests_are_the_likelihood_ratio_and_the_score_test_of_statsmodels():
    table, rng = normal_table(600, 3)
    table["x2"] += table.x0
    y = (rng.random(600) < expit(0.5 * table.x0 + 0.3 * table.x1 + 0.2 * table.x2)).to_numpy(int)
    training = Training.of(table, y, Binary(), None, None, 2, 0)
    z = z_values(
        training.basis_table, Binary(), training.sample, training.basis_table.linear_terms[:2]
    )
    both, first = (
        sm.GLM(y, sm.add_constant(table[names]), sm.families.Binomial()).fit()
        for names in (["x0", "x1"], ["x0"])
    )
    assert z[1] ** 2 == pytest.approx(first.deviance - both.deviance, rel=0.01)
    assert z[2] ** 2 == pytest.approx(both.score_test(exog_extra=table[["x2"]])[0], rel=0.01)


def test_the_chance_of_noise_is_calibrated():
    rng = np.random.default_rng(0)
    is_noise = rng.random(5000) < 0.8
    chances = noise_chances(np.minimum(abs(rng.normal(0, np.where(is_noise, 1, 4))), 12))
    for low, high in ((0, 0.15), (0.15, 0.7), (0.7, 1)):
        inside = (low <= chances) & (chances < high)
        assert is_noise[inside].mean() == pytest.approx(chances[inside].mean(), abs=0.06)


def test_the_same_z_is_less_believed_after_a_wider_search():
    idle = abs(np.random.default_rng(0).normal(size=2000))
    narrow, wide = (noise_chances(np.r_[3.2, 6, idle[:count]])[0] for count in (5, 2000))
    assert narrow < 0.15 < 0.5 < wide


def test_noise_that_is_forced_onto_the_list_is_not_firm(tools):
    table, rng = normal_table(300, 6)
    y = (table.x0 + rng.normal(size=300)).to_numpy()
    fit = tools.quick_fit(table, y, Gaussian.of(y), request=ListRequest(keep=["x4"]))
    assert dict(zip(fit.evidence.feature, fit.evidence.firm, strict=True)) == {
        "x0": True,
        "x4": False,
    }


def test_a_flag_of_one_patient_is_not_firm(tools):
    table, rng = normal_table(100, 2)
    table["flag"] = 1.0 * (table.index == 0)
    y = (table.x0 + 10 * table.flag + rng.normal(size=100)).to_numpy()
    fit = tools.quick_fit(table, y, Gaussian.of(y), request=ListRequest(keep=["flag"]))
    assert fit.evidence.query("firm").feature.tolist() == ["x0"]


@pytest.mark.parametrize("asked", [{"max_features": 1}, {"features": ["x0", "x1"]}])
def test_near_copies_are_firm_as_a_pair(tools, asked):
    table, rng = normal_table(300, 4)
    y = (table.x0 + rng.logistic(size=300) > 0).to_numpy(int)
    table["x1"] = table.x0 + 0.05 * table.x1
    evidence = tools.quick_fit(table, y, Binary(), request=ListRequest(**asked)).evidence
    assert evidence.firm.all()
    assert {*evidence.feature, *evidence.stand_in} == {"x0", "x1"}


def test_a_feature_that_separates_the_outcome_is_firm(tools):
    table = normal_table(80, 4)[0]
    fit = tools.quick_fit(table, (table.x2 > 0).to_numpy(int), Binary())
    assert fit.evidence.query("firm").feature.tolist() == ["x2"]


def test_few_noise_features_are_listed_beside_weak_true_ones(tools):
    true, listed = {"x0", "x1", "x2"}, []
    for seed in range(10):
        table, rng = normal_table(250, 10, seed)
        y = table.iloc[:, :3].to_numpy() @ [1, 0.7, 0.5] + rng.logistic(size=250) > 0.8
        listed.append(set(tools.quick_fit(table, y, Binary()).shortlist.features))
    # A price that ignores the chance of noise lists about 16.
    assert sum(len(own - true) for own in listed) <= 10
    assert sum(len(own & true) for own in listed) >= 26


def test_a_small_effect_is_listed_where_it_is_most_of_the_error_left(tools):
    table, rng = normal_table(200, 4)
    y = (10 * table.x0 + table.x1 + 0.3 * rng.normal(size=200)).to_numpy()
    assert tools.quick_fit(table, y, Gaussian.of(y)).shortlist.features == ("x0", "x1")
