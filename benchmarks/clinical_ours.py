"""varsure in the clinical benchmark: its methods at their defaults, on the raw table."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from clinical_cache import Cache
from clinical_scores import Result, no_feature_prediction
from clinical_tables import Fold, Table
from timing import timed

import varsure
from varsure.estimators.frames import coded
from varsure.methods.gp.gp_job import fit_full
from varsure.methods.gp.gp_settings import ProjectionSettings
from varsure.methods.gp.projection.path import Projector
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict as predict_recipe
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.outcomes import outcome_of, outcome_with
from varsure.selection.sizes import choose
from varsure.selection.units import units_of
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import prepare_fold

GP_MOST_FEATURES = 60
GP_RULES = {
    "gp_projected": ProjectionSettings(),
    "gp_longer": ProjectionSettings(worth=0.008),
    "gp_99": ProjectionSettings(explanatory_power=0.99),
}


class Shortlist:
    """One fit gives both methods, so both show its time."""

    methods = ("shortlist", "full")

    def serves(self, table: Table) -> bool:
        return True

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]:
        for fold in folds:
            model, short = fit_shortlist(fold)
            whole = model.fit_.full.predict(fold.table.x.iloc[fold.test]).value
            if fold.table.task == "binary":
                whole = np.c_[1 - whole, whole]
            yield {
                "shortlist": short,
                "full": Result(whole, np.ones_like(short.used), short.seconds),
            }


@dataclass(frozen=True)
class HeldShortlist:
    """The shortlist with at most as many features as projpred suggested in the same fold."""

    cache: Cache
    methods = ("shortlist_held",)

    def serves(self, table: Table) -> bool:
        return table.projpred

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]:
        for fold in folds:
            if (peer := self.cache.get("projpred", fold)) is None:
                yield {}
            elif size := int(peer.used.sum()):
                yield {"shortlist_held": fit_shortlist(fold, max_features=size)[1]}
            else:
                # The fit is still timed, though no feature may be used.
                seconds = fit_shortlist(fold, max_features=1)[1].seconds
                yield {"shortlist_held": Result(no_feature_prediction(fold), peer.used, seconds)}


class Recipe:
    """As a study runs them, with a table's folds trained as one stack. Both show the whole time."""

    methods = METHODS

    def serves(self, table: Table) -> bool:
        return True

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]:
        dataset = dataset_of(folds[0].table)
        prepared = [prepare_fold(dataset, (f.train, f.test), k, k)[0] for k, f in enumerate(folds)]
        run = timed(lambda: {"models": fit_folds(prepared, RecipeSettings(), METHODS)[0]})
        for fold in prepared:
            results = {}
            for method, models in run["models"].items():
                prediction = predict_recipe(models[fold.split], fold.x_test)
                value, used = prediction.value, prediction.selected.mean(axis=0)
                if folds[0].table.task == "binary":
                    value = np.c_[1 - value, value]
                results[method] = Result(value, used, run["seconds"] / len(folds))
            yield results


class ProjectedGP:
    """Each size rule chooses from one path, as without costs they search alike."""

    methods = tuple(GP_RULES)

    def serves(self, table: Table) -> bool:
        return table.task in ("binary", "regression") and table.x.shape[1] <= GP_MOST_FEATURES

    def fit(self, folds: list[Fold]) -> Iterator[dict[str, Result]]:
        dataset, default = dataset_of(folds[0].table), GP_RULES["gp_projected"]
        for split, rows in enumerate(folds):
            start = process_time()
            fold = prepare_fold(dataset, (rows.train, rows.test), split, split)[0]
            full = fit_full(fold, default)
            projector = Projector(full, units_of(fold), default, fold.seed, fold.x_test)
            selection, results = projector.select(), {}
            seconds, nothing = process_time() - start, selection.choice.rule == "no_signal"
            for method, settings in GP_RULES.items():
                step = choose(selection.path, projector.size_rule(settings), nothing).step
                value, used = step.predicted[0], fold.selecting(step.features)[0]
                if full.link.probit:
                    value = np.c_[1 - value, value]
                results[method] = Result(value, used, seconds)
            yield results


def dataset_of(table: Table) -> Dataset:
    codes = table.y[:, 1] if table.task == "survival" else table.y
    labels = () if table.task == "regression" else tuple(map(str, range(int(codes.max()) + 1)))
    outcome = outcome_with(labels)
    if table.task == "survival":
        outcome = outcome_of(
            "survival", classes=labels, cause=table.cause, horizons=[table.horizon]
        )
    return Dataset(
        coded(table.x), table.y.astype(outcome.dtype), outcome, "y", np.arange(len(codes))
    )


def fit_shortlist(fold: Fold, **arguments: Any) -> tuple[Any, Result]:
    table = fold.table
    y = table.y[fold.train]
    if table.task == "survival":
        model = varsure.ShortlistSurvival(horizon=table.horizon, cause=table.cause, **arguments)
        y, predict = (
            pd.DataFrame({"time": y[:, 0], "event": y[:, 1].astype(int)}),
            model.predict_risk,
        )
    elif table.task == "regression":
        model = varsure.ShortlistRegressor(**arguments)
        predict = model.predict
    else:
        model = varsure.ShortlistClassifier(**arguments)
        predict = model.predict_proba
    x, x_test = table.x.iloc[fold.train], table.x.iloc[fold.test]

    def work() -> dict[str, Any]:
        model.fit(x, y)
        return {"prediction": predict(x_test)}

    run = timed(work)
    return model, Result(np.asarray(run["prediction"]), model.get_support(), run["seconds"])
