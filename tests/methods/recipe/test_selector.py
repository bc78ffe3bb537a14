from itertools import product

import numpy as np
import pytest
import torch

from varsure.methods.networks.outputs import Bernoulli
from varsure.methods.recipe.asker import poisson_loss
from varsure.methods.recipe.ensemble import Ensemble
from varsure.methods.recipe.problem import problem_of
from varsure.methods.recipe.selector import (
    SelectorTraining,
    expected_gain_loss,
    weighted_vote_loss,
)
from varsure.outcomes import outcome_of
from varsure.tables.prices import Prices


def test_flips_give_the_exact_gradient_of_the_expected_objective(toy_fold, fit):
    fold = toy_fold(features=2, prices=Prices(np.array([1.0, 3.0])))
    problem, price = problem_of(fold, 2), 0.05
    ensemble = Ensemble(fit(fold, ["varsure"])["varsure"].arrays, Bernoulli(), outcome_of("binary"))
    masks = np.array(list(product([False, True], repeat=2)))
    x = problem.x[:1].repeat(len(masks), axis=0)
    logits = torch.tensor([0.3, -0.8], requires_grad=True)
    chances = torch.where(torch.from_numpy(masks), logits.sigmoid(), (-logits).sigmoid()).prod(1)
    objective = ensemble.shortfall(x, masks) / price + masks @ problem.costs
    (expected,) = torch.autograd.grad(chances @ torch.from_numpy(objective).float(), logits)

    module = SelectorTraining([problem], 10, [ensemble], [price])
    flipped, advantage, _ = module._flip(
        torch.from_numpy(x)[None], torch.tensor(masks)[None].float()
    )
    loss = chances.detach() @ expected_gain_loss(logits[flipped[0]], advantage[0]).sum(-1)
    np.testing.assert_allclose(torch.autograd.grad(loss, logits)[0], expected, rtol=1e-4)


def test_the_vote_settles_at_the_log_ratio_of_gains_to_losses():
    logit = torch.tensor(np.log(6 / 3), requires_grad=True)
    weighted_vote_loss(logit, torch.tensor([6.0, -1, -2])).sum().backward()
    assert logit.grad == pytest.approx(0, abs=1e-6)


def test_the_askers_loss_settles_at_the_mean_gain():
    gains = torch.tensor([0, 0.001, 0.5])
    log_gain = gains.mean().log().requires_grad_()
    poisson_loss(log_gain, gains).sum().backward()
    assert log_gain.grad == pytest.approx(0, abs=1e-6)
