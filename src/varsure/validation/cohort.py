"""A fixed model's predictions for a cohort, and the tables that a study would make of them."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import FEWEST, withheld
from varsure.evaluation.comparison import COMPARE, OF_PREDICTIONS
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import DRAWS, EvaluationSettings
from varsure.evaluation.intervals import interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.outcomes import Outcome
from varsure.outcomes.cases import OWN, Prediction
from varsure.outcomes.survival import Survival
from varsure.saved.model import Model
from varsure.saved.predicting import check_times, predict_rows, prediction_of
from varsure.tables.dataset import Dataset

__all__ = ["SEED", "Validation"]

SEED = 0
_NO_OUTCOME = "no outcome"
_DECISIONS = ("refer", "reason")


@dataclass(frozen=True)
class Validation:
    tested: Tested
    """Its dataset holds the rows that have a prediction."""
    method: str
    saved: Model | None
    """None for a column of ready predictions."""
    cohort: Dataset
    """With the rows that have no prediction too. `left_out` counts rows by reason."""
    left_out: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of_model(
        cls, saved: Model, method: str, cohort: Dataset, threshold: float | None = None
    ) -> Self:
        """Decisions are made at the `threshold`, or else at the model's."""
        outcome = cohort.outcome
        check_times(saved, method, outcome.horizons)
        if threshold is None and _horizon(outcome) == _horizon(saved.outcome):
            threshold = saved.rules[method].acts_at
        dataset = cohort = _acting(cohort, threshold)
        prediction = _predicted(saved, method, cohort)
        known = np.isfinite(prediction.value.reshape(len(cohort.y), -1)).all(axis=1)
        if not known.any():
            lacking = cohort.features.columns[cohort.features.isna().any()]
            why = (
                f"each lacks one of {listed(lacking)}"
                if len(lacking)
                else "its score is never defined"
            )
            raise InputError(f"A typed model needs every value, and can score no row here: {why}.")
        if not known.all():
            dataset = cohort.only(known)
            prediction = _predicted(saved, method, dataset)
        decided = predict_rows(saved, method, dataset.features)[0]
        values = outcome.value_columns(prediction)
        columns = {
            "prediction": values.pop("prediction"),
            "uncertainty": prediction.uncertainty.astype(float),
            "n_features": prediction.selected.sum(axis=1),
            **{name: decided[name].to_numpy() for name in ("features", *_DECISIONS)},
            **values,
            **outcome.own_columns(dataset.y, prediction),
        }
        reason = "a missing value or an unknown level, for which a typed model has no prediction"
        return cls(
            _tested(dataset, method, columns),
            method,
            saved,
            cohort,
            _left_out(cohort, reason, known),
        )

    @classmethod
    def of_column(cls, cohort: Dataset, threshold: float | None = None) -> Self:
        """The predictions are the cohort's `compare`."""
        column = pd.Series(cohort.compare)
        given, name = column.dropna(), shown(column.name)
        if given.empty:
            raise InputError(f"{option('risk')}: the column {name} is empty.")
        if cohort.outcome.predicts_probability and not given.between(0, 1).all():
            raise InputError(
                f"{option('risk')}: {name} runs from {given.min():.6g} to {given.max():.6g}, and a "
                "risk lies between 0 and 1. If they are percentages, divide them by 100."
            )
        cohort, known = _acting(cohort, threshold), column.notna().to_numpy()
        columns = {"prediction": given.to_numpy(float), "uncertainty": np.nan, "n_features": np.nan}
        if not cohort.outcome.classes:
            columns |= {f"{OWN}log_density": 0.0, f"{OWN}level": 1.0}
        tested = _tested(replace(cohort.only(known), compare=None), COMPARE, columns)
        return cls(tested, COMPARE, None, cohort, _left_out(cohort, f"no value in {name}", known))

    @property
    def threshold(self) -> float | None:
        return self.tested.outcome.threshold

    @property
    def is_at_model_horizon(self) -> bool:
        """A model's rule and its scores at development are for its own horizon alone."""
        return self.saved is not None and _horizon(self.saved.outcome) == _horizon(
            self.tested.outcome
        )

    @property
    def left_out_words(self) -> list[str]:
        return [f"Left out: {counted(n, 'row')} with {why}." for why, n in self.left_out.items()]

    @property
    def findings(self) -> list[Finding]:
        """Of the model, of the table, and of the rows that the model cannot score."""
        lost = [
            Finding("no_prediction", None, words)
            for why, words in zip(self.left_out, self.left_out_words, strict=True)
            if why != _NO_OUTCOME
        ]
        of_model = self.saved.findings(self.method) if self.saved else []
        return [*of_model, *self.cohort.reading.findings, *lost]

    @property
    def is_fitted(self) -> bool:
        """Whether the model knows its own uncertainty, and its risks at every time."""
        return self.saved is not None and self.saved.origin != "typed"

    def for_totals(self, unscored: Collection[str]) -> Self:
        """Without those sites, if a total less the other sites' would tell of a few patients."""
        tested, method = self.tested, self.method
        small = pd.Series(tested.dataset.sites).isin(unscored).to_numpy()
        sides = tested.scorer(method).sides().values()
        fewest = min(tested.count(method, side & small) for side in sides)
        sizes = pd.Series(tested.dataset.sites)[small].value_counts()
        is_safe = fewest >= FEWEST and not (sizes[withheld(sizes)] >= FEWEST).any()
        if small.all() or not small.any() or is_safe:
            return self
        rows, dataset = tested.predictions[~small], tested.dataset.only(~small)
        return replace(
            self,
            tested=replace(tested, predictions=rows, dataset=dataset),
            cohort=self.cohort.only(~pd.Series(self.cohort.sites).isin(unscored).to_numpy()),
            left_out=self.left_out | {"a site that is too small to score": int(small.sum())},
        )

    def predictions(self) -> pd.DataFrame:
        """A study's columns, with `id`, `site` and the rule's decision where there are any."""
        rows, dataset = self.tested.predictions.filter(regex=f"^(?!{OWN})"), self.tested.dataset
        if not self.is_at_model_horizon:
            rows = rows.drop(columns=list(_DECISIONS), errors="ignore")
        if not (self.is_fitted or self.tested.outcome.classes):
            rows = rows.assign(uncertainty=np.nan)
        about = {"id": dataset.ids, "site": dataset.sites}
        return rows.assign(
            **{name: each.to_numpy() for name, each in about.items() if each is not None}
        )

    def tables(self, *wanted: str) -> dict[str, pd.DataFrame]:
        raw, dataset = {"predictions": self.tested.predictions}, self.tested.dataset
        tables = evaluate(
            raw, dataset, EvaluationSettings(), wanted, SEED, self.threshold, Design.FIXED
        )
        for name in (
            tables.keys() & {"summary", "subgroups", "differences"} if not self.is_fitted else ()
        ):
            means_something = tables[name]["metric"].isin(OF_PREDICTIONS)
            tables[name] = tables[name][means_something].reset_index(drop=True)
        if "summary" in tables and self.is_at_model_horizon:
            tables["summary"] = pd.concat([tables["summary"], self._decisions()], ignore_index=True)
        return tables

    def _decisions(self) -> pd.DataFrame:
        """The shares of patients referred, and of events neither found nor referred."""
        rows, scorer = self.tested.rows[self.method], self.tested.scorer(self.method)
        referred, outcome = rows["refer"].to_numpy(bool), self.tested.outcome
        shares = {"referred": metrics.weighted(metrics.mean(referred), scorer.mass)}
        if outcome.positive is not None:
            missed = scorer.y * ~referred * outcome.loss(scorer.cases)
            shares["missed"] = metrics.weighted(
                metrics.quotient(missed, scorer.y), scorer.cases.weights
            )
        scores = self.tested.bootstrap(rows).each(shares)
        found = [(self.method, name, *interval(each)) for name, each in scores.items()]
        table = pd.DataFrame(found, columns=["method", "metric", *INTERVAL])
        return table.assign(
            cut_off=np.where(table["metric"] == "missed", self.threshold or 0.5, np.nan)
        )


def _horizon(outcome: Outcome) -> float | None:
    return outcome.horizons[0] if isinstance(outcome, Survival) else None


def _predicted(saved: Model, method: str, dataset: Dataset) -> Prediction:
    """By the dataset's horizon, which need not be the model's."""
    prediction, horizon = prediction_of(saved, method, dataset.features), _horizon(dataset.outcome)
    if horizon is None or horizon == _horizon(saved.outcome):
        return prediction
    dataset.outcome.curve_columns(prediction, [horizon])  # It refuses a time beyond the study's.
    forecast = cast(Any, prediction.distribution)
    moved = replace(forecast, likelihood=replace(forecast.likelihood, horizon=horizon))
    return Prediction.of(moved, prediction.selected)


def _acting(cohort: Dataset, threshold: float | None) -> Dataset:
    if threshold is not None and cohort.outcome.positive is None:
        raise InputError(
            f"{option('threshold')} is a risk, and a {cohort.outcome.task} outcome has none."
        )
    return replace(cohort, outcome=cohort.outcome.acting_at(threshold))


def _tested(dataset: Dataset, method: str, columns: dict[str, Any]) -> Tested:
    outcome, index = dataset.outcome, dataset.features.index.to_numpy()
    rows = {
        "method": method,
        "split": 0,
        "row": index,
        **outcome.truth_columns(dataset.y),
        **columns,
    }
    if dataset.weights is not None:
        rows[f"{OWN}weight"] = dataset.weights
    tested = Tested(pd.DataFrame(rows), dataset, Design.FIXED, DRAWS, SEED)
    for words, side in tested.scorer(method).sides().items():
        if not side.any():
            by = " Follow-up must reach the horizon for some." if outcome.is_censored else ""
            raise InputError(
                f"The {counted(len(index), 'row')} that can be scored hold no {words}, so the "
                f"model cannot be judged on them.{by}"
            )
    return tested


def _left_out(cohort: Dataset, reason: str, known: np.ndarray) -> dict[str, int]:
    counts = {_NO_OUTCOME: len(cohort.reading.rows_without_target), reason: int((~known).sum())}
    return {why: rows for why, rows in counts.items() if rows}
