"""The job of `formula`, with its card and its markers, in a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed
from varsure.equation.formula import Specification
from varsure.equation.model import ShortModel
from varsure.fitting import IMPUTATIONS, Penalty
from varsure.fitting.sites import site_effects
from varsure.fitting.specified import Specified
from varsure.fitting.training import weighted_sample
from varsure.likelihoods import Forecast, Likelihood
from varsure.methods.base.predictors import EquationPredictor, Predictor, Selection, price_record
from varsure.methods.base.published import Tables, card_tables, equation_tables
from varsure.methods.base.results import MethodResult, joined, prediction_rows
from varsure.methods.formula import SPLIT_IMPUTATIONS
from varsure.methods.formula.checking import too_few
from varsure.methods.formula.fitting import Fitter, FormulaFit, Rows
from varsure.methods.formula.markers import Markers
from varsure.methods.points.following import card_following
from varsure.outcomes.cases import Prediction
from varsure.tables.folds import FINAL, Fold
from varsure.tables.splitting import inner_folds

__all__ = ["FormulaRequest", "run"]

INNER_FOLDS = 5
_UNBOUNDED = 100
"""In units, a standard error of some row's linear predictor that shows it is not estimated."""


class FormulaRequest(Settings):
    formula: str
    add: tuple[str, ...] = ()
    penalty: Penalty = "none"
    imputations: int = IMPUTATIONS
    threshold: float | None = None

    @property
    def specification(self) -> Specification:
        return Specification(self.formula, self.add)


def run(folds: Sequence[Fold], request: FormulaRequest, with_card: bool = False) -> MethodResult:
    parts: list[tuple[str, pd.DataFrame]] = []
    stored: dict[str, Predictor] = {}
    final = None
    for fold in folds:
        is_final = fold.split == FINAL
        fold = fold.on_all_rows(tested=True) if is_final else fold
        rows, count = Rows.training(fold), request.imputations
        count = count if is_final else min(count, SPLIT_IMPUTATIONS)
        # A test table scores the very model that is saved.
        fitted = final if final and fold.external else None
        fitted = fitted or _Fitted(request, rows, rows.likelihood(), count, fold.seed, with_card)
        if is_final:
            final, stored = fitted, _stored(fitted, fold)
            parts += _published(fitted, fold, stored)
        else:
            parts += (
                ("predictions", _tested(method, fold, model, model.predict(fold.table_test)))
                for method, model in fitted.models.items()
            )
        if markers := fitted.markers:
            markers = markers.priced(fold.prices, fold.feature_names, request.threshold)
            if is_final:
                parts.append(("marker_tests", markers.tests()))
            else:
                parts.append(("marker_predictions", markers.predictions(fold)))
    return MethodResult(joined(parts), stored)


@dataclass(frozen=True)
class _Fitted:
    request: FormulaRequest
    rows: Rows
    likelihood: Likelihood
    imputations: int
    seed: int
    with_card: bool

    @cached_property
    def fitter(self) -> Fitter:
        specified = Specified.of(self.request.specification, self.rows.table, self.rows.patients)
        return Fitter(specified, self.rows, self.imputations, self.seed, self.likelihood)

    @cached_property
    def fit(self) -> FormulaFit:
        return self.fitter.fit(self.fitter.specified.terms, self.request.penalty)

    @cached_property
    def models(self) -> dict[str, ShortModel]:
        model, rows = self.fit.model, self.rows
        if not self.with_card:
            return {"formula": model}
        card = card_following(model, rows.table, self.fitter.sample, rows.patients)
        return {"formula": model, "points": card}

    @cached_property
    def markers(self) -> Markers | None:
        """Knots and levels are those of the rows that have the markers, if there are enough."""
        specified, penalty = self.fitter.specified, self.request.penalty
        if not specified.markers or too_few(rows := self.rows.with_markers(specified), specified):
            return None
        if len(rows.y) == len(self.rows.y):
            return Markers(self.fitter, penalty)
        specified = Specified.of(self.request.specification, rows.table, rows.patients)
        fitter = Fitter(specified, rows, self.imputations, self.seed, rows.likelihood())
        return Markers(fitter, penalty)

    def left_out(self) -> dict[str, Forecast]:
        """Each row's forecast by the inner fold that left it out, which sets the referral rule."""
        rows, count = self.rows, min(self.imputations, SPLIT_IMPUTATIONS)
        folds = inner_folds(self.likelihood.strata(rows.y), rows.patients, INNER_FOLDS, self.seed)
        inner = [replace(self, rows=rows.take(fit), imputations=count).models for fit, _ in folds]
        held = [left for _, left in folds]
        return {
            name: Forecast.joined(
                model.likelihood,
                [
                    each[name].predict(rows.table.iloc[at])
                    for each, at in zip(inner, held, strict=True)
                ],
                held,
            )
            for name, model in self.models.items()
        }


def _tested(method: str, fold: Fold, model: ShortModel, forecast: Forecast) -> pd.DataFrame:
    used = fold.selecting([fold.feature_names.index(name) for name in model.features])
    return prediction_rows(method, fold, Prediction.of(forecast, used))


def _stored(fitted: _Fitted, fold: Fold) -> dict[str, Predictor]:
    _check_is_bounded(fitted)
    names, left_out, stored = fold.feature_names, fitted.left_out(), dict[str, Predictor]()
    exposes = fitted.fitter.exposing_features()
    for method, model in fitted.models.items():
        if fold.train_sites is not None and fold.train_sites.nunique() > 1:
            sample = replace(fitted.fitter.sample, sites=pd.factorize(fold.train_sites)[0])
            f = model.linear_predictors(model.term_values(fold.table_train))[0]
            model = replace(
                model, site_variance=np.diag(site_effects(model.likelihood, f, sample).variance)
            )
        facts = price_record(fold.prices, names, map(names.index, model.features))
        if method == "formula":
            facts |= {"exposes": exposes, "specified": _record(fitted)}
        predictor = EquationPredictor.of(model, names, Selection.model_validate(facts))
        stored[method] = replace(predictor, left_out=left_out[method])
    return stored


def _record(fitted: _Fitted) -> dict[str, object]:
    fit, request = fitted.fit, fitted.request
    outcome = fitted.rows.outcome
    causes = outcome.names if outcome.is_censored and len(outcome.names) > 1 else ()
    terms = zip(fit.model.terms, fit.kept, strict=True)
    return request.model_dump(include={"formula", "add", "penalty"}) | {
        "imputations": len(fit.estimates) if len(fit.estimates) > 1 else 0,
        "firth": bool(fit.separated.any()),
        "separated_causes": [str(name) for name in compress(causes, fit.separated)],
        "aliased": [str(term) for term, is_kept in terms if not is_kept],
    }


def _check_is_bounded(fitted: _Fitted) -> None:
    model = fitted.fit.model
    spread = model.moments.standardised()[0] if model.moments else 1
    errors = np.sqrt(np.einsum("pkpk->pk", model.known_error)[1:].max(axis=1)) * spread
    # A spline's terms are nearly collinear, so it is the predictions that must be known.
    variances = model.predict(fitted.rows.table).variance
    if not np.median(variances, axis=0).max() < (_UNBOUNDED * model.likelihood.unit) ** 2:
        worst = model.terms[int(np.nan_to_num(errors, nan=np.inf).argmax())]
        raise InputError(
            f"{option('formula')}: these rows cannot estimate {counted(len(model.terms), 'term')}, "
            f"least of all that of {listed(worst.features)}, even with Firth's correction. Leave "
            f"terms out, merge rare levels, or add {option('penalty', 'ridge')}."
        )


def _published(fitted: _Fitted, fold: Fold, stored: dict[str, Predictor]) -> Tables:
    for method, predictor in stored.items():
        if isinstance(predictor, EquationPredictor) and predictor.left_out:
            yield "left_out", _tested(method, fold, predictor.equation, predictor.left_out)
    saved = stored["formula"]
    assert isinstance(saved, EquationPredictor)
    # The check of proportional hazards has no sandwich, so its weights must count patients.
    rows = fitted.fitter.rows
    sample = weighted_sample(rows.y, fitted.fitter.likelihood, rows.patients, rows.weights)
    yield from equation_tables(fold, saved.equation, saved.equation, sample)
    yield "specified", pd.DataFrame({"method": list(stored), "parameters": fitted.fit.kept.sum()})
    if "points" in fitted.models:
        yield from card_tables(fitted.models["points"])
