"""The recipe's stages in order, from folds to stored models."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.methods.base.results import StoredModel
from varsure.methods.networks.outputs import Output
from varsure.methods.networks.training import curve_rows, train
from varsure.methods.recipe import thresholds
from varsure.methods.recipe.asker import AskerTraining
from varsure.methods.recipe.ensemble import Ensemble
from varsure.methods.recipe.predictor import PredictorTraining
from varsure.methods.recipe.problem import Problem, in_stacks, problem_of
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.methods.recipe.screening import telling_columns
from varsure.methods.recipe.selector import SelectorTraining
from varsure.tables.folds import Fold

__all__ = ["fit_folds"]

logger = logging.getLogger(__name__)

SELECTOR_SHARE = 0.4
ASKER_SHARE = 0.5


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
) -> tuple[dict[str, dict[int, StoredModel]], pd.DataFrame]:
    """Models by method and split, and the rows of `training_curves`.

    `output` is a distribution of the caller's own, which `predict` must then be given too.
    """
    problems = {
        fold.split: _screened(problem_of(fold, settings.members, settings.distribution, output))
        for fold in folds
    }
    if any(len(problem.parts) < 2 for problem in problems.values()):
        raise InputError("The training rows hold one patient, and validating needs two or more.")
    stages = _Stages(settings, accelerator)
    fits = stages.predictors(problems)
    stages.selectors(fits)
    models = {}
    if "varsure" in methods:
        models["varsure"] = {
            fold.split: stages.stored("varsure", fold, fits[fold.split]) for fold in folds
        }
    if "ask_in_turn" in methods:
        stages.askers(fits)
        models["ask_in_turn"] = {
            fold.split: stages.stored("ask_in_turn", fold, fits[fold.split]) for fold in folds
        }
    curves = pd.concat([rows for fold in folds for rows in fits[fold.split].curves])
    return models, curves.assign(method=next(iter(models)))


def _screened(problem: Problem) -> Problem:
    scores = problem.head.scores(problem.target)
    telling = telling_columns(problem.x, scores, problem.outcome, problem.patients)
    useful = np.bincount(problem.gate_of_column, telling, len(problem.kept)) > 0
    return problem.narrowed(useful | problem.kept)


@dataclass(frozen=True)
class _Stages:
    settings: RecipeSettings
    accelerator: str

    def predictors(self, problems: dict[int, Problem]) -> dict[int, _Fit]:
        """Where the features gain nothing on the validation rows, refit on the kept ones alone."""
        fits = self._predictors(problems)
        empty = [key for key in _undecided(fits) if not fits[key].validation.information]
        refits = self._predictors(
            {key: problems[key].narrowed(problems[key].kept) for key in empty}
        )
        return fits | refits

    def selectors(self, fits: dict[int, _Fit]) -> None:
        self._students(fits, SelectorTraining, SELECTOR_SHARE, 1.0)

    def askers(self, fits: dict[int, _Fit]) -> None:
        for fit in fits.values():
            kept = thresholds.opening(fit.problem, fit.ensemble, self._price(fit))
            fit.problem = replace(fit.problem, kept=kept)
            arrays = {k: v for k, v in fit.ensemble.arrays.items() if not k.startswith("selector.")}
            arrays |= {"kept": kept, "costs": fit.problem.costs}
            fit.ensemble = replace(fit.ensemble, arrays=arrays)
        # An interview stops well below the price at which a gate opens for everyone.
        self._students(fits, AskerTraining, ASKER_SHARE, 0.25)

    def stored(self, kind: str, fold: Fold, fit: _Fit) -> StoredModel:
        problem, validation = fit.problem, fit.validation
        choose = thresholds.tolerance if kind == "varsure" else thresholds.stopping_level
        features, first_column = np.unique(
            fold.feature_of_column[problem.columns], return_index=True
        )
        description = {
            **problem.head.description(),
            "n_features": len(fold.feature_names),
            "features": features.tolist(),
            "steps": fit.steps,
            "information": validation.information,
            "level": choose(problem, fit.ensemble, self.settings.sparsity * validation.information),
            "variance_factor": validation.variance_factor,
        }
        layout = {
            "columns": problem.columns,
            "gate_of_feature": problem.gate_of_column[first_column],
        }
        return StoredModel(kind, description, {**fit.ensemble.arrays, **layout})

    def _price(self, fit: _Fit) -> float:
        return self.settings.sparsity * thresholds.price(fit.problem, fit.validation.information)

    def _predictors(self, problems: dict[int, Problem]) -> dict[int, _Fit]:
        def fit_stack(splits: list[int]) -> list[_Fit]:
            stack = [problems[split] for split in splits]
            logger.info("Training the varsure predictor on splits %s.", splits)
            module = PredictorTraining(stack, round(self.settings.steps * stack[0].lengthening))
            train(module, self.accelerator)
            fits = []
            for position, (split, problem) in enumerate(zip(splits, stack, strict=True)):
                ensemble, losses = module.ensemble(position), module.validation[position]
                curve = {"split": split, "step": list(losses), "metric": "validation_loss"}
                rows = pd.DataFrame({"method": "", **curve, "value": list(losses.values())})
                steps = int(module.chosen_step[position])
                fits.append(
                    _Fit(problem, ensemble, thresholds.validate(problem, ensemble), steps, [rows])
                )
            return fits

        return in_stacks(problems, fit_stack)

    def _students(
        self,
        fits: dict[int, _Fit],
        training: type[SelectorTraining | AskerTraining],
        share_of_steps: float,
        share_of_price: float,
    ) -> None:
        def fit_stack(splits: list[int]) -> list[_Fit]:
            stack = [fits[split] for split in splits]
            module = training(
                [fit.problem for fit in stack],
                round(share_of_steps * self.settings.steps * stack[0].problem.lengthening),
                [fit.ensemble for fit in stack],
                [share_of_price * self._price(fit) for fit in stack],
            )
            logger.info("Training %s on splits %s.", module.label, splits)
            train(module, self.accelerator)
            curves = curve_rows("", module, splits).query("metric != 'loss'")
            for position, (split, fit) in enumerate(zip(splits, stack, strict=True)):
                fit.ensemble = fit.ensemble.with_arrays(module.export(position))
                fit.curves.append(curves[curves["split"] == split])
            return stack

        in_stacks({split: fits[split].problem for split in _undecided(fits)}, fit_stack)


def _undecided(fits: dict[int, _Fit]) -> list[int]:
    """The splits that have a gate to choose about."""
    return [split for split, fit in fits.items() if not fit.problem.kept.all()]
