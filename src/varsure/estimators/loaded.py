"""Any saved, typed or fitted model, with the estimators' methods."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varsure import likelihoods
from varsure.core.errors import InputError
from varsure.core.files import new_folder
from varsure.core.names import label_key, listed, matched_names, shown
from varsure.equation.card import card_table, risk_table, total
from varsure.equation.typed import check_levels
from varsure.estimators.frames import coded, follow_up
from varsure.outcomes import Outcome, outcome_of
from varsure.outcomes.cases import Prediction
from varsure.saved.bare import bare_model
from varsure.saved.contents import EQUATION, POINTS
from varsure.saved.model import Model, load_model, save_model
from varsure.saved.predicting import check_times, predict_rows, prediction_of
from varsure.tables.dataset import Dataset
from varsure.tables.reading.column import ColumnReading

__all__ = ["LoadedModel", "load"]


def load(path: str | PathLike[str], method: str | None = None) -> "LoadedModel":
    """A study's folder, its `model/`, an `equation.json` or a typed `.yaml`."""
    model = LoadedModel(load_model(Path(path)), method)
    for warning in model.saved.warnings(model.method):
        warnings.warn(warning, stacklevel=2)
    return model


class LoadedModel:
    """`X` is a DataFrame with the columns in `features_`. NaN is a gap.

    `classes_` holds the labels, which are sorted as scikit-learn's are, and are numbers if all
    can be read so. `id_` is the model's short id. A card also has `card_`, `risks_` and `total`.
    """

    def __init__(self, saved: Model, method: str | None = None) -> None:
        self.saved, self.method = saved, saved.checked(method)
        self.features_ = [feature.name for feature in saved.needed(self.method)]
        self.id_ = saved.short_id(self.method)
        if saved.classes and not saved.outcome.is_censored:
            self._labels = _as_typed(saved.classes)
            self._ranks = np.argsort(self._labels, kind="stable")
            self.classes_ = self._labels[self._ranks]
        if self.method == POINTS:
            model = saved.short(POINTS)
            self.card_, self.risks_ = card_table(model), risk_table(model)

    @classmethod
    def of(cls, model: Any) -> "LoadedModel":
        """From a loaded model, a path, or a fitted shortlist or card."""
        if isinstance(model, LoadedModel):
            return model
        if isinstance(model, str | PathLike):
            return load(model)
        if not hasattr(model, "model_"):
            raise InputError(
                f"model: this {type(model).__name__} is neither from varsure.load nor a fitted "
                "Shortlist or Points estimator."
            )
        outcome = _outcome_of(model.model_.likelihood, model.names_)
        method = POINTS if hasattr(model, "card_") else EQUATION
        names = getattr(
            model, "feature_names_in_", [f"x{at}" for at in range(model.n_features_in_)]
        )
        saved = bare_model(model.model_, outcome, method=method)
        layout = saved.layout.model_copy(update={"array_columns": tuple(names)})
        return cls(replace(saved, layout=layout))

    def __repr__(self) -> str:
        return f"<varsure model {self.id_}: {self.saved.meaning}>"

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class, the mean, or for survival the risk by the first horizon."""
        if not hasattr(self, "classes_"):
            return self._prediction(X).value
        chances = self.predict_proba(X)
        calls, is_unknown = self.classes_[chances.argmax(axis=1)], np.isnan(chances[:, 0])
        return np.where(is_unknown, np.array(None), calls) if is_unknown.any() else calls

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        if not hasattr(self, "classes_"):
            raise InputError(f"A {self.saved.task} model has no classes. Use predict.")
        value = self._prediction(X).value
        return (np.column_stack([1 - value, value]) if value.ndim == 1 else value)[:, self._ranks]

    def predict_risk(self, X: Any, times: Sequence[float] | None = None) -> np.ndarray:
        """Of the positive class or by the first horizon, or (rows, times) by each of `times`."""
        if self.saved.outcome.positive is None:
            raise InputError(f"A {self.saved.task} model predicts no risk. Use predict.")
        prediction = self._prediction(X)
        if times is None:
            return prediction.value
        # A curve starts at 0, which is no horizon.
        check_times(self.saved, self.method, later := [time for time in times if time])
        by_time = self.saved.outcome.curve_columns(prediction, later)
        by_time["risk_0"] = 0 * prediction.value
        return np.column_stack([by_time[f"risk_{time:.10g}"] for time in times])

    def total(self, X: Any) -> np.ndarray:
        """Each patient's points."""
        if self.method != POINTS:
            raise InputError("Only a card has totals. Load the model with method='points'.")
        return total(self.saved.short(POINTS), self._features(X))

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        return self._rows(X)["uncertainty"].to_numpy()

    def refer(self, X: Any) -> np.ndarray:
        """True for the rows to send to an expert."""
        return self._rows(X)["refer"].to_numpy()

    def save(self, folder: str | PathLike[str]) -> None:
        """As a `model/`, in a folder that is new or empty."""
        with new_folder(Path(folder)) as draft:
            save_model(self.saved, draft)

    def dataset(self, X: Any, y: Any, add: Sequence[str] = ()) -> Dataset:
        """The rows as the model reads them, with any further columns to `add`."""
        features, layout = self._features(X), self.saved.layout
        if absent := [name for name in add if name not in getattr(X, "columns", ())]:
            raise InputError(f"add: X has no column {listed(absent)}.")
        added = coded(X[list(add)]) if add else pd.DataFrame(index=features.index)
        readings = layout.readings | {
            name: ColumnReading(
                levels=tuple(own.cat.categories) if own.dtype == "category" else None
            )
            for name, own in added.items()
        }
        columns = tuple(dict.fromkeys([*layout.columns, *add]))
        layout = layout.model_copy(update={"columns": columns, "readings": readings})
        if len(truth := self._truth(y)) != len(features):
            raise InputError(f"X has {len(features):,} rows, and y has {len(truth):,}.")
        return Dataset(
            features.join(added),
            truth,
            self.saved.outcome,
            layout.target,
            np.arange(len(truth)),
            codebook=layout.codebook,
            reading={"layout": layout.to_json(), "notes": [], "warnings": []},
        )

    def _prediction(self, X: Any) -> Prediction:
        return prediction_of(self.saved, self.method, self._features(X))

    def _rows(self, X: Any) -> pd.DataFrame:
        return predict_rows(self.saved, self.method, self._features(X))[0]

    def _features(self, X: Any) -> pd.DataFrame:
        frame, names = pd.DataFrame(X), self.saved.layout.array_columns
        if len(names) == frame.shape[1] and not any(isinstance(c, str) for c in frame.columns):
            frame = frame.set_axis(names, axis=1)
        frame = frame.rename(columns=str)
        own = matched_names(self.features_, frame.columns)
        if absent := [name for name in self.features_ if name not in own]:
            raise InputError(
                f"X must be a DataFrame with one column for each of the model's features, but has "
                f"not for {listed(absent)}. Use NaN for a value that was not measured."
            )
        if not len(frame):
            raise InputError("X has no rows.")
        frame = frame[[own[name] for name in self.features_]].set_axis(self.features_, axis=1)
        readings = self.saved.layout.readings
        features = coded(frame, [name for name in own if readings[name].levels is not None])
        for name, column in features.items():
            features[name] = _as_in_study(column, readings[name])
        if self.method in self.saved.shorts:
            for warning in check_levels(self.saved.shorts[self.method], features):
                warnings.warn(warning, stacklevel=4)
        return features

    def _truth(self, y: Any) -> np.ndarray:
        outcome = self.saved.outcome
        if outcome.is_censored:
            time, event = follow_up(y)
            numbers = [str(number) for number in event]
            # The model's own numbers for its causes, or else their places among them.
            if set(numbers) <= {"0", *outcome.names}:
                event = pd.Index(["0", *outcome.names]).get_indexer(numbers)
            elif event.max() > len(outcome.names):
                raise InputError(
                    f"y has the event {event.max()}. Give 0 for censored, and from 1 up the "
                    f"model's causes: {listed(outcome.names)}."
                )
            return np.column_stack([time, event]).astype(float)
        given = pd.Series(np.ravel(y))
        if given.isna().any():
            raise InputError(f"y is missing at position {given.isna().argmax()}. Drop such rows.")
        if not outcome.classes:
            return coded(given.to_frame("y"), ()).to_numpy()[:, 0]
        texts = coded(given.to_frame("y"), ["y"])["y"].astype(str)
        positions = pd.Index(outcome.classes).get_indexer(texts)
        if positions.min() < 0 and given.dtype.kind in "if":
            positions = pd.Index(self._labels).get_indexer(given)
        if given.dtype == bool and len(outcome.classes) == 2 and positions.min() < 0:
            return given.to_numpy(int)
        if positions.min() < 0:
            raise InputError(
                f"y has the class {shown(texts[positions.argmin()])}, but the model's are "
                f"{listed(outcome.classes, 20)}. Recode it."
            )
        return positions


def _as_in_study(column: pd.Series, reading: ColumnReading) -> pd.Series:
    """With the study's codes for a missing value as gaps, and its spelling of each level."""
    if reading.levels is None:
        return column.mask(column.isin(pd.to_numeric(list(reading.missing), errors="coerce")))
    spelt = {} if reading.exact else {label_key(level): level for level in reading.levels}

    def level(text: str) -> str | None:
        text = reading.labels.get(text, text)
        return None if text in reading.missing else spelt.get(label_key(text), text)

    return column.astype(object).map(level, na_action="ignore").astype("category")


def _as_typed(labels: Sequence[str]) -> np.ndarray:
    """Labels are saved as text, though a user's y may hold numbers."""
    if set(labels) == {"False", "True"}:
        return np.array([label == "True" for label in labels])
    numbers = pd.to_numeric(list(labels), errors="coerce")
    is_same = all(label in (str(n), f"{n:.15g}") for label, n in zip(labels, numbers, strict=True))
    return (
        np.asarray(numbers)
        if is_same and not pd.isna(numbers).any()
        else np.array(labels, dtype=object)
    )


def _outcome_of(likelihood: likelihoods.Likelihood, names: Sequence[str] | None) -> Outcome:
    task, labels = (
        {"gaussian": "regression"}.get(likelihood.name, likelihood.name),
        tuple(names or ()),
    )
    if isinstance(likelihood, likelihoods.Survival):
        horizons = (likelihood.horizon,)
        return outcome_of(task, classes=("0", *labels), cause=likelihood.cause, horizons=horizons)
    return outcome_of(task, classes=labels)
