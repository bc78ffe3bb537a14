"""What was understood of a table: as JSON, and in words."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.core.names import listed, shown
from varsure.tables.dataset import Dataset
from varsure.tables.reading.conform import Layout

__all__ = ["describe", "layout_summary", "with_reading"]

_ROLES = {"censored": ", censored", "event": ", the event", "competing": ", a competing event"}


def with_reading(dataset: Dataset, source: str, sha256: str, **found: Any) -> Dataset:
    """`dataset` with its `reading` filled in. The counts leave out an external test table."""
    own = np.ones(len(dataset.y), bool) if dataset.external is None else ~dataset.external
    features = dataset.features if own.all() else dataset.features[own]
    columns = {name: _column_summary(column) for name, column in features.items()}
    classes, sites = dataset.outcome.classes, dataset.sites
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
        **dict.fromkeys(("start", "last_seen", "site", "codebook")),
        "sites": {}
        if sites is None
        else {s: n for s, n in sites[own].value_counts(sort=False).items() if n},
        "roles": {},
        **(
            {"censored": classes[0], "horizons": list(dataset.outcome.horizons)}
            if dataset.outcome.is_censored
            else {}
        ),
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
    book, target = dataset.codebook, reading["target"]
    lines[-1] += _codebook_words(book, target, levels=False)
    counts = {label: own["rows"] for label, own in reading["roles"].items()} or reading["classes"]
    for label, count in counts.items():
        mark = ", the positive class" if label == reading["positive"] else ""
        mark = _ROLES[reading["roles"][label]["role"]] if reading["roles"] else mark
        name = f" ({own})" if (own := book.level(target, label)) != label else ""
        lines.append(f"  {shown(label)}{name}: {count:,} rows{mark}")
    if sites := reading["sites"]:
        sizes = ", ".join(f"{shown(site)} {rows:,}" for site, rows in list(sites.items())[:20])
        more = ", ..." * (len(sites) > 20)
        lines.append(f"{len(sites):,} sites in {shown(reading['site'])}, with rows: {sizes}{more}")
    if reading["codebook"]:
        known = sum(name in book.entries for name in reading["features"])
        lines.append(
            f"Codebook: {reading['codebook']['source']} describes {known:,} of the features"
        )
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
        lines.append(
            f"  {shown(name):{width}}  {_column_words(column)}{_codebook_words(book, name)}"
        )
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


def _codebook_words(book: Codebook, name: str, levels: bool = True) -> str:
    said = [shown(book.titled(name))] * (book.titled(name) != name)
    if levels and book.levels(name):
        said.append(listed((f"{code} = {level}" for code, level in book.levels(name).items()), 8))
    if np.isfinite(ends := book.limits(name)).any():
        said.append(
            "allowed"
            + "".join(
                f" {w} {x:g}"
                for w, x in zip(("from", "up to"), ends, strict=True)
                if np.isfinite(x)
            )
        )
    return "".join(f"; {part}" for part in said)


def _column_words(column: dict[str, Any]) -> str:
    gaps = f"; {column['missing']:,} missing" if column["missing"] else ""
    if column["type"] == "category":
        return f"category: {listed(column['levels'])}{gaps}"
    return f"number from {column['low']:.8g} to {column['high']:.8g}{gaps}"
