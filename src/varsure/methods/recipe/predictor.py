"""Stage 2: an ensemble that predicts from any subset of the gates, trained under random masks.

Random masks say nothing of the target, so a predictor cannot learn to read the answer from which
features were picked (Jethani et al., "Have we learned to explain?").
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from varsure.core.seeds import derive_seed
from varsure.methods.networks.batches import Minibatches, Streams
from varsure.methods.networks.layers import StackedMLP
from varsure.methods.networks.outputs import Output
from varsure.methods.networks.training import StackedModule
from varsure.methods.recipe.ensemble import Ensemble
from varsure.methods.recipe.masking import Masking
from varsure.methods.recipe.problem import Problem, padded

__all__ = ["Predictor", "PredictorTraining", "best_constant"]

WIDTH = 32
SWITCHES = 4
SWITCH_GAIN = 5.0
"""The factor that lets a switch grow sharp within the few hundred steps of a fit."""
LEARNING_RATE = 0.012
ALL_OPEN_SHARE = 0.35
WEIGHT_DECAY = 0.13
CHECK_EVERY = 25
PATIENCE = 0.3
"""The share of the steps that a problem waits for its validation loss to come back."""
SLACK = 0.35
"""Later weights win if they validate within this many √(nats gained / rows) of the best."""


class Predictor(nn.Module):
    """raw = t₀ + Σₖ tₖ tanh(sₖ), where the terms t are linear in silu(u) · (1 + v).

    u, v and the switches s are linear in what the network sees. The product fits interactions,
    and the switches fit groups of patients who follow different rules.
    """

    def __init__(self, seeds: Sequence[int], inputs: int, start: Tensor) -> None:
        """`start` (members, 1, raw outputs) is about its output before training."""
        super().__init__()
        self.parts = [WIDTH, WIDTH, SWITCHES]
        self.outputs = start.shape[-1]
        self.first = StackedMLP("first", seeds, (inputs, sum(self.parts)))
        self.head = StackedMLP("head", seeds, (WIDTH, (1 + SWITCHES) * self.outputs))
        with torch.no_grad():
            weight, bias = self.head.parameters()
            weight.mul_(0.1)
            bias.zero_()[..., : self.outputs] = start
            for weights in self.first.parameters():
                weights[..., 2 * WIDTH :].mul_(0.3)

    def forward(self, seen: Tensor) -> Tensor:
        u, v, switches = self.first(seen).split(self.parts, dim=-1)
        terms = self.head(nn.functional.silu(u) * (1 + v)).unflatten(-1, (-1, self.outputs))
        sides = nn.functional.pad((SWITCH_GAIN * switches).tanh(), (1, 0), value=1.0)
        return (terms * sides[..., None]).sum(-2)

    def export(self, members: slice, inputs: np.ndarray) -> dict[str, np.ndarray]:
        arrays = self.first.export(members)
        for weights in arrays.values():
            weights[..., 2 * WIDTH :] *= SWITCH_GAIN
        arrays["first.0.weight"] = arrays["first.0.weight"].take(inputs, axis=1)
        return arrays | self.head.export(members)


def best_constant(output: Output, target: np.ndarray) -> np.ndarray:
    """The raw output with the least loss when no feature is known."""
    y = torch.from_numpy(target)
    raw = torch.zeros(y.shape[1] + output.spreads, requires_grad=True)
    search = torch.optim.LBFGS([raw], max_iter=15, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        search.zero_grad()
        value = output.loss(raw.expand(len(y), -1), y).mean()
        value.backward()
        return value

    search.step(loss)
    return raw.detach().numpy()


def regularisation(problem: Problem) -> tuple[float, float]:
    """Weight decay, and the deviation of noise on the inputs. Both grow with columns per row.

    Noise would blur the contrasts between correlated columns that a precise number can reveal,
    so a number goes without. Soft targets hold no noise to guard against.
    """
    if problem.soft_targets is not None:
        return WEIGHT_DECAY, 0.0
    crowding = min(len(problem.columns) / len(problem.x), 0.1)
    noise = 0.0 if problem.head.has_spread else min(6 * crowding, 0.5)
    return WEIGHT_DECAY + 11 * crowding, noise


class PredictorTraining(StackedModule):
    """Train the ensemble, and keep the last running average of its weights that validated well.

    Each problem stops on the pooled validation loss of its own members. One with soft targets
    cannot overfit its labels, and trains to the end.
    """

    shrinkage: Tensor
    noise: Tensor
    spread: Tensor
    held_seen: Tensor
    held_target: Tensor

    def __init__(self, problems: Sequence[Problem], steps: int) -> None:
        super().__init__("the varsure predictor", steps)
        self.problems, self.members = problems, len(problems[0].parts)
        self.output = problems[0].head.output
        owners = [problem for problem in problems for _ in problem.parts]
        seeds = [derive_seed(p.seed, member) for p in problems for member in range(self.members)]
        start = np.stack([best_constant(self.output, problem.target) for problem in problems])
        self.start = torch.from_numpy(start.repeat(self.members, axis=0))[:, None]
        self.network = Predictor(seeds, problems[0].seen_room, self.start)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.chosen = copy.deepcopy(self.average)
        self.masking = Masking(owners)
        self.streams = Streams("masks", seeds)
        xs, targets = zip(*(pair for p in problems for pair in p.training_pairs), strict=True)
        inputs = [padded(x, problems[0].room[0]) for x in xs]
        self.batches = Minibatches(seeds, problems[0].batch_rows, inputs, targets)
        decay, noise = torch.tensor([regularisation(p) for p in owners]).T[..., None, None]
        self.register_buffer("shrinkage", 1 - LEARNING_RATE * decay)
        self.register_buffer("noise", noise * 12**0.5)
        spread = torch.tensor([p.spread for p in owners], dtype=torch.float32)[:, None, None]
        self.register_buffer("spread", spread * 12**0.5)
        self._hold_out()
        self.constant_loss = self._held_loss(self.start.expand(-1, self.held_seen.shape[1], -1))
        self.least_loss = np.full(len(problems), np.inf)
        self.chosen_step = np.zeros(len(problems), dtype=int)
        self.running = np.ones(len(problems), dtype=bool)
        self.validation: list[dict[int, float]] = [{} for _ in problems]
        """For each problem, its validation loss by step."""

    def ensemble(self, position: int) -> Ensemble:
        problem = self.problems[position]
        members = slice(position * self.members, (position + 1) * self.members)
        arrays = self.chosen.export(members, problem.seen_positions)
        arrays |= {"gate_of_column": problem.gate_of_column, "kept": problem.kept}
        arrays |= problem.contrasts
        return Ensemble(arrays, problem.head.output, problem.outcome)

    def measure(self, step: int) -> dict[str, Tensor]:
        x, target = self.batches.draw()
        x = torch.addcmul(x, self.streams.uniform(*x.shape[1:]).sub_(0.5), self.noise)
        if self.spread.any():
            scatter = self.streams.uniform(*target.shape[1:]).sub_(0.5)
            target = torch.addcmul(target, scatter, self.spread)
        return {"loss": self.output.loss(self.network(self._randomly_masked(x)), target).mean(-1)}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.averaged = list(self.average.parameters())
        self.trained = list(self.network.parameters())
        return torch.optim.Adam(self.trained, lr=LEARNING_RATE, betas=(0.9, 0.99), fused=True)

    @torch.no_grad()
    def after_step(self, step: int) -> None:
        for weight in self.trained[::2]:
            weight.mul_(self.shrinkage)
        # The average spans about the last tenth of the steps so far.
        for average, weight in zip(self.averaged, self.trained, strict=True):
            average.lerp_(weight, 1 / (1 + step / 10))
        if (step + 1) % CHECK_EVERY == 0 or step + 1 == self.steps:
            self._validate(step + 1)

    def _randomly_masked(self, x: Tensor) -> Tensor:
        """Each row first draws its share of open gates, so that every size of subset is seen."""
        draws = self.streams.uniform(x.shape[1], self.masking.kept.shape[-1] + 1)
        mask = draws[..., 1:] < draws[..., :1] / (1 - ALL_OPEN_SHARE)
        return self.masking.seen(x, self.masking.allowed(mask.to(x)))

    def _validate(self, step: int) -> None:
        loss = self._held_loss(self.average(self.held_seen))
        if not np.isfinite(loss).all():
            raise self._diverged(step)
        for position in np.flatnonzero(self.running):
            self.validation[position][step] = float(loss[position])
        self.least_loss = np.minimum(self.least_loss, loss)
        gained = np.maximum(self.constant_loss - self.least_loss, 0)
        slack = SLACK * np.sqrt(gained / [len(problem.x) for problem in self.problems])
        is_distilled = self.problems[0].soft_targets is not None
        good = self.running & (is_distilled | (loss <= self.least_loss + slack))
        self.chosen_step[good] = step
        members = torch.from_numpy(np.flatnonzero(good.repeat(self.members)))
        for chosen, average in zip(self.chosen.parameters(), self.averaged, strict=True):
            chosen[members] = average[members]
        self.running &= step - self.chosen_step < PATIENCE * self.steps
        self.trainer.should_stop = not self.running.any()

    def _held_loss(self, raw: Tensor) -> np.ndarray:
        losses = self.output.loss(raw, self.held_target)
        return losses.reshape(len(self.problems), -1).mean(-1).cpu().numpy()

    def _hold_out(self) -> None:
        """Each member's validation rows, evenly thinned or repeated, under fixed random masks."""
        rows = 4 * self.problems[0].batch_rows
        xs, targets = [], []
        for problem in self.problems:
            for _, held in problem.parts:
                chosen = held[np.arange(rows) * len(held) // rows]
                xs.append(padded(problem.x[chosen], problem.room[0]))
                targets.append(problem.target[chosen])
        self.register_buffer("held_seen", self._randomly_masked(torch.from_numpy(np.stack(xs))))
        self.register_buffer("held_target", torch.from_numpy(np.stack(targets)))
