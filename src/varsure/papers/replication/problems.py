"""The replication's problems: their batches of draws, their folds and their traits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import shown
from varsure.core.seeds import derive_seed
from varsure.outcomes import outcome_with
from varsure.papers.data.traits import draw_with_traits
from varsure.papers.replication.replication_settings import (
    POOLED,
    Draws,
    GeneratedProblem,
    ReplicationSettings,
)
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.splitting import make_fold, prepare_fold
from varsure.tables.table_settings import TableSettings

__all__ = ["Problem", "folds_of", "problems_of", "traits_of"]

TEST_FRACTION = 0.2


@dataclass(frozen=True)
class Problem:
    """A problem is `generated`, or a user's `file`, or else scikit-learn's table of its name."""

    name: str
    draws: Draws
    generated: GeneratedProblem | None = None
    file: Path | None = None
    reading: TableSettings | None = None

    def batches(self, family: str, size: int) -> list[str]:
        """`first-last` for the draws of each job."""
        draws = getattr(self.draws, family)
        return [f"{first}-{min(first + size, draws) - 1}" for first in range(0, draws, size)]

    def seeds(self, seed: int, batch: str) -> list[tuple[int, int]]:
        """(draw, seed) for one batch."""
        first, last = map(int, batch.split("-"))
        return [(k, derive_seed(seed, "replication", self.name, k)) for k in range(first, last + 1)]


def problems_of(settings: ReplicationSettings) -> dict[str, Problem]:
    """Every problem, under a key that can stand in a path."""
    problems = {name: Problem(name, each.draws, each) for name, each in settings.generated.items()}
    problems |= {name: Problem(name, settings.splits) for name in settings.shipped}
    for file, reading in _tables_in(settings).items() if settings.folder else ():
        if file.name in problems or file.name.partition(":")[0] == POOLED:
            raise InputError(f"The name {shown(file.name)} is taken in the replication. Rename it.")
        key = f"{re.sub('[^A-Za-z0-9]+', '_', file.stem)[:40]}_{derive_seed(file.name):x}"
        problems[key] = Problem(file.name, settings.splits, file=file, reading=reading)
    return problems


def _tables_in(settings: ReplicationSettings) -> dict[Path, TableSettings]:
    folder, tables = Path(str(settings.folder)), {}
    if not folder.is_dir():
        raise InputError(f"replication.folder: {shown(str(folder), 300)} is not a folder.")
    files = sorted(file for file in folder.iterdir() if file.is_file())
    if unknown := settings.reading_of.keys() - {file.name for file in files}:
        raise InputError(f"replication.reading_of: the folder has no file {shown(min(unknown))}.")
    for file in files:
        reading = settings.reading_of.get(file.name, settings.reading or TableSettings())
        if reading is None or file.name.startswith(".") or file.suffix == ".md":
            continue
        if not reading.target:
            raise InputError(f"replication.reading.target: name the outcome of {shown(file.name)}.")
        tables[file] = reading
    if not tables:
        raise InputError(f"replication.folder: {shown(str(folder), 300)} holds no table.")
    return tables


def folds_of(source: GeneratedProblem | Dataset, seeds: Sequence[tuple[int, int]]) -> list[Fold]:
    """A fresh draw of a generated problem, or a split of a table, for each (draw, seed)."""
    if isinstance(source, Dataset):
        return [make_fold(source, draw, seed, TEST_FRACTION)[0] for draw, seed in seeds]
    return [_drawn(source, draw, seed) for draw, seed in seeds]


def _drawn(problem: GeneratedProblem, draw: int, seed: int) -> Fold:
    rows = np.arange(problem.train_rows + problem.test_rows)
    x, y = draw_with_traits(
        len(rows), seed, problem.correlated, problem.noise_varies, problem.curved
    )
    features = pd.DataFrame(x, columns=[f"x{i + 1}" for i in range(x.shape[1])])
    dataset = Dataset(features, y, outcome_with(("0", "1")), "y", rows)
    sides = rows[: problem.train_rows], rows[problem.train_rows :]
    return prepare_fold(dataset, sides, draw, seed)[0]


def traits_of(source: GeneratedProblem | Dataset, fold: Fold) -> dict[str, float]:
    """The figures behind `TRAITS`, and the fold's overlap. A table's noise and shape are unknown.

    `correlation` is the median over columns of the strongest with a column of another feature.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        strength = np.nan_to_num(np.abs(np.corrcoef(fold.x_train, rowvar=False)))
    is_other = fold.feature_of_column[:, None] != fold.feature_of_column
    known = source if isinstance(source, GeneratedProblem) else None
    return {
        "train_rows": len(fold.y_train),
        "correlation": float(np.median((strength * is_other).max(axis=1))),
        "noise_varies": float(known.noise_varies) if known else np.nan,
        "curved": float(known.curved) if known else np.nan,
        "generated": float(bool(known)),
        "test_to_train": 0.0 if known else len(fold.y_test) / len(fold.y_train),
    }
