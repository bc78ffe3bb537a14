"""varsure in the clinical benchmark: its methods at their defaults, on the raw table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from clinical_cache import Cache
from clinical_scores import Result, no_feature_prediction
from clinical_tables import Fold, Table
from timing import timed

import varsure
from varsure.estimators.frames import coded
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict as predict_recipe
from varsure.methods.recipe.recipe_settings import METHODS, RecipeSettings
from varsure.outcomes import outcome_of, outcome_with
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import prepare_fold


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
