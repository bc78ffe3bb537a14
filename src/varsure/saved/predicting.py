"""Predictions for a new table from a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varsure.core.errors import InputError
from varsure.data.csvfiles import join_features
from varsure.decisions.row_checks import Checked, check_rows
from varsure.decisions.rules import Decision
from varsure.equation.card import total
from varsure.equation.terms import Category
from varsure.equation.typed import check_levels
from varsure.likelihoods import Forecast
from varsure.outcomes.cases import Prediction
from varsure.saved.cautions import add_cautions
from varsure.saved.contents import POINTS, Model, predict_stored, values_read
from varsure.saved.requests import NOTHING, requested
from varsure.tables.mapping import ColumnMap
from varsure.tables.reading.conform import read_features, read_like
from varsure.tables.reading.patients import read_ids, warn_of_ids
from varsure.tables.table_settings import FileSettings

__all__ = ["Predicted", "check_times", "predict_rows", "predict_table", "prediction_of"]

BLOCK_CELLS = 1_000_000
BLOCK_ROWS = 4096
"""A row with a gap is worked out at many nodes, each with all its hazards or classes."""


@dataclass(frozen=True)
class Predicted:
    rows: pd.DataFrame
    notes: list[str]
    warnings: list[str]


def predict_table(
    model: Model,
    path: Path,
    method: str | None = None,
    settings: FileSettings | None = None,
    horizons: Sequence[float] = (),
    mapping: ColumnMap | None = None,
) -> Predicted:
    """One row for each row of the table at `path`, which needs only the method's own columns.

    A survival model adds the risk by each of `horizons`.
    """
    method = model.checked(method)
    check_times(model, method, horizons)
    names = [feature.name for feature in model.needed(method)]
    table = read_like(path, settings or FileSettings(), model.layout, names, mapping)
    features, is_text = read_features(table, names, model.layout)
    if method in model.shorts:
        table.warnings.extend(check_levels(model.shorts[method], features))
    rows, checked = predict_rows(model, method, features, is_text, horizons)
    table.warnings[:0] = model.warnings(method)
    add_cautions(model, method, table, features, checked, rows)
    rows.insert(0, "row", np.arange(len(rows)))
    if model.id is not None:
        warn_of_ids(table, model.id)
    if model.id in table.columns and model.id is not None:
        rows.insert(1, "id" if model.id in rows else model.id, read_ids(table, model.id))
    return Predicted(rows, table.notes, table.warnings)


def check_times(model: Model, method: str, times: Sequence[float]) -> None:
    known = model.shorts[method].only_times if method in model.shorts else None
    if known and (wrong := [time for time in times if time not in known]):
        raise InputError(
            f"--horizon: the typed model has no baseline survival at {wrong[0]:.10g}. It has one "
            f"at {', '.join(f'{time:.10g}' for time in known)}."
        )


def prediction_of(model: Model, method: str, features: pd.DataFrame) -> Prediction:
    """For all rows at once. Where a typed model has a gap, the value is NaN."""
    parts = list(_in_blocks(model, method, features))

    def joined(items: Sequence[Any], *names: str) -> list[np.ndarray]:
        return [np.concatenate([getattr(item, name) for item in items]) for name in names]

    own = [part.distribution for part in parts]
    whole = own[0]
    if whole is not None and len(parts) > 1:
        arrays = [name for name, value in vars(whole).items() if isinstance(value, np.ndarray)]
        whole = replace(cast(Any, whole), **dict(zip(arrays, joined(own, *arrays), strict=True)))
    value, uncertainty, selected = joined(parts, "value", "uncertainty", "selected")
    return Prediction(value, uncertainty, selected, whole)


def predict_rows(
    model: Model,
    method: str,
    features: pd.DataFrame,
    is_text: pd.DataFrame | None = None,
    horizons: Sequence[float] = (),
    skipped: np.ndarray | None = None,
    asks_all: bool = False,
) -> tuple[pd.DataFrame, Checked]:
    """The predictions and decisions for features that have been read.

    `next` never names a cell that is `skipped`, (rows, needed). With `asks_all` it goes on after
    the call is settled.
    """
    stored, rule = model.methods[method], model.rules[method]
    parts, grounds, read, means, values = [], [], [], [], []
    for prediction in _in_blocks(model, method, features):
        decision = rule.decide(prediction)
        parts.append(_columns(model, method, prediction, decision, horizons))
        grounds.append(pd.DataFrame(decision.reasons))
        read.append(values_read(method, stored, prediction))
        own = prediction.distribution
        means.append(own.mean if isinstance(own, Forecast) else prediction.value)
        values.append(prediction.value)
    rows = pd.concat(parts, ignore_index=True)
    needed, is_read = model.needed(method), np.vstack(read)
    if is_text is None:
        is_text = pd.DataFrame(False, features.index, features.columns)
    inputs = model.inputs(method).values()
    any_level = [item.name for item in inputs if isinstance(item, Category) and item.open]
    expected = model.expected(method)
    checked = check_rows(needed, features, is_text, is_read, rule.most_missing, expected, any_level)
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
    step = _block_rows(model, method)
    for at in (lacking[start : start + step] for start in range(0, len(lacking), step)):
        forecast = mean[at], value[at]
        wanted[at] = requested(model, method, features.iloc[at], askable[at], forecast, goes_on[at])
    rows["next"] = np.array([*names, None], dtype=object)[wanted]
    if method == POINTS:
        rows["points"] = total(model.short(method), features)
    # Columns that the first format lacked come last, so that the others keep their places.
    return rows[
        sorted(rows, key=lambda name: name in ("call", "reason", "next", "points"))
    ], checked


def _in_blocks(model: Model, method: str, features: pd.DataFrame) -> Iterator[Prediction]:
    stored, step = model.methods[method], _block_rows(model, method)
    for start in range(0, len(features), step):
        block = features.iloc[start : start + step]
        x = None if stored.reads_table else model.preparation.transform(block)
        yield predict_stored(method, stored, block, x)


def _block_rows(model: Model, method: str) -> int:
    stored = model.methods[method]
    width = len(stored.description["features"] if stored.reads_table else model.preparation.centre)
    return int(np.clip(BLOCK_CELLS // (width + 1), 1, BLOCK_ROWS))


def _columns(
    model: Model,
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
    if method in model.shorts and model.shorts[method].is_typed and not outcome.classes:
        columns["uncertainty"] = np.full(len(prediction.value), np.nan)
    for name, calls in outcome.call_columns(prediction.value).items():
        columns[name] = np.where(pd.isna(columns["prediction"]), np.array(None), calls)
    return pd.DataFrame(columns)


def _joined(names: Sequence[str], chosen: np.ndarray) -> np.ndarray:
    """`join_features` of each row's chosen names. `chosen` is (rows, names)."""
    escaped = pa.array([join_features([name]) for name in names], pa.large_string())
    ends = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
    lists = pa.LargeListArray.from_arrays(ends, escaped.take(np.nonzero(chosen)[1]))
    return pc.binary_join(lists, pa.scalar("|", pa.large_string())).to_pandas().to_numpy()
