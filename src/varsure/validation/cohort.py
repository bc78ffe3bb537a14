"""A fixed model's predictions for a cohort, and the tables that a study would make of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.names import counted, listed, shown
from varsure.core.privacy import FEWEST, withheld
from varsure.equation.pathway import Pathway, Route
from varsure.evaluation.comparison import COMPARE, OF_PREDICTIONS, OF_RANKS
from varsure.evaluation.design import Design
from varsure.evaluation.evaluate import evaluate
from varsure.evaluation.evaluation_settings import DRAWS, EvaluationSettings
from varsure.evaluation.intervals import interval
from varsure.evaluation.scoring import metrics
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.outcomes.cases import COST, OWN
from varsure.saved.model import Model
from varsure.saved.predicting import check_times, predict_rows, prediction_by, prediction_of
from varsure.saved.routes import missing_tests
from varsure.tables.dataset import Dataset
from varsure.validation.left_out import LeftOut
from varsure.validation.steps import by_step

__all__ = ["SEED", "Validation"]

SEED = 0
_UNSCORED = "a missing value, an unknown level or a score that the typed model does not cover"
_MANY_REPEATS = 0.05
_DECISIONS = ("refer", "reason")


@dataclass(frozen=True)
class Validation:
    tested: Tested
    """Its dataset holds the rows that have a prediction."""
    method: str
    saved: Model | None
    """None for a column of ready predictions."""
    cohort: Dataset
    """With the rows that have no prediction too."""
    left_out: Sequence[LeftOut] = ()
    scores: pd.Series | None = None
    """Where there are no risks to judge, the score that ranks the cohort's rows."""

    @classmethod
    def of_model(
        cls, saved: Model, method: str, cohort: Dataset, threshold: float | None = None
    ) -> Self:
        """Decisions are made at the `threshold`, or else at the model's."""
        outcome = cohort.outcome
        is_uncentred = any(each.code == "uncentred_score" for each in cohort.reading.questions)
        if saved.ranks_only or (outcome.positive and is_uncentred):
            score = saved.equation(method).score(cohort.features)
            return cls.of_ranks(cohort, pd.Series(score, cohort.features.index), saved, method)
        check_times(saved, method, outcome.horizons)
        if threshold is None and outcome.horizons[:1] == saved.outcome.horizons[:1]:
            threshold = saved.rules[method].acts_at
        dataset = cohort = _acting(cohort, threshold)
        prediction = prediction_by(saved, method, cohort.features, outcome)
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
            prediction = prediction_by(saved, method, dataset.features, outcome)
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
        if route := prediction.route:
            # A patient who lacks a test is decided on the risk so far, and charged for it.
            columns["call"] = route.calls(outcome.call_labels)
            columns |= {"next": decided["next"].to_numpy(), "step": route.step, "cost": route.cost}
        if (predictor := saved.methods[method]).selection.costs or route:
            prices = predictor.selection.prices(saved.features(method))
            columns[COST] = prediction.paid(lambda read: prices.paid(read[:, predictor.features]))
        left_out = LeftOut.of(cohort, _UNSCORED, known)
        return cls(_tested(dataset, method, columns), method, saved, cohort, left_out)

    @classmethod
    def of_column(cls, cohort: Dataset, threshold: float | None = None) -> Self:
        """The predictions are the cohort's `compare`."""
        column = pd.Series(cohort.compare)
        given, name = column.dropna(), shown(column.name)
        if cohort.reading.settings.score:
            if threshold is not None:
                raise InputError(f"{option('threshold')} is a risk, and {name} holds only ranks.")
            return cls.of_ranks(cohort, column)
        if cohort.outcome.predicts_probability and not given.between(0, 1).all():
            raise InputError(
                f"{option('risk')}: {name} runs from {given.min():.6g} to {given.max():.6g}, and a "
                "risk lies between 0 and 1. If they are percentages, divide them by 100. For "
                f"points, use {option('score')}, and for a code, {option('missing')}."
            )
        cohort, known = _acting(cohort, threshold), column.notna().to_numpy()
        columns = {"prediction": given.to_numpy(float), "uncertainty": np.nan, "n_features": np.nan}
        if not cohort.outcome.classes:
            columns |= {f"{OWN}log_density": 0.0, f"{OWN}level": 1.0}
        tested = _tested(replace(cohort.only(known), compare=None), COMPARE, columns)
        return cls(tested, COMPARE, None, cohort, LeftOut.of(cohort, f"no value in {name}", known))

    @classmethod
    def of_ranks(
        cls, cohort: Dataset, score: pd.Series, saved: Model | None = None, method: str = COMPARE
    ) -> Self:
        """For points, an index, or a typed score without risks. Higher means a higher risk."""
        if cohort.outcome.positive is None:
            raise InputError(
                f"{option('score')} ranks risks, and a {cohort.outcome.task} outcome has none. "
                f"Use {option('risk')}."
            )
        known, cohort = np.isfinite(score.to_numpy()), replace(cohort, compare=None)
        ranks = score[known].rank().to_numpy() / (known.sum() + 1)
        columns = {"prediction": ranks, "uncertainty": np.nan, "n_features": np.nan}
        left_out = LeftOut.of(
            cohort, _UNSCORED if saved else f"no value in {shown(score.name)}", known
        )
        return cls(
            _tested(cohort.only(known), method, columns), method, saved, cohort, left_out, score
        )

    @property
    def ranks_only(self) -> bool:
        return self.scores is not None

    @property
    def has_prices(self) -> bool:
        """Whether the model's features cost anything but 1 each."""
        if (saved := self.saved) is None:
            return False
        return saved.methods[self.method].selection.prices(saved.features(self.method)).are_given

    @property
    def pathway(self) -> Pathway | None:
        return self.saved.pathway_of(self.method) if self.saved else None

    @cached_property
    def route(self) -> Route | None:
        """Where a pathway took each of the tested rows."""
        if not (self.saved and self.pathway):
            return None
        return prediction_of(self.saved, self.method, self.tested.dataset.features).route

    @cached_property
    def needed(self) -> pd.DataFrame | None:
        """The cohort's cells that a pathway reads."""
        return self.pathway.needed(self.cohort.features) if self.pathway else None

    @property
    def threshold(self) -> float | None:
        return self.tested.outcome.threshold

    @property
    def is_at_model_horizon(self) -> bool:
        """A model's rule and its scores at development are for its own horizon alone."""
        if self.saved is None or self.ranks_only:
            return False
        return self.saved.outcome.horizons[:1] == self.tested.outcome.horizons[:1]

    @property
    def findings(self) -> list[Finding]:
        """Of the model, of the table, and of the rows that the model cannot score."""
        of_model = self.saved.findings(self.method) if self.saved else []
        lost = [finding for each in self.left_out for finding in each.findings]
        if self.pathway and self.route:
            lost += missing_tests(self.pathway, self.route)
        return [*of_model, *self.cohort.reading.findings, *lost]

    @property
    def questions(self) -> list[Finding]:
        """While there is any, the scores are given without a verdict."""
        return [finding for finding in self.findings if finding.severity == "question"]

    @property
    def repeats_patients(self) -> bool:
        """Whether so many rows seem to repeat a patient that the intervals are too narrow."""
        repeats = (each for each in self.findings if each.code in ("repeated_id", "repeated_rows"))
        return any((each.rows or 0) > _MANY_REPEATS * len(self.cohort.y) for each in repeats)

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
            left_out=[
                *self.left_out,
                LeftOut(int(small.sum()), "a site that is too small to score"),
            ],
        )

    def predictions(self) -> pd.DataFrame:
        """A study's columns, with any `id`, `site`, `visit` and decision of the rule."""
        rows, dataset = self.tested.predictions.filter(regex=f"^(?!{OWN})"), self.tested.dataset
        if not self.is_at_model_horizon:
            rows = rows.drop(columns=list(_DECISIONS), errors="ignore")
        if not (self.is_fitted or self.tested.outcome.classes):
            rows = rows.assign(uncertainty=np.nan)
        if self.scores is not None:
            rows = rows.assign(prediction=rows["row"].map(self.scores))
        about = {"id": dataset.ids, "site": dataset.sites, "visit": dataset.visits}
        return rows.assign(
            **{name: np.asarray(each) for name, each in about.items() if each is not None}
        )

    def tables(self, *wanted: str) -> dict[str, pd.DataFrame]:
        raw, dataset = {"predictions": self.tested.predictions}, self.tested.dataset
        tables = evaluate(
            raw, dataset, EvaluationSettings(), wanted, SEED, self.threshold, Design.FIXED
        )
        if not self.is_fitted:
            kept = OF_RANKS if self.ranks_only else OF_PREDICTIONS
            for name in tables.keys() & {"summary", "subgroups", "by_time", "differences"}:
                tables[name] = tables[name][tables[name]["metric"].isin(kept)].reset_index(
                    drop=True
                )
        if self.pathway and self.route and "summary" in tables:
            tables["by_step"] = by_step(self.tested, self.pathway, self.route)
            if "baseline" in tables:
                # Those who have a later test are not the cohort. The case mix compares them.
                later = self.pathway.features[len(self.pathway.steps[0].features) :]
                tables["baseline"] = tables["baseline"].loc[lambda t: ~t["feature"].isin(later)]
        elif "summary" in tables and self.is_at_model_horizon:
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
