from itertools import product

import pytest
import torch

from varsure.methods.invase.reward import Reward


@pytest.mark.parametrize("costs", [[1.0, 1.0, 1.0], [0.1, 0.4, 2.5]])
def test_the_mean_gradient_over_all_masks_is_that_of_the_expected_reward(costs):
    costs = torch.tensor(costs, dtype=torch.float64)
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(3, generator=generator, dtype=torch.float64, requires_grad=True)
    masks = torch.tensor(list(product([0.0, 1.0], repeat=3)), dtype=torch.float64)
    predictor_loss, variance = torch.rand(2, 8, generator=generator, dtype=torch.float64)
    chance = (masks * logits.sigmoid() + (1 - masks) * (-logits).sigmoid()).prod(1)
    equation_10 = 0.4 - predictor_loss + 0.7 * variance - 0.2 * masks @ costs / 3
    (exact,) = torch.autograd.grad(chance @ equation_10, logits)

    reward = Reward(shaping_weight=0.7, sparsity_weight=0.2)
    advantage = reward.advantage(torch.tensor(0.4), predictor_loss, variance)
    losses = reward.selector_loss(logits.expand(8, 3), masks, advantage, costs)
    (estimated,) = torch.autograd.grad(chance.detach() @ losses, logits)
    torch.testing.assert_close(-estimated, exact)


def test_shaping_pays_for_no_variance_above_the_ceiling():
    nothing, variance = torch.zeros(3), torch.tensor([0.1, 0.25, 1e9])
    paid = Reward(2, 0, max_variance=0.25).advantage(nothing, nothing, variance)
    torch.testing.assert_close(paid, torch.tensor([0.2, 0.5, 0.5]))
