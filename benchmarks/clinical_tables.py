"""The clinical benchmark's tables, and their folds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

FOLDS, LONG_FOLDS = 5, 2
LONG_ROWS, LONG_SURVIVAL_ROWS = 1200, 2000
"""A longer table is scored on `LONG_FOLDS` of the folds, in one repeat."""


@dataclass(frozen=True)
class Table:
    """`y` holds numbers, class codes from 0, or a column of times and a column of event codes."""

    name: str
    task: str
    x: pd.DataFrame
    y: np.ndarray
    digest: str
    horizon: float | None
    cause: int
    projpred: bool


@dataclass(frozen=True)
class Fold:
    table: Table
    name: str
    train: np.ndarray
    test: np.ndarray


def has_outcome(path: Path) -> bool:
    columns = set(pd.read_csv(path, nrows=0))
    return "y" in columns or {"time", "event"} <= columns


def read_table(
    path: Path,
    task: str | None = None,
    horizon: float | None = None,
    cause: int = 1,
    projpred: bool = False,
) -> Table:
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    outcome = ["y"] if "y" in frame else ["time", "event"]
    if frame[outcome].isna().any(axis=None):
        raise SystemExit(f"{path} has rows with no {' or '.join(outcome)}. Remove them.")
    if "y" in frame:
        task = task or usual_task(frame["y"])
        y = frame["y"] if task == "regression" else pd.factorize(frame["y"], sort=True)[0]
    else:
        task, y = "survival", frame[outcome].astype(float)
        if horizon is None or not 0 < horizon < frame["time"].max():
            raise SystemExit(
                f"{path} needs a horizon within its follow-up. Give one in --settings."
            )
        if not (frame["event"] == cause).any():
            raise SystemExit(f"{path} has no event {cause}. Give its cause in --settings.")
    digest = hashlib.sha256(path.read_bytes() + f"{task} {horizon} {cause}".encode()).hexdigest()
    x = frame.drop(columns=outcome)
    return Table(path.stem, task, x, np.asarray(y), digest[:8], horizon, cause, projpred)


def usual_task(y: pd.Series) -> str:
    if y.nunique() == 2:
        return "binary"
    return "regression" if pd.api.types.is_numeric_dtype(y) else "multiclass"


def folds_of(table: Table, repeats: int, seed: int) -> list[Fold]:
    """More repeats add folds and leave the earlier ones as they were."""
    splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed)
    folds = [
        Fold(table, f"seed{seed}_fold{index}", train, test)
        for index, (train, test) in enumerate(splitter.split(table.x, strata(table)))
    ]
    limit = LONG_SURVIVAL_ROWS if table.task == "survival" else LONG_ROWS
    return folds[:LONG_FOLDS] if len(table.x) > limit else folds


def strata(table: Table) -> np.ndarray:
    if table.task == "survival":
        return table.y[:, 1].astype(int)
    if table.task == "regression":
        return pd.qcut(pd.Series(table.y).rank(method="first"), 5, labels=False).to_numpy()
    return table.y
