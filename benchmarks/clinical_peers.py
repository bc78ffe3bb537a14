"""The clinical benchmark's peers: the columns that they get, and their fits read as results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from clinical_scores import Result
from clinical_tables import Fold, Table
from peers import run_python_fits, run_r_fits
from scipy.special import expit

GRID_STEPS = 100


@dataclass(frozen=True)
class Design:
    """Standardised columns for all rows of a table, and the feature that each column comes from."""

    columns: np.ndarray
    feature: np.ndarray


@dataclass(frozen=True)
class Peer:
    """A script of `peer_fits/`. One that gives several methods prefixes its results, as `lasso.`.

    It returns `intercept` and `weights`, or `prediction`, or a cumulative `hazard` on the `grid`
    that it is given; and `used`, if it chooses columns and has no weights.
    """

    script: str
    methods: tuple[str, ...]
    tasks: tuple[str, ...]
    gaps: bool = False
    grid: bool = False

    def serves(self, table: Table) -> bool:
        return table.task in self.tasks and (table.projpred or "projpred" not in self.methods)

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]:
        designs = [design_of(fold, self.gaps) for fold in folds]
        calls = [self.calls(fold, design) for fold, design in zip(folds, designs, strict=True)]
        run = run_r_fits if self.script.endswith(".R") else run_python_fits
        answers = iter(run(self.script, [call for some in calls for call in some]))
        for fold, design, some in zip(folds, designs, calls, strict=True):
            fits = [next(answers) for _ in some]
            yield {
                method: result_of(fold, design, [part_for(method, fit) for fit in fits])
                for method in self.methods
            }

    def calls(self, fold: Fold, design: Design) -> list[dict[str, Any]]:
        """One call, or for a time to event one for each cause, with the others as censored."""
        table, columns = fold.table, design.columns
        y = table.y[fold.train]
        shared = {"x": columns[fold.train], "x_test": columns[fold.test], "task": table.task}
        if table.task != "survival":
            return [shared | {"y": y}]
        if self.grid:
            shared["grid"] = time_grid(fold)
        return [shared | {"y": np.c_[y[:, 0], y[:, 1] == cause]} for cause in causes(fold)]


PLAIN = ("binary", "regression")
PEERS = [
    Peer("glmnet.R", ("lasso", "lasso_1se"), (*PLAIN, "survival")),
    Peer("ridge.py", ("ridge",), (*PLAIN, "multiclass")),
    Peer("coxph.R", ("cox",), ("survival",)),
    Peer("forest.py", ("forest",), (*PLAIN, "multiclass", "survival"), grid=True),
    Peer("catboost_trees.py", ("catboost",), (*PLAIN, "multiclass")),
    Peer("ridge.py", ("ridge_gaps",), PLAIN, gaps=True),
    Peer("best_subset.py", ("abess",), PLAIN),
    Peer("projpred.R", ("projpred",), PLAIN),
]


def design_of(fold: Fold, gaps: bool) -> Design:
    """Categories, medians, means and spreads are those of the training rows."""
    found = [
        (index, column)
        for index, (_, values) in enumerate(fold.table.x.items())
        for column in columns_of(values, values.iloc[fold.train], gaps)
        if np.ptp(column[fold.train]) > 0
    ]
    columns = np.column_stack([column for _, column in found])
    train = columns[fold.train]
    standardised = (columns - train.mean(axis=0)) / train.std(axis=0)
    return Design(standardised, np.array([index for index, _ in found]))


def columns_of(values: pd.Series, train: pd.Series, gaps: bool) -> list[np.ndarray]:
    """A gap takes the median or the commonest category, and with `gaps` gets an indicator too."""
    if train.isna().all():
        return []
    if pd.api.types.is_numeric_dtype(values):
        columns = [values.fillna(train.median())]
    else:
        levels, filled = sorted(train.dropna().unique()), values.fillna(train.mode()[0])
        columns = [filled == level for level in (levels if len(levels) > 2 else levels[1:])]
    if gaps:
        columns.append(values.isna())
    return [column.to_numpy(float) for column in columns]


def part_for(method: str, fit: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(f"{method}."): value for name, value in fit.items()}


def result_of(fold: Fold, design: Design, fits: list[dict[str, np.ndarray]]) -> Result:
    """A feature counts as used if any of its columns is, in the model of any cause."""
    used = np.zeros(fold.table.x.shape[1], bool)
    for fit in fits:
        chosen = fit.get("used", fit.get("weights"))
        used[slice(None) if chosen is None else design.feature[chosen != 0]] = True
    if fold.table.task == "survival":
        prediction = incidence(
            np.array([hazard_of(fold, design, *at) for at in zip(causes(fold), fits, strict=True)])
        )
    else:
        prediction = prediction_of(fold, design, fits[0])
    return Result(prediction, used, sum(float(fit["seconds"]) for fit in fits))


def prediction_of(fold: Fold, design: Design, fit: dict[str, np.ndarray]) -> np.ndarray:
    binary = fold.table.task == "binary"
    if "weights" in fit:
        linear = fit["intercept"] + design.columns[fold.test] @ fit["weights"]
        prediction = expit(linear) if binary else linear
    else:
        prediction = fit["prediction"]
    return np.c_[1 - prediction, prediction] if binary and prediction.ndim == 1 else prediction


def causes(fold: Fold) -> list[float]:
    """The cause of interest, then those that compete with it."""
    table = fold.table
    return [table.cause, *np.setdiff1d(table.y[fold.train, 1], [0, table.cause])]


def time_grid(fold: Fold) -> np.ndarray:
    """The horizon, and quantiles of the training rows' event times on both sides of it."""
    time, event = fold.table.y[fold.train].T
    quantiles = np.quantile(time[event != 0], np.linspace(0, 1, GRID_STEPS))
    return np.union1d(quantiles, [fold.table.horizon])


def hazard_of(fold: Fold, design: Design, cause: float, fit: dict[str, np.ndarray]) -> np.ndarray:
    """(test rows, grid up to the horizon): the cause's cumulative hazard. Cox's is Breslow's."""
    grid = time_grid(fold)
    early = grid <= fold.table.horizon
    if "hazard" in fit:
        return fit["hazard"][:, early]
    time, event = fold.table.y[fold.train].T
    relative = np.exp(design.columns @ fit["weights"])
    ended = time[event == cause]
    jumps = 1 / ((time >= ended[:, None]) @ relative[fold.train])
    return np.outer(relative[fold.test], (ended <= grid[early, None]) @ jumps)


def incidence(hazards: np.ndarray) -> np.ndarray:
    """The first cause's incidence by the last time, from (causes, rows, times) cumulative hazards.

    The rows that have any event in a step are shared among the causes by their hazards in it.
    """
    steps = np.diff(hazards, prepend=0)
    total = steps.sum(axis=0)
    ending = -np.diff(np.exp(-hazards.sum(axis=0)), prepend=1)
    return (ending * np.divide(steps[0], total, out=np.zeros_like(total), where=total > 0)).sum(1)
