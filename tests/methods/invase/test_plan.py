from dataclasses import replace

import numpy as np
import pytest
import torch

from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit, fit_folds
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.plan import plan_of
from varsure.methods.invase.reward import Reward
from varsure.papers.data.generated import generated_fold
from varsure.papers.data.synthetic import relevant_inputs


def test_a_large_table_gets_each_row_its_own_features():
    fold, _ = generated_fold("syn4", 0, 1, 10_000, 1000)
    selected = predict(fit(fold, PaperSettings(), "invase"), fold.x_test).selected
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


@pytest.mark.parametrize("schedule", [None, "staged"])
def test_a_variance_branch_is_staged_only_on_request(toy_fold, schedule):
    settings = PaperSettings(schedule=schedule).for_variant("invase_shaped")
    assert plan_of(toy_fold(rows=4000), settings).staged == bool(schedule)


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
