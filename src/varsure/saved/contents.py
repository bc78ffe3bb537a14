"""The one form that a model has in memory, whichever file or fit it came from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Literal

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.names import listed, shown
from varsure.decisions.rules import Rule
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.terms import Category, Input, Number, evaluate
from varsure.methods.base.predictors import (
    ArrayPredictor,
    EquationPredictor,
    PathwayPredictor,
    Predictor,
)
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Prediction
from varsure.saved.about import About, Summary
from varsure.saved.words import meaning
from varsure.tables.layout import Layout
from varsure.tables.preparation import Preparation, PreparedFeature
from varsure.tables.schema import Expected, Schema

__all__ = [
    "EQUATION",
    "FORMULA",
    "PATHWAY",
    "POINTS",
    "SHORTLIST",
    "Model",
    "predict_with",
    "summarised",
    "values_read",
]

EQUATION, PATHWAY, POINTS, SHORTLIST = "equation", "pathway", "points", "shortlist"
FORMULA = "formula"
_USUAL_SDS = 4.65
"""The width of a normal's middle 98%."""


@dataclass(frozen=True)
class Model:
    """Each method's predictor and referral rule, and what they need to know of a table."""

    outcome: Outcome
    id: str | None
    """The name of the column that identifies a patient."""
    layout: Layout
    preparation: Preparation
    methods: Mapping[str, Predictor]
    rules: Mapping[str, Rule]
    about: About = field(default_factory=About)

    @property
    def origin(self) -> Literal["typed", "updated", "developed"]:
        """A typed model knows neither its own error nor its patients, until it is updated."""
        if any(equation.is_typed for equation in self.equations.values()):
            return "typed"
        return "updated" if self.about.parent else "developed"

    @property
    def default_method(self) -> str:
        return min(in_order(self.methods), key=lambda name: METHODS[name].is_last_resort)

    @property
    def published_method(self) -> str:
        """That of equation.json: the formula, the equation, or else a lone card or pathway."""
        return next(
            (name for name in (FORMULA, EQUATION) if name in self.methods), self.default_method
        )

    @property
    def meaning(self) -> str:
        """What `prediction` holds, in the codebook's words."""
        layout, moment = self.layout, self.layout.shape.moment
        return meaning(self.outcome, layout.target, layout.codebook, moment, self.ranks_only)

    @property
    def ranks_only(self) -> bool:
        """For a typed survival model without a baseline."""
        return any(equation.ranks_only for equation in self.equations.values())

    @property
    def equations(self) -> dict[str, ShortModel]:
        methods = self.methods.items()
        return {name: p.equation for name, p in methods if isinstance(p, EquationPredictor)}

    @property
    def pathway(self) -> Pathway | None:
        predictor = self.methods.get(PATHWAY)
        return predictor.pathway if isinstance(predictor, PathwayPredictor) else None

    def pathway_of(self, method: str) -> Pathway | None:
        """The pathway, if that is what the method follows."""
        return self.pathway if method == PATHWAY else None

    def reader(self, method: str) -> ShortModel | None:
        """The equation that reads all of the method's features: for a pathway, its last."""
        return pathway.last if (pathway := self.pathway_of(method)) else self.equations.get(method)

    def checked(self, method: str | None) -> str:
        """That method if the model has it, or by default the recommended one."""
        if method is not None and method not in self.methods:
            others = f"It has {listed(self.methods, 20)}."
            raise InputError(f"{option('method')}: this model has no {shown(method)}. {others}")
        return method or self.default_method

    def equation(self, method: str) -> ShortModel:
        if self.checked(method) not in (equations := self.equations):
            others = f"Choose from {listed(equations)}." if equations else "Run analyze anew."
            raise InputError(f"{option('method')}: {shown(method)} is not an equation. {others}")
        return equations[method]

    def check_predicts(self) -> None:
        """Refuse a model that only ranks patients."""
        for equation in self.equations.values():
            equation.check_predicts()

    def checksum(self, method: str) -> str:
        """The checksum of what predicts, which is the same in every form of the model."""
        if isinstance(predictor := self.methods[method], EquationPredictor):
            return predictor.equation.checksum
        if isinstance(predictor, PathwayPredictor):
            return predictor.pathway.checksum
        arrays = {name: array.tolist() for name, array in predictor.arrays.items()}
        whole = [predictor.description, arrays, self.preparation.to_json()]
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()

    def short_id(self, method: str) -> str:
        return self.checksum(method)[:8]

    def acting(self, method: str) -> Outcome:
        """The outcome, with decisions at the threshold that the method's rule was set for."""
        return self.outcome.acting_at(self.rules[method].acts_at)

    def features(self, method: str) -> list[str]:
        return [self.preparation.features[at].name for at in self.methods[method].features]

    def summaries(self, method: str) -> dict[str, Summary]:
        """Each feature among the development patients in whom the method measures it."""
        record = self.about.development
        return record.features | (record.reaching if self.pathway_of(method) else {})

    def check_decides(
        self, method: str, threshold: float | None, horizons: Sequence[float]
    ) -> None:
        """Refuse another threshold or horizon than a pathway's cut-offs were set for."""
        if not (pathway := self.pathway_of(method)):
            return
        asked = {
            "threshold": (threshold, pathway.threshold),
            "horizon": (next(iter(horizons), None), next(iter(self.outcome.horizons), None)),
        }
        for name, (given, own) in asked.items():
            if own and given not in (None, own):
                raise InputError(
                    f"{option(name)}: the pathway's cut-offs were set for a {name} of {own:.10g}, "
                    f"and do not serve {given:.10g}. Leave it out, or develop a pathway for that "
                    "with varsure analyze."
                )

    def schema(self, method: str) -> Schema:
        """What the method expects of a table."""
        predictor, summaries = self.methods[method], self.about.development.features
        features = tuple(self.preparation.features[at] for at in predictor.features)
        if isinstance(predictor, EquationPredictor) and predictor.ranges:
            features = predictor.ranges.features
        elif (equation := self.reader(method)) and summaries:
            features = summarised(equation, self.layout, summaries)
        inputs, numbers = self.inputs(method), (f for f in features if f.levels is None)
        expected = {f.name: self._expected(f, inputs.get(f.name), method) for f in numbers}
        # An update's table may have shown every level, where the equation still takes any.
        readings = self.layout.readings | {
            name: self.layout.readings[name].model_copy(update={"open": True})
            for name, item in inputs.items()
            if isinstance(item, Category) and item.open
        }
        layout = self.layout.model_copy(update={"readings": readings})
        pathway = self.pathway_of(method)
        later = pathway.steps[1:] if pathway else ()
        return Schema(
            layout,
            features,
            self.outcome,
            expected,
            self.id,
            has_horizon=not self.ranks_only,
            optional=tuple(step.features for step in later),
            pathway=pathway,
            reaching=summarised(pathway.last, layout, self.summaries(method)) if pathway else (),
        )

    def inputs(self, method: str) -> dict[str, Input]:
        """The equation's inputs by name. Any other method has none."""
        equation = self.reader(method)
        return {item.name: item for item in equation.inputs} if equation else {}

    def findings(self, method: str) -> list[Finding]:
        """What must be said each time that the model is used."""
        found = []
        if self.rules[method].rejected:
            message = "The study rejected this model. Do not act on its predictions."
            found.append(Finding("rejected_model", None, message))
        if self.methods[method].selection.edited:
            message = (
                "The equation no longer matches its checksum. It is taken as a new model, without "
                "the study's referral rule and scores."
            )
            found.append(Finding("edited_model", None, message))
        return found

    def _expected(self, feature: PreparedFeature, item: Input | None, method: str) -> Expected:
        summary = self.about.development.features.get(feature.name)
        low, high = self.layout.codebook.limits(feature.name)
        # A codebook's own limit overrules what the study happened to see.
        if low == -np.inf and (summary.never_negative if summary else feature.low >= 0):
            low = 0.0
        if item and (equation := self.reader(method)) and not equation.is_typed:
            low = _defined_from(equation, item, low, feature.low)
        is_grade, caps = bool(summary and summary.is_grade), (-np.inf, np.inf)
        if isinstance(item, Number) and item.is_limited:
            caps = item.low, item.high
            if item.two_valued and caps in ((0, 1), (1, 2)):
                (low, high), is_grade = caps, True
        is_inward = item is not None and summary is not None
        return Expected.of(feature, (low, high), is_grade, caps, is_inward)


def _defined_from(model: ShortModel, item: Input, low: float, seen: float) -> float:
    """A number that has no limits can be too low for its terms, as 0 is for a logarithm."""
    if not isinstance(item, Number) or item.is_limited or not -np.inf < low < seen:
        return low
    values = low + (seen - low) * np.array([0, *np.geomspace(1e-3, 1, 13)])
    own = tuple(term for term in model.terms if term.features == (item.name,))
    is_defined = ~np.isnan(evaluate(own, {item.name: values}, len(values))).any(axis=1)
    return low if is_defined[0] else float(f"{values[is_defined.argmax()]:.2g}")


def summarised(
    model: ShortModel, layout: Layout, summaries: Mapping[str, Summary]
) -> tuple[PreparedFeature, ...]:
    """Its features as far as their summaries, or else its inputs, describe them. NaN is unknown."""
    is_fitted = not model.is_typed
    return tuple(
        _described(i, layout, summaries.get(i.name, Summary()), is_fitted) for i in model.inputs
    )


def _described(item: Input, layout: Layout, known: Summary, is_fitted: bool) -> PreparedFeature:
    if isinstance(item, Category):
        in_order_of_table = dict.fromkeys((layout.readings[item.name].levels or ()) + item.levels)
        levels = tuple(level for level in in_order_of_table if level in item.levels)
        shares = tuple(known.shares.get(level, np.nan) for level in levels)
        return PreparedFeature(item.name, levels, shares, shares, (1.0,) * len(levels), 0, 1)
    median = known.quartiles[1] if known.quartiles else None
    summarised = np.array([median, known.mean, known.sd, known.low, known.high], dtype=float)
    ends = (item.low, item.high) if item.is_limited else (np.nan, np.nan)
    spread = np.ptp(item.usual) / _USUAL_SDS or np.nan
    rough = [item.typical, item.typical, spread, *ends] if is_fitted else [*[np.nan] * 3, *ends]
    fill, centre, scale, low, high = np.where(np.isnan(summarised), rough, summarised).tolist()
    return PreparedFeature(item.name, None, (fill,), (centre,), (scale,), low, high)


def predict_with(
    method: str, predictor: Predictor, table: pd.DataFrame, preparation: Preparation
) -> Prediction:
    """Only the code of this one method is imported."""
    rows = preparation.transform(table) if isinstance(predictor, ArrayPredictor) else table
    return resolve_name(str(METHODS[method].predict))(predictor, rows)


def values_read(method: str, predictor: Predictor, prediction: Prediction) -> np.ndarray:
    """(rows, its features). Asking in turn never reads what it did not request."""
    return prediction.selected[:, predictor.features] | (METHODS[method].picks != "in_turn")
