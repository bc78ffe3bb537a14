"""What was understood of a table: as JSON, and in words."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.names import listed, shown
from varsure.tables.dataset import Dataset
from varsure.tables.reading.conform import Layout

__all__ = ["describe", "layout_summary", "with_reading"]


def with_reading(dataset: Dataset, source: str, sha256: str, **found: Any) -> Dataset:
    """`dataset` with its `reading` filled in. The counts leave out an external test table."""
    own = np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external
    features = dataset.features if own.all() else dataset.features[own]
    columns = {name: _column_summary(column) for name, column in features.items()}
    classes = dataset.outcome.classes
    reading = {
        "source": source,
        "sha256": sha256,
        "rows": len(features),
        "features": list(columns),
        "target": dataset.target,
        "task": dataset.outcome.task,
        "classes": {
            c: int((dataset.outcome.codes(dataset.y)[own] == i).sum())
            for i, c in enumerate(classes)
        },
        "positive": dataset.outcome.positive,
        "missing_cells": sum(column["missing"] for column in columns.values()),
        "ignored": {},
        "columns": columns,
        "patients": len(np.unique(dataset.patients[own])),
        "rows_without_target": [],
        "id": None,
        "group": None,
        **dict.fromkeys(("time", "weight", "compare", "follow_up_warning")),
        **dataset.outcome.facts,
        "test": None,
        "layout": None,
        "notes": [],
        "warnings": [],
    }
    return replace(dataset, reading=reading | found)


def layout_summary(layout: Layout) -> dict[str, Any]:
    """The layout as JSON, with three digests of its readings."""
    readings = layout.readings.items()
    return layout.to_json() | {
        "missing": {name: list(reading.missing) for name, reading in readings if reading.missing},
        "units": {name: reading.unit for name, reading in readings if reading.unit},
        "exact": [name for name, reading in readings if reading.exact],
    }


def describe(dataset: Dataset) -> str:
    """What `inspect` prints. Warnings are left to the caller, for they go to another stream."""
    reading = dataset.reading
    lines = [
        f"{reading['source']}: {reading['rows']:,} rows, {len(reading['features']):,} features, "
        f"{reading['missing_cells']:,} missing cells",
        *(f"  {note}" for note in reading["notes"]),
        f"Target: {shown(reading['target'])} ({reading['task']})",
    ]
    for label, count in reading["classes"].items():
        mark = ", the positive class" if label == reading["positive"] else ""
        mark = ", censored" if label == reading.get("censored") else mark
        lines.append(f"  {shown(label)}: {count:,} rows{mark}")
    if unlabelled := reading["rows_without_target"]:
        lines.append(f"Rows left out for want of a target (from 0): {listed(unlabelled, 20)}")
    if reading["group"] is not None:
        lines.append(f"Splits keep together {reading['patients']:,} patients")
        lines[-1] += f", from {shown(reading['group'])}"
    if test := reading["test"]:
        lines.append(
            f"Test table: {test['source']}, {test['rows']:,} rows, "
            f"numbered from {test['first_row']:,} in the results"
        )
    width = min(max(len(shown(name)) for name in [*reading["columns"], *reading["ignored"]]), 40)
    lines.append("Features:")
    for name, column in reading["columns"].items():
        lines.append(f"  {shown(name):{width}}  {_column_words(column)}")
    if reading["ignored"]:
        lines.append("Ignored:")
        lines += [f"  {shown(name):{width}}  {why}" for name, why in reading["ignored"].items()]
    return "\n".join(lines)


def _column_summary(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        levels = column.dtype.categories.to_numpy()[np.unique(codes[codes >= 0])].tolist()
        return {"type": "category", "missing": int((codes < 0).sum()), "levels": levels}
    values = column.to_numpy(dtype=float)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return {"type": "number", "missing": int(np.isnan(values).sum()), "low": low, "high": high}


def _column_words(column: dict[str, Any]) -> str:
    gaps = f"; {column['missing']:,} missing" if column["missing"] else ""
    if column["type"] == "category":
        return f"category: {listed(column['levels'])}{gaps}"
    return f"number from {column['low']:.8g} to {column['high']:.8g}{gaps}"
