"""The Gaussian-process job of a study: `gp_full`, `gp_projected` and `gp_refit` on each fold."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from varsure.data.csvfiles import join_features
from varsure.methods.base.predictors import ArrayPredictor
from varsure.methods.base.results import (
    MethodResult,
    joined,
    prediction_rows,
    predictions_part,
    priced,
    trace_rows,
)
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.inference import predict, store
from varsure.methods.gp.model.fitting import fit_gp, refit_gp
from varsure.methods.gp.model.full import FullModel, log_densities
from varsure.methods.gp.projection.engine import Engine, engine_for
from varsure.methods.gp.projection.path import GPStep, Projector, Selection
from varsure.methods.gp.projection.validation import validate_search
from varsure.outcomes.cases import Prediction
from varsure.outcomes.divergences import Moments
from varsure.selection.stand_ins import stand_ins
from varsure.selection.units import units_of
from varsure.tables.folds import FINAL, Fold

__all__ = ["fit_full", "run"]

logger = logging.getLogger(__name__)

PATH_COLUMNS = [
    *("split", "size", "features", "kl", "explanatory_power"),
    *("lpd_projected", "lpd_refit", "cost", "suggested"),
]
CHOICE_COLUMNS = ["split", "size", "features", "good_enough", "rule", "reason"]

Tables = Iterator[tuple[str, pd.DataFrame]]


def run(folds: Sequence[Fold], settings: ProjectionSettings) -> MethodResult:
    parts, models = list[tuple[str, pd.DataFrame]](), {}
    for fold in folds:
        full = fit_full(fold, settings)
        x_new = None if fold.split == FINAL else fold.x_test
        projector = Projector(full, units_of(fold), settings, fold.seed, x_new)
        engine, searched = engine_for(projector), projector.select()
        selection = engine.finish(searched)
        logger.info("GP, %s: %s", fold.name, selection.choice.reason)
        if fold.split == FINAL:
            stored = _stored(fold, selection)
            models["gp_projected"] = priced(stored, fold)
            parts.append(predictions_part("gp_projected", fold, predict(stored, fold.x_test)))
        else:
            parts += _tables(fold, engine, searched, selection)
    return MethodResult(joined(parts), models)


def fit_full(fold: Fold, settings: ProjectionSettings) -> FullModel:
    return fit_gp(fold.x_train, fold.y_train, bool(fold.outcome.classes), settings)


def _stored(fold: Fold, selection: Selection) -> ArrayPredictor:
    choice = selection.choice
    facts = {"size_reason": choice.reason, "good_enough": choice.good_enough}
    return store(selection.predictor, choice.step.link, fold.feature_of_column, **facts)


def _tables(fold: Fold, engine: Engine, searched: Selection, selection: Selection) -> Tables:
    """`searched` is what the closed forms found, and `selection` what `engine` made of it."""
    projector = engine.search
    full, settings = projector.full, projector.settings
    path, choice, chosen = selection.path, selection.choice, selection.choice.step

    @cache
    def refitted(features: tuple[int, ...]) -> Moments:
        if features == path[0].features:
            return engine.predict_full()
        columns = np.flatnonzero(np.isin(fold.feature_of_column, features))
        model = refit_gp(full, columns, settings)
        return model.link(*model.predictor(columns)(fold.x_test))

    def prediction(step: GPStep, moments: Moments) -> Prediction:
        return Prediction(*moments, fold.selecting(step.features))

    def lpd(moments: Moments) -> float:
        return float(log_densities(fold.y_test, moments, full.link).mean())

    def names(step: GPStep) -> str:
        return join_features(fold.feature_names[feature] for feature in step.features)

    def is_refitted(step: GPStep) -> bool:
        return step is chosen or step.size in (path[0].size, *settings.refit_sizes)

    def path_row(step: GPStep) -> tuple:
        lpd_refit = lpd(refitted(step.features)) if is_refitted(step) else np.nan
        figures = step.kl, step.explanatory_power, lpd(step.predicted), lpd_refit, step.cost
        return fold.split, step.size, names(step), *figures, step is chosen

    def path_table(steps: list[GPStep], closed: list[GPStep]) -> pd.DataFrame:
        table = pd.DataFrame(map(path_row, steps), columns=PATH_COLUMNS)
        if settings.engine == "closed_form":
            return table
        pairs = zip(steps, closed, strict=True)
        engines = ["closed_form" if step is start else "gpflow" for step, start in pairs]
        return table.assign(engine=engines, lpd_closed_form=[lpd(s.predicted) for s in closed])

    predictions = {
        "gp_full": prediction(path[0], refitted(path[0].features)),
        "gp_projected": predict(_stored(fold, selection), fold.x_test),
        "gp_refit": prediction(chosen, refitted(chosen.features)),
    }
    yield "predictions", pd.concat(prediction_rows(m, fold, p) for m, p in predictions.items())
    trace = [("gp_projected", step, step.predicted) for step in path]
    trace += [("gp_refit", step, refitted(step.features)) for step in path if is_refitted(step)]
    yield "trace", pd.concat(trace_rows(m, fold, s.size, prediction(s, p)) for m, s, p in trace)
    yield "projection_path", path_table(path, searched.path)
    summary = fold.split, chosen.size, names(chosen), choice.good_enough, choice.rule, choice.reason
    yield "size_choice", pd.DataFrame([summary], columns=CHOICE_COLUMNS)
    pairs = [
        (fold.split, fold.feature_names[feature], fold.feature_names[other], correlation)
        for feature, other, correlation in stand_ins(fold.x_train, fold.feature_of_column)
    ]
    yield "stand_ins", pd.DataFrame(pairs, columns=["split", "feature", "stand_in", "correlation"])
    if settings.slides:
        excursion = projector.excursion()
        yield "excursion", path_table(engine.finish_excursion(excursion), excursion)
    if settings.validate_search:
        overfit = validate_search(projector, path, fold.train_patients, fold.seed)
        yield "search_overfit", overfit.assign(split=fold.split)[["split", *overfit]]
