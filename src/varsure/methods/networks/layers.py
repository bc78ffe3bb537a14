"""Multilayer perceptrons stacked along a leading "member" axis.

A member is one split's network, or one of an ensemble. Members run in the same batched matrix
products and share no weight, statistic or random number.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from varsure.core.seeds import derive_seed
from varsure.methods.networks.exported import Activation

__all__ = ["StackedMLP"]

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "selu": torch.selu_,
    "silu": functional.silu,
}


class StackedMLP(nn.Module):
    """Maps (members, rows, sizes[0]) to (members, rows, sizes[-1]).

    A member's first weights depend on its seed and on the network's `name` alone.
    """

    def __init__(
        self,
        name: str,
        seeds: Sequence[int],
        sizes: Sequence[int],
        activation: Activation = "relu",
        batch_norm: bool = False,
    ) -> None:
        super().__init__()
        self.name = name
        self.activation = _ACTIVATIONS[activation]
        streams = [np.random.default_rng(derive_seed(seed, name)) for seed in seeds]
        self.layers = nn.ModuleList(_Linear(streams, *shape) for shape in pairwise(sizes))
        self.norms = nn.ModuleList(
            _BatchNorm(len(seeds), width) if batch_norm else nn.Identity() for width in sizes[1:-1]
        )

    def forward(self, x: Tensor) -> Tensor:
        for layer, norm in zip(self.layers, self.norms, strict=False):
            x = norm(self.activation(layer(x)))
        return self.layers[-1](x)

    @torch.no_grad()
    def export(self, member: int | slice) -> dict[str, np.ndarray]:
        """The arrays that `exported.forward` reads. Each batch norm folds into the next layer."""
        arrays = {}
        for depth, (norm, layer) in enumerate(zip([None, *self.norms], self.layers, strict=True)):
            assert isinstance(layer, _Linear)
            weight: Tensor = layer.weight
            bias: Tensor = layer.bias
            if isinstance(norm, _BatchNorm):
                slope, offset = norm.slope_and_offset()
                weight, bias = slope.mT * weight, bias + offset @ weight
            arrays[f"{self.name}.{depth}.weight"] = weight[member].cpu().numpy().copy()
            arrays[f"{self.name}.{depth}.bias"] = bias[member].cpu().numpy().copy()
        return arrays


class _Linear(nn.Module):
    def __init__(self, streams: Sequence[np.random.Generator], inputs: int, outputs: int) -> None:
        super().__init__()
        # The distribution of torch.nn.Linear, from each member's own stream.
        draws = [stream.uniform(-1, 1, (inputs + 1, outputs)) for stream in streams]
        start = torch.tensor(np.stack(draws) / np.sqrt(inputs), dtype=torch.float32)
        self.weight = nn.Parameter(start[:, :-1].contiguous())
        self.bias = nn.Parameter(start[:, -1:].contiguous())

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class _BatchNorm(nn.BatchNorm1d):
    """Each unit of each member is a channel with statistics of its own."""

    def __init__(self, members: int, width: int) -> None:
        super().__init__(members * width)
        self.members = members

    def forward(self, x: Tensor) -> Tensor:
        normalised = super().forward(x.transpose(0, 1).flatten(1))
        return normalised.unflatten(1, (self.members, -1)).transpose(0, 1)

    def slope_and_offset(self) -> tuple[Tensor, Tensor]:
        """The slope and offset, each (members, 1, width), that it applies after training."""
        assert self.running_var is not None and self.running_mean is not None
        slope = self.weight / (self.running_var + self.eps).sqrt()
        offset = self.bias - slope * self.running_mean
        return slope.view(self.members, 1, -1), offset.view(self.members, 1, -1)
