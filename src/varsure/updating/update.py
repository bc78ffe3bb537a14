"""An update with its cross-validation, and the whole model that it makes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.decisions.referral_settings import ReferralSettings, check_risk
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Route
from varsure.evaluation import scores
from varsure.evaluation.design import Design
from varsure.evaluation.evaluation_settings import DRAWS
from varsure.evaluation.intervals import Interval, Replicates, interval
from varsure.evaluation.tested import Tested
from varsure.likelihoods import Forecast, Survival
from varsure.methods.base.results import prediction_rows
from varsure.outcomes.cases import Prediction
from varsure.saved.contents import EQUATION, Model
from varsure.saved.equation import privacy_findings
from varsure.saved.predicting import check_times, prediction_of
from varsure.saved.writing import recalibrated
from varsure.tables.dataset import Dataset
from varsure.tables.limits import MIN_PATIENTS
from varsure.tables.splitting import Sides, folds_needed, inner_folds, prepare_fold
from varsure.updating import TASKS, Change
from varsure.updating.refitting import Refit, refit
from varsure.updating.start import Start

__all__ = [
    "Update",
    "Updated",
    "check_cohort",
    "cross_validated",
    "folds_of",
    "scores_of",
    "summary_of",
    "updatable",
]

_MOST_FOLDS = 10
_LARGEST_SCORE = 1e15
_SCORES = (
    *("auc_roc", "c_index", "scaled_brier", "brier", "r2", "rmse", "mean_observed"),
    *("observed_to_expected", "calibration_slope", "calibration_intercept"),
    *("sensitivity", "specificity", "net_benefit", "net_benefit_all", "net_benefit_gain"),
    *("flagged", "mean_predicted", "referral_gain", "mean_cost"),
)
Scores = dict[str, Replicates]


def updatable(saved: Model, method: str | None) -> str:
    """The method to update: by default the recommended one, in its form as an equation."""
    if saved.outcome.task not in TASKS:
        raise InputError(
            "Only a binary, survival or regression model can be updated, and this one is "
            f"{saved.outcome.task}. Develop a new one with varsure analyze and "
            f"{option('features')}."
        )
    saved.check_predicts()
    asked = saved.checked(method)
    is_process = not saved.pathway_of(asked) and not saved.equation(asked).is_equation
    return EQUATION if is_process and method is None and EQUATION in saved.methods else asked


@dataclass(frozen=True)
class Updated:
    """What every update has, whatever it moved."""

    parent: Model
    method: str
    """The parent's."""
    dataset: Dataset
    saved: Model
    old_predictions: np.ndarray
    before: Scores
    after: Scores
    """Of left-out predictions, under the same draws."""
    tested: tuple[Tested, Tested]
    """The predictions behind those two."""

    @property
    def new_predictions(self) -> np.ndarray:
        return prediction_of(self.saved, self.saved.default_method, self.dataset.features).value

    @property
    def folds(self) -> int:
        return self.tested[1].predictions["split"].nunique()

    @property
    def skill(self) -> str:
        """The metric of the gain: the share of the squared error that the model removes."""
        return "scaled_brier" if self.dataset.outcome.predicts_probability else "r2"

    def gain(self, over: Scores) -> Interval:
        return interval(self.after[self.skill] - over[self.skill])

    @property
    def findings(self) -> list[Finding]:
        """Of the old model, the table, the fit and the new model's files."""
        before = [*self.parent.findings(self.method), *self.dataset.reading.findings]
        return [*before, *self.fit_findings, *privacy_findings(self.saved)]

    @property
    def fit_findings(self) -> list[Finding]:
        if not _is_all_alike(self.dataset):
            return []
        message = "Every patient has the same outcome: check its coding."
        return [Finding("one_outcome", self.dataset.target, message)]


@dataclass(frozen=True)
class Update(Updated):
    """An equation's or a card's."""

    change: Change
    start: Start
    fit: Refit

    @classmethod
    def of(
        cls,
        parent: Model,
        method: str,
        dataset: Dataset,
        change: Change,
        referral: ReferralSettings,
        add: Sequence[str] = (),
        absent: Collection[str] = (),
        seed: int = 0,
    ) -> Self:
        check_cohort(dataset, change)
        check_risk(dataset.outcome, referral)
        old = parent.equation(method)
        if isinstance(old.likelihood, Survival):
            horizons = dataset.outcome.horizons
            check_times(parent, method, horizons)
            old = replace(old, likelihood=replace(old.likelihood, horizon=horizons[0]))
        sizes = pd.Series(abs(old.score(dataset.features.dropna())))
        if len(sizes) and not sizes.max() < _LARGEST_SCORE:
            raise InputError(
                "The model's score is undefined or vast here. Check its formula and the units."
            )
        start = Start.of(old, dataset, add, absent)
        folds = folds_of(dataset, seed)
        left_out, table = _left_out(start, change, dataset.features, folds), dataset.features
        acting = replace(dataset, outcome=dataset.outcome.acting_at(referral.threshold))
        tested = cross_validated(acting, left_out, folds, seed)

        # A typed model has no prediction for a row with a missing value.
        before, filled = old.predict(table).value, _predicting(start).predict(table).value
        before = np.where(np.isnan(before), filled, before)
        untouched = replace(tested, predictions=tested.predictions.assign(prediction=before))
        fit, after = refit(start, change), scores_of(tested)
        # The score equations of a few events all but hold those patients' values.
        saved = recalibrated(
            fit.model,
            dataset,
            left_out,
            referral,
            parent=parent,
            method=method,
            summary=summary_of(after, referral.threshold),
            seed=seed,
            unsafe=fit.model.features if fit.few_events and change != "auto" else (),
        )
        shared = before, scores_of(untouched), after, (untouched, tested)
        return cls(parent, method, dataset, saved, *shared, change, start, fit)

    @property
    def fit_findings(self) -> list[Finding]:
        found = super().fit_findings
        if self.fit.unbounded:
            message = (
                "The likelihood has no maximum on these rows, so some coefficients are far too "
                f"large. Use {option('change', 'auto')}."
            )
            found.append(Finding("unbounded_fit", None, message))
        return found


def folds_of(dataset: Dataset, seed: int) -> list[Sides]:
    """Folds that kept the events in proportion would tell each update the local prevalence."""
    events = dataset.outcome.events(dataset.y)
    strata = np.zeros(len(dataset.y), dtype=int) if events is None else events.astype(int)
    count = folds_needed(strata, dataset.patients, _MOST_FOLDS)
    return inner_folds(None, dataset.patients, count, seed)


def check_cohort(dataset: Dataset, change: Change) -> None:
    if (patients := len(np.unique(dataset.patients))) < MIN_PATIENTS:
        raise InputError(f"An update needs at least {MIN_PATIENTS} patients, and has {patients}.")
    if _is_all_alike(dataset) and (change != "auto" or not dataset.outcome.classes):
        raise InputError("Every patient has the same outcome, so there is nothing to estimate.")


def _is_all_alike(dataset: Dataset) -> bool:
    """Those who were followed to different times differ, unless none had the event."""
    events = dataset.outcome.events(dataset.y)
    return not np.ptp(dataset.y) or (events is not None and not events.any())


def _predicting(start: Start) -> ShortModel:
    """The model before any change, able to predict where values are missing."""
    shape = 2 * (1 + len(start.model.terms), len(start.model.intercept))
    return replace(start.model, error=np.zeros(shape))


def _left_out(start: Start, change: Change, table: pd.DataFrame, folds: list[Sides]) -> Forecast:
    parts = [refit(start, change, fit).model.predict(table.iloc[held]) for fit, held in folds]
    return Forecast.joined(parts[0].likelihood, parts, [held for _, held in folds])


def cross_validated(
    dataset: Dataset, left_out: Forecast, folds: list[Sides], seed: int, route: Route | None = None
) -> Tested:
    """Predictions of these rows as a study's are, with a fold for each split."""
    every = np.arange(len(dataset.y))
    whole = prepare_fold(dataset, (every, every), 0, 0)[0]
    rows = prediction_rows(EQUATION, whole, Prediction.of(left_out, whole.selecting(), route))
    for split, (_, held) in enumerate(folds):
        rows.loc[held, "split"] = split
    return Tested(rows, dataset, Design.RESAMPLED, DRAWS, seed)


def scores_of(tested: Tested) -> Scores:
    return scores.replicates_of(tested, EQUATION, _SCORES)


def summary_of(found: Scores, threshold: float | None) -> pd.DataFrame:
    summary = scores.summary({EQUATION: found})
    cut_offs = dict.fromkeys(("net_benefit", "sensitivity", "specificity"), threshold)
    return summary.assign(cut_off=summary["metric"].map(cut_offs).astype(float))
