"""Making a fit a saved model: its referral rule, set on rows that it never saw, and its record."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.privacy import may_show
from varsure.decisions.promises import calibrate
from varsure.decisions.referral_settings import ReferralSettings
from varsure.decisions.row_checks import most_missing
from varsure.decisions.rules import CallRule, IntervalRule, PathwayRule, Rule
from varsure.equation import terms
from varsure.equation.card import is_card
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.evaluation.design import Design
from varsure.evaluation.tested import may_show_scores
from varsure.evaluation.verdicts import doubts_referral
from varsure.methods.base.predictors import (
    EquationPredictor,
    PathwayPredictor,
    Predictor,
    Selection,
)
from varsure.methods.registry import METHODS
from varsure.outcomes.cases import Prediction
from varsure.saved.about import About, Development, Summary, scores_in
from varsure.saved.bare import Part, assembled
from varsure.saved.contents import EQUATION, POINTS, Model, predict_with, values_read
from varsure.tables.dataset import Dataset
from varsure.tables.folds import Fold
from varsure.tables.limits import MIN_ROWS
from varsure.tables.preparation import Preparation

__all__ = [
    "calibrated",
    "development_of",
    "model_facts",
    "recalibrated",
    "successor",
    "summaries_of",
]


def calibrated(
    dataset: Dataset,
    fold: Fold,
    preparation: Preparation,
    predictors: Mapping[str, Predictor],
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
    id_column = dataset.reading.settings.id
    model = Model(dataset.outcome, id_column, dataset.layout, preparation, predictors, {})
    beats_chance, rules = set(chance.loc[chance["beats_chance"], "method"]), {}
    tables = tables if may_show_scores(dataset) else {}
    scores = {method: scored for method in predictors if (scored := scores_in(tables, method))}
    for method, predictor in predictors.items():
        source = METHODS[method].saved_with or method
        if (is_found := predictor.selection.found) is None:
            is_found = source in beats_chance
        rejected = not (is_found and predictor.features)
        rules[method] = _study_rule(model, method, fold, referral, rejected)
        # The equation is scored only where it differs from the shortlist.
        is_derived = source != method and source in scores
        if is_derived and model.checksum(method) == model.checksum(source):
            scores[method] = scores[source]
    names = {name for method in predictors for name in model.inputs(method)}
    design = Design.of(dataset).value
    development = development_of(
        dataset.development, names, model.pathway, design=design, scores=scores
    )
    about = About(title=title, population=population, development=development)
    summary = development.summary()
    rules = {method: _as_tested(rule, summary, method) for method, rule in rules.items()}
    return replace(model, rules=rules, about=about)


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
    name, table = POINTS if is_card(model) else EQUATION, dataset.features[list(model.features)]
    if not (is_scored := may_show_scores(dataset)):
        left_out = model.predict(table)  # The folds' forecasts tell which of them held an event.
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
    rule = _bounded(rule, table.isna().to_numpy(bool), dataset.y, widens=name != POINTS)
    if not is_scored and isinstance(rule, CallRule):
        rule = rule.without_outcomes()
    return successor(name, Part(model, rule), dataset, parent, method, summary, unsafe)


def successor(
    name: str,
    part: Part,
    dataset: Dataset,
    parent: Model,
    method: str,
    summary: pd.DataFrame | None = None,
    unsafe: Iterable[str] = (),
) -> Model:
    """The model whose one method, `name`, is that `part`. The rest is as in `recalibrated`."""
    model, scores = part.model, {}
    if summary is not None and may_show_scores(dataset):
        scores[name] = scores_in({"summary": summary.assign(method=name)}, name)
    pathway = model if isinstance(model, Pathway) else None
    development = development_of(
        dataset, model.features, pathway, design="cross-validation", scores=scores
    )
    before = _summaries_of(parent, method)
    features = {
        name: summary.with_range_of(before[name]) if name in before else summary
        for name, summary in development.features.items()
    }
    if pathway:
        # Only some may have had a later test here, and they do not stand for everyone.
        later = before.keys() & pathway.features[len(pathway.steps[0].features) :]
        features |= {name: before[name].with_range_of(features[name]) for name in sorted(later)}
    development = development.model_copy(update={"features": features})
    history = {"parent": parent.short_id(method), "development": development}
    about = parent.about.model_copy(update=history)
    old = parent.methods[method].selection
    exposes = tuple(sorted({*old.exposes, *unsafe} & set(model.features)))
    selection = Selection(costs=old.costs, panels=old.panels, exposes=exposes)
    rule = _as_tested(part.rule, development.summary(), name)
    part = part._replace(rule=rule, selection=selection)
    id_column = dataset.reading.settings.id or parent.id
    return assembled({name: part}, dataset.outcome, dataset.layout, about, id_column)


def model_facts(saved: Model, fold: Fold) -> dict[str, Any]:
    """The content of model_facts.json."""
    rows = {"fit_rows": len(fold.y_train), "calibration_rows": len(fold.y_test)}
    methods = {
        method: {
            "features": saved.features(method),
            "fit_rows": sum(rows.values()) if _saw_all(predictor) else rows["fit_rows"],
            "id": saved.short_id(method),
            "checksum": saved.checksum(method),
            "unsafe": predictor.selection.exposes,
            "referral": saved.rules[method].to_json(),
            **predictor.selection.to_json(),
        }
        for method, predictor in saved.methods.items()
    }
    return rows | saved.about.model_dump(include={"title", "population"}) | {"methods": methods}


def _saw_all(predictor: Predictor) -> bool:
    """Whether it was fitted on every development row, with none held out for its rule."""
    is_cross_validated = isinstance(predictor, EquationPredictor) and predictor.left_out is not None
    return is_cross_validated or isinstance(predictor, PathwayPredictor)


def _as_tested(rule: Rule, summary: pd.DataFrame, method: str) -> Rule:
    """The rule, worded so that it advises referral only if that did not fail its test."""
    return rule.unadvised() if doubts_referral(summary, method) else rule


def _study_rule(
    model: Model, method: str, fold: Fold, settings: ReferralSettings, rejected: bool
) -> Rule:
    """An equation was fitted on all rows, so its rule is set on its inner folds' forecasts."""
    predictor, equation = model.methods[method], model.equations.get(method)
    if isinstance(predictor, PathwayPredictor):
        rule = PathwayRule.of(predictor.pathway)
        return rule.rejecting() if rejected else rule
    left_out = predictor.left_out if isinstance(predictor, EquationPredictor) else None
    fold, final = fold.on_all_rows(tested=True) if left_out else fold, None
    if not (left_out and fold.outcome.classes):
        prediction = final = predict_with(method, predictor, fold.table_test, model.preparation)
    if left_out:
        prediction = Prediction.of(left_out, fold.selecting(predictor.features))
    promised = calibrate(
        fold.y_test,
        prediction,
        np.arange(len(fold.y_test)) if fold.test_patients is None else fold.test_patients,
        fold.outcome,
        settings,
        fold.seed,
        weights=fold.test_weights,
        is_held_out=not left_out,
        rejected=rejected,
        final=final,
        spans_sites=equation is not None and equation.site_variance is not None,
    )
    absent = fold.table_test[model.features(method)].isna().to_numpy(bool)
    missing = absent & values_read(method, predictor, prediction)
    widens = equation is not None and method != POINTS
    return _bounded(promised, missing, np.concatenate([fold.y_train, fold.y_test]), widens)


def _bounded(rule: Rule, missing: np.ndarray, y: np.ndarray, widens: bool) -> Rule:
    """The rule with what it has seen: the missing cells, (rows, features), and the outcomes."""
    if isinstance(rule, IntervalRule) and y.min() >= 0:
        rule = replace(rule, floor=0.0)
    # Where nothing is promised, an interval that widens with missing values answers for them.
    is_free = rule.bound is None and widens
    most = missing.shape[1] if is_free else most_missing(missing.sum(axis=1))
    return replace(rule, most_missing=most)


def development_of(
    dataset: Dataset, names: Iterable[str], pathway: Pathway | None = None, **known: Any
) -> Development:
    """The record of the patients, with a summary of the features `names`."""
    rows, patients = len(dataset.y), len(np.unique(dataset.patients))
    is_event = dataset.outcome.events(dataset.y)
    events = None
    if is_event is not None and is_event.any():
        sides = (len(np.unique(dataset.patients[side])) for side in (is_event, ~is_event))
        events = int(is_event.sum()) if may_show(*sides) and not is_event.all() else None
    return Development(
        rows=rows,
        patients=patients if patients < rows else None,
        events=events,
        sites=None if dataset.sites is None else dataset.sites.nunique(),
        features={n: Summary.of(dataset.features[n], dataset.patients) for n in sorted(names)},
        reaching=dict(_reaching(dataset, pathway)) if pathway else {},
        **known,
    )


def summaries_of(dataset: Dataset, pathway: Pathway | None = None) -> dict[str, Summary]:
    """Each feature's. A test of the `pathway` is among those who are sent to it, if any are."""
    features, patients = dataset.features, dataset.patients
    if pathway is None:
        return {name: Summary.of(column, patients) for name, column in features.items()}
    needed = pathway.needed(features).items()
    return {n: Summary.of(features[n][rows], patients[rows]) for n, rows in needed if rows.any()}


def _reaching(dataset: Dataset, pathway: Pathway) -> Iterator[tuple[str, Summary]]:
    """Beside the summary of everyone, that of all but a few would give the few away."""
    for name, is_sent in pathway.needed(dataset.features[list(pathway.features)]).items():
        column, patients = dataset.features[name], dataset.patients
        had, others = (
            len(np.unique(patients[column.notna() & side])) for side in (is_sent, ~is_sent)
        )
        if not is_sent.all() and had >= MIN_ROWS and may_show(others):
            yield name, Summary.of(column[is_sent], patients[is_sent])


def _summaries_of(saved: Model, method: str) -> dict[str, Summary]:
    """An older model has none, but its equation holds each number's usual range."""
    model = saved.reader(method) or saved.equation(method)
    usual = {
        item.name: Summary(low=item.usual[0], high=item.usual[1])
        for item in model.inputs
        if isinstance(item, terms.Number) and not model.is_typed
    }
    return usual | saved.about.development.features
