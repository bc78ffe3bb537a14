"""The one LightningModule behind the paper's variants, which differ in output and reward."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.plan import Plan
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.batches import Minibatches, Streams, encode_target
from varsure.methods.networks.layers import StackedMLP
from varsure.methods.networks.outputs import OUTPUTS, Output
from varsure.methods.networks.training import StackedModule
from varsure.selection.units import units_of
from varsure.tables.folds import Fold

__all__ = ["InvaseModule", "input_units", "plain_output"]


def input_units(fold: Fold, settings: PaperSettings) -> tuple[np.ndarray, np.ndarray]:
    """The networks read `x * scale + centre`, which undoes standardising if it is not wanted."""
    if settings.standardise:
        return np.ones_like(fold.scale), np.zeros_like(fold.centre)
    return fold.scale, fold.centre


def plain_output(fold: Fold, plan: Plan) -> tuple[str, dict]:
    """The name and options of the output without a variance: the baseline's, and vanilla's."""
    likelihood = fold.outcome.output
    if likelihood and plan.staged:
        return likelihood, {}
    return "point", {"labels": likelihood is not None}


class InvaseModule(StackedModule):
    """Selector, predictor with its variance branch, and baseline, for each of `folds`.

    No network's loss has a gradient in another's weights, so one optimiser on the sum of the
    losses is the paper's three updates.
    """

    of_column: Tensor
    kept: Tensor
    costs: Tensor

    def __init__(
        self,
        label: str,
        folds: list[Fold],
        settings: PaperSettings,
        plan: Plan,
        output: Output,
        reward: Reward,
    ) -> None:
        gates = units_of(folds[0])
        super().__init__(label, plan.steps)
        self.plan, self.output, self.reward = plan, output, reward
        name, options = plain_output(folds[0], plan)
        self.baseline_output = OUTPUTS[name](**options)
        seeds = [fold.seed for fold in folds]
        units = [(fold.x_train, *input_units(fold, settings)) for fold in folds]
        inputs = [x * scale + centre for x, scale, centre in units]
        targets = [encode_target(fold, fold.y_train) for fold in folds]
        self.minibatches = Minibatches(seeds, plan.batch_rows, inputs, targets)
        self.streams = Streams("masks", seeds)
        self.register_buffer("of_column", torch.from_numpy(gates.of_column))
        self.register_buffer("kept", torch.tensor(gates.kept, dtype=torch.float32))
        costs = gates.relative_costs / (gates.relative_costs.mean() or 1)
        self.register_buffer("costs", torch.tensor(costs, dtype=torch.float32))
        self.plain_gates = np.array_equal(gates.of_column, np.arange(len(gates)))

        def network(name: str, hidden: Sequence[int], outputs: int, norm: bool) -> StackedMLP:
            sizes = [len(gates.of_column), *hidden, outputs]
            return StackedMLP(name, seeds, sizes, settings.activation, norm)

        width, norm = targets[0].shape[1], settings.batch_norm
        self.selector = network("selector", settings.selector_layers, len(gates), False)
        self.baseline = network("baseline", settings.predictor_layers, width, norm)
        mean = network("mean", settings.predictor_layers, width, norm)
        self.branches = torch.nn.ModuleList([mean])
        if output.spreads:
            self.branches.append(network("spread", settings.variance_layers, output.spreads, norm))

    def measure(self, step: int) -> dict[str, Tensor]:
        x, y = self.minibatches.draw()
        if self.plan.warms_up(step):
            logits = x.new_zeros(*x.shape[:2], len(self.kept))
        else:
            # A kept gate is open whatever is drawn, so the selector has nothing to learn there.
            logits = self.selector(x) * (1 - self.kept)
        # 1 where the uniform draw is below the probability, without a slow boolean tensor.
        drawn = (logits.detach().sigmoid() - self.streams.uniform(*logits.shape[1:])).ceil()
        mask = torch.maximum(drawn, self.kept)

        raw = self.predictor(x, mask)
        predictor_loss = self.output.loss(raw, y)
        baseline_loss = self.baseline_output.loss(self.baseline(x), y)
        variance = torch.from_numpy(self.output.moments(raw.detach().cpu().numpy())[1]).to(raw)
        advantage = self.reward.advantage(baseline_loss, predictor_loss, variance)
        selector_loss = self.reward.selector_loss(logits, drawn, advantage, self.costs)
        if exploration := self.plan.exploration(step):
            selector_loss = selector_loss - exploration * self.reward.entropy_bonus(logits)
        return {
            "loss": (predictor_loss + baseline_loss + selector_loss).mean(1),
            "predictor_loss": predictor_loss.mean(1),
            "baseline_loss": baseline_loss.mean(1),
            "variance": variance.mean(1),
            "selected_share": mask.mean((1, 2)),
        }

    def rate_at(self, step: int) -> float:
        return self.plan.rate(step)

    def predictor(self, x: Tensor, mask: Tensor) -> Tensor:
        """Raw outputs from the suppressed features of Eq. 1, where zero stands for *."""
        suppressed = x * (mask if self.plain_gates else mask[..., self.of_column])
        return torch.cat([branch(suppressed) for branch in self.branches], dim=-1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        plan = self.plan
        groups: list[dict[str, Any]] = [
            {"params": [], "weight_decay": 2 * penalty}
            for penalty in (plan.penalty(0), plan.selector_l2_penalty, 0)
        ]
        predicting, selecting, free = groups
        for name, weights in self.named_parameters():
            matrix = ".layers." in name and name.endswith("weight")
            penalised = selecting if name.startswith("selector") else predicting
            (penalised if matrix else free)["params"].append(weights)
        return torch.optim.Adam(groups, plan.learning_rate, fused=True)

    def after_step(self, step: int) -> None:
        predicting = self.trainer.optimizers[0].param_groups[0]
        predicting["weight_decay"] = 2 * self.plan.penalty(step + 1)

    def export(self, member: int) -> dict[str, np.ndarray]:
        """One member's selector and predictor. The baseline serves training only."""
        networks: list[Any] = [self.selector, *self.branches]
        return {name: array for each in networks for name, array in each.export(member).items()}
