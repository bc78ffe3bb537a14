"""Any saved, typed or fitted model, with the estimators' methods."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from varsure.core.base_settings import checked_arguments
from varsure.core.errors import InputError
from varsure.core.findings import as_arguments, warn
from varsure.equation.card import card_table, risk_table, total
from varsure.equation.pathway import Route
from varsure.estimators.routed import Routed
from varsure.estimators.saveable import Saveable
from varsure.methods.pathway.flow import steps_table
from varsure.outcomes.cases import Prediction
from varsure.saved.contents import POINTS
from varsure.saved.model import Model, load_model
from varsure.saved.predicting import (
    check_times,
    predict_rows,
    prediction_of,
    read_patients,
    unpredicted,
)
from varsure.services.requests import NewPatients
from varsure.tables.dataset import Dataset

__all__ = ["LoadedModel", "load"]


@as_arguments()
def load(path: str | PathLike[str], method: str | None = None, **settings: Any) -> "LoadedModel":
    """Open a model.

    Parameters
    ----------
    path
        A study's folder, its `model/`, an `equation.json` or a typed `.yaml`.
    method
        One of its saved methods, by default the recommended one.
    **settings
        How it is to read your tables: the flags of `varsure predict` with `_` for `-`, such as
        `map={"age": "Alter"}` or `missing={"age": 999}`.
    """
    model = LoadedModel(load_model(Path(path).expanduser()), method, **settings)
    warn(model.saved.findings(model.method))
    return model


class LoadedModel(Saveable, Routed):
    """A saved model. `X` is a DataFrame or a file, and is read as `varsure predict` reads it.

    Parameters
    ----------
    saved, method, **settings
        From `load_model`, and as in `varsure.load`.

    Attributes
    ----------
    features_, id_
        The columns that `X` needs, and the model's short id.
    classes_
        The labels, sorted as scikit-learn's are. They are numbers if all can be read so.
    card_, risks_
        For a card, as in `PointsClassifier`.
    steps_
        For a pathway, as in `PathwayClassifier`. It has `paid` and `measured` too.
    """

    def __init__(self, saved: Model, method: str | None = None, **settings: Any) -> None:
        self.settings = checked_arguments(NewPatients, settings)
        self.saved, self.asked, self.method = saved, method, saved.checked(method)
        self.features_ = saved.features(self.method)
        self.id_ = saved.short_id(self.method)
        if saved.outcome.classes and not saved.outcome.is_censored:
            self._labels = _as_typed(saved.outcome.classes)
            self._ranks = np.argsort(self._labels, kind="stable")
            self.classes_ = self._labels[self._ranks]
        if self.method == POINTS:
            model = saved.equation(POINTS)
            self.card_, self.risks_ = card_table(model), risk_table(model)
        if pathway := saved.pathway_of(self.method):
            self.pathway_, self.steps_ = pathway, steps_table(pathway)

    @classmethod
    def of(cls, model: Any) -> "LoadedModel":
        """From a `model` that is loaded, a path, or a fitted shortlist or card."""
        if isinstance(model, LoadedModel):
            return model
        if isinstance(model, str | PathLike):
            return cls(load_model(Path(model).expanduser()))
        if not isinstance(model, Saveable):
            raise InputError(
                f"model: this {type(model).__name__} is neither from varsure.load nor a fitted "
                "Shortlist or Points estimator."
            )
        return cls(*model._kept())

    def __repr__(self) -> str:
        return f"<varsure model {self.id_}: {self.saved.meaning}>"

    def predict(self, X: Any) -> np.ndarray:
        """For each row of `X`: the likeliest class, the mean, or the risk by the first horizon.

        A pathway gives its decision, as `PathwayClassifier` and `PathwaySurvival` do.
        """
        if hasattr(self, "pathway_"):
            acts = self._acts(X)
            return self._labels[acts.astype(int)] if hasattr(self, "classes_") else acts
        if not hasattr(self, "classes_"):
            return self._prediction(X).value
        chances = self.predict_proba(X)
        labels, is_unknown = self.classes_[chances.argmax(axis=1)], np.isnan(chances[:, 0])
        return np.where(is_unknown, np.array(None), labels) if is_unknown.any() else labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row for each of `X`, and a column for each of `classes_`."""
        if not hasattr(self, "classes_"):
            raise InputError(f"A {self.saved.outcome.task} model has no classes. Use predict.")
        value = self._prediction(X).value
        return (np.column_stack([1 - value, value]) if value.ndim == 1 else value)[:, self._ranks]

    @as_arguments()
    def predict_risk(self, X: Any, times: Sequence[float] | None = None) -> np.ndarray:
        """The risk of each row of `X`. With `times`, (rows, times) by each of them."""
        if self.saved.outcome.positive is None:
            raise InputError(f"A {self.saved.outcome.task} model predicts no risk. Use predict.")
        prediction = self._prediction(X)
        if times is None:
            return prediction.value
        # A curve starts at 0, which is no horizon.
        check_times(self.saved, self.method, later := [time for time in times if time])
        by_time = self.saved.outcome.curve_columns(prediction, later)
        by_time["risk_0"] = 0 * prediction.value
        return np.column_stack([by_time[f"risk_{time:.10g}"] for time in times])

    def total(self, X: Any) -> np.ndarray:
        """The points of each row of `X`."""
        if self.method != POINTS:
            raise InputError("Only a card has totals. Load the model with method='points'.")
        return total(self.saved.equation(POINTS), self._patients(X).features)

    def predict_uncertainty(self, X: Any) -> np.ndarray:
        """For each row of `X`. Larger means ask sooner."""
        return self._rows(X)["uncertainty"].to_numpy()

    def select(self, X: Any) -> pd.DataFrame:
        """Mark the features that each row of `X` used, with a column for each of `features_`."""
        selected = self._prediction(X).selected
        return pd.DataFrame(selected, columns=self.saved.preparation.feature_names)[self.features_]

    def refer(self, X: Any) -> np.ndarray:
        """True for the rows of `X` to send to an expert."""
        return self._rows(X)["refer"].to_numpy()

    def table(self, X: Any) -> Any:
        """`X` as a path or a DataFrame. An array has the columns that the model was fitted on."""
        if isinstance(X, str | PathLike):
            return Path(X).expanduser()
        frame, names = pd.DataFrame(X), self.saved.layout.array_columns
        if len(names) == frame.shape[1] and not any(isinstance(c, str) for c in frame.columns):
            return frame.set_axis(names, axis=1)
        return frame

    def _kept(self) -> tuple[Model, str | None]:
        return self.saved, self.asked

    def _prediction(self, X: Any) -> Prediction:
        prediction = prediction_of(self.saved, self.method, self._patients(X).features)
        warn(unpredicted(prediction.value))
        return prediction

    def _route(self, X: Any) -> Route:
        if not hasattr(self, "pathway_"):
            raise InputError("Only a pathway has steps. Load the model with method='pathway'.")
        return cast(Route, self._prediction(X).route)

    def _names(self) -> Sequence[str]:
        return self.saved.layout.array_columns or self.saved.preparation.feature_names

    def _rows(self, X: Any) -> pd.DataFrame:
        patients = self._patients(X)
        return predict_rows(self.saved, self.method, patients.features, patients.is_text)[0]

    @as_arguments()
    def _patients(self, X: Any) -> Dataset:
        # What comes back is in the order of X, and so needs no ids.
        schema = replace(self.saved.schema(self.method), id=None)
        patients = read_patients(self.table(X), self.settings, schema)
        warn(patients.reading.findings)
        return patients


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
