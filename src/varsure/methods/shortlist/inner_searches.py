"""The search repeated in each inner fold, and judged on the rows that the fold left out."""

from collections.abc import Callable, Sequence

import numpy as np

from varsure.equation.model import ShortModel
from varsure.fitting.assembling import project
from varsure.fitting.bases import Basis, BasisTable
from varsure.fitting.newton import Sample, fit_intercept
from varsure.fitting.training import Training
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.full.stack import FullFit, Teacher
from varsure.methods.shortlist.search import EquationSearch

__all__ = ["InnerSearches", "Projection", "process_bases"]

Projection = Callable[[BasisTable, Sequence[int], Sequence[Basis], Likelihood, Sample], ShortModel]
"""`project`, or another with its arguments."""


class InnerSearches:
    """Each step of the final path is matched with the step of nearest cost in each fold."""

    def __init__(
        self, training: Training, full: FullFit, final: EquationSearch, lists: Sequence[list[int]]
    ) -> None:
        """`lists` are the features at each step of the `final` search's path."""
        likelihood, constraints = final.likelihood, final.constraints
        relative_costs = np.array([constraints.relative_cost(listed) for listed in lists])
        self._training, self._teachers, self._likelihood = training, full.fold_teachers, likelihood
        basis_table, sample = training.basis_table, training.sample
        shape = len(relative_costs), len(training.patients)
        self.f = np.zeros((*shape, likelihood.predictors))
        self.losses = np.zeros(shape)
        self.divergences = np.zeros(shape)
        """Each row's divergence from its fold's full model, (steps, rows): less noisy than loss."""
        self._full_losses = sample.losses(full.model.likelihood, full.left_out)
        self._null_losses, self._null_divergences = np.zeros((2, shape[1]))
        self._lists: list[list[tuple[list[int], list[Basis]]]] = []
        for teacher, (fitted, held) in zip(self._teachers, training.folds, strict=True):
            fold_sample, unseen = sample.take(fitted), sample.take(held)
            expected = teacher.reference_targets(unseen)
            floor = expected.losses(teacher.likelihood, teacher.f[held])
            null = fit_intercept(likelihood, fold_sample)
            constant = null.constant(len(held))
            self._null_losses[held] = unseen.losses(null.likelihood, constant)
            self._null_divergences[held] = expected.losses(null.likelihood, constant) - floor
            search = EquationSearch(basis_table, teacher, likelihood, fold_sample, constraints)
            path = search.path(len(lists[-1]), -np.inf)
            reached = np.array([constraints.relative_cost(search.features(s.subset)) for s in path])
            steps = [path[i] for i in abs(reached - relative_costs[:, None]).argmin(axis=1)]
            for place, step in enumerate(steps):
                f = self.f[place, held] = search.at(step, held)
                self.losses[place, held] = unseen.losses(step.likelihood, f)
                self.divergences[place, held] = expected.losses(step.likelihood, f) - floor
            self._lists.append([(search.features(s.subset), search.bases_of(s)) for s in steps])

    @property
    def gain(self) -> float:
        """The nats by which the full model expects to beat a constant."""
        return max(float(self._training.sample.weights @ self._null_divergences), 1e-12)

    def figures(self, step: int) -> tuple[float, float, float, float]:
        """The loss, noise, skill and kept share of `fitting.Step`."""
        weights, losses = self._training.sample.weights, self.losses[step]
        noise = self._training.noise(losses - self._full_losses) / weights.sum()
        skill = 100 * (weights @ (self._null_losses - losses)) / (weights @ self._null_losses or 1)
        kept = np.clip(1 - weights @ self.divergences[step] / self.gain, 0, 1)
        return float(weights @ losses / weights.sum()), float(noise), float(skill), float(kept)

    def forecast(
        self,
        step: int,
        likelihood: Likelihood,
        projection: Projection = project,
        process: int | None = None,
    ) -> Forecast:
        """Predict each left-out row by `projection`, or given a seed by a Gaussian process.

        It is for an average site, as a new patient's will be.
        """
        basis_table, sample = self._training.basis_table, self._training.sample
        folds, parts = self._training.folds, []
        for teacher, lists, (fitted, held) in zip(self._teachers, self._lists, folds, strict=True):
            features, bases = lists[step]
            reference_targets = teacher.reference_targets(sample.take(fitted))
            if process is not None:
                bases = process_bases(basis_table, teacher, features, reference_targets, process)
            model = projection(basis_table, features, bases, likelihood, reference_targets)
            predictors = model.linear_predictors(basis_table.terms_at(model.terms, held))
            parts.append(Forecast.of(model.likelihood, *predictors))
        return Forecast.joined(likelihood, parts, [held for _, held in folds])

    def clearly_better(self, rival: Forecast, holder: Forecast, share: float) -> bool:
        """Whether `rival` leads by `share` of the full model's gain, and by two standard errors."""
        sample, likelihood = self._training.sample, holder.likelihood
        if likelihood.has_dispersion:
            # At the full model's dispersion, in which the gain is measured.
            losses = [self._likelihood.loss(sample.targets, f.mean) for f in (holder, rival)]
        else:
            losses = [-f.log_density(sample.y) for f in (holder, rival)]
        lead = losses[0] - losses[1]
        return sample.weights @ lead > max(share * self.gain, 2 * self._training.noise(lead))


def process_bases(
    basis_table: BasisTable, teacher: Teacher, features: Sequence[int], sample: Sample, seed: int
) -> list[Basis]:
    """The bases of a Gaussian process on `features`: its linear, additive and joint parts."""
    joint = teacher.process.joint_bases(basis_table, features, sample, seed)
    return [*basis_table.each("linear", features), *teacher.process.refinements(features), *joint]
