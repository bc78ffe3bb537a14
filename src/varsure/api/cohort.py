"""`varsure.validate` and `varsure.update`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.base_settings import checked
from varsure.core.errors import InputError
from varsure.core.findings import Finding, as_arguments, warn
from varsure.core.frames import text_columns
from varsure.core.names import listed, unused_name
from varsure.estimators.frames import follow_up
from varsure.estimators.loaded import LoadedModel
from varsure.evaluation.tested import INTERVAL
from varsure.saved.contents import Model
from varsure.services import update as updating
from varsure.services import validate as validating
from varsure.services.listener import Listener
from varsure.services.requests import Update, Validate
from varsure.tables.layout import Timing

__all__ = ["update", "validate"]

_ARGUMENTS = {"target": "y", "time": "time", "weight": "sample_weight", "group": "groups"}
"""By the setting that names the same column."""


@as_arguments()
def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score a model as it is, as `varsure validate` does.

    Parameters
    ----------
    model
        From `varsure.load` or `varsure.update`, a fitted `Shortlist…`, `Points…` or `Pathway…`, or
        a path. None, with `risk=`, for a column of predictions. All columns then go by their names.
    X
        The new patients: a DataFrame, or the path of a table.
    y
        Their outcomes as the estimators take them, or the name of that column of `X`. By default
        the column that the model was developed on.
    sample_weight, groups
        Each row's sampling weight and its patient, or the names of those columns.
    **settings
        The command's other flags with `_` for `-`, such as `threshold=0.2`, `trust_units=True` or
        `scale={"bili": 0.0585}`. With `out`, the command's folder is written too.

    Returns
    -------
    `metric`, `value`, and the 95% interval's `low` and `high`.
    """
    if model is None:
        named = {"target": y, "weight": sample_weight, "group": groups}
        given = {key: name for key, name in named.items() if name is not None}
        request = checked(Validate, {"table": X, "out": None} | given | settings)
    else:
        request = checked(Validate, _given(model, X, y, sample_weight, groups, settings))
    validation = validating.run(request, Listener())
    summary = validation.tables("summary")["summary"]
    scores = summary.loc[summary["method"] == validation.method, ["metric", *INTERVAL]]
    return scores.astype({"metric": object})  # reticulate cannot convert pandas 3's text.


@as_arguments()
def update(
    model: Any,
    X: Any,
    y: Any = None,
    change: str = "auto",
    *,
    add: Sequence[str] = (),
    sample_weight: Any = None,
    groups: Any = None,
    **settings: Any,
) -> LoadedModel:
    """A new model, moved towards these patients as `varsure update` does. The old one is unchanged.

    Parameters
    ----------
    model, X, y, sample_weight, groups, **settings
        As in `varsure.validate`.
    change
        `auto` moves only as far as the rows justify. `intercept`, `slope` (with the intercept) and
        `coefficients` are refitted by maximum likelihood.
    add
        Markers: further columns of `X`, or terms such as `"ln(copper)"`. With `out`, the folder has
        the verdict on each.
    """
    given = _given(model, X, y, sample_weight, groups, settings) | {"change": change, "add": add}
    return LoadedModel(updating.run(checked(Update, given), Listener()).saved)


def _given(
    model: Any, X: Any, y: Any, weights: Any, groups: Any, settings: dict[str, Any]
) -> dict[str, Any]:
    """The request. Whatever came as values joins the table, as a column that a setting names."""
    loaded = LoadedModel.of(model)
    saved, table = loaded.saved, loaded.table(X)
    given: dict[str, Any] = {
        "model": saved,
        "method": loaded.asked,
        "out": None,
    } | loaded.settings.model_dump(exclude_unset=True)
    values = {"target": y, "weight": weights, "group": groups}
    usual = {"target": saved.layout.target, "time": saved.outcome.time, **saved.layout.sampling}
    if saved.outcome.is_censored and not isinstance(y, str | None):
        timing = saved.layout.timing or Timing(time=str(saved.outcome.time))
        values["time"], values["target"] = _as_follow_up(y, saved, timing)
        usual["time"] = timing.time
        # The times are ready, so no dates must be taken from them.
        table = _frame(table).drop(columns=[timing.start, timing.last_seen], errors="ignore")
    for key, column in values.items():
        if column is None:
            continue
        if key in settings:
            raise InputError(f"{key}= and {_ARGUMENTS[key]} say the same. Give one.")
        if not isinstance(column, str):
            table, cells = _frame(table), pd.DataFrame(column)
            if (
                hasattr(column, "iloc")
                and not cells.index.equals(table.index)
                and set(cells.index) == set(table.index)
            ):
                said = f"{_ARGUMENTS[key]} has X's index in another order, and goes by position."
                warn([Finding("other_order", None, said)])
            if cells.shape != (len(table), 1):
                raise InputError(
                    f"X has {len(table):,} rows, and {_ARGUMENTS[key]} has shape {cells.shape}."
                )
            name = cells.columns[0] if isinstance(cells.columns[0], str) else _ARGUMENTS[key]
            taken = [
                *loaded.features_,
                *(given[k] for k in values if k in given),
                *(n for k, n in usual.items() if n and k != key),
            ]
            column = unused_name(usual.get(key) or name, taken)
            table = table.assign(**{column: cells.iloc[:, 0].array})
        given[key] = column
    return given | settings | {"table": table}


def _frame(table: Any) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError("X is a file, so give y, sample_weight and groups as its columns' names.")
    return table


def _as_follow_up(y: Any, saved: Model, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
    """An event is the model's own label or number for a cause. Otherwise 1 is the predicted one."""
    if isinstance(y, pd.DataFrame) and "time" in y and "event" in text_columns(y):
        return y["time"].to_numpy(), y["event"].to_numpy()
    (time, event), outcome = follow_up(y), saved.outcome
    censored = next(iter(timing.censored), outcome.classes[0])
    if set(map(str, np.unique(event))) <= {"0", *outcome.names}:
        return time, np.where(event, event.astype(str), censored)
    if event.max() > 1:
        labels = listed([censored, *outcome.names])
        raise InputError(f"y has the event {event.max()}. Give the model's labels: {labels}.")
    return time, np.where(event, str(outcome.positive), censored)
