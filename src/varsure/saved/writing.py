"""Making a fit a saved model: its referral rule, set on rows that it never saw, and its record."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.privacy import FEWEST
from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.row_checks import most_missing
from varsure.decisions.rules import IntervalRule, Rule
from varsure.equation import terms
from varsure.equation.card import is_card
from varsure.equation.model import ShortModel
from varsure.evaluation.design import Design
from varsure.methods.base.results import ArrayPredictor
from varsure.methods.registry import METHODS
from varsure.methods.shortlist.inference import restore
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Prediction
from varsure.saved.about import About, Development, Summary, scores_in
from varsure.saved.bare import assembled
from varsure.saved.contents import EQUATION, POINTS, Model, predict_stored, values_read
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.preparation import Preparation
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.conform import Layout

__all__ = ["calibrated", "model_facts", "recalibrated"]

_FACTS = (
    "size_reason",
    "good_enough",
    "found",
    "too_few",
    "is_equation",
    "forced",
    "stand_ins",
    "evidence",
    "lacking",
)


def calibrated(
    dataset: Dataset,
    fold: Fold,
    preparation: Preparation,
    models: Mapping[str, ArrayPredictor],
    referral: ReferralSettings,
    chance: pd.DataFrame,
    *,
    tables: Mapping[str, pd.DataFrame] = MappingProxyType({}),
    title: str | None = None,
    population: str | None = None,
) -> Model:
    """A study's model. `fold` is the final one, and `tables` hold the scores to quote.

    `chance` judges the methods that do not say themselves whether they found anything.
    """
    found, whole = set(chance.loc[chance["beats_chance"], "method"]), fold.on_all_rows(tested=True)
    rules = {}
    for method, model in models.items():
        is_found = model.description.get("found", (METHODS[method].saved_with or method) in found)
        rejected = not (is_found and model.description["features"])
        rules[method] = _study_rule(
            method, model, whole if model.left_out else fold, referral, rejected
        )
    scores = {method: own for method in models if (own := scores_in(tables, method))}
    for method, model in models.items():
        # The equation is scored only where it differs from the shortlist.
        same = METHODS[method].saved_with or ""
        if same in scores and restore(model).checksum == restore(models[same]).checksum:
            scores[method] = scores[same]
    short = (model for model in models.values() if model.kind == "shortlist")
    names = {fold.feature_names[at] for model in short for at in model.description["features"]}
    is_own = slice(None) if dataset.external is None else ~dataset.external
    development = _development(
        dataset, is_own, names, design=Design.of(dataset).value, scores=scores
    )
    about = About(title=title, population=population, development=development)
    id_column = dataset.reading.get("id")
    return Model(
        dataset.outcome, id_column, _layout(dataset), preparation, dict(models), rules, about
    )


def recalibrated(
    model: ShortModel,
    dataset: Dataset,
    left_out: likelihoods.Forecast,
    referral: ReferralSettings,
    *,
    parent: Model,
    method: str,
    summary: pd.DataFrame | None = None,
    seed: int = 0,
    unsafe: Iterable[str] = (),
) -> Model:
    """What the `parent`'s `method` has become on `dataset`, of which `left_out` forecasts each row.

    `summary` holds its cross-validated scores, and `unsafe` the features that few rows moved.
    """
    own, table = POINTS if is_card(model) else EQUATION, dataset.features[list(model.features)]
    prediction = Prediction.of(left_out, np.ones(len(model.features), dtype=bool))
    rule = calibrate(
        dataset.y,
        prediction,
        dataset.patients,
        dataset.outcome,
        referral,
        seed,
        weights=dataset.weights,
        is_held_out=False,
        final=Prediction.of(model.predict(table), prediction.selected),
    )
    rule = _bounded(rule, table.isna().to_numpy(bool), dataset.y, widens=own != POINTS)
    scores = (
        {} if summary is None else {own: scores_in({"summary": summary.assign(method=own)}, own)}
    )
    development = _development(
        dataset, slice(None), model.features, design="cross-validation", scores=scores
    )
    before = _summaries_of(parent, method)
    features = {
        name: summary.with_range_of(before[name]) if name in before else summary
        for name, summary in development.features.items()
    }
    development = development.model_copy(update={"features": features})
    about = parent.about.model_copy(
        update={"parent": parent.short_id(method), "development": development}
    )
    old = parent.methods[method].description
    facts: dict[str, Any] = {key: old[key] for key in ("costs", "panels") if key in old}
    facts["exposes"] = sorted({*old.get("exposes", ()), *unsafe} & set(model.features))
    id_column = dataset.reading.get("id") or parent.id
    return assembled(
        {own: (model, rule, facts)}, dataset.outcome, _layout(dataset), about, id_column
    )


def model_facts(saved: Model, fold: Fold) -> dict[str, Any]:
    """The content of model_facts.json."""
    rows = {"fit_rows": len(fold.y_train), "calibration_rows": len(fold.y_test)}
    methods = {
        method: {
            "features": [feature.name for feature in saved.needed(method)],
            "fit_rows": sum(rows.values()) if model.left_out else rows["fit_rows"],
            "id": saved.short_id(method),
            "checksum": saved.checksum(method),
            "unsafe": model.description.get("exposes", []),
            "referral": saved.referral[method],
            **{key: value for key, value in model.description.items() if key in _FACTS},
        }
        for method, model in saved.methods.items()
    }
    return rows | saved.about.model_dump(include={"title", "population"}) | {"methods": methods}


def _study_rule(
    method: str, model: ArrayPredictor, fold: Fold, settings: ReferralSettings, rejected: bool
) -> Rule:
    features = model.description["features"]
    final = None
    if not (model.left_out and fold.outcome.classes):
        prediction = final = predict_stored(method, model, fold.table_test, fold.x_test)
    if model.left_out:
        likelihood = likelihoods.from_json(model.description["likelihood"])
        forecast = likelihoods.Forecast(likelihood, **model.left_out)
        prediction = Prediction.of(forecast, fold.selecting(features))
    rule = calibrate(
        fold.y_test,
        prediction,
        np.arange(len(fold.y_test)) if fold.test_patients is None else fold.test_patients,
        fold.outcome,
        settings,
        fold.seed,
        weights=fold.test_weights,
        is_held_out=not model.left_out,
        rejected=rejected,
        final=final,
        spans_sites=model.kind == "shortlist" and restore(model).site_variance is not None,
    )
    absent = fold.table_test[[fold.feature_names[at] for at in features]].isna().to_numpy(bool)
    gaps = absent & values_read(method, model, prediction)
    widens = model.reads_table and method != POINTS
    return _bounded(rule, gaps, np.concatenate([fold.y_train, fold.y_test]), widens)


def _bounded(rule: Rule, gaps: np.ndarray, y: np.ndarray, widens: bool) -> Rule:
    """With the gaps, (rows, features), and the outcomes that it has seen."""
    if isinstance(rule, IntervalRule) and y.min() >= 0:
        rule = replace(rule, floor=0.0)
    # Where nothing is promised, an interval that widens with the gaps answers for them itself.
    is_free = rule.bound is None and widens
    return replace(rule, most_missing=gaps.shape[1] if is_free else most_missing(gaps.sum(axis=1)))


def _development(dataset: Dataset, rows: Any, names: Iterable[str], **known: Any) -> Development:
    table, patients = dataset.features.iloc[rows], dataset.patients[rows]
    events = _events(dataset.outcome, dataset.y[rows])
    return Development(
        rows=len(table),
        patients=count if (count := len(np.unique(patients))) < len(table) else None,
        events=events if events >= FEWEST and len(table) - events >= FEWEST else None,
        sites=None if dataset.sites is None else dataset.sites.iloc[rows].nunique(),
        features={name: Summary.of(table[name], patients) for name in sorted(names)},
        **known,
    )


def _events(outcome: Outcome, y: np.ndarray) -> int:
    events = outcome.events(y)
    return 0 if events is None else int(events.sum())


def _summaries_of(saved: Model, method: str) -> dict[str, Summary]:
    """An older model has none, but its equation holds each number's usual range."""
    model = saved.short(method)
    usual = {
        item.name: Summary(low=item.usual[0], high=item.usual[1])
        for item in model.inputs
        if isinstance(item, terms.Number) and not model.is_typed
    }
    return usual | saved.about.development.features


def _layout(dataset: Dataset) -> Layout:
    """A dataset that came from no file counts as a table of its features, then its target."""
    if layout := dataset.reading.get("layout"):
        return Layout.from_json(layout)
    levels = {name: column.get("levels") for name, column in dataset.reading["columns"].items()}
    levels[dataset.target] = dataset.outcome.classes or None
    readings = {name: ColumnReading(levels=own) for name, own in levels.items()}
    return Layout(columns=tuple(readings), target=dataset.target, readings=readings)
