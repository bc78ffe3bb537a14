from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit, fit_folds
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.pilot import with_tuned_penalty
from varsure.methods.invase.plan import plan_of
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.outputs import Gaussian
from varsure.papers.data.generated import generated_fold
from varsure.papers.data.synthetic import relevant_inputs
from varsure.tables.folds import FINAL


@pytest.mark.parametrize("method", ["invase", "invase_shaped"])
def test_a_large_table_gets_each_row_its_own_features(method):
    fold, _ = generated_fold("syn4", 0, 1, 10_000, 1000)
    selected = predict(fit(fold, PaperSettings(), method), fold.x_test).selected
    relevant = relevant_inputs("syn4", fold.x_test * fold.scale + fold.centre)
    # One set for all rows that finds as much must also hold 40% of features that do not matter.
    assert selected[relevant].mean() > 0.8
    assert relevant[selected].mean() > 0.85


def test_a_given_setting_holds_at_any_size(toy_fold):
    settings = PaperSettings(sparsity_weight=0, l2_penalty=0.5, batch_rows=7)
    for rows in (100, 4000):
        plan = plan_of(toy_fold(rows=rows), settings)
        assert (plan.sparsity_weight, plan.batch_rows) == (0, 7)
        assert plan.l2_penalty == plan.selector_l2_penalty == 0.5


def test_the_authors_preset_does_not_follow_the_tables_size(toy_fold):
    small, large = (plan_of(toy_fold(rows=n), PaperSettings(preset="authors")) for n in (99, 4000))
    assert small == large


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_folds_on_either_side_of_the_limit_train_as_they_would_alone(toy_fold, task):
    folds = [toy_fold(task, 0, rows=3999), toy_fold(task, 1, rows=4000)]
    settings = PaperSettings(steps=100)
    together, _ = fit_folds(folds, settings, "invase", "cpu")
    for fold in folds:
        alone = predict(fit(fold, settings, "invase"), fold.x_test)
        assert np.array_equal(predict(together[fold.split], fold.x_test).value, alone.value)
    assert [plan_of(fold, settings).staged for fold in folds] == [False, True]
    assert alone.selected[:, :2].mean() > 0.8


def test_the_saved_model_is_trained_by_the_schedule_of_the_scored_splits(toy_fold):
    scored, final = toy_fold(rows=4000), replace(toy_fold(rows=3750), split=FINAL)
    saved = fit_folds([final, scored], PaperSettings(steps=20), "invase", "cpu")[0][FINAL]
    staged = fit(final, PaperSettings(steps=20, schedule="staged"), "invase")
    assert np.array_equal(predict(saved, final.x_test).value, predict(staged, final.x_test).value)


@pytest.mark.parametrize("schedule", [None, "constant", "staged"])
def test_a_variance_branch_is_staged_from_4000_rows_or_as_asked(toy_fold, schedule):
    settings = PaperSettings(schedule=schedule).for_variant("invase_shaped")
    staged = [plan_of(toy_fold(rows=rows), settings).staged for rows in (3999, 4000)]
    assert staged == [schedule == "staged", schedule != "constant"]


def test_a_staged_variance_branch_does_not_memorise_many_weak_predictors(toy_fold):
    fold, rng = toy_fold(rows=4000, test_rows=4000, features=40), np.random.default_rng(0)
    risks = [expit(x[:, :20].sum(axis=1) / 4) for x in (fold.x_train, fold.x_test)]
    y_train, y_test = (rng.binomial(1, risk) for risk in risks)
    fold = replace(fold, y_train=y_train, y_test=y_test)

    def excess_error(**given):
        model = fit(fold, PaperSettings(steps=3000, **given), "invase_shaped")
        return np.mean((predict(model, fold.x_test).value - risks[1]) ** 2)

    assert excess_error() < 0.02 < 0.04 < excess_error(l2_penalty=1e-4)


def test_the_pilot_keeps_each_patients_rows_on_one_side(toy_fold):
    """Copies of a row on both sides would reward memorising them."""
    fold, rng = toy_fold(rows=200, features=20), np.random.default_rng(0)
    copies = np.tile(np.arange(200), 10)
    x, y = fold.x_train[copies], rng.integers(2, size=200)[copies]
    plan = replace(plan_of(toy_fold(rows=4000), PaperSettings()), steps=2000)

    def penalty(patients):
        repeated = replace(fold, x_train=x, y_train=y, train_patients=patients)
        return with_tuned_penalty(
            plan, repeated, PaperSettings(), Gaussian(True, 0.01, 0.25)
        ).l2_penalty

    assert penalty(copies) > 4 * penalty(np.arange(2000))


def test_a_staged_fit_ends_on_the_plain_reward(toy_fold):
    plan = replace(plan_of(toy_fold(rows=4000), PaperSettings()), steps=100)
    assert plan.warms_up(0) and plan.exploration(50) > 0
    assert not any(plan.warms_up(step) or plan.exploration(step) for step in range(90, 100))


def test_the_entropy_bonus_has_the_gradient_of_the_masks_entropy():
    logits = torch.linspace(-3, 2, 5, dtype=torch.float64, requires_grad=True)
    entropy = torch.distributions.Bernoulli(logits=logits).entropy().sum()
    torch.testing.assert_close(
        torch.autograd.grad(Reward(0, 0.2).entropy_bonus(logits), logits),
        torch.autograd.grad(0.2 / 5 * entropy, logits),
    )
