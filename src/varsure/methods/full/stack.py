"""The full model: a ridge, a sparse Gaussian process and a forest, stacked on left-out rows."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from varsure.core.patients import any_repeats
from varsure.core.seeds import derive_seed
from varsure.equation.terms import Input, Values, read
from varsure.fitting.bases import Basis, design
from varsure.fitting.newton import Fit, Sample, fit_intercept, fit_penalised
from varsure.fitting.sites import site_effects
from varsure.fitting.training import Training
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.full.forest import Forest, grow_forest, local_fit
from varsure.methods.full.horizon import focused, level_at_horizon, prediction_loss
from varsure.methods.full.process import GaussianProcess, fit_processes

__all__ = ["FINDING", "FullFit", "FullModel", "Stack", "Teacher", "fit_stack", "recalibrate"]

FINDING = np.log(100)
"""Nats by which the full model's left-out predictions must beat a constant's. Folds share their
training rows, so noise passes a likelihood ratio of 10 in about one study of 12."""

STACK_PRIOR = (1.0, 2.0, 1.0)
"""The Dirichlet prior on the shares of the ridge, the Gaussian process and the forest."""
STRENGTH_PRIOR = 0.2
"""The standard deviation of the logarithm of the stack's calibration slope, about 0."""
_LOG_STRENGTHS = np.linspace(-0.5, 0.7, 121)
_SHARES = np.array([s for s in product(range(11), repeat=3) if sum(s) == 10]) / 10


@dataclass(frozen=True)
class FullModel:
    likelihood: Likelihood
    inputs: tuple[Input, ...]
    processes: tuple[GaussianProcess, GaussianProcess]
    forest: Forest
    forest_bases: tuple[Basis, ...]
    forest_start: Fit
    shares: np.ndarray
    """The weights of the ridge, the GP and the forest, which sum to the calibration slope."""
    shift: np.ndarray | float = 0.0

    def predict(self, table: pd.DataFrame) -> Forecast:
        """Predict for an average site. Its linear predictors carry no variance."""
        f = self.linear_predictors(read(self.inputs, table), len(table))
        return Forecast.of(self.likelihood, f)

    def linear_predictors(self, values: Values, rows: int) -> np.ndarray:
        x = design((basis.columns(values, rows) for basis in self.forest_bases), rows)
        members = [process.predict(values, rows) for process in self.processes]
        members.append(local_fit(self.forest_start, self.forest.neighbours(x)))
        return self.combined(np.array(members))

    def combined(self, members: np.ndarray) -> np.ndarray:
        """The linear predictors, from the three members', (3, rows, predictors)."""
        return self.shift + np.tensordot(self.shares, members, 1)


@dataclass(frozen=True)
class Stack:
    """A full model before its recalibration, and its members' predictors of the training rows."""

    model: FullModel
    members: np.ndarray
    folds: list[tuple[GaussianProcess, np.ndarray]]
    left_out: np.ndarray


@dataclass(frozen=True)
class Teacher:
    """A full model as a projection needs it."""

    likelihood: Likelihood
    process: GaussianProcess
    f: np.ndarray
    """The linear predictors of every training row, whether it was fitted or left out."""

    def reference_targets(self, sample: Sample) -> Sample:
        """The sample with the targets that the full model expects in place of the observed ones."""
        expected = self.likelihood.expected(sample.targets, sample.at(self.f[sample.rows]))
        return focused(self.likelihood, replace(sample, targets=expected))


@dataclass(frozen=True)
class FullFit:
    model: FullModel
    teacher: Teacher
    fold_teachers: tuple[Teacher, ...]
    left_out: np.ndarray
    """The linear predictors of each training row, from the fold that left it out."""
    found: bool
    """Those beat the best constant by `FINDING`, before their strength was set."""


def fit_stack(training: Training, likelihood: Likelihood, trees: int, seed: int) -> Stack:
    """Fit and stack the three members. The result is too moderate until `recalibrate` has run.

    The Gaussian processes are refitted on all rows. The forest is the folds' forests together.
    """
    basis_table, sample, folds = training.basis_table, training.sample, training.folds
    everyone = sample.rows
    null = fit_intercept(likelihood.flexible(), sample)
    processes = fit_processes(basis_table, null, sample, seed)
    start = replace(null, likelihood=processes[1].likelihood)
    forest_bases = (*basis_table.linear_terms, *basis_table.each("missing", basis_table.varying))
    x = design((basis.training for basis in forest_bases), len(everyone)).astype(np.float32)

    grown, neighbours, of_fold = list[tuple](), [], []
    left_out = np.zeros((3, len(everyone), null.likelihood.predictors))
    for number, (fitted, held) in enumerate(folds):
        fold_sample, fold_seed = sample.take(fitted), derive_seed(seed, number)
        fold_null = fit_intercept(null.likelihood, fold_sample)
        ridge, process = fit_processes(basis_table, fold_null, fold_sample, fold_seed)
        forest, unseen = grow_forest(x, null, fold_sample, -(-trees // len(folds)), fold_seed)
        alike = np.empty((len(everyone), unseen.shape[1]))
        alike[fitted], alike[held] = unseen, forest.neighbours(x[held])
        members = np.array([ridge.at(everyone), process.at(everyone), local_fit(start, alike)])
        left_out[:, held] = members[:, held]
        grown += forest.trees
        neighbours.append(alike)
        of_fold.append((process, members))

    likelihood = sample.dispersed(start.likelihood, left_out[1])
    shares = _stack(likelihood, sample, left_out)
    likelihood = sample.dispersed(likelihood, np.tensordot(shares, left_out, 1))
    forest, inputs = Forest(tuple(grown)), basis_table.inputs
    model = FullModel(likelihood, inputs, processes, forest, forest_bases, start, shares)
    forest_f = local_fit(start, np.mean(neighbours, axis=0))
    members = np.array([*(process.at(everyone) for process in processes), forest_f])
    return Stack(model, members, of_fold, left_out)


def recalibrate(stack: Stack, training: Training) -> FullFit:
    """Set the calibration slope and intercept, from every row, for the folds' teachers too."""
    model, sample = stack.model, training.sample
    left_out = model.combined(stack.left_out)
    found = _evidence(model.likelihood, sample, left_out) > FINDING
    if (repeats := any_repeats(training.patients)) and not found:
        found = _evidence_by_patient(model.likelihood, training, left_out) > FINDING
    model = replace(model, shares=model.shares * _strength(model.likelihood, sample, left_out))
    likelihood, shift = _levelled(model.likelihood, sample, model.combined(stack.members))
    if repeats:
        shift = shift + level_at_horizon(likelihood, sample, shift + model.combined(stack.members))
    model = replace(model, shift=shift)
    left_out = model.combined(stack.left_out)
    likelihood = sample.dispersed(likelihood, left_out)
    teacher = Teacher(likelihood, model.processes[1], model.combined(stack.members))
    teachers = tuple(Teacher(likelihood, gp, model.combined(f)) for gp, f in stack.folds)
    if sample.sites is not None:
        # It was fitted on columns centred within sites, and predicts from the plain ones.
        plain = model.linear_predictors(training.basis_table.values, len(sample.rows))
        shift = shift + site_effects(likelihood, plain, sample).mean
    model = replace(model, likelihood=likelihood, shift=shift)
    return FullFit(model, teacher, teachers, left_out, found)


def _stack(likelihood: Likelihood, sample: Sample, members: np.ndarray) -> np.ndarray:
    """The posterior mean of the shares, which few rows leave near the prior's."""
    losses = [sample.loss(likelihood, np.tensordot(shares, members, 1)) for shares in _SHARES]
    prior = np.log(_SHARES + 0.05) @ (np.array(STACK_PRIOR) - 1)
    return softmax(prior - losses) @ _SHARES


def _strength(likelihood: Likelihood, sample: Sample, left_out: np.ndarray) -> float:
    """The posterior mean of the calibration slope of the left-out predictions.

    Each member is already shrunk as far as it needs to be alone. Their errors partly cancel, so
    their average is shrunk too far, and a projection would pass that on.
    """
    tried, losses = _LOG_STRENGTHS[::20], []
    for f in np.multiply.outer(np.exp(tried), left_out):
        levelled, shift = _levelled(likelihood, sample, f)
        losses.append(prediction_loss(levelled, sample, shift + f))
    curve = np.polynomial.Polynomial.fit(tried, losses, 4)(_LOG_STRENGTHS)
    posterior = softmax(-curve - (_LOG_STRENGTHS / STRENGTH_PRIOR) ** 2 / 2)
    return float(posterior @ np.exp(_LOG_STRENGTHS))


def _levelled(
    likelihood: Likelihood, sample: Sample, f: np.ndarray
) -> tuple[Likelihood, np.ndarray]:
    """The cut-points or baselines, and the shift, with which `f` best fits the outcomes."""
    centre, ones = np.average(f, axis=0, weights=sample.weights), np.ones((len(f), 1))
    held = replace(sample, offsets=sample.at(f - centre))
    fit = fit_penalised(Fit(likelihood, centre[None] - likelihood.origin), ones, held, 1, 0.01)
    return fit.likelihood, fit(ones)[0] - centre


def _evidence(likelihood: Likelihood, sample: Sample, left_out: np.ndarray) -> float:
    """The constant has seen every row: a fold's own could be beaten just by being less sure.

    Both get the cut-points or baselines that suit them, so that only the features can win.
    """
    null = fit_intercept(likelihood, sample)
    constant = sample.loss(null.likelihood, null.constant(len(sample.y)))
    return constant - sample.loss(sample.aligned(likelihood, left_out), left_out)


def _evidence_by_patient(likelihood: Likelihood, training: Training, left_out: np.ndarray) -> float:
    """With each patient counted once, which tells more where a few of them hold most rows.

    The predictions are for rows, so they get the level that suits patients.
    """
    sample, visits = training.sample, np.bincount(training.patients)[training.patients]
    weights = (1 if sample.sampling is None else sample.sampling) / visits
    sample = replace(sample, weights=weights)
    likelihood, shift = _levelled(likelihood, sample, left_out)
    return _evidence(likelihood, sample, left_out + shift)
