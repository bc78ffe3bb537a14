"""The L2 penalty of a staged fit with a variance branch, chosen on held-out training rows.

No one penalty serves every table. Under a weak one, so long a fit memorises a table of many weak
predictors, and σ² shrinks with its training residuals. A strong one erases products of features.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from varsure.core.seeds import derive_seed
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.module import input_units
from varsure.methods.invase.plan import Plan
from varsure.methods.networks.batches import Minibatches, encode_target
from varsure.methods.networks.layers import StackedMLP
from varsure.methods.networks.outputs import Output
from varsure.methods.networks.training import StackedModule, train
from varsure.tables.folds import Fold
from varsure.tables.splitting import holdout

__all__ = ["with_tuned_penalty"]

_PENALTIES = tuple(4e-4 * 2**doublings for doublings in range(6))
_HELD_OUT = 0.25
_SHARE_OF_STEPS = 0.25


def with_tuned_penalty(
    plan: Plan, fold: Fold, settings: PaperSettings, output: Output, accelerator: str = "cpu"
) -> Plan:
    """The plan with an L2 penalty that suits the fold's training rows.

    A predictor that sees only some features needs less than the pilot, which sees all. It needs
    least in the warm-up, where random masks regularise it and products are still to be found.
    """
    pilot = _Pilot(plan, fold, settings, output)
    train(pilot, accelerator)
    with torch.no_grad():
        best = _PENALTIES[int(pilot.losses(*pilot.held).mean(1).argmin())]
    return replace(plan, l2_penalty=0.4 * best, first_share_of_penalty=1 / 4)


class _Pilot(StackedModule):
    """A short fit on all features under each penalty, all from the same draws."""

    penalties: Tensor

    def __init__(self, plan: Plan, fold: Fold, settings: PaperSettings, output: Output) -> None:
        super().__init__("INVASE's pilot", math.ceil(_SHARE_OF_STEPS * plan.steps))
        self.plan, self.output = plan, output
        seed, (scale, centre) = derive_seed(fold.seed, "pilot"), input_units(fold, settings)
        x, y = fold.x_train * scale + centre, encode_target(fold, fold.y_train)
        strata = fold.outcome.strata(fold.y_train)
        trained, held = holdout(strata, fold.train_patients, _HELD_OUT, seed)
        self.minibatches = Minibatches([seed], plan.batch_rows, [x[trained]], [y[trained]])
        self.held = [torch.tensor(part[None, held], dtype=torch.float32) for part in (x, y)]
        self.register_buffer("penalties", torch.tensor(_PENALTIES))
        sizes = [x.shape[1], *settings.predictor_layers, y.shape[1] + output.spreads]
        seeds = [seed] * len(_PENALTIES)
        self.network = StackedMLP("pilot", seeds, sizes, settings.activation, settings.batch_norm)

    def losses(self, x: Tensor, y: Tensor) -> Tensor:
        """Each row's loss under each penalty, (penalties, rows)."""
        return self.output.loss(self.network(x.expand(len(_PENALTIES), -1, -1)), y)

    def measure(self, step: int) -> dict[str, Tensor]:
        matrices = (layer.get_parameter("weight") for layer in self.network.layers)
        squares = sum(matrix.square().sum((1, 2)) for matrix in matrices)
        return {"loss": self.losses(*self.minibatches.draw()).mean(1) + self.penalties * squares}

    def rate_at(self, step: int) -> float:
        return self.plan.rate(step * self.plan.steps // self.steps)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.plan.learning_rate, fused=True)
