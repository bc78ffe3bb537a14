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
from varsure.decisions.referral import interval, refer
from varsure.methods.registry import METHODS
from varsure.outcomes.cases import Prediction
from varsure.saved.model import SavedModel, predict_stored
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.conform import read_features, read_like
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import read_ids, warn_of_ids
from varsure.tables.table_settings import FileSettings

__all__ = ["Predicted", "predict_table"]

FAR_OUT = 2.0
"""How many training standard deviations beyond the training range a value is flagged."""
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Predicted:
    rows: pd.DataFrame
    notes: list[str]
    warnings: list[str]


def predict_table(
    model: SavedModel, path: Path, method: str | None = None, settings: FileSettings | None = None
) -> Predicted:
    """One row for each row of the table at `path`, which needs only the method's own columns."""
    method = method or model.default_method
    if method not in model.methods:
        raise InputError(
            f"--method: this model has no {shown(method)}. It has {listed(model.methods)}."
        )
    stored = model.methods[method]
    used = [model.preparation.features[i] for i in stored.description["features"]]
    table = read_like(path, settings or FileSettings(), model.layout, [f.name for f in used])
    features, is_text = read_features(table, [f.name for f in used], model.layout)

    step = max(BLOCK_CELLS // len(model.preparation.centre), 1)
    blocks = [
        predict_stored(
            method, stored, model.preparation.transform(features.iloc[start : start + step])
        )
        for start in range(0, len(table), step)
    ]
    rows = pd.concat([_rows(model, method, block) for block in blocks], ignore_index=True)
    # Asking in turn never reads what it did not request, so the other cells may be blank.
    read = np.vstack([block.selected for block in blocks]) | (METHODS[method].picks != "in_turn")
    is_read = pd.DataFrame(read, columns=model.preparation.feature_names)
    flags = _flags(table, used, features, is_text, is_read)
    rows["flags"] = pd.Series(_joined(list(flags), flags.to_numpy(dtype=bool))).replace("", None)
    rows.insert(0, "row", np.arange(len(rows)))
    if model.id is not None:
        warn_of_ids(table, model.id)
    if model.id in table.columns and model.id is not None:
        rows.insert(1, "id" if model.id in rows else model.id, read_ids(table, model.id))
    return Predicted(rows, table.notes, table.warnings)


def _rows(model: SavedModel, method: str, prediction: Prediction) -> pd.DataFrame:
    value, uncertainty = prediction.value.astype(float), prediction.uncertainty.astype(float)
    rule = model.referral[method]
    values = model.outcome.value_columns(value)
    columns = {
        "prediction": values.pop("prediction"),
        "uncertainty": uncertainty,
        "features": _joined(model.preparation.feature_names, prediction.selected),
        "refer": refer(rule, uncertainty),
    }
    if "interval_scale" in rule:
        columns["low"], columns["high"] = interval(rule, value, uncertainty)
    return pd.DataFrame(columns | values)


def _flags(
    table: Table,
    used: Sequence[PreparedFeature],
    features: pd.DataFrame,
    is_text: pd.DataFrame,
    is_read: pd.DataFrame,
) -> pd.DataFrame:
    """A column of truth values for each flag that some row raises. The table warns of each."""
    flags: dict[str, np.ndarray] = {}
    for feature in used:
        name, column = feature.name, features[feature.name]
        absent = column.isna().to_numpy()
        if feature.levels is None:
            text, margin = is_text[name].to_numpy(), FAR_OUT * feature.scale[0]
            odd = ((column < feature.low - margin) | (column > feature.high + margin)).to_numpy()
            raised = {"far out": odd, "not a number": text, "missing": absent & ~text}
            why = f"far outside the training range of {feature.low:g} to {feature.high:g}"
        else:
            odd = ~column.isin(feature.levels).to_numpy() & ~absent
            raised = {"unseen category": odd, "missing": absent}
            why = "of a category unseen in training, which counts as missing"
        read = is_read[name].to_numpy()
        odd, raised = odd & read, {flag: rows & read for flag, rows in raised.items()}
        flags |= {f"{name}: {flag}": rows for flag, rows in raised.items() if rows.any()}
        if odd.any():
            first = int(odd.argmax())
            table.warnings.append(
                f"{shown(name)} has {counted(int(odd.sum()), 'value')} {why}, such as "
                f"{shown(table.cell(name, first), 40)} ({table.place(first)}). See the column "
                "'flags': referral's promise does not cover such rows."
            )
    if gaps := [feature.name for feature in used if f"{feature.name}: missing" in flags]:
        table.warnings.append(f"Missing cells in {listed(gaps)} are filled in as in training.")
    return pd.DataFrame(flags, index=features.index)


def _joined(names: Sequence[str], chosen: np.ndarray) -> np.ndarray:
    """`join_features` of each row's chosen names. `chosen` is (rows, names)."""
    escaped = pa.array([join_features([name]) for name in names], pa.large_string())
    ends = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
    lists = pa.LargeListArray.from_arrays(ends, escaped.take(np.nonzero(chosen)[1]))
    return pc.binary_join(lists, pa.scalar("|", pa.large_string())).to_pandas().to_numpy()
