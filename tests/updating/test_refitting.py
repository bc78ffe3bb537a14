from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from lifelines import AalenJohansenFitter, CoxPHFitter
from scipy.special import expit

from varsure.equation.gaps import TermMoments
from varsure.equation.typed import read_typed
from varsure.outcomes import outcome_of
from varsure.tables.dataset import Dataset
from varsure.updating.refitting import refit
from varsure.updating.start import Start

OLD = np.array([0.8, -0.05, 0.6])
SCORE = "0.8 * a - 0.05 * b + 0.6 * flag"


@pytest.fixture
def typed(tmp_path):
    def read(task, fitted=False):
        more = "baseline_survival: {5: 0.7}" if task == "survival" else ""
        (path := tmp_path / "m.yaml").write_text(f"task: {task}\nscore: {SCORE}\n{more}\n")
        model = read_typed(path).model
        moments = TermMoments(np.array([0, 0, 0.3]), np.diag([1, 100, 0.21]))
        error = np.diag([0.01, 0.01, 1e-4, 0.04]).reshape(4, 1, 4, 1)
        return replace(model, moments=moments, error=error) if fitted else model

    return read


def cohort(task, rows, effects=OLD, level=0.0, seed=0, competing=0.0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 3)) * [1, 10, 1], columns=["a", "b", "marker"])
    x.insert(2, "flag", (rng.uniform(size=rows) < 0.3) * 1.0)
    score = level + x.to_numpy()[:, : len(effects)] @ effects
    if task == "survival":
        ends = np.array(
            [
                rng.uniform(1, 12, rows),
                5 * (rng.exponential(size=rows) / -np.log(0.7) / np.exp(score)) ** 0.6,
                rng.exponential(size=rows) / (competing + 1e-9),
            ]
        )
        y = np.column_stack([ends.min(axis=0), ends.argmin(axis=0)])
        classes = ("0", "1", "2")[: 2 + bool(competing)]
        outcome = outcome_of(task, classes=classes, horizons=(5.0,))
    elif task == "binary":
        y, outcome = rng.binomial(1, expit(score)), outcome_of(task, classes=("0", "1"))
    else:
        y, outcome = score + 2 * rng.normal(size=rows), outcome_of(task)
    return Dataset(x, y, outcome, "y", np.arange(rows))


def updated(old, dataset, change="auto", **more):
    return refit(Start.of(old, dataset, **more), change).model


@pytest.mark.parametrize("change", ["intercept", "slope", "coefficients"])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_the_textbook_updates_and_their_errors_are_those_of_statsmodels(typed, task, change):
    dataset = cohort(task, 300, OLD * [0.5, 1, -1], level=0.7)
    x = dataset.features.to_numpy()[:, :3]
    columns = {"intercept": x[:, :0], "slope": x @ OLD[:, None], "coefficients": x}[change]
    family = sm.families.Binomial() if task == "binary" else sm.families.Gaussian()
    design, offset = np.column_stack([np.ones(300), columns]), x @ OLD * (change == "intercept")
    peer = sm.GLM(dataset.y, design, family, offset=offset).fit()
    ours = updated(typed(task), dataset, change).predict(dataset.features)
    np.testing.assert_allclose(ours.value, peer.fittedvalues, atol=1e-4)
    variance = np.einsum("np,pq,nq->n", design, peer.cov_params(), design)
    np.testing.assert_allclose(ours.variance[:, 0], variance, rtol=1e-3)


@pytest.mark.parametrize("change", ["slope", "coefficients"])
def test_the_textbook_survival_updates_are_coxs_to_the_horizon(typed, change):
    dataset = cohort("survival", 800, OLD * [0.5, 1, 1.5], level=0.5)
    x, (time, event) = dataset.features.iloc[:, :3], dataset.y.T
    columns = x if change == "coefficients" else (x @ OLD).to_frame("score")
    followed = columns.assign(time=np.minimum(time, 5), event=event * (time <= 5))
    peer = CoxPHFitter().fit(followed, "time", "event")
    model, times = updated(typed("survival"), dataset, change), OLD if change == "slope" else 1
    np.testing.assert_allclose(model.coefficients[:, 0], peer.params_.to_numpy() * times, rtol=0.02)
    errors = np.sqrt(np.diag(model.error[1:, 0, 1:, 0]))
    np.testing.assert_allclose(errors, abs(peer.standard_errors_.to_numpy() * times), rtol=0.03)
    risks = 1 - peer.predict_survival_function(columns, [5]).iloc[0]
    np.testing.assert_allclose(model.predict(x).value, risks, atol=0.015)


@pytest.mark.parametrize("change", ["auto", "intercept"])
def test_with_a_competing_cause_the_mean_risk_becomes_the_incidence(typed, change):
    dataset = cohort("survival", 1500, level=0.6, competing=0.15)
    model = updated(typed("survival"), dataset, change)
    peer = AalenJohansenFitter(calculate_variance=False).fit(*dataset.y.T, event_of_interest=1)
    incidence = peer.cumulative_density_.loc[:5].iloc[-1, 0]
    assert model.predict(dataset.features).value.mean() == pytest.approx(incidence, abs=0.015)


@pytest.mark.parametrize("task", ["binary", "regression", "survival"])
def test_many_rows_are_used_in_full_however_far_off_the_old_model_is(typed, task):
    dataset = cohort(task, 3000, np.array([-0.8, 0.0, 2.0]), level=-1)
    auto, refitted = (updated(typed(task), dataset, c) for c in ("auto", "coefficients"))
    first, second = (model.predict(dataset.features).mean for model in (auto, refitted))
    assert np.sqrt(np.mean((first - second) ** 2)) < 0.05


def test_a_few_rows_that_agree_do_little_harm_and_the_intervals_hold_the_truth(typed):
    old, new = typed("binary", fitted=True), cohort("binary", 200, seed=99).features
    truth, errors, held = old.predict(new).value, {"auto": [], "coefficients": []}, []
    for seed in range(15):
        for change, found in errors.items():
            forecast = updated(old, cohort("binary", 50, seed=seed), change).predict(new)
            found.append(np.mean((forecast.value - truth) ** 2))
            if change == "auto":
                held.append(np.diff(np.sign(forecast.interval() - truth), axis=0) == 2)
    assert np.mean(errors["auto"]) < np.mean(errors["coefficients"]) / 3
    assert np.mean(held) > 0.93


def test_the_intervals_hold_the_risks_of_a_site_that_differs(typed):
    old, new, held = typed("binary"), cohort("binary", 100, seed=999).features, []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        effects = OLD * rng.normal(0.9, 0.15) + rng.normal(size=3) * [0.15, 0.015, 0.3]
        level = rng.normal(0, 0.5)
        truth = expit(level + new.to_numpy()[:, :3] @ effects)
        low, high = (
            updated(old, cohort("binary", 300, effects, level, seed)).predict(new).interval()
        )
        held.append((low < truth) & (truth < high))
    assert 0.93 < np.mean(held) < 0.98


def test_the_spread_between_sites_is_the_prior_of_the_level(typed):
    old, dataset = typed("binary", fitted=True), cohort("binary", 40, level=0.8, seed=3)
    alike, apart = (
        updated(replace(old, site_variance=np.array([[spread**2]])), dataset)
        for spread in (0.02, 1)
    )
    assert 0 < alike.intercept[0] < apart.intercept[0] / 2
    assert apart.site_variance is None


def test_a_marker_takes_over_from_the_feature_that_stood_in_for_it(typed):
    dataset = cohort("regression", 3000, np.array([0.8, -0.05, 0.6, 1.0]))
    # Alone, `a` has the old effect. Beside this marker it has none.
    table = dataset.features.assign(marker=lambda x: x.marker + 0.8 * x.a)
    model = updated(typed("regression"), replace(dataset, features=table), add=["marker"])
    np.testing.assert_allclose(model.coefficients[[0, 3], 0], [0, 1], atol=0.1)
    without = model.predict(table.assign(marker=np.nan)).value
    np.testing.assert_allclose(without, table.iloc[:, :3] @ OLD, atol=0.5)


def test_an_absent_feature_leaves_the_model_and_the_others_stand_in_for_it(typed):
    old = typed("regression", fitted=True)
    covariance = old.moments.covariance + 6 * np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    old = replace(old, moments=TermMoments(np.array([1, 20, 0.3]), covariance))
    dataset = cohort("regression", 30)
    start, table = Start.of(old, dataset, absent=["b"]), dataset.features.drop(columns="b")
    assert start.model.features == ("a", "flag")
    np.testing.assert_allclose(
        start.model.predict(table).value, old.predict(table).value, atol=1e-4
    )


@pytest.mark.parametrize("change", ["auto", "coefficients"])
@pytest.mark.parametrize("fitted", [False, True])
def test_nothing_in_the_model_ties_a_lone_flag_to_that_patients_values(typed, change, fitted):
    dataset = cohort("binary", 200)
    table = dataset.features.assign(flag=(np.arange(200) == 7) * 1.0)
    model = updated(typed("binary", fitted), replace(dataset, features=table), change)
    assert model.coefficients[2, 0] == OLD[2]
    assert not model.moments.covariance[2, :2].any()
    assert not model.error[3, 0, :3, 0].any()


def test_with_a_few_events_only_the_level_moves(typed):
    dataset = cohort("binary", 60)
    model = updated(typed("binary"), replace(dataset, y=(np.arange(60) < 2) * 1))
    assert model.coefficients[:, 0].tolist() == OLD.tolist()
    assert model.intercept[0] < -2


@pytest.mark.parametrize("change", ["auto", "slope"])
def test_a_competing_cause_that_never_occurs_here_leaves_the_intervals_narrow(typed, change):
    old = updated(typed("survival"), cohort("survival", 400, competing=0.1))
    here = replace(
        cohort("survival", 400, seed=1), outcome=cohort("survival", 9, competing=1).outcome
    )
    fit = refit(Start.of(old, here), change)
    assert not fit.unbounded
    before, after = (np.diff(m.predict(here.features).interval(), axis=0) for m in (old, fit.model))
    assert np.median(after) < 1.5 * np.median(before)


def test_sampling_weights_set_the_level(typed):
    dataset = cohort("binary", 400)
    weights = np.where(dataset.y == 1, 1, 9.0)
    model = updated(typed("binary"), replace(dataset, weights=weights), "intercept")
    means = np.average([model.predict(dataset.features).value, dataset.y], 1, weights)
    assert means[0] == pytest.approx(means[1], abs=1e-4)
