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
from varsure.decisions.referral import Decision, decide
from varsure.decisions.row_checks import Checked, check_rows
from varsure.outcomes.cases import Prediction
from varsure.saved.model import SavedModel, predict_stored, values_read
from varsure.tables.preparation import PreparedFeature
from varsure.tables.reading.conform import read_features, read_like
from varsure.tables.reading.grid import Table
from varsure.tables.reading.patients import read_ids, warn_of_ids
from varsure.tables.table_settings import FileSettings

__all__ = ["Predicted", "predict_rows", "predict_table"]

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
    needed = model.needed(method)
    table = read_like(path, settings or FileSettings(), model.layout, [f.name for f in needed])
    features, is_text = read_features(table, [f.name for f in needed], model.layout)
    rows, checked = predict_rows(model, method, features, is_text)
    _warn(table, needed, checked)
    rows.insert(0, "row", np.arange(len(rows)))
    if model.id is not None:
        warn_of_ids(table, model.id)
    if model.id in table.columns and model.id is not None:
        rows.insert(1, "id" if model.id in rows else model.id, read_ids(table, model.id))
    return Predicted(rows, table.notes, table.warnings)


def predict_rows(
    model: SavedModel, method: str, features: pd.DataFrame, is_text: pd.DataFrame
) -> tuple[pd.DataFrame, Checked]:
    """The predictions and decisions for features that have been read."""
    stored, rule = model.methods[method], model.referral[method]
    width = len(features.columns) + 1 if stored.reads_table else len(model.preparation.centre)
    step, parts, grounds, read = max(BLOCK_CELLS // width, 1), [], [], []
    for start in range(0, len(features), step):
        block = features.iloc[start : start + step]
        x = None if stored.reads_table else model.preparation.transform(block)
        prediction = predict_stored(method, stored, block, x)
        decision = decide(rule, model.acting(method), prediction)
        parts.append(_columns(model, method, prediction, decision))
        grounds.append(pd.DataFrame(decision.reasons))
        read.append(values_read(method, stored, prediction))
    rows = pd.concat(parts, ignore_index=True)
    checked = check_rows(
        model.needed(method), features, is_text, np.vstack(read), rule.get("most_missing")
    )
    reasons = pd.concat(
        [pd.DataFrame(checked.reasons, rows.index), pd.concat(grounds, ignore_index=True)], axis=1
    )
    rows["refer"] = reasons.to_numpy(dtype=bool).any(axis=1)
    for name, raised in {
        "flags": pd.DataFrame(checked.flags, rows.index),
        "reason": reasons,
    }.items():
        texts = _joined(list(raised), raised.to_numpy(dtype=bool))
        rows[name] = np.where(texts == "", np.array(None), texts)
    # Columns that the first format lacked come last, so that the others keep their places.
    return rows[sorted(rows, key=lambda name: name in ("call", "reason"))], checked


def _columns(
    model: SavedModel, method: str, prediction: Prediction, decision: Decision
) -> pd.DataFrame:
    outcome = model.acting(method)
    values = outcome.value_columns(prediction)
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
