"""The full model: a ridge, a sparse Gaussian process and a forest, stacked on left-out rows."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from varsure.core.seeds import derive_seed
from varsure.equation.terms import Input, read
from varsure.fitting.bases import Basis, design
from varsure.fitting.newton import Fit, Sample, fit_intercept
from varsure.fitting.training import Training
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.full.forest import Forest, grow_forest, local_fit
from varsure.methods.full.process import Process, fit_processes

__all__ = ["FullFit", "FullModel", "Teacher", "fit_full"]

STACK_PRIOR = (1.0, 2.0, 1.0)
"""Dirichlet's, for the shares of the ridge, the process and the forest."""
_SHARES = np.array([s for s in product(range(11), repeat=3) if sum(s) == 10]) / 10


@dataclass(frozen=True)
class FullModel:
    likelihood: Likelihood
    inputs: tuple[Input, ...]
    processes: tuple[Process, Process]
    forest: Forest
    forest_bases: tuple[Basis, ...]
    forest_start: Fit
    shares: np.ndarray
    """Of the ridge, the process and the forest in the linear predictors."""

    def predict(self, table: pd.DataFrame) -> Forecast:
        """Its linear predictors carry no variance."""
        values, rows = read(self.inputs, table), len(table)
        x = design((basis.columns(values, rows) for basis in self.forest_bases), rows)
        members = [process.predict(values, rows) for process in self.processes]
        members.append(local_fit(self.forest_start, self.forest.targets(x)))
        return Forecast.of(self.likelihood, np.tensordot(self.shares, members, 1))


@dataclass(frozen=True)
class Teacher:
    """A full model as a projection needs it."""

    likelihood: Likelihood
    process: Process
    f: np.ndarray
    """The linear predictors of every training row, whether it was fitted or left out."""

    def taught(self, sample: Sample) -> Sample:
        """With the targets that the full model expects in place of the observed ones."""
        return replace(
            sample, targets=self.likelihood.expected(sample.targets, self.f[sample.rows])
        )


@dataclass(frozen=True)
class FullFit:
    model: FullModel
    teacher: Teacher
    fold_teachers: tuple[Teacher, ...]
    left_out: np.ndarray
    """The linear predictors of each training row, from the fold that left it out."""


def fit_full(training: Training, likelihood: Likelihood, trees: int, seed: int) -> FullFit:
    """The processes are refitted on all rows. The forest is the folds' forests together."""
    basis_table, sample, folds = training.basis_table, training.sample, training.folds
    everyone = sample.rows
    null = fit_intercept(likelihood.flexible(), sample)
    processes = fit_processes(basis_table, null, sample, seed)
    start = replace(null, likelihood=processes[1].likelihood)
    gaps = basis_table.bases("gap", [line.features for line in basis_table.lines])
    forest_bases = (*basis_table.lines, *gaps)
    x = design((basis.training for basis in forest_bases), len(everyone)).astype(np.float32)

    forests, neighbours, of_fold = [], [], []
    left_out = np.zeros((3, len(everyone), null.likelihood.predictors))
    for number, (fitted, held) in enumerate(folds):
        own, own_seed = sample.take(fitted), derive_seed(seed, number)
        ridge, process = fit_processes(
            basis_table, fit_intercept(null.likelihood, own), own, own_seed
        )
        forest, unseen = grow_forest(x, null, own, -(-trees // len(folds)), own_seed)
        targets = np.empty_like(sample.targets)
        targets[fitted], targets[held] = unseen, forest.targets(x[held])
        members = np.array([ridge.at(everyone), process.at(everyone), local_fit(start, targets)])
        left_out[:, held] = members[:, held]
        forests.append(forest)
        neighbours.append(targets)
        of_fold.append((process, members))

    likelihood = start.likelihood.dispersed(sample.y, left_out[1], sample.weights)
    shares = _stack(likelihood, sample, left_out)
    stacked = np.tensordot(shares, left_out, 1)
    forest_f = local_fit(start, np.mean(neighbours, axis=0))
    f = np.tensordot(shares, [*(process.at(everyone) for process in processes), forest_f], 1)
    likelihood = likelihood.aligned(sample.targets, f, sample.weights)
    likelihood = likelihood.dispersed(sample.y, stacked, sample.weights)
    return FullFit(
        FullModel(
            likelihood,
            basis_table.inputs,
            processes,
            Forest(tuple(tree for forest in forests for tree in forest.trees)),
            forest_bases,
            start,
            shares,
        ),
        Teacher(likelihood, processes[1], f),
        tuple(Teacher(likelihood, p, np.tensordot(shares, m, 1)) for p, m in of_fold),
        stacked,
    )


def _stack(likelihood: Likelihood, sample: Sample, members: np.ndarray) -> np.ndarray:
    """The posterior mean of the shares, which few rows leave near the prior's."""
    losses = [sample.loss(likelihood, np.tensordot(shares, members, 1)) for shares in _SHARES]
    prior = np.log(_SHARES + 0.05) @ (np.array(STACK_PRIOR) - 1)
    return softmax(prior - losses) @ _SHARES
