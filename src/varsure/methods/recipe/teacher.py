"""Soft targets from `full`, for tables too short for a network to learn from labels alone.

Each member of the ensemble has a teacher of its own, fitted without the rows that the member holds
out. So it can train on every row, and its held-out labels still judge it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.fitting.training import Training
from varsure.methods.full.stack import fit_stack
from varsure.methods.recipe.problem import Problem
from varsure.tables.folds import Fold

__all__ = ["contrasts", "distilled", "explaining_columns"]

TREES_PER_MEMBER = 20
MOST_COLUMNS = 64
ROWS_PER_COLUMN = 4
LEAST_SHARE = 0.0005
"""The share of the variance of the teacher's linear predictors that a column must explain."""
ALIKE = 0.9
LEAST_RESIDUAL = 0.05


def distilled(problem: Problem, fold: Fold, screened: np.ndarray) -> Problem:
    """Add soft targets. Keep the gates that explain them and, if few enough, those `screened`."""
    y, trees = fold.y_train, TREES_PER_MEMBER * len(problem.parts)
    likelihood = fold.outcome.likelihood(y)
    training = Training.of(_table(fold), y, likelihood, problem.patients, None, 2, problem.seed)
    training = replace(training, folds=problem.parts)
    # A member's held-out labels judge it, so they must not recalibrate its soft targets.
    stack = fit_stack(training, likelihood, trees, problem.seed)
    combined, sample = stack.model.combined, training.sample
    aligned = sample.aligned(stack.model.likelihood, combined(stack.members))

    def soft_target(members: np.ndarray) -> np.ndarray:
        return problem.head.targets(aligned.expected(sample.targets, combined(members)))

    useful = problem.gates_of(explaining_columns(problem.x, combined(stack.members)))
    if screened[problem.gate_of_column].sum() <= MOST_COLUMNS:
        useful |= screened
    problem = problem.narrowed(useful)
    residuals = problem.target - soft_target(stack.left_out)
    return replace(
        problem,
        soft_targets=np.array([soft_target(members) for _, members in stack.folds]),
        spread=float(np.std(residuals)) if likelihood.has_dispersion else 0.0,
        contrasts=contrasts(problem.x),
    )


def explaining_columns(x: np.ndarray, f: np.ndarray) -> np.ndarray:
    """Mark the columns that forward least squares takes to reproduce `f`.

    The shortlist's search would fit a likelihood at each step, where this only narrows the inputs.
    """
    x, f = x - x.mean(axis=0, dtype=float), f - f.mean(axis=0)
    taken = np.zeros(x.shape[1], dtype=bool)
    for _ in range(min(MOST_COLUMNS, len(x) // ROWS_PER_COLUMN)):
        sizes = np.square(x).sum(axis=0) + 1e-6
        gains = np.square(x.T @ f).sum(axis=1) / sizes
        best = gains.argmax()
        if gains[best] <= LEAST_SHARE * np.square(f).sum():
            break
        taken[best] = True
        x = x - np.outer(x[:, best], x[:, best] @ x / sizes[best])
    return taken


def contrasts(x: np.ndarray) -> dict[str, np.ndarray]:
    """For each column that is much like an earlier one, its standardised residual on that one.

    A difference between two such columns can matter, and under masks a network is slow to find it.
    """
    spread = x.std(axis=0, dtype=float) + 1e-6
    z = (x - x.mean(axis=0, dtype=float)) / spread
    correlations = np.tril(z.T @ z / len(z), -1)
    if abs(correlations).max(initial=0) <= ALIKE:
        return {}
    partner = abs(correlations).argmax(axis=1)
    rho = correlations[np.arange(len(partner)), partner]
    gain = (abs(rho) > ALIKE) / np.sqrt(np.maximum(1 - rho**2, LEAST_RESIDUAL**2))
    return {
        "partner": partner,
        "own_weight": (gain / spread).astype(np.float32),
        "partner_weight": (-gain * rho / spread[partner]).astype(np.float32),
    }


def _table(fold: Fold) -> pd.DataFrame:
    """The columns in the user's units, where `full` can see which need a logarithm."""
    values = fold.x_train * fold.scale + fold.centre
    return pd.DataFrame(np.where(abs(values) < 1e-9 * fold.scale, 0, values)).rename(columns=str)
