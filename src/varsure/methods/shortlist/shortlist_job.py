"""The job of `full` and `shortlist` in a study."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from varsure.core.csvfiles import join_features
from varsure.equation.model import ShortModel
from varsure.equation.publishing import coefficient_table, effects_table
from varsure.methods.base.results import MethodResult, StoredModel, prediction_rows, trace_rows
from varsure.methods.shortlist.constraints import Constraints, ListRequest
from varsure.methods.shortlist.fitting import ShortlistFit, fit_shortlist
from varsure.methods.shortlist.inference import predict, store
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = ["run"]

logger = logging.getLogger(__name__)


def run(folds: Sequence[Fold], settings: ShortlistSettings, request: ListRequest) -> MethodResult:
    parts: dict[str, list[pd.DataFrame]] = {}
    models = {}
    for fold in folds:
        if fold.split == FINAL:
            fold = fold.on_all_rows()
        fit = fit_shortlist(
            fold.table_train,
            fold.y_train,
            fold.outcome.likelihood(fold.y_train),
            patients=fold.train_patients,
            weights=fold.train_weights,
            request=request,
            settings=settings,
            seed=fold.seed,
        )
        logger.info("Shortlist, %s: %s", fold.name, fit.reason)
        parts.setdefault("shortlist_steps", []).append(_steps(fit).assign(split=fold.split))
        if fold.split == FINAL:
            models = _stored(fold, fit, request)
        for name, rows in (_published if fold.split == FINAL else _tables)(fold, fit):
            parts.setdefault(name, []).append(rows)
    tables = {name: pd.concat(rows, ignore_index=True) for name, rows in parts.items()}
    return MethodResult(tables, models)


def _stored(fold: Fold, fit: ShortlistFit, request: ListRequest) -> dict[str, StoredModel]:
    constraints = Constraints.of(request, fold.feature_names)
    names, listed = np.array(fold.feature_names, dtype=object), set(fit.shortlist.features)
    facts = {
        "size_reason": fit.reason,
        "found": bool(fit.found),
        "too_few": bool(fit.too_few),
        "is_equation": fit.shortlist.is_equation,
        "forced": names[constraints.required].tolist(),
        "stand_ins": [list(pair) for pair in fit.stand_ins],
        "costs": {
            n: float(c) for n, c in zip(names, constraints.units.costs, strict=True) if n in listed
        },
        "panels": [
            [cost, own]
            for cost, members in constraints.panels
            if (own := sorted(listed & set(names[list(members)])))
        ],
    }
    left_out = {name: getattr(fit.left_out, name) for name in ("parameters", "mean", "covariance")}
    return {
        method: replace(store(model, fold.feature_names, **facts), left_out=left_out)
        for method, model in {"shortlist": fit.shortlist, "equation": fit.equation}.items()
    }


def _steps(fit: ShortlistFit) -> pd.DataFrame:
    """What each further feature or panel buys, judged within the training rows."""
    return pd.DataFrame(
        {
            "size": len(step.features),
            "added": join_features(step.added),
            "cost": step.cost,
            "skill": step.skill,
            "chosen": place == fit.chosen,
        }
        for place, step in enumerate(fit.path)
    )


def _published(fold: Fold, fit: ShortlistFit) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "equation", coefficient_table(fit.equation, fold.outcome.names or None)
    effects = effects_table(fit.shortlist)
    if "class" in effects:
        effects["class"] = np.array(fold.outcome.classes, dtype=object)[effects["class"]]
    # A table between jobs has one type for each column.
    is_level = effects["value"].map(lambda value: isinstance(value, str)).astype(bool)
    level, number = effects["value"].where(is_level), effects["value"].mask(is_level)
    yield "effects", effects.assign(value=number.astype(float), level=level)


def _tables(fold: Fold, fit: ShortlistFit) -> Iterator[tuple[str, pd.DataFrame]]:
    def tested(model: ShortModel) -> Prediction:
        return predict(store(model, fold.feature_names), fold.table_test)

    full = Prediction.of(fit.full.predict(fold.table_test), fold.selecting())
    yield "predictions", prediction_rows("shortlist", fold, tested(fit.shortlist))
    yield "predictions", prediction_rows("full", fold, full)
    yield "further_predictions", prediction_rows("equation", fold, tested(fit.equation))
    for step in fit.path:
        rows = trace_rows("shortlist", fold, len(step.features), tested(step.model))
        yield "trace", rows.assign(cost=step.cost)
