"""The job of `full`, `shortlist`, `points` and `pathway` in a study."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from varsure.data.csvfiles import join_features
from varsure.equation.model import ShortModel
from varsure.fitting.assembling import site_table
from varsure.methods.base.predictors import EquationPredictor, Predictor, Selection, table_predictor
from varsure.methods.base.published import Tables, card_tables, equation_tables
from varsure.methods.base.results import MethodResult, joined, prediction_rows, trace_rows
from varsure.methods.pathway.building import fit_pathway
from varsure.methods.pathway.request import PathwayRequest
from varsure.methods.pathway.testing import pathway_tables
from varsure.methods.points.fitting import card_of, left_out_card
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.fitting import ShortlistFit, fit_shortlist
from varsure.methods.shortlist.inference import predict
from varsure.methods.shortlist.record import selection_of
from varsure.methods.shortlist.shortlist_settings import ShortlistSettings
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import FINAL, Fold

__all__ = ["run"]

logger = logging.getLogger(__name__)

Models = dict[str, ShortModel]


def run(
    folds: Sequence[Fold],
    settings: ShortlistSettings,
    request: ListRequest,
    with_card: bool = False,
    pathway_request: PathwayRequest | None = None,
    is_answer: bool = True,
) -> MethodResult:
    """Beside a formula, the shortlist is not the answer, and its equation is not published."""
    parts, final = [], None
    stored: dict[str, Predictor] = {}
    for fold in folds:
        if fold.split == FINAL:
            fold = fold.on_all_rows(tested=True)
        # A test table scores the very model that is saved.
        if final and fold.external:
            fit, models, pathway_fit = final
        else:
            fit, models = _fit(fold, settings, request, with_card)
            pathway_fit = pathway_request and fit_pathway(fit, fold.table_train, pathway_request)
        logger.info("Shortlist, %s: %s", fold.name, fit.reason)
        parts.append(("shortlist_steps", _steps(fit).assign(split=fold.split)))
        if fold.split == FINAL:
            final = fit, models, pathway_fit
            stored = {name: _stored(fold, fit, name, model) for name, model in models.items()}
            if pathway_fit:
                selection = selection_of(fit, pathway_fit[0].last, fold.feature_names)
                stored["pathway"] = table_predictor(pathway_fit[0], fold.feature_names, selection)
            verdict = {
                "method": list(stored),
                "found": bool(fit.found),
                "too_few": bool(fit.too_few),
            }
            parts.append(("finding", pd.DataFrame(verdict)))
            parts += _published(fold, fit, models, is_answer)
        else:
            parts += _tables(fold, fit, models)
        parts += pathway_tables(fold, *pathway_fit) if pathway_fit else ()
    return MethodResult(joined(parts), stored)


def _fit(
    fold: Fold, settings: ShortlistSettings, request: ListRequest, with_card: bool
) -> tuple[ShortlistFit, Models]:
    fit = fit_shortlist(
        fold.table_train,
        fold.y_train,
        fold.outcome.likelihood(fold.y_train),
        patients=fold.train_patients,
        weights=fold.train_weights,
        sites=fold.train_sites,
        request=request,
        settings=settings,
        seed=fold.seed,
    )
    models = {"shortlist": fit.shortlist, "equation": fit.equation}
    return fit, models | ({"points": card_of(fit)} if with_card else {})


def _stored(fold: Fold, fit: ShortlistFit, method: str, model: ShortModel) -> EquationPredictor:
    forecast = left_out_card(fit) if method == "points" else fit.left_out
    selection = selection_of(fit, model, fold.feature_names)
    return replace(EquationPredictor.of(model, fold.feature_names, selection), left_out=forecast)


def _steps(fit: ShortlistFit) -> pd.DataFrame:
    """What each further feature or panel buys, judged within the training rows."""
    rows = [(len(s.features), join_features(s.added), s.cost, s.skill) for s in fit.path]
    table = pd.DataFrame(rows, columns=["size", "added", "cost", "skill"])
    return table.assign(chosen=table.index == fit.chosen)


def _published(fold: Fold, fit: ShortlistFit, models: Models, is_answer: bool) -> Tables:
    listed = [fold.feature_names.index(name) for name in fit.equation.features]
    left_out = Prediction.of(fit.left_out, fold.selecting(listed))
    yield "left_out", prediction_rows("shortlist", fold, left_out)
    if is_answer:
        yield from equation_tables(fold, fit.equation, fit.shortlist, fit.training.sample)
    if is_answer and fold.train_sites is not None:
        yield "site_intercepts", site_table(fit.equation, fit.training)
    if "points" in models:
        yield from card_tables(models["points"])


def _tables(fold: Fold, fit: ShortlistFit, models: Models) -> Tables:
    def tested(model: ShortModel) -> Prediction:
        predictor = EquationPredictor.of(model, fold.feature_names, Selection())
        return predict(predictor, fold.table_test)

    full = Prediction.of(fit.full.predict(fold.table_test), fold.selecting())
    yield "predictions", prediction_rows("shortlist", fold, tested(fit.shortlist))
    if "points" in models:
        yield "predictions", prediction_rows("points", fold, tested(models["points"]))
    yield "predictions", prediction_rows("full", fold, full)
    yield "further_predictions", prediction_rows("equation", fold, tested(fit.equation))
    chosen = trace_rows("shortlist", fold, 0, tested(fit.equation))
    # There is such a table even where no feature could be tried.
    yield "without", chosen[:0].assign(feature="")
    for step in fit.path:
        yield "trace", trace_rows("shortlist", fold, len(step.features), tested(step.model))
        for names in sorted({step.added, *((name,) for name in step.added)} - {()}):
            for level, model in enumerate(fit.without_and_with(step, names)):
                is_chosen = model is fit.equation
                rows = chosen if is_chosen else trace_rows("shortlist", fold, 0, tested(model))
                yield "without", rows.assign(level=float(level), feature=join_features(names))
