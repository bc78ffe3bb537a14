"""The audit's own predictors. None shares a weight with the methods that it judges."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from varsure.core.seeds import derive_seed
from varsure.methods.networks.batches import Minibatches, Streams, encode_target, lengthening
from varsure.methods.networks.exported import Activation, forward
from varsure.methods.networks.layers import StackedMLP
from varsure.methods.networks.outputs import Output
from varsure.methods.networks.training import StackedModule
from varsure.tables.folds import Fold

__all__ = ["BATCH_ROWS", "Evaluator", "Probes"]

BATCH_ROWS = 128
_RATE = 0.01


class _Annealed(StackedModule):
    """AdamW at a rate that falls to zero, which averages out the noise of the last steps."""

    def __init__(self, label: str, steps: int, weight_decay: float, output: Output) -> None:
        super().__init__(label, steps)
        self.weight_decay, self.output = weight_decay, output

    def configure_optimizers(self) -> torch.optim.Optimizer:
        decay = self.weight_decay
        return torch.optim.AdamW(self.parameters(), _RATE, weight_decay=decay, fused=True)

    def rate_at(self, step: int) -> float:
        return 1 - step / self.steps


class Evaluator(_Annealed):
    """p(y | the values under a mask), for each fold: EVAL-X of Jethani and others.

    Its training masks are drawn with no regard to the row, so it cannot learn to read the label
    from a mask.
    """

    activation: Activation = "silu"
    of_column: Tensor

    def __init__(self, folds: Sequence[Fold], output: Output) -> None:
        longer = lengthening(folds[0])
        super().__init__("the audit's evaluator", 600 * longer, 0.3 / longer, output)
        seeds = [derive_seed(fold.seed, "audit") for fold in folds]
        targets = [encode_target(fold, fold.y_train) for fold in folds]
        self.minibatches = Minibatches(seeds, BATCH_ROWS, [fold.x_train for fold in folds], targets)
        self.streams = Streams("masks", seeds)
        self.features = len(folds[0].feature_names)
        self.register_buffer("of_column", torch.tensor(folds[0].feature_of_column))
        sizes = [len(self.of_column) + self.features, 48, 48, targets[0].shape[1] + output.spreads]
        self.network = StackedMLP("evaluator", seeds, sizes, self.activation)

    def measure(self, step: int) -> dict[str, Tensor]:
        x, y = self.minibatches.draw()
        # Squaring the share of open features favours the small sets that selectors choose.
        share = self.streams.uniform(x.shape[1], 1).square()
        mask = (share - self.streams.uniform(x.shape[1], self.features)).ceil()
        columns = mask if self.features == x.shape[-1] else mask[..., self.of_column]
        raw = self.network(torch.cat([x * columns, mask], dim=-1))
        return {"loss": self.output.loss(raw, y).mean(1)}

    def raw(self, member: int, x: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """One member's raw output for rows `x` under masks over features."""
        inputs = np.hstack([x * mask[:, self.of_column.numpy()], mask])
        return forward(self.network.export(member), "evaluator", inputs, self.activation)


class Probes(_Annealed):
    """Small, strongly shrunk networks that each add a correction to a given raw output.

    A member's row holds that raw output, and then further inputs.
    """

    def __init__(
        self, seeds: list[int], rows: list[np.ndarray], targets: list[np.ndarray], output: Output
    ) -> None:
        super().__init__("the audit's probes", 200, 3.0, output)
        self.minibatches = Minibatches(seeds, BATCH_ROWS // 2, rows, targets)
        self.outputs = targets[0].shape[1] + output.spreads
        self.network = StackedMLP("probe", seeds, [rows[0].shape[1], 16, self.outputs])

    def measure(self, step: int) -> dict[str, Tensor]:
        rows, y = self.minibatches.draw()
        raw = rows[..., : self.outputs] + self.network(rows)
        return {"loss": self.output.loss(raw, y).mean(1)}

    def raw(self, member: int, rows: np.ndarray) -> np.ndarray:
        """One member's corrected raw output."""
        return rows[:, : self.outputs] + forward(self.network.export(member), "probe", rows)
