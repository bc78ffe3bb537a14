"""Stage 4: learn, from the features in hand, how much each other one is expected to tell.

A gate's gain is KL(answer with it ‖ answer without it). Its mean over patients who look alike so
far is the conditional mutual information, which Gadgil, Covert and Lee's DIME also learns. One
more output does the same for all the closed gates together.
"""

import numpy as np
import torch
from torch import Tensor, nn

from varsure.methods.networks.layers import StackedMLP
from varsure.methods.recipe.ensemble import FLOOR
from varsure.methods.recipe.problem import Problem
from varsure.methods.recipe.student import StudentModule

__all__ = ["AskerTraining", "poisson_loss"]

WIDTH = 32
EXPLORE = 0.1
"""How often an interview takes a random request in place of the best."""
GOES_ON = 0.6
"""The chance of another request once none seems worth the price, to learn lower levels too."""


def poisson_loss(log_gain: Tensor, gain: Tensor) -> Tensor:
    """A loss that is least where exp(log_gain) is the mean gain, and is alert to small gains."""
    return log_gain.exp() - gain * log_gain


class AskerTraining(StudentModule):
    """Each row of a minibatch is an interview that goes on by one request a step.

    So the network learns on the states that its own requests lead to.
    """

    title = "ask-in-turn"
    learning_rate = 0.015
    share_of_steps = 0.5
    share_of_price = 0.25
    """An interview stops well below the price at which a gate opens for everyone."""

    def build(self, problem: Problem) -> None:
        sizes = (problem.seen_room, WIDTH, WIDTH, problem.room[1] + 1)
        self.network = StackedMLP("asker", self.seeds, sizes)
        nn.init.constant_(self.network.get_parameter("layers.2.bias"), -3)

    def export(self, position: int) -> dict[str, np.ndarray]:
        arrays, problem = self.network.export(position), self.problems[position]
        arrays["asker.0.weight"] = arrays["asker.0.weight"][problem.seen_positions]
        for name in ("asker.2.weight", "asker.2.bias"):
            arrays[name] = arrays[name].take([*range(len(problem.kept)), -1], axis=1)
        return arrays

    def on_train_start(self) -> None:
        (self.x,) = self.batches.draw()
        self.mask = self.masking.kept.expand(-1, self.x.shape[1], -1)

    def measure(self, step: int) -> dict[str, Tensor]:
        log_gains = self.network(self.masking.seen(self.x, self.mask))
        tried, gains = self._request(log_gains.detach().exp())
        return {"loss": poisson_loss(log_gains.gather(-1, tried), gains).mean((1, 2))}

    def _request(self, expected: Tensor) -> tuple[Tensor, Tensor]:
        """Try the best gate, a random one and all at once. Give those outputs and their gains."""
        every = self.masking.allowed(torch.ones_like(self.mask))
        closed, costs = every - self.mask, self.masking.costs.clamp(min=FLOOR)
        draws = self.streams.uniform(closed.shape[1], closed.shape[2] + 2)
        worth, best = (expected[..., :-1] / costs * closed).max(-1, keepdim=True)
        other = (draws[..., 2:] * closed).argmax(-1, keepdim=True)
        wider = [self.masking.allowed(self.mask.scatter(-1, gate, 1.0)) for gate in (best, other)]
        present, after = self.answers(self.x, torch.stack([self.mask, *wider, every], dim=2))
        gains = torch.from_numpy(self.problems[0].outcome.divergence(after, present))

        rest_cost = (closed * costs).sum(-1, keepdim=True)
        worth = torch.maximum(worth, expected[..., -1:] / rest_cost)
        done = (rest_cost == 0) | ((worth < self.prices) & (draws[..., :1] > GOES_ON))
        mask = torch.where(draws[..., 1:2] < EXPLORE, wider[1], wider[0])
        self.mask = torch.where(done, self.masking.kept, mask)
        self.x = torch.where(done, self.batches.draw()[0], self.x)
        tried = torch.cat([best, other, torch.full_like(best, closed.shape[-1])], dim=-1)
        return tried, gains.to(expected)
