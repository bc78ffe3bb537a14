"""What a model says of itself: its name, whom it is for, and how it did where it was developed.

All of it may be shared, so no figure rests on fewer than `FEWEST` patients. None is unknown.
"""

import math
from collections.abc import Collection, Mapping
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from varsure.core.base_settings import Settings
from varsure.core.privacy import FEWEST, may_show, patients_range, rounded_among, withheld
from varsure.equation.pathway import Pathway
from varsure.evaluation.verdicts import sites_off

__all__ = ["About", "Development", "Score", "Summary", "scores_in"]

GRADE_STEPS = 12
"""Whole numbers that span no more are a grade, as are the Glasgow coma scale's 3 to 15."""
_NOT_KEPT = ("errors", "n_features", "aurc", "error_auroc", "margin_error_auroc", "ks")


class Score(Settings):
    value: float
    low: float | None = None
    high: float | None = None
    cut_off: float | None = None
    next_low: float | None = None
    next_high: float | None = None
    """The 95% prediction interval for a new site."""


class Summary(Settings):
    """The distribution of one feature among the development rows."""

    missing: float | None = None
    mean: float | None = None
    sd: float | None = None
    quartiles: tuple[float, float, float] | None = None
    low: float | None = None
    high: float | None = None
    """The range, rounded inward."""
    never_negative: bool = False
    is_grade: bool = False
    shares: dict[str, float] = Field(default_factory=dict)
    """Of a category's levels, among the rows that have one."""

    @classmethod
    def of(cls, column: pd.Series, patients: np.ndarray) -> Self:
        known = column.notna().to_numpy()
        lacking, having = (len(np.unique(patients[side])) for side in (~known, known))
        missing = round(1 - known.mean(), 3) if may_show(lacking, having) else None
        # Shares of the rows that have a value would tell how many those are.
        decimals = 3 if missing is not None else _blurring(len(column))
        values, patients = column[known], patients[known]
        if isinstance(column.dtype, pd.CategoricalDtype):
            holders = pd.Series(patients, values.index).groupby(values, observed=True).nunique()
            shares = values.value_counts(normalize=True)[holders.index[~withheld(holders)]]
            return cls(missing=missing, shares=shares.round(decimals).to_dict())
        x = values.to_numpy(float)
        # Where all but a few have one value, the mean would give theirs away.
        if not len(x) or len(np.unique(patients[x != np.median(x)])) < FEWEST:
            return cls(missing=missing)
        by_patient = pd.Series(x).groupby(patients)
        low, high = patients_range(x, patients)
        is_grade = bool(np.ptp(x) <= GRADE_STEPS and not (x % 1).any())
        if missing is not None or not is_grade:
            decimals = 2 - math.floor(math.log10(x.std()))
        quartiles = rounded_among(by_patient.first().to_numpy(), np.quantile(x, [0.25, 0.5, 0.75]))
        lower, median, upper = sorted(_short(each, decimals) for each in quartiles.tolist())
        return cls(
            missing=missing,
            mean=round(x.mean(), decimals),
            sd=round(x.std(), decimals),
            quartiles=(lower, median, upper),
            low=low,
            high=high,
            never_negative=bool(x.min() >= 0),
            is_grade=is_grade,
        )

    def with_range_of(self, other: "Summary") -> Self:
        """For a model that has learned from both tables."""
        is_known = other.mean is not None
        joint = {
            "low": min((s.low for s in (self, other) if s.low is not None), default=None),
            "high": max((s.high for s in (self, other) if s.high is not None), default=None),
            "never_negative": self.never_negative and (other.never_negative or not is_known),
            "is_grade": self.is_grade and (other.is_grade or not is_known),
        }
        return self.model_copy(update=joint)


class Development(Settings):
    rows: int | None = None
    patients: int | None = None
    """Where they are fewer than the rows."""
    events: int | None = None
    sites: int | None = None
    design: str | None = None
    """How it was scored: `resampled`, `test table`, `sites` or `cross-validation`."""
    scores: dict[str, dict[str, Score]] = Field(default_factory=dict)
    """By method and metric."""
    features: dict[str, Summary] = Field(default_factory=dict)
    reaching: dict[str, Summary] = Field(default_factory=dict)
    """A pathway's later tests, among the patients who were sent to them, if those were enough."""

    def measured_by(self, pathway: Pathway | None) -> dict[str, Summary]:
        """The features that are known among just the patients in whom a pathway measures them."""
        if pathway is None:
            return self.features
        first = (name for name in pathway.steps[0].features if name in self.features)
        return {name: self.features[name] for name in first} | self.reaching

    def score(self, method: str, metric: str) -> Score | None:
        return self.scores.get(method, {}).get(metric)

    def summary(self) -> pd.DataFrame:
        """The scores in the form of summary.csv."""
        rows = [
            {"method": method, "metric": metric} | score.model_dump()
            for method, scores in self.scores.items()
            for metric, score in scores.items()
        ]
        table = pd.DataFrame(rows, columns=["method", "metric", *Score.model_fields])
        return table.astype(dict.fromkeys(Score.model_fields, float))


class About(Settings):
    title: str | None = None
    population: str | None = None
    parent: str | None = None
    """The short id of the model that this one was updated from."""
    development: Development = Development()

    @property
    def lineage(self) -> str:
        """The words that follow the id of an updated model."""
        return f", updated from model {self.parent}" if self.parent else ""

    def only(self, methods: Collection[str], features: Collection[str]) -> Self:
        whole = self.development
        scores = {name: each for name, each in whole.scores.items() if name in methods}
        summaries = {name: each for name, each in whole.features.items() if name in features}
        reaching = {name: each for name, each in whole.reaching.items() if name in features}
        kept = whole.model_copy(
            update={"scores": scores, "features": summaries, "reaching": reaching}
        )
        return self.model_copy(update={"development": kept})


def _blurring(rows: int) -> int:
    """The most decimals at which a share's last digit is worth more than a row."""
    return int(np.clip(math.ceil(math.log10(rows)) - 1, 1, 3))


def _short(value: float, decimals: int) -> float:
    """To four digits, or to `decimals` if that is finer."""
    return round(value, max(decimals, 3 - math.floor(math.log10(abs(value) or 1))))


def scores_in(tables: Mapping[str, pd.DataFrame], method: str) -> dict[str, Score]:
    """From the tables `summary` and, for a study by sites, `pooled` and `sites`.

    The last gives `sites_too_high` and `sites_too_low`, which count sites and name none.
    """
    scores: dict[str, dict[str, float]] = {}
    for name in filter(tables.__contains__, ("summary", "pooled")):
        table = tables[name].loc[lambda rows: rows["method"] == method].set_index("metric")
        for metric, row in table.filter(list(Score.model_fields)).astype(float).iterrows():
            if np.isfinite(row["value"]) and metric not in _NOT_KEPT:
                key = f"pooled_{metric}" if name == "pooled" else str(metric)
                scores[key] = row[np.isfinite(row)].to_dict()
    for fault, names in (sites_off(tables["sites"], method) if "sites" in tables else {}).items():
        scores[f"sites_{fault.replace(' ', '_')}"] = {"value": len(names)}
    return {metric: Score(**score) for metric, score in scores.items()}
