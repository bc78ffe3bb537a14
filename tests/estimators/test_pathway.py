import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone

from varsure import InputError, PathwayClassifier, PathwaySurvival

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

from pathway_checks import against_the_best

COSTS = {"age": 0.1, "smoker": 0.1, "noise": 0.1, "scan": 60, "idle": 30}
BLOOD = [(10, ["sugar", "fat"])]
MODEL = PathwayClassifier(threshold=0.3, costs=COSTS, panels=BLOOD, trees=10, inner_folds=3)


def clinic(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 7)), columns=[*COSTS, "sugar", "fat"])
    risks = expit(1.5 * x.age + 0.6 * x.smoker + 0.7 * (x.sugar + x.fat) + x.scan - 1).to_numpy()
    return x, rng.binomial(1, risks), risks


X, Y, _ = clinic(1000)
NEW, _, RISKS = clinic(20_000, 1)


def fitted(x=X, y=Y, fit=None, **settings):
    return clone(MODEL).set_params(**settings).fit(x, y, **(fit or {}))


def benefit(acts):
    return np.mean(acts * (RISKS - 0.3) / 0.7)


@pytest.fixture(scope="module")
def model():
    return fitted()


def test_it_finds_the_known_best_order_at_nearly_the_least_cost():
    found = against_the_best(rows=4000, seed=0, mean_cost=80, tested=200_000)
    assert found["order"][:3] == ("blood", "scan", "biopsy")
    assert found["order"] == found["best_order"][: len(found["order"])]
    assert -0.01 < found["excess"] < 0.05


def test_it_keeps_nearly_all_the_benefit_at_under_half_the_cost(model):
    order = [set(step.features) for step in model.pathway_.steps]
    assert order[1:] == [{"sugar", "fat"}, {"scan"}]
    assert benefit(model.predict(NEW)) > 0.985 * benefit(RISKS >= 0.3)
    assert model.paid(NEW).mean() < 50


def test_a_patient_pays_for_what_is_measured_and_needs_nothing_else(model):
    measured = model.measured(NEW)
    paid = measured[list(COSTS)].astype(float) @ pd.Series(COSTS) + 10 * measured["sugar"]
    np.testing.assert_allclose(model.paid(NEW), paid)
    assert 0 < measured["scan"].mean() < measured["sugar"].mean() < 1
    np.testing.assert_array_equal(
        model.predict_proba(NEW.where(measured)), model.predict_proba(NEW)
    )


def test_each_step_is_calibrated_among_those_who_reach_it(model):
    done = model.pathway_.follow(NEW)[1].step
    for before, step in enumerate(model.pathway_.steps):
        risks, truth = step.equation.predict(NEW).value[done > before], RISKS[done > before]
        assert risks.mean() == pytest.approx(truth.mean(), abs=0.03)
        assert np.polyfit(risks, truth, 1)[0] == pytest.approx(1, abs=0.15)


def test_a_larger_budget_is_kept_and_buys_more():
    models = {budget: fitted(mean_cost=budget) for budget in (0.15, 6, 20)}
    assert all(0.6 * most < each.paid(X).mean() <= most for most, each in models.items())
    assert (np.diff([benefit(each.predict(NEW)) for each in models.values()]) > 0).all()


def test_a_budget_below_the_first_step_is_refused():
    with pytest.raises(InputError, match=r"mean_cost=5.* at least 60"):
        fitted(mean_cost=5, keep=["scan"])


def test_kept_features_come_first_and_those_that_go_together_are_one_step():
    steps = fitted(keep=["noise", "fat"], together=[["scan", "idle"]]).pathway_.steps
    assert {"noise", "fat"} <= set(steps[0].features)
    assert (set(steps[-1].features), steps[-1].cost) == ({"scan", "idle"}, 90)


def test_the_steps_are_limited():
    assert len(fitted(max_steps=1).steps_) == 2


def test_it_says_when_no_test_is_worth_its_price():
    y = np.random.default_rng(0).binomial(1, expit(2 * X.age))
    model = fitted(y=y)
    assert len(model.steps_) == 1
    assert model.paid(X).max() < 1
    assert "No test is worth its price" in model.reason_


def test_a_limit_on_misses_holds_for_new_patients(model):
    def missed(each):
        return np.average(1 - each.predict(NEW), weights=RISKS)

    assert 0.02 < missed(fitted(max_missed=0.07)) < 0.07 < missed(model)


def test_an_expert_is_asked_only_if_worth_the_fee():
    good, poor = fitted(expert=(80, 0.02)), fitted(expert=(80, 0.45))
    assert 0.1 < good.refer(NEW).mean() < 0.9
    steps = good.steps_
    assert steps["features"].iloc[-1] == "expert"
    assert steps["cost"] @ steps["reached"] == pytest.approx(good.paid(X).mean(), abs=0.2)
    assert not poor.refer(NEW).any()
    assert "expert is not worth" in poor.reason_


def test_weights_make_a_case_control_sample_stand_for_its_population(model):
    x, y, _ = clinic(2500, 2)
    rows = (y == 1) | (np.arange(len(y)) % 4 == 0)
    weighted = fitted(x[rows], y[rows], {"sample_weight": np.where(y[rows], 1, 4)}, mean_cost=15)
    assert weighted.paid(NEW).mean() == pytest.approx(14, abs=2)
    assert weighted.predict(NEW).mean() == pytest.approx(model.predict(NEW).mean(), abs=0.05)


def test_a_survival_pathway_decides_on_the_risk_by_the_horizon():
    x, _, risks = clinic(1500, 3)
    rng = np.random.default_rng(0)
    ends = [rng.uniform(1, 15, len(x)), 5 * rng.exponential(size=len(x)) / -np.log1p(-risks)]
    y = pd.DataFrame({"time": np.min(ends, axis=0), "event": np.argmin(ends, axis=0)})
    model = PathwaySurvival(horizon=5, threshold=0.3, costs=COSTS, panels=BLOOD, trees=10).fit(x, y)
    assert benefit(model.predict(NEW)) > 0.98 * benefit(RISKS >= 0.3)
    assert model.paid(NEW).mean() < 50
    assert model.predict_risk(NEW).mean() == pytest.approx(RISKS.mean(), abs=0.03)


def half_without_blood(x):
    return x.assign(**{name: x[name].where(x.index % 2 == 0) for name in ("sugar", "fat")})


@pytest.mark.filterwarnings("ignore::varsure.DataWarning")
def test_a_test_that_is_often_missing_does_not_bar_the_way_to_the_others():
    model = fitted(half_without_blood(X))
    new = half_without_blood(NEW)
    assert model.measured(new)["scan"][1::2].mean() > 0.3
    listed = model.fit_.equation.predict(new).value >= 0.3
    assert benefit(model.predict(new)) > 0.98 * benefit(listed)


def test_a_budget_holds_where_every_test_can_be_had():
    model = fitted(half_without_blood(X), keep=["sugar"], mean_cost=30)
    assert 20 < model.steps_["cost"] @ model.steps_["reached"] <= 30.05
    assert model.paid(NEW).mean() < 33


def test_a_panels_member_with_a_price_of_its_own_is_not_bought_with_it():
    model = fitted(panels=[(10, ["sugar", "fat", "scan"])], keep=["sugar"], mean_cost=25)
    assert model.paid(X).mean() <= 25
    assert model.pathway_.steps[-1].features == ("scan",)


def test_each_test_of_a_step_is_awaited_but_not_the_history():
    steps = fitted(costs={"noise": 0, "scan": 60}, together=[["scan", "fat"]]).pathway_.steps
    assert steps[0].tests == ()
    assert sorted(map(sorted, steps[-1].tests)) == [["fat", "sugar"], ["scan"]]


def test_nothing_is_measured_that_changes_no_decision():
    y = np.random.default_rng(0).binomial(1, expit(X.age - 1))
    model = fitted(y=y, threshold=0.995)
    assert (model.paid(X).max(), model.predict(X).max()) == (0, 0)
    assert "No measurement would change the decision" in model.reason_


def test_the_reason_claims_only_what_was_compared():
    assert "of measuring the shortlist's features" in fitted(max_features=2).reason_


def test_a_test_that_mostly_the_sick_had_adds_no_events_and_is_named(model):
    had = np.random.default_rng(0).random(len(X)) < np.where(Y, 0.9, 0.4)
    biased = fitted(X.assign(sugar=X.sugar.where(had), fat=X.fat.where(had)), keep=["sugar"])
    events = sum(each.share * (each.observed or 0) for each in biased.pathway_.exits)
    assert events == pytest.approx(Y.mean(), abs=0.02)
    assert "depended on the outcome" in biased.reason_
    assert "depended" not in model.reason_ + fitted(half_without_blood(X)).reason_


@pytest.mark.parametrize("fee", [400, 800, 1600])
def test_a_dear_expert_never_makes_the_pathway_dearer(model, fee):
    assert fitted(expert=(fee, 0.05)).paid(X).mean() < 1.02 * model.paid(X).mean()
