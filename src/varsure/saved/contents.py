"""A model as every command holds it, whichever files it came from."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.names import listed, shown
from varsure.decisions.row_checks import Expected
from varsure.decisions.rules import Rule
from varsure.equation.model import ShortModel
from varsure.equation.terms import Category, Input, Number
from varsure.methods.base.results import ArrayPredictor
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Prediction
from varsure.saved.about import About, Summary
from varsure.saved.words import meaning
from varsure.tables.preparation import Preparation, PreparedFeature
from varsure.tables.reading.conform import Layout

__all__ = ["EQUATION", "POINTS", "Model", "predict_stored", "summarised", "values_read"]

EQUATION, POINTS = "equation", "points"
_USUAL_SDS = 4.65
"""The width of a normal's middle 98%."""


@dataclass(frozen=True)
class Model:
    outcome: Outcome
    id: str | None
    """The name of the column that identifies a patient."""
    layout: Layout
    preparation: Preparation
    methods: dict[str, ArrayPredictor]
    rules: dict[str, Rule]
    about: About = field(default_factory=About)

    @property
    def referral(self) -> dict[str, dict[str, Any]]:
        return {method: rule.to_json() for method, rule in self.rules.items()}

    @property
    def default_method(self) -> str:
        return in_order(self.methods)[0]

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes

    @property
    def meaning(self) -> str:
        """What `prediction` holds, in the codebook's words."""
        return meaning(self.outcome, self.layout.target, self.layout.codebook)

    @cached_property
    def shorts(self) -> dict[str, ShortModel]:
        """Those of the methods that are a `ShortModel`."""
        return {
            method: ShortModel.from_json(stored.description | stored.arrays)
            for method, stored in self.methods.items()
            if stored.kind == "shortlist"
        }

    def checked(self, method: str | None) -> str:
        if method is not None and method not in self.methods:
            raise InputError(
                f"--method: this model has no {shown(method)}. It has {listed(self.methods, 20)}."
            )
        return method or self.default_method

    def short(self, method: str) -> ShortModel:
        if self.checked(method) not in self.shorts:
            others = f"Choose from {listed(self.shorts)}." if self.shorts else "Run analyze anew."
            raise InputError(f"--method: {shown(method)} is not an equation. {others}")
        return self.shorts[method]

    def checksum(self, method: str) -> str:
        """Of what predicts, so it is the same in every form of the model."""
        if method in self.shorts:
            return self.shorts[method].checksum
        stored = self.methods[method]
        arrays = {name: array.tolist() for name, array in stored.arrays.items()}
        whole = [stored.description, arrays, self.preparation.to_json()]
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()

    def short_id(self, method: str) -> str:
        return self.checksum(method)[:8]

    def acting(self, method: str) -> Outcome:
        """The outcome, with calls at the threshold that the method's rule was set for."""
        return self.outcome.acting_at(self.rules[method].acts_at)

    def needed(self, method: str) -> tuple[PreparedFeature, ...]:
        """The features that the method reads, with their range among the rows that fitted it."""
        description, summaries = self.methods[method].description, self.about.development.features
        if "ranges" in description:
            return Preparation.from_json(description["ranges"]).features
        if summaries and method in self.shorts:
            return summarised(self.shorts[method], self.layout, summaries)
        return tuple(self.preparation.features[i] for i in description["features"])

    def inputs(self, method: str) -> dict[str, Input]:
        """Empty for a method that is no `ShortModel`."""
        return {i.name: i for i in self.shorts[method].inputs} if method in self.shorts else {}

    def expected(self, method: str) -> dict[str, Expected]:
        """What each number that the method reads should look like."""
        inputs, found = self.inputs(method), {}
        for feature in self.needed(method):
            if feature.levels is not None:
                continue
            summary, item = (
                self.about.development.features.get(feature.name),
                inputs.get(feature.name),
            )
            low, high = self.layout.codebook.limits(feature.name)
            # A codebook's own limit overrules what the study happened to see.
            if low == -np.inf and (summary.never_negative if summary else feature.low >= 0):
                low = 0.0
            is_grade, caps = bool(summary and summary.is_grade), (-np.inf, np.inf)
            if isinstance(item, Number) and item.is_limited:
                caps = item.low, item.high
                if item.two_valued and caps in ((0, 1), (1, 2)):
                    (low, high), is_grade = caps, True
            is_inward = item is not None and summary is not None
            found[feature.name] = Expected.of(feature, (low, high), is_grade, caps, is_inward)
        return found

    def warnings(self, method: str) -> list[str]:
        """What must be said each time that the model is used."""
        said = []
        if self.rules[method].rejected:
            said.append("The study rejected this model. Do not act on its predictions.")
        if self.methods[method].description.get("edited"):
            said.append(
                "The equation no longer matches its checksum. It is taken as a new model, without "
                "the study's referral rule and scores."
            )
        return said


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
        in_table = layout.readings[item.name].levels or ()
        levels = tuple(
            level for level in dict.fromkeys(in_table + item.levels) if level in item.levels
        )
        shares = tuple(known.shares.get(level, np.nan) for level in levels)
        return PreparedFeature(item.name, levels, shares, shares, (1.0,) * len(levels), 0, 1)
    median = known.quartiles[1] if known.quartiles else None
    own = np.array([median, known.mean, known.sd, known.low, known.high], dtype=float)
    ends = (item.low, item.high) if item.is_limited else (np.nan, np.nan)
    spread = np.ptp(item.usual) / _USUAL_SDS or np.nan
    rough = [item.typical, item.typical, spread, *ends] if is_fitted else [*[np.nan] * 3, *ends]
    fill, centre, scale, low, high = np.where(np.isnan(own), rough, own).tolist()
    return PreparedFeature(item.name, None, (fill,), (centre,), (scale,), low, high)


def predict_stored(
    method: str, model: ArrayPredictor, table: pd.DataFrame, x: np.ndarray | None
) -> Prediction:
    """`x` is `table`, prepared. Only the code of this one method is imported."""
    return resolve_name(str(METHODS[method].predict))(model, table if model.reads_table else x)


def values_read(method: str, model: ArrayPredictor, prediction: Prediction) -> np.ndarray:
    """(rows, needed features). Asking in turn never reads what it did not request."""
    return prediction.selected[:, model.description["features"]] | (
        METHODS[method].picks != "in_turn"
    )
