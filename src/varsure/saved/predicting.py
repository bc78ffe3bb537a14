"""Predictions for a new table from a saved model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.csvfiles import join_features
from varsure.core.errors import InputError
from varsure.core.names import counted, listed, shown
from varsure.decisions.row_checks import Checked, check_rows
from varsure.decisions.rules import Decision
from varsure.likelihoods import Forecast
from varsure.outcomes.cases import Prediction
from varsure.saved.model import SavedModel, predict_stored, values_read
from varsure.saved.requests import NOTHING, requested
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.conform import read_features, read_like
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import read_ids, warn_of_ids
from varsure.tables.table_settings import FileSettings

__all__ = ["Predicted", "checked_method", "model_warnings", "predict_rows", "predict_table"]

BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Predicted:
    rows: pd.DataFrame
    notes: list[str]
    warnings: list[str]


def predict_table(
    model: SavedModel,
    path: Path,
    method: str | None = None,
    settings: FileSettings | None = None,
    horizons: Sequence[float] = (),
) -> Predicted:
    """One row for each row of the table at `path`, which needs only the method's own columns.

    A survival model adds the risk by each of `horizons`.
    """
    method = checked_method(model, method or model.default_method)
    needed = model.needed(method)
    table = read_like(path, settings or FileSettings(), model.layout, [f.name for f in needed])
    features, is_text = read_features(table, [f.name for f in needed], model.layout)
    rows, checked = predict_rows(model, method, features, is_text, horizons)
    table.warnings[:0] = model_warnings(model, method)
    _warn(table, needed, checked)
    rows.insert(0, "row", np.arange(len(rows)))
    if model.id is not None:
        warn_of_ids(table, model.id)
    if model.id in table.columns and model.id is not None:
        rows.insert(1, "id" if model.id in rows else model.id, read_ids(table, model.id))
    return Predicted(rows, table.notes, table.warnings)


def checked_method(model: SavedModel, method: str) -> str:
    if method not in model.methods:
        raise InputError(
            f"--method: this model has no {shown(method)}. It has {listed(model.methods)}."
        )
    return method


def model_warnings(model: SavedModel, method: str) -> list[str]:
    """What must be said each time that the model is used."""
    if model.rules[method].rejected:
        return ["The study rejected this model. Do not act on its predictions."]
    return []


def predict_rows(
    model: SavedModel,
    method: str,
    features: pd.DataFrame,
    is_text: pd.DataFrame,
    horizons: Sequence[float] = (),
    skipped: np.ndarray | None = None,
    asks_all: bool = False,
) -> tuple[pd.DataFrame, Checked]:
    """The predictions and decisions for features that have been read.

    `next` never names a cell that is `skipped`, (rows, needed). With `asks_all` it goes on after
    the call is settled.
    """
    stored, rule = model.methods[method], model.rules[method]
    width = len(features.columns) + 1 if stored.reads_table else len(model.preparation.centre)
    step, parts, grounds, read, means, values = max(BLOCK_CELLS // width, 1), [], [], [], [], []
    for start in range(0, len(features), step):
        block = features.iloc[start : start + step]
        x = None if stored.reads_table else model.preparation.transform(block)
        prediction = predict_stored(method, stored, block, x)
        decision = rule.decide(prediction)
        parts.append(_columns(model, method, prediction, decision, horizons))
        grounds.append(pd.DataFrame(decision.reasons))
        read.append(values_read(method, stored, prediction))
        own = prediction.distribution
        means.append(own.mean if isinstance(own, Forecast) else prediction.value)
        values.append(prediction.value)
    rows = pd.concat(parts, ignore_index=True)
    needed, is_read = model.needed(method), np.vstack(read)
    checked = check_rows(needed, features, is_text, is_read, rule.most_missing)
    doubtful = pd.DataFrame(checked.reasons, rows.index)
    reasons = pd.concat([doubtful, pd.concat(grounds, ignore_index=True)], axis=1)
    rows["refer"] = reasons.to_numpy(dtype=bool).any(axis=1)
    for name, raised in {
        "flags": pd.DataFrame(checked.flags, rows.index),
        "reason": reasons,
    }.items():
        texts = _joined(list(raised), raised.to_numpy(dtype=bool))
        rows[name] = np.where(texts == "", np.array(None), texts)

    names = [feature.name for feature in needed]
    absent = features[names].isna().to_numpy(dtype=bool)
    askable = absent if skipped is None else absent & ~skipped
    # Stopping must not be what refers a patient, as long as further values could still help.
    is_unsure = rows["refer"].to_numpy() & ~doubtful.to_numpy(dtype=bool).any(axis=1)
    goes_on = is_unsure & (not rule.refers_everyone) | absent.all(axis=1) | asks_all
    mean, value, wanted = np.concatenate(means), np.concatenate(values), np.full(len(rows), NOTHING)
    lacking = np.flatnonzero((askable & is_read).any(axis=1))
    for at in (lacking[start : start + step] for start in range(0, len(lacking), step)):
        forecast = mean[at], value[at]
        wanted[at] = requested(model, method, features.iloc[at], askable[at], forecast, goes_on[at])
    rows["next"] = np.array([*names, None], dtype=object)[wanted]
    # Columns that the first format lacked come last, so that the others keep their places.
    return rows[sorted(rows, key=lambda name: name in ("call", "reason", "next"))], checked


def _columns(
    model: SavedModel,
    method: str,
    prediction: Prediction,
    decision: Decision,
    horizons: Sequence[float],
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
    if decision.interval is not None:
        columns["low"], columns["high"] = decision.interval
    return pd.DataFrame(columns | outcome.call_columns(prediction.value))


def _warn(table: Table, needed: Sequence[PreparedFeature], checked: Checked) -> None:
    for feature in needed:
        name, span = feature.name, f"the training range of {feature.low:g} to {feature.high:g}"
        oddities = {
            "far out": f"clearly outside {span}",
            "unseen category": "of a category unseen in training, which counts as missing",
        }
        if name in checked.shifted:
            table.warnings.append(
                f"Most values of {shown(name)} lie outside {span}. Check its units: until they "
                "match the training table's, every row that uses it is referred."
            )
            continue
        for flag, why in oddities.items():
            if (odd := checked.flags.get(f"{name}: {flag}")) is not None:
                first = int(odd.argmax())
                table.warnings.append(
                    f"{shown(name)} has {counted(int(odd.sum()), 'value')} {why}, such as "
                    f"{shown(table.cell(name, first), 40)} ({table.place(first)}). Such rows are "
                    "referred."
                )
    if gaps := [f.name for f in needed if f"{f.name}: missing" in checked.flags]:
        table.warnings.append(
            f"Cells are missing in {listed(gaps)}. The column 'flags' shows where."
        )


def _joined(names: Sequence[str], chosen: np.ndarray) -> np.ndarray:
    """`join_features` of each row's chosen names. `chosen` is (rows, names)."""
    escaped = pa.array([join_features([name]) for name in names], pa.large_string())
    ends = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
    lists = pa.LargeListArray.from_arrays(ends, escaped.take(np.nonzero(chosen)[1]))
    return pc.binary_join(lists, pa.scalar("|", pa.large_string())).to_pandas().to_numpy()
