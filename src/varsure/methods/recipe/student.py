"""What the selector and the asker share: they learn from frozen ensembles, never from labels."""

import numpy as np
import torch
from torch import Tensor

from varsure.methods.networks.batches import Minibatches, Streams
from varsure.methods.networks.training import StackedModule
from varsure.methods.recipe.ensemble import Ensemble
from varsure.methods.recipe.masking import Masking
from varsure.methods.recipe.problem import Problem, padded
from varsure.outcomes.divergences import Moments

__all__ = ["StudentModule"]

MOST_ROWS = 128


class StudentModule(StackedModule):
    """One network per problem. A price is in nats per unit of cost."""

    title: str
    learning_rate: float
    share_of_steps: float
    share_of_price: float = 1.0
    prices: Tensor

    def __init__(
        self, problems: list[Problem], steps: int, ensembles: list[Ensemble], prices: list[float]
    ) -> None:
        super().__init__(self.title, steps)
        self.problems, self.ensembles = problems, ensembles
        self.seeds = [problem.seed for problem in problems]
        self.masking = Masking(problems)
        self.streams = Streams(self.title, self.seeds)
        inputs = [padded(problem.x, problem.room[0]) for problem in problems]
        self.batches = Minibatches(self.seeds, min(problems[0].batch_rows, MOST_ROWS), inputs)
        self.register_buffer("prices", torch.tensor(prices, dtype=torch.float32)[:, None, None])
        self.build(problems[0])

    def build(self, problem: Problem) -> None:
        """Make the networks, for problems of this shape."""
        raise NotImplementedError

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate, (0.9, 0.99), fused=True)

    def rate_at(self, step: int) -> float:
        """The learning rate falls to zero over the last third of the steps."""
        return min(1, 3 * (1 - step / self.steps))

    def answers(self, x: Tensor, masks: Tensor) -> tuple[Moments, Moments]:
        """What the ensembles say under the first of `masks`, and under the others.

        x is (problems, rows, columns) and `masks` is (problems, rows, masks, gates).
        """
        answers = []
        stack = zip(self.ensembles, x.cpu().numpy(), masks.cpu().numpy(), strict=True)
        for ensemble, values, gates in stack:
            values = values[:, : len(ensemble.arrays["gate_of_column"])].repeat(masks.shape[2], 0)
            mask = gates.reshape(len(values), -1)[:, : len(ensemble.arrays["kept"])] > 0
            answers.append(ensemble.answer(values, mask))
        means, variances = zip(*answers, strict=True)
        mean = np.reshape(means, (*masks.shape[:3], -1))
        variance = np.reshape(variances, masks.shape[:3])
        return (mean[:, :, :1], variance[:, :, :1]), (mean[:, :, 1:], variance[:, :, 1:])
