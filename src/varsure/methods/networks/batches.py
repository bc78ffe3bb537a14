"""Feeding stacked networks: which folds stack, their targets, minibatches and random numbers.

Each member draws equally large minibatches from its own rows, so folds of different lengths
stack without padding.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from varsure.core.seeds import derive_seed
from varsure.tables.folds import Fold

__all__ = ["Minibatches", "Streams", "encode_target", "grouped", "lengthening", "stackable"]

Item = TypeVar("Item")


def lengthening(fold: Fold) -> int:
    """How many times longer than a small table the fold trains: 2, 4 or 8 from 1,000 rows."""
    return 2 ** sum(len(fold.y_train) >= rows for rows in (1000, 2000, 4000))


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def stackable(folds: Sequence[Fold], batch_rows: int) -> list[list[Fold]]:
    """The folds in groups that have the same columns, size of minibatch and `lengthening`."""
    return grouped(
        folds, lambda f: (min(batch_rows, len(f.y_train)), lengthening(f), *f.feature_of_column)
    )


def encode_target(fold: Fold, y: np.ndarray) -> np.ndarray:
    """The targets, (rows, targets): a standardised number, 0 or 1, or one indicator per class."""
    centre, scale = fold.outcome.scale(fold.y_train)
    return ((fold.outcome.targets(y) - centre) / scale).astype(np.float32)


class Streams(nn.Module):
    """One random stream per member, drawn on the CPU so that the device does not change it."""

    anchor: Tensor

    def __init__(self, name: str, seeds: Sequence[int]) -> None:
        super().__init__()
        self.generators = [np.random.default_rng(derive_seed(seed, name)) for seed in seeds]
        self.register_buffer("anchor", torch.empty(0), persistent=False)

    def uniform(self, *shape: int) -> Tensor:
        """Uniform draws in [0, 1), (members, *shape), on the module's device."""
        draws = np.empty((len(self.generators), *shape), dtype=np.float32)
        for generator, draw in zip(self.generators, draws, strict=True):
            generator.random(out=draw, dtype=np.float32)
        return torch.from_numpy(draws).to(self.anchor)


class Minibatches(nn.Module):
    """Runs through one shuffle after another of each member's rows.

    Each of `arrays` holds one (rows, width) array per member. A minibatch has `batch_rows`
    rows, or as many as the shortest member.
    """

    def __init__(
        self, seeds: Sequence[int], batch_rows: int, *arrays: Sequence[np.ndarray]
    ) -> None:
        super().__init__()
        self.lengths = [len(rows) for rows in arrays[0]]
        self.rows = min(batch_rows, *self.lengths)
        self.generators = [np.random.default_rng(derive_seed(seed, "rows")) for seed in seeds]
        self.starts = np.cumsum([0, *self.lengths[:-1]])[:, None]
        self.waiting = [np.empty(0, dtype=np.int64) for _ in seeds]
        for position, members in enumerate(arrays):
            pooled = torch.from_numpy(np.concatenate(members, dtype=np.float32))
            self.register_buffer(f"array{position}", pooled, persistent=False)

    def draw(self) -> tuple[Tensor, ...]:
        """The next minibatch of each array, (members, rows, width)."""
        positions = np.stack([self._next_rows(member) for member in range(len(self.lengths))])
        index = torch.from_numpy((positions + self.starts).ravel())
        drawn = (pooled.index_select(0, index.to(pooled.device)) for pooled in self.buffers())
        return tuple(rows.unflatten(0, positions.shape) for rows in drawn)

    def _next_rows(self, member: int) -> np.ndarray:
        waiting = self.waiting[member]
        if len(waiting) < self.rows:
            shuffle = self.generators[member].permutation(self.lengths[member])
            waiting = np.concatenate([waiting, shuffle])
        self.waiting[member] = waiting[self.rows :]
        return waiting[: self.rows]
