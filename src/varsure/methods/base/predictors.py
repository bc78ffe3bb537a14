"""A method's fitted model as a saved model holds it. Each predicts with NumPy alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict, Field

from varsure.core.base_settings import Settings
from varsure.core.names import listed
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.likelihoods import Forecast
from varsure.tables.preparation import Preparation
from varsure.tables.prices import Prices

__all__ = [
    "ArrayPredictor",
    "EquationPredictor",
    "FormulaRecord",
    "PathwayPredictor",
    "Predictor",
    "Selection",
    "predictor_of",
    "price_record",
    "table_predictor",
]


class Evidence(Settings):
    feature: str
    firm: bool
    stand_in: str | None = None
    """The feature with which it is firm only as a pair."""


class FormulaRecord(Settings):
    """How a specified model was named and fitted."""

    formula: str
    add: tuple[str, ...] = ()
    penalty: str = "none"
    imputations: int = 0
    """It is 0 where no value was missing."""
    firth: bool = False
    separated_causes: tuple[str, ...] = ()
    """With competing events, those whose fit has Firth's correction."""
    aliased: tuple[str, ...] = ()
    """The terms that follow from the others, and so have a coefficient of 0."""

    @property
    def corrected(self) -> str:
        """Which fit has Firth's correction, in words."""
        return (
            f"the fit for {listed(self.separated_causes)}" if self.separated_causes else "the fit"
        )


class Selection(Settings):
    """How a method's features were chosen, and what they cost. None is unknown."""

    model_config = ConfigDict(extra="ignore")

    size_reason: str | None = None
    good_enough: bool | None = None
    found: bool | None = None
    too_few: bool | None = None
    is_equation: bool = True
    forced: tuple[str, ...] = ()
    stand_ins: tuple[tuple[str, str, float], ...] = ()
    evidence: tuple[Evidence, ...] = ()
    lacking: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a feature, the sites at which most rows have no value."""
    exposes: tuple[str, ...] = ()
    """The features whose effects rest on too few patients to be shared."""
    costs: dict[str, float] = Field(default_factory=dict)
    panels: tuple[tuple[float, tuple[str, ...]], ...] = ()
    specified: FormulaRecord | None = None
    edited: bool = False
    """The equation no longer matches the checksum that it came with."""

    def prices(self, names: Sequence[str]) -> Prices:
        """The saved prices of these features, in their order."""
        costs = {name: self.costs[name] for name in names if name in self.costs}
        panels = [(price, [n for n in members if n in names]) for price, members in self.panels]
        return Prices.of(names, costs, panels)

    def to_json(self, *only: str) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(only) or None, exclude_unset=True)


@dataclass(frozen=True)
class ArrayPredictor:
    """A model of the prepared columns. Only its method's `predict` knows what its parts mean."""

    kind: str
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]

    @property
    def features(self) -> Sequence[int]:
        """The positions of those that it reads."""
        return self.description["features"]

    @property
    def selection(self) -> Selection:
        return Selection(**self.description)


@dataclass(frozen=True)
class EquationPredictor:
    """A shortlist, a card or a typed model, which reads the table's own values."""

    kind: ClassVar[str] = "shortlist"

    equation: ShortModel
    features: Sequence[int]
    feature_count: int
    selection: Selection
    left_out: Forecast | None = None
    """Each training row's forecast from a fit that left it out. It is never saved."""
    ranges: Preparation | None = None
    """In format 2, the features among the rows that fitted it."""

    @classmethod
    def of(cls, equation: ShortModel, names: Sequence[str], selection: Selection) -> Self:
        """`names` are all the table's features."""
        position = {name: at for at, name in enumerate(names)}
        return cls(equation, [position[name] for name in equation.features], len(names), selection)

    @property
    def description(self) -> dict[str, Any]:
        """With `arrays`, its form on the disk."""
        place = {"features": list(self.features), "feature_count": self.feature_count}
        reading = {"reads_table": True} | ({"ranges": self.ranges.to_json()} if self.ranges else {})
        return self.equation.description | place | reading | self.selection.to_json()

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return self.equation.arrays


@dataclass(frozen=True)
class PathwayPredictor:
    """A pathway, which reads the table's own values. Its `features` are in its own order."""

    kind: ClassVar[str] = "pathway"

    pathway: Pathway
    features: Sequence[int]
    feature_count: int
    selection: Selection

    @property
    def description(self) -> dict[str, Any]:
        place = {"features": list(self.features), "feature_count": self.feature_count}
        return self.pathway.to_json() | place | self.selection.to_json()

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {}


Predictor = ArrayPredictor | EquationPredictor | PathwayPredictor


def table_predictor(
    model: ShortModel | Pathway, names: Sequence[str], selection: Selection
) -> EquationPredictor | PathwayPredictor:
    """`names` are all the table's features."""
    if isinstance(model, ShortModel):
        return EquationPredictor.of(model, names, selection)
    return PathwayPredictor(model, list(map(names.index, model.features)), len(names), selection)


def price_record(prices: Prices, names: Sequence[str], features: Iterable[int]) -> dict[str, Any]:
    """The `costs` and `panels` of a `Selection`, for a model that reads `features` of `names`."""
    read = set(features)
    panels = ((price, read.intersection(members)) for price, members in prices.panels)
    return {
        "costs": {names[at]: float(prices.costs[at]) for at in sorted(read)},
        "panels": [[price, sorted(names[at] for at in tests)] for price, tests in panels if tests],
    }


def predictor_of(kind: str, description: Mapping[str, Any], arrays: Mapping[str, Any]) -> Predictor:
    """From its form on the disk."""
    if kind == PathwayPredictor.kind:
        place = description["features"], description["feature_count"]
        return PathwayPredictor(Pathway.from_json(description), *place, Selection(**description))
    if kind != EquationPredictor.kind:
        return ArrayPredictor(kind, dict(description), dict(arrays))
    equation, selection = ShortModel.from_json({**description, **arrays}), Selection(**description)
    features, count = description["features"], description["feature_count"]
    ranges = Preparation.from_json(description["ranges"]) if "ranges" in description else None
    return EquationPredictor(equation, features, count, selection, ranges=ranges)
