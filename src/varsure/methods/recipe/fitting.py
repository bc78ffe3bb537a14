"""The recipe's stages in order, from folds to stored models."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.networks.batches import grouped
from varsure.methods.networks.outputs import Output
from varsure.methods.networks.training import curve_rows, train
from varsure.methods.recipe import thresholds
from varsure.methods.recipe.asker import AskerTraining
from varsure.methods.recipe.ensemble import Ensemble
from varsure.methods.recipe.predictor import PredictorTraining
from varsure.methods.recipe.problem import Problem, problem_of
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.methods.recipe.screening import telling_columns
from varsure.methods.recipe.selector import SelectorTraining
from varsure.methods.recipe.teacher import distilled
from varsure.tables.folds import Fold

__all__ = ["fit_folds"]

logger = logging.getLogger(__name__)

DISTILLED_ROWS = range(30, 5000)
ROWS_FOR_LABELS = 500
DISTILLED_SHARE = 2 / 3

Student = type[SelectorTraining | AskerTraining]
Rivals = tuple[Problem | None, Problem | None]


@dataclass
class _Fit:
    """One fold on its way through the stages."""

    problem: Problem
    ensemble: Ensemble
    validation: thresholds.Validation
    steps: int
    curves: list[pd.DataFrame] = field(default_factory=list)


def fit_folds(
    folds: Sequence[Fold],
    settings: RecipeSettings,
    methods: Sequence[str],
    accelerator: str = "cpu",
    output: Output | None = None,
) -> tuple[dict[str, dict[int, ArrayPredictor]], pd.DataFrame]:
    """Models by method and split, and the rows of `training_curves`.

    `output` is a distribution of the caller's own, which `predict` must then be given too.
    """
    members, distribution = settings.members, settings.distribution
    problems = {fold.split: problem_of(fold, members, distribution, output) for fold in folds}
    if any(len(problem.parts) < 2 for problem in problems.values()):
        raise InputError("The training rows hold one patient, and validating needs two or more.")
    stages = _Stages(settings, accelerator)
    candidates = {fold.split: _candidates(problems[fold.split], fold) for fold in folds}
    fits = stages.predictors(candidates)
    stages.students(fits, SelectorTraining)
    models = {}
    for method in (method for method in METHODS if method in methods):
        # The askers replace the selectors, so `varsure` is stored first.
        if method == "ask_in_turn":
            stages.askers(fits)
        models[method] = {f.split: stages.stored(method, f, fits[f.split]) for f in folds}
    curves = pd.concat([rows for fold in folds for rows in fits[fold.split].curves])
    return models, curves.assign(method=next(iter(models)))


def _candidates(problem: Problem, fold: Fold) -> Rivals:
    """The problem with soft targets, and with labels. Each is None if not worth training.

    Labels can teach what `full` cannot: a number's spread, and on enough rows a sharp switch.
    """
    head, rows = problem.head, len(problem.x)
    scores = head.scores(problem.target)
    telling = telling_columns(problem.x, scores, problem.patients, head.has_spread)
    screened = problem.gates_of(telling)
    if rows not in DISTILLED_ROWS:
        return None, problem.narrowed(screened)
    has_rival = head.has_spread or rows >= ROWS_FOR_LABELS
    return distilled(problem, fold, screened), problem.narrowed(screened) if has_rival else None


def _better(with_teacher: _Fit, with_labels: _Fit) -> _Fit:
    """Screening and early stopping flatter the labels, so they must win clearly."""
    lead = with_labels.validation.gains - with_teacher.validation.gains
    return with_labels if thresholds.stands_out(with_labels.problem, lead, 2) else with_teacher


@dataclass(frozen=True)
class _Stages:
    settings: RecipeSettings
    accelerator: str

    def predictors(self, pairs: dict[int, Rivals]) -> dict[int, _Fit]:
        """Where the features gain nothing on the validation rows, refit on the kept ones alone."""
        with_teacher, with_labels = (
            self._predictors({key: p for key, pair in pairs.items() if (p := pair[side])})
            for side in (0, 1)
        )
        fits = with_labels | with_teacher
        for key in with_teacher.keys() & with_labels.keys():
            fits[key] = _better(with_teacher[key], with_labels[key])
        empty = [key for key in _undecided(fits) if not fits[key].validation.information]
        plain = {key: replace(fits[key].problem, soft_targets=None, spread=0.0) for key in empty}
        return fits | self._predictors({key: p.narrowed(p.kept) for key, p in plain.items()})

    def askers(self, fits: dict[int, _Fit]) -> None:
        for fit in fits.values():
            kept = thresholds.opening(fit.problem, fit.ensemble, self._price(fit))
            fit.problem = replace(fit.problem, kept=kept)
            arrays = {k: v for k, v in fit.ensemble.arrays.items() if not k.startswith("selector.")}
            arrays |= {"kept": kept, "costs": fit.problem.costs}
            fit.ensemble = replace(fit.ensemble, arrays=arrays)
        self.students(fits, AskerTraining)

    def stored(self, kind: str, fold: Fold, fit: _Fit) -> ArrayPredictor:
        problem, validation = fit.problem, fit.validation
        least = AskerTraining.share_of_price * self._price(fit)
        stop = partial(thresholds.stopping_level, least=least)
        choose = thresholds.tolerance if kind == "varsure" else stop
        feature_of_column = fold.feature_of_column[problem.columns]
        features, first_column = np.unique(feature_of_column, return_index=True)
        description = {
            **problem.head.description(),
            "n_features": len(fold.feature_names),
            "features": features.tolist(),
            "steps": fit.steps,
            "taught": problem.soft_targets is not None,
            "information": validation.information,
            "level": choose(problem, fit.ensemble, self.settings.sparsity * validation.information),
            "variance_factor": validation.variance_factor,
        }
        gates = problem.gate_of_column[first_column]
        arrays = {**fit.ensemble.arrays, "columns": problem.columns, "gate_of_feature": gates}
        return ArrayPredictor(kind, description, arrays)

    def _price(self, fit: _Fit) -> float:
        return self.settings.sparsity * thresholds.price(fit.problem, fit.validation.information)

    def _predictors(self, problems: dict[int, Problem]) -> dict[int, _Fit]:
        fits = {}
        for splits in grouped(problems, lambda split: problems[split].shape):
            stack = [problems[split] for split in splits]
            logger.info("Training the varsure predictor on splits %s.", splits)
            share = stack[0].lengthening * (1 if stack[0].soft_targets is None else DISTILLED_SHARE)
            module = PredictorTraining(stack, round(share * self.settings.steps))
            train(module, self.accelerator)
            for position, (split, problem) in enumerate(zip(splits, stack, strict=True)):
                ensemble, losses = module.ensemble(position), module.validation[position]
                curve = {"split": split, "step": list(losses), "metric": "validation_loss"}
                rows = pd.DataFrame({"method": "", **curve, "value": list(losses.values())})
                steps = int(module.chosen_step[position])
                validation = thresholds.Validation.of(problem, ensemble)
                fits[split] = _Fit(problem, ensemble, validation, steps, [rows])
        return fits

    def students(self, fits: dict[int, _Fit], training: Student) -> None:
        for splits in grouped(_undecided(fits), lambda split: fits[split].problem.shape):
            stack = [fits[split] for split in splits]
            problems, ensembles = [fit.problem for fit in stack], [fit.ensemble for fit in stack]
            steps = round(training.share_of_steps * self.settings.steps * problems[0].lengthening)
            prices = [training.share_of_price * self._price(fit) for fit in stack]
            module = training(problems, steps, ensembles, prices)
            logger.info("Training %s on splits %s.", module.label, splits)
            train(module, self.accelerator)
            curves = curve_rows("", module, splits).query("metric != 'loss'")
            for position, (split, fit) in enumerate(zip(splits, stack, strict=True)):
                fit.ensemble = fit.ensemble.with_arrays(module.export(position))
                fit.curves.append(curves[curves["split"] == split])


def _undecided(fits: dict[int, _Fit]) -> list[int]:
    """The splits that have a gate to choose about."""
    return [split for split, fit in fits.items() if not fit.problem.kept.all()]
