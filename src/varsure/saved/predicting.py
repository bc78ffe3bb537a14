"""Predictions for a new table from a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.core.findings import Finding, option
from varsure.core.frames import frame_of
from varsure.core.names import counted, listed
from varsure.data.csvfiles import join_features
from varsure.decisions.row_checks import check_rows
from varsure.decisions.rules import Decision
from varsure.equation.card import total
from varsure.likelihoods import Forecast
from varsure.methods.registry import METHODS
from varsure.outcomes import Outcome
from varsure.outcomes.cases import Prediction
from varsure.saved.contents import POINTS, Model, predict_with, values_read
from varsure.saved.requests import NOTHING, requested
from varsure.saved.routes import route_columns, route_notes
from varsure.tables.dataset import Dataset
from varsure.tables.loading import load_dataset
from varsure.tables.reading.formats import Source
from varsure.tables.schema import OUT_OF_RANGE, Schema, Use

__all__ = [
    "Predicted",
    "check_times",
    "predict_rows",
    "predict_table",
    "prediction_by",
    "prediction_of",
    "read_patients",
    "unpredicted",
]

BLOCK_CELLS = 1_000_000
BLOCK_ROWS = 4096
"""A row with a missing value is worked out at many nodes, each with all its hazards or classes."""


@dataclass(frozen=True)
class Predicted:
    rows: pd.DataFrame
    notes: list[str]
    findings: list[Finding]


def predict_table(
    model: Model,
    path: Source | str,
    method: str | None = None,
    settings: Settings | None = None,
    horizons: Sequence[float] = (),
    join: Sequence[Source] = (),
) -> Predicted:
    """The rows that `varsure predict` writes, with its notes and findings.

    Parameters
    ----------
    model, method
        From `load_model`, and one of its methods, by default the recommended one.
    path
        A file or a DataFrame, which needs only the method's own columns.
    settings
        How to read it.
    horizons
        For a survival model, further times by which to give the risk.
    join
        Further tables, whose columns are added by the patient's id.
    """
    method = model.checked(method)
    model.check_predicts()
    check_times(model, method, horizons)
    source = Path(path) if isinstance(path, str) else path
    dataset = read_patients(source, settings or Settings(), model.schema(method), join)
    rows, flags = predict_rows(model, method, dataset.features, dataset.is_text, horizons)
    if dataset.visits is not None:
        rows.insert(0, "visit", dataset.visits)
    told = settings and getattr(settings, "id", None)
    if (ids := dataset.ids) is not None and (
        told or ids.name in (model.id, dataset.layout.shape.group)
    ):
        rows.insert(0, "id" if ids.name in (*rows, "row") else ids.name, ids.to_numpy())
    rows.insert(0, "row", dataset.features.index)
    notes = list(dataset.reading.notes)
    findings = [*model.findings(method), *dataset.reading.findings]
    # A few patients of any table lie there, so this alone is no cause for alarm.
    if names := [name for name in dataset.features if f"{name}: {OUT_OF_RANGE}" in flags]:
        notes.append(f"Some values lie outside the study's usual range in {listed(names)}.")
    if flags:
        notes.append("The column 'flags' says what is odd about each row.")
    if pathway := model.pathway_of(method):
        notes += route_notes(pathway, rows, dataset.features)
    return Predicted(rows, notes, findings + unpredicted(rows["prediction"]))


def unpredicted(predictions: Any) -> list[Finding]:
    if not (lost := int(pd.isna(predictions).sum())):
        return []
    message = (
        f"There is no prediction for {counted(lost, 'row')}: a typed model needs every value, and "
        "one for which its score is defined and is in any table of risks that it has."
    )
    return [Finding("no_prediction", None, message)]


def read_patients(
    source: Source, settings: Settings, schema: Schema, join: Sequence[Source] = ()
) -> Dataset:
    """A table of patients whose outcome is still to be predicted."""
    return load_dataset(source, settings, join=join, schema=schema, use=Use.PREDICT)


def check_times(model: Model, method: str, times: Sequence[float]) -> None:
    known = model.equations[method].only_times if method in model.equations else None
    if known and (wrong := [time for time in times if time not in known]):
        raise InputError(
            f"{option('horizon')}: the typed model has no baseline survival at {wrong[0]:.10g}. It "
            f"has one at {', '.join(f'{time:.10g}' for time in known)}."
        )


def prediction_by(
    model: Model, method: str, features: pd.DataFrame, outcome: Outcome
) -> Prediction:
    """By the first horizon of a cohort's `outcome`, which need not be the model's."""
    prediction = prediction_of(model, method, features)
    if (horizon := outcome.horizons[:1]) == model.outcome.horizons[:1]:
        return prediction
    outcome.curve_columns(prediction, horizon)  # It refuses a time beyond the study's.
    forecast = cast(Any, prediction.distribution)
    moved = replace(forecast, likelihood=replace(forecast.likelihood, horizon=horizon[0]))
    return replace(Prediction.of(moved, prediction.selected), read=prediction.read)


def prediction_of(model: Model, method: str, features: pd.DataFrame) -> Prediction:
    """For all rows at once. Where a typed model lacks a value, the value is NaN."""
    return _joined_records(list(_in_blocks(model, method, features)))


def _joined_records(parts: Sequence[Any]) -> Any:
    """The first of these records, with the arrays of them all, and of their inner records."""
    joined = {}
    for name, value in vars(parts[0]).items() if len(parts) > 1 else ():
        if isinstance(value, np.ndarray) or (name in ("distribution", "route") and value):
            join = np.concatenate if isinstance(value, np.ndarray) else _joined_records
            joined[name] = join([getattr(part, name) for part in parts])
    return replace(parts[0], **joined)


def predict_rows(
    model: Model,
    method: str,
    features: pd.DataFrame,
    is_text: pd.DataFrame | None = None,
    horizons: Sequence[float] = (),
    skipped: np.ndarray | None = None,
    asks_all: bool = False,
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The predictions and decisions for features that have been read, and the rows of each flag.

    `next` never names a cell that is `skipped`, (rows, needed). With `asks_all` it goes on after
    the call is settled.
    """
    predictor, rule = model.methods[method], model.rules[method]
    pathway = model.pathway_of(method)
    parts, grounds, read, means, values, routes = [], [], [], [], [], []
    for prediction in _in_blocks(model, method, features):
        if prediction.route and pathway:
            # A test that is still awaited has not been used.
            routes.append(prediction.route)
            used = np.zeros_like(prediction.selected)
            used[:, predictor.features] = pathway.measured(np.maximum(routes[-1].step, 1))
            prediction = replace(prediction, selected=used)
        decision = rule.decide(prediction)
        parts.append(_columns(model, method, prediction, decision, horizons))
        grounds.append(pd.DataFrame(decision.reasons))
        read.append(values_read(method, predictor, prediction))
        forecast = prediction.distribution
        means.append(forecast.mean if isinstance(forecast, Forecast) else prediction.value)
        values.append(prediction.value)
    rows = pd.concat(parts, ignore_index=True)
    schema, is_read = model.schema(method), np.vstack(read)
    if is_text is None:
        is_text = pd.DataFrame(False, features.index, features.columns)
    names = schema.names
    absent = features[names].isna().to_numpy(dtype=bool)
    if pathway:
        # A cell that is not reached bears on no row. One that keeps its row waiting is flagged.
        route = _joined_records(routes)
        is_reached = pathway.measured(route.reached)
        is_filled = ~absent | is_text.reindex(columns=names, fill_value=False).to_numpy(dtype=bool)
        features, is_read = features[names].where(is_reached), is_read | is_reached & is_filled
    checked = check_rows(schema, features, is_text, is_read, rule.most_missing)
    doubtful = pd.DataFrame(checked.reasons, rows.index)
    reasons = pd.concat([doubtful, pd.concat(grounds, ignore_index=True)], axis=1)
    rows["refer"] = reasons.to_numpy(dtype=bool).any(axis=1)
    for name, raised in (("flags", pd.DataFrame(checked.flags, rows.index)), ("reason", reasons)):
        texts = _joined(list(raised), raised.to_numpy(dtype=bool))
        rows[name] = pd.Series(np.where(texts == "", np.array(None), texts), dtype=object)

    if pathway:
        labels = model.outcome.call_labels
        rows = rows.assign(**route_columns(pathway, route, labels, features, skipped))
    else:
        askable = absent if skipped is None else absent & ~skipped
        # Stopping must not be what refers a patient, as long as further values could still help.
        is_unsure = rows["refer"].to_numpy() & ~doubtful.to_numpy(dtype=bool).any(axis=1)
        goes_on = is_unsure & (not rule.refers_everyone) | absent.all(axis=1) | asks_all
        mean, value = np.concatenate(means), np.concatenate(values)
        wanted, lacking = (
            np.full(len(rows), NOTHING),
            np.flatnonzero((askable & is_read).any(axis=1)),
        )
        step = _block_rows(model, method)
        for at in (lacking[start : start + step] for start in range(0, len(lacking), step)):
            block, forecasts = features.iloc[at], (mean[at], value[at])
            wanted[at] = requested(model, method, block, askable[at], forecasts, goes_on[at])
        rows["next"] = pd.Series(np.array([*names, None], dtype=object)[wanted], dtype=object)
    if method == POINTS:
        rows["points"] = total(model.equation(method), features)
    elif method in model.equations and model.equations[method].tabled:
        rows["points"] = model.equations[method].points(features)
    # Columns that the first format lacked come last, so that the others keep their places.
    order = sorted(
        rows, key=lambda name: name in ("call", "reason", "next", "points", "step", "cost")
    )
    return rows[order], checked.flags


def _in_blocks(model: Model, method: str, features: pd.DataFrame) -> Iterator[Prediction]:
    step = _block_rows(model, method)
    for start in range(0, len(features), step):
        block = features.iloc[start : start + step]
        yield predict_with(method, model.methods[method], block, model.preparation)


def _block_rows(model: Model, method: str) -> int:
    is_equation = model.reader(method) is not None
    width = len(model.methods[method].features if is_equation else model.preparation.centre)
    return int(np.clip(BLOCK_CELLS // (width + 1), 1, BLOCK_ROWS))


def _columns(
    model: Model, method: str, prediction: Prediction, decision: Decision, horizons: Sequence[float]
) -> pd.DataFrame:
    outcome = model.acting(method)
    values = outcome.value_columns(prediction)
    if horizons:
        values |= outcome.curve_columns(prediction, horizons)
    columns = {
        "prediction": values.pop("prediction"),
        "uncertainty": decision.uncertainty,
        "features": _joined(model.preparation.feature_names, prediction.selected),
        "refer": decision.referred,
        **values,
    }
    if METHODS[method].gives_variance:
        columns["variance"] = prediction.uncertainty.astype(float)
    if decision.interval is not None:
        columns["low"], columns["high"] = decision.interval
    if model.origin == "typed" and not outcome.classes:
        columns["uncertainty"] = np.full(len(prediction.value), np.nan)
    for name, calls in outcome.call_columns(prediction.value).items():
        columns[name] = np.where(pd.isna(columns["prediction"]), np.array(None), calls)
    return frame_of(columns)


def _joined(names: Sequence[str], chosen: np.ndarray) -> np.ndarray:
    """`join_features` of each row's chosen names. `chosen` is (rows, names)."""
    escaped = pa.array([join_features([name]) for name in names], pa.large_string())
    ends = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
    lists = pa.LargeListArray.from_arrays(ends, escaped.take(np.nonzero(chosen)[1]))
    return pc.binary_join(lists, pa.scalar("|", pa.large_string())).to_pandas().to_numpy()
