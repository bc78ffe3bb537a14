"""What was understood of a table: as JSON, and in words."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from varsure.core.codebook import Codebook
from varsure.core.findings import Finding
from varsure.core.names import listed, shown
from varsure.tables.dataset import Dataset

__all__ = ["Inspection"]

_ROLES = {"censored": ", censored", "event": ", the event", "competing": ", a competing event"}
_AS_READ = {"ignored", "rows_without_target", "roles", "notes", "flow"}
_NAMED = (
    "id",
    "group",
    "time",
    "start",
    "last_seen",
    "weight",
    "compare",
    "site",
    "visit",
    "entry",
    "landmark",
    "one_row",
)


@dataclass(frozen=True, repr=False)
class Inspection:
    """How a table is read. It prints as `varsure inspect` does, and leaves out a test table."""

    dataset: Dataset

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.dataset.reading.findings

    def to_json(self) -> dict[str, Any]:
        """What `varsure inspect --json` prints."""
        dataset, outcome = self.dataset.development, self.dataset.outcome
        reading, layout, codes = dataset.reading, dataset.layout, outcome.codes(dataset.y)
        columns = {name: _column_summary(column) for name, column in dataset.features.items()}
        sites = {} if dataset.sites is None else dataset.sites.value_counts(sort=False)
        readings = layout.readings.items()
        summary = {
            **reading.files,
            "rows": len(dataset.y),
            "patients": len(np.unique(dataset.patients)),
            "features": list(columns),
            "target": dataset.target,
            "task": outcome.task,
            "classes": {label: int((codes == i).sum()) for i, label in enumerate(outcome.classes)},
            "positive": outcome.positive,
            "missing_cells": sum(column["missing"] for column in columns.values()),
            "columns": columns,
            **{name: getattr(reading.settings, name) for name in _NAMED},
            "sites": {site: rows for site, rows in sites.items() if rows},
            **reading.model_dump(mode="json", include=_AS_READ),
            "layout": {
                **layout.to_json(),
                "missing": {name: list(each.missing) for name, each in readings if each.missing},
                "units": {name: each.unit for name, each in readings if each.unit},
                "exact": [name for name, each in readings if each.exact],
            },
            "follow_up_warning": reading.said("ignored_follow_up") or None,
            "warnings": list(map(str, self.findings)),
            "findings": [asdict(each) | {"setting": each.setting} for each in self.findings],
        }
        if outcome.is_censored:
            summary |= {"censored": outcome.classes[0], "horizons": list(outcome.horizons)}
        return summary

    def __repr__(self) -> str:
        summary, reading = self.to_json(), self.dataset.reading
        book, target, roles = self.dataset.codebook, self.dataset.target, reading.roles
        lines = [
            f"{reading.source}: {summary['rows']:,} rows, {len(summary['features']):,} features, "
            f"{summary['missing_cells']:,} missing cells",
            *(f"  {note}" for note in reading.notes),
            f"Target: {shown(target)} ({summary['task']}){_codebook_words(book, target, False)}",
        ]
        counts = {label: role["rows"] for label, role in roles.items()} or summary["classes"]
        for label, count in counts.items():
            mark = ", the positive class" if label == summary["positive"] else ""
            mark = _ROLES[roles[label]["role"]] if roles else mark
            name = f" ({level})" if (level := book.level(target, label)) != label else ""
            lines.append(f"  {shown(label)}{name}: {count:,} rows{mark}")
        if sites := summary["sites"]:
            sizes = [f"{shown(site)} {rows:,}" for site, rows in sites.items()]
            named = ", ".join(sizes if len(sizes) <= 20 else [*sizes[:20], "..."])
            lines.append(f"{len(sites):,} sites in {shown(summary['site'])}, with rows: {named}")
        if reading.codebook:
            known = sum(name in book.entries for name in summary["features"])
            lines.append(f"Codebook: {reading.codebook.source} describes {known:,} of the features")
        if unlabelled := reading.rows_without_target:
            lines.append(f"Rows left out for want of a target (from 0): {listed(unlabelled, 20)}")
        if moment := self.dataset.layout.shape.moment:
            lines.append(f"Predictions are made at {moment}, and horizons count from then")
        if (group := reading.settings.group) and summary["patients"] < summary["rows"]:
            patients = f"{summary['patients']:,} patients"
            lines.append(f"Splits keep together {patients}, from {shown(group)}")
        if test := reading.test:
            numbers = f"numbered from {test.first_row:,} in the results"
            lines.append(f"Test table: {test.source}, {test.rows:,} rows, {numbers}")
        width = min(max(len(shown(name)) for name in [*summary["columns"], *reading.ignored]), 40)
        lines.append("Features:")
        for name, column in summary["columns"].items():
            words = _column_words(column) + _codebook_words(book, name)
            lines.append(f"  {shown(name):{width}}  {words}")
        if reading.ignored:
            lines.append("Ignored:")
            lines += [f"  {shown(name):{width}}  {why}" for name, why in reading.ignored.items()]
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
    said = [] if book.titled(name) == name else [shown(book.titled(name))]
    if levels and book.levels(name):
        said.append(listed((f"{code} = {level}" for code, level in book.levels(name).items()), 8))
    limits = zip(("from", "up to"), book.limits(name), strict=True)
    if ends := [f"{word} {end:g}" for word, end in limits if np.isfinite(end)]:
        said.append(" ".join(["allowed", *ends]))
    return "".join(f"; {part}" for part in said)


def _column_words(column: dict[str, Any]) -> str:
    missing = f"; {column['missing']:,} missing" if column["missing"] else ""
    if column["type"] == "category":
        return f"category: {listed(column['levels'])}{missing}"
    return f"number from {column['low']:.8g} to {column['high']:.8g}{missing}"
