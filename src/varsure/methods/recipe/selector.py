"""Stage 3: a selector that keeps the ensemble's all-feature answer with few features.

It minimises shortfall / price + cost of the open gates + a charge for each column it looks at.
In place of REINFORCE, it flips single gates of a drawn mask and measures what each is worth.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, softplus

from varsure.methods.networks.layers import StackedMLP
from varsure.methods.recipe.problem import Problem
from varsure.methods.recipe.student import StudentModule

__all__ = ["SelectorTraining", "expected_gain_loss", "weighted_vote_loss"]

WIDTH = 32
FLIPS = 6
WARM_UP = 0.15
"""The share of the steps before gates may commit and looking is charged for."""
LAST_SHARPNESS = 5
"""Masks are drawn from logits times a factor that rises to this, so they end as they are used."""
LOOK_CHARGE = 2.0
"""The charge for reading a column, in features saved per row, lest a selection read them all."""
LOOK_GAIN = 8
MARGIN = 0.5
"""A gate is proposed only if its logit clears this. Topping up catches what that misses."""


def weighted_vote_loss(logits: Tensor, advantage: Tensor) -> Tensor:
    """A loss that never saturates, and is least where a logit has the mean advantage's sign."""
    return advantage.relu() * softplus(-logits) + (-advantage).relu() * softplus(logits)


def expected_gain_loss(logits: Tensor, advantage: Tensor) -> Tensor:
    """A loss with the gradient of the expected objective, which is linear in each probability."""
    return -advantage * logits.sigmoid()


class SelectorTraining(StudentModule):
    title = "the varsure selector"
    learning_rate = 0.04
    share_of_steps = 0.4

    def build(self, problem: Problem) -> None:
        columns, gates = problem.room
        self.network = StackedMLP("selector", self.seeds, (columns, WIDTH, gates))
        nn.init.zeros_(self.network.get_parameter("layers.1.bias"))
        self.looks = nn.Parameter(torch.full((len(self.problems), 1, columns), 2 / LOOK_GAIN))

    def export(self, position: int) -> dict[str, np.ndarray]:
        arrays, problem = self.network.export(position), self.problems[position]
        clarity = (LOOK_GAIN * self.looks[position]).sigmoid().sqrt().detach().numpy().T
        weight = clarity * arrays["selector.0.weight"]
        arrays["selector.0.weight"] = weight[: len(problem.columns)]
        for name in ("selector.1.weight", "selector.1.bias"):
            arrays[name] = arrays[name][:, : len(problem.kept)].copy()
        arrays["selector.1.bias"] -= MARGIN
        return arrays

    def measure(self, step: int) -> dict[str, Tensor]:
        progress = step / self.steps
        (x,) = self.batches.draw()
        # A column reaches the selector as this share of its variance; the rest is noise.
        looks = LOOK_GAIN * self.looks
        noise = self.streams.uniform(*x.shape[1:]).sub_(0.5) * 12**0.5
        blurred = _root_sigmoid(looks) * x + _root_sigmoid(-looks) * noise
        logits = self.network(blurred * self.masking.real_column)
        with torch.no_grad():
            chance = (logits * (1 + (LAST_SHARPNESS - 1) * progress)).sigmoid()
            mask = self.masking.allowed((self.streams.uniform(*chance.shape[1:]) < chance).to(x))
            flipped, advantage, shortfall = self._flip(x, mask)
        gate_loss = weighted_vote_loss if progress < WARM_UP else expected_gain_loss
        per_flip = gate_loss(logits.gather(-1, flipped), advantage).mean((1, 2))
        free_gates = self.masking.free.sum((1, 2)).clamp(min=flipped.shape[-1])
        charge = LOOK_CHARGE * np.clip(4 * (progress - WARM_UP), 0, 1)
        looked_at = (looks.sigmoid() * self.masking.real_column).sum((1, 2))
        return {
            "loss": per_flip * free_gates + charge * looked_at,
            "shortfall": shortfall,
            "open_gates": mask.sum(-1).mean(-1),
        }

    def _flip(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A few gates per row, what each is worth beyond its cost, and the mean shortfall."""
        gates = mask.shape[-1]
        free, costs = self.masking.free.expand_as(mask), self.masking.costs.expand_as(mask)
        flipped = (self.streams.uniform(*mask.shape[1:]) * free).topk(min(FLIPS, gates)).indices
        every = self.masking.allowed(torch.ones_like(mask))
        neighbours = (mask[:, :, None] - one_hot(flipped, gates)).abs()
        masks = torch.cat([every[:, :, None], mask[:, :, None], neighbours], dim=2)
        full, others = self.answers(x, masks)
        nats = torch.from_numpy(self.problems[0].outcome.divergence(full, others)).to(x)
        gain = (nats[..., 1:] - nats[..., :1]) * (2 * mask.gather(-1, flipped) - 1)
        advantage = (gain / self.prices - costs.gather(-1, flipped)) * free.gather(-1, flipped)
        return flipped, advantage, nats[..., 0].mean(-1)


def _root_sigmoid(z: Tensor) -> Tensor:
    """√sigmoid(z), with a finite gradient where the sigmoid rounds to zero."""
    return (-softplus(-z) / 2).exp()
