"""The audit's own predictors. None shares a weight with the methods that it judges."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from varsure.data.folds import Fold
from varsure.data.seeds import derive_seed
from varsure.invase.batches import Minibatches, Streams, encode_target
from varsure.invase.networks import StackedMLP
from varsure.invase.outputs import Output
from varsure.invase.training import StackedModule

__all__ = ["BATCH_ROWS", "Evaluator", "Probes"]

BATCH_ROWS = 128
_EVALUATOR_WIDTH = 48
_PROBE_WIDTH = 16
_PROBE_STEPS = 200
_RATE = 0.01
_DECAY = 0.3
_PROBE_DECAY = 3.0


class _Annealed(StackedModule):
    """AdamW at a rate that falls to zero, which averages out the noise of the last steps."""

    decay: float

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), _RATE, weight_decay=self.decay, fused=True)

    def on_train_batch_start(self, step: int, _: int) -> None:
        self.trainer.optimizers[0].param_groups[0]["lr"] = _RATE * (1 - step / self.steps)


class Evaluator(_Annealed):
    """p(y | the values under a mask), for each fold: EVAL-X of Jethani and others.

    Its training masks are drawn with no regard to the row, so it cannot learn to read the label
    from a mask.
    """

    of_column: Tensor

    def __init__(self, folds: Sequence[Fold], output: Output, steps: int) -> None:
        super().__init__("the audit's evaluator", steps)
        self.output, self.decay = output, _DECAY * 600 / steps
        seeds = [derive_seed(fold.seed, "audit") for fold in folds]
        targets = [encode_target(fold, fold.y_train) for fold in folds]
        self.minibatches = Minibatches(seeds, BATCH_ROWS, [fold.x_train for fold in folds], targets)
        self.streams = Streams("masks", seeds)
        self.features = len(folds[0].feature_names)
        self.register_buffer("of_column", torch.tensor(folds[0].feature_of_column))
        inputs = len(self.of_column) + self.features
        outputs = targets[0].shape[1] + output.spreads
        sizes = [inputs, _EVALUATOR_WIDTH, _EVALUATOR_WIDTH, outputs]
        self.network = StackedMLP("evaluator", seeds, sizes)

    def measure(self, step: int) -> dict[str, Tensor]:
        x, y = self.minibatches.draw()
        # Squaring the share of open features favours the small sets that selectors choose.
        share = self.streams.uniform(x.shape[1], 1).square()
        mask = (share - self.streams.uniform(x.shape[1], self.features)).ceil()
        inputs = torch.cat([x * mask.index_select(-1, self.of_column), mask], dim=-1)
        return {"loss": self.output.loss(self.network(inputs), y).mean(1)}


class Probes(_Annealed):
    """Small networks that each add a correction to a given raw output.

    A member's row holds that raw output and then the inputs from which to correct it.
    """

    def __init__(
        self,
        seeds: Sequence[int],
        rows: Sequence[np.ndarray],
        targets: Sequence[np.ndarray],
        output: Output,
    ) -> None:
        super().__init__("the audit's probes", _PROBE_STEPS)
        self.output, self.decay = output, _PROBE_DECAY
        self.minibatches = Minibatches(seeds, BATCH_ROWS // 2, rows, targets)
        self.outputs = targets[0].shape[1] + output.spreads
        self.network = StackedMLP("probe", seeds, [rows[0].shape[1], _PROBE_WIDTH, self.outputs])

    def measure(self, step: int) -> dict[str, Tensor]:
        rows, y = self.minibatches.draw()
        raw = rows[..., : self.outputs] + self.network(rows)
        return {"loss": self.output.loss(raw, y).mean(1)}
