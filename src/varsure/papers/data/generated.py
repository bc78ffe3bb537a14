"""Studies on generated problems, in which every split is a fresh draw."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.papers.data.synthetic import draw, outcome_of_problem
from varsure.tables.dataset import Dataset, Reading
from varsure.tables.folds import FINAL, Fold
from varsure.tables.preparation import Preparation
from varsure.tables.prices import Panels
from varsure.tables.splitting import prepare_fold

__all__ = ["generated_dataset", "generated_fold"]


def generated_dataset(
    problem: str, seeds: Mapping[int, int], train_rows: int, test_rows: int
) -> Dataset:
    """The draws of all splits but `FINAL`. Split k's rows start at k * (train_rows + test_rows)."""
    reported = {split: seed for split, seed in seeds.items() if split != FINAL}
    dataset = _drawn(problem, reported, train_rows + test_rows)
    digest = hashlib.sha256(dataset.features.to_numpy().tobytes() + dataset.y.tobytes())
    reading = Reading(source=f"generated problem {problem}", sha256=digest.hexdigest())
    return replace(dataset, reading=reading)


def generated_fold(
    problem: str,
    split: int,
    seed: int,
    train_rows: int,
    test_rows: int,
    keep: Sequence[str] = (),
    together: Sequence[Sequence[str]] = (),
    costs: Mapping[str, float] | None = None,
    panels: Panels = (),
) -> tuple[Fold, Preparation]:
    """One split's draw. The rows of `FINAL` have negative numbers and are in no dataset."""
    dataset = _drawn(problem, {split: seed}, train_rows + test_rows)
    sides = np.arange(train_rows), train_rows + np.arange(test_rows)
    return prepare_fold(dataset, sides, split, seed, keep, together, costs, panels)


def _drawn(problem: str, seeds: Mapping[int, int], rows: int) -> Dataset:
    inputs, targets = zip(*(draw(problem, rows, seeds[k]) for k in sorted(seeds)), strict=True)
    x, y = np.vstack(inputs), np.concatenate(targets)
    index = np.concatenate([split * rows + np.arange(rows) for split in sorted(seeds)])
    features = pd.DataFrame(x, index=index, columns=[f"x{i + 1}" for i in range(x.shape[1])])
    return Dataset(features, y, outcome_of_problem(problem), "y", index)
