"""A fold as the recipe's networks see it: gates, validation parts and stacks of equal shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from varsure.core.seeds import derive_seed
from varsure.methods.networks.outputs import Output
from varsure.methods.recipe.ensemble import bounded
from varsure.methods.recipe.heads import Head, head_of
from varsure.outcomes import Outcome
from varsure.selection.units import units_of
from varsure.tables.folds import Fold
from varsure.tables.splitting import inner_folds

__all__ = ["Problem", "padded", "problem_of"]

ROOM_STEP = 16
LONG_TABLE = 2000


@dataclass(frozen=True)
class Problem:
    """A gate opens one feature with all its columns, one `together` set or one panel."""

    seed: int
    head: Head
    x: np.ndarray
    target: np.ndarray
    patients: np.ndarray
    """Each row's patient, numbered from 0."""
    parts: list[tuple[np.ndarray, np.ndarray]]
    """For each member of the ensemble, the rows that fit it and the rows that validate it."""
    columns: np.ndarray
    """The fold's columns that `x` holds."""
    gate_of_column: np.ndarray
    kept: np.ndarray
    costs: np.ndarray
    """Each gate's cost, in units of the mean cost of a feature."""
    room: tuple[int, int]
    """The columns and gates that its networks have room for while they train."""
    soft_targets: np.ndarray | None = None
    """What each member's teacher expects in place of `target`, (members, rows, targets)."""
    spread: float = 0.0
    """The deviation of a number about its soft target."""
    contrasts: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Each column's `partner`, `own_weight` and `partner_weight`, if any columns are alike."""

    @property
    def training_pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each member, the inputs and targets that it trains on."""
        if self.soft_targets is None:
            return [(self.x[fit], self.target[fit]) for fit, _ in self.parts]
        return [(self.x, targets) for targets in self.soft_targets]

    @property
    def outcome(self) -> Outcome:
        return self.head.outcome

    @property
    def batch_rows(self) -> int:
        return min(64 if len(self.x) < LONG_TABLE else 256, *(len(fit) for fit, _ in self.parts))

    @property
    def lengthening(self) -> float:
        """Training is half as long again on a long table, and then grows with √rows."""
        rows = len(self.x)
        return 1 if rows < LONG_TABLE else 1.5 * max(1, round(np.sqrt(rows / 10_000)))

    @property
    def seen_room(self) -> int:
        return sum(self.room) + (self.room[0] if self.contrasts else 0)

    @property
    def shape(self) -> tuple:
        """Problems of one shape can train as one network."""
        widths = (*self.room, self.seen_room, self.target.shape[1])
        has_labels = self.soft_targets is None
        return *widths, self.batch_rows, self.lengthening, has_labels, len(self.parts)

    @property
    def seen_positions(self) -> np.ndarray:
        """The inputs of `Masking.seen` that are not spare room."""
        columns = np.arange(len(self.columns))
        further = [sum(self.room) + columns] if self.contrasts else []
        return np.concatenate([columns, self.room[0] + np.arange(len(self.kept)), *further])

    def gates_of(self, columns: np.ndarray) -> np.ndarray:
        """Mark the kept gates, and those that open any column for which `columns` is true."""
        return self.kept | (np.bincount(self.gate_of_column, columns, len(self.kept)) > 0)

    def narrowed(self, useful: np.ndarray) -> "Problem":
        """Only the `useful` gates. Room is rounded up, so that most folds still stack."""
        read = useful[self.gate_of_column]
        columns, gates = (
            min(room, ROOM_STEP * max(1, -(-int(used.sum()) // ROOM_STEP)))
            for room, used in zip(self.room, (read, useful), strict=True)
        )
        return replace(
            self,
            x=self.x[:, read],
            columns=self.columns[read],
            gate_of_column=(np.cumsum(useful) - 1)[self.gate_of_column[read]],
            kept=self.kept[useful],
            costs=self.costs[useful],
            room=(columns, gates),
            contrasts={},
        )


def problem_of(
    fold: Fold, members: int, distribution: str = "gaussian", output: Output | None = None
) -> Problem:
    gates, y = units_of(fold), fold.y_train
    head = head_of(fold.outcome, y, distribution, output)
    seed = derive_seed(fold.seed, "recipe")
    return Problem(
        seed=seed,
        head=head,
        x=bounded(fold.x_train),
        target=head.targets(fold.outcome.likelihood(y).targets(y)),
        patients=np.unique(fold.train_patients, return_inverse=True)[1],
        parts=inner_folds(fold.outcome.strata(y), fold.train_patients, members, seed),
        columns=np.arange(len(gates.of_column)),
        gate_of_column=gates.of_column,
        kept=gates.kept,
        costs=gates.relative_costs,
        room=(len(gates.of_column), len(gates)),
    )


def padded(array: np.ndarray, width: int) -> np.ndarray:
    """Zeros added along the last axis."""
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, width - array.shape[-1])])
