"""What a file or its codebook declares of its columns, held against what the model knows."""

import math
import re
from dataclasses import replace

import numpy as np

from varsure.core.findings import Finding, option
from varsure.core.names import listed, shown
from varsure.tables.reading.dates import holds_dates
from varsure.tables.reading.grid import Table
from varsure.tables.reading.lab_values import common_unit, unit_key
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.reading.value_labels import recoded
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["as_declared"]

_SAMPLE_ROWS = 200
_PREFIXES = {"k": 1e3, "": 1.0, "d": 0.1, "c": 0.01, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
_METRIC = re.compile(rf"([{''.join(_PREFIXES)}]?)(g|mol|eq|l|m|i?u|pa)")
_DAYS = {
    "min|minute": 1 / 1440,
    "h|hr|hour": 1 / 24,
    "d|day": 1.0,
    "wk?|week": 7.0,
    "mo|mth|month": 365.25 / 12,
    "y|yr|year": 365.25,
}
_TEMPERATURES = {"c": "°C", "celsius": "°C", "f": "°F", "fahrenheit": "°F"}
_SYNONYMS = {
    "celsius": "c",
    "degc": "c",
    "bpm": "/min",
    "beats/min": "/min",
    "breaths/min": "/min",
    "1/min": "/min",
    "percent": "%",
}


def as_declared(table: Table, settings: CohortSettings, schema: Schema, use: Use) -> Table:
    """The table with its codes matched to the model's by their labels. Another unit stops it."""
    layout, outcome = schema.layout, schema.outcome
    columns = {name: name for name in schema.names if name not in settings.absent}
    if settings.target and layout.target:
        columns[settings.target] = layout.target
    if settings.time and outcome and outcome.time:
        columns[settings.time] = outcome.time
    for column, name in columns.items():
        source = settings.map.get(column, column)
        source = source if source in table.codebook.entries else column
        if (ours := layout.codebook.declared_unit(name)) and column not in settings.scale:
            written = _unit_in_cells(table, column, settings)
            theirs = table.codebook.declared_unit(source) or written or ours
            table.findings.extend(_other_unit(column, theirs, ours, can_scale=use != Use.TEST))
            if written and column != settings.time:
                # With a factor, a column is read in the unit that its cells have.
                table = replace(table, scales=table.scales | {column: 1})
        is_told = column == settings.target and (settings.positive or settings.censored)
        if (reading := layout.readings.get(name)) and column not in settings.recode and not is_told:
            known = reading.labels or layout.codebook.levels(name)
            known = known or {
                level: level for level in reading.levels or () if not level.isdecimal()
            }
            table = _by_label(
                table, column, table.labels.get(column) or table.codebook.levels(source), known
            )
    return table


def _unit_in_cells(table: Table, name: str, settings: CohortSettings) -> str | None:
    if name == settings.time and (settings.start or holds_dates(table.columns[name])):
        return "days"
    top = table.take(np.arange(min(len(table), _SAMPLE_ROWS))).quiet()
    return common_unit(parse_numbers(top, name, ()))


def _by_label(table: Table, name: str, theirs: dict[str, str], ours: dict[str, str]) -> Table:
    """Both give each code's label."""
    code_of = {value_key(label): code for code, label in ours.items()}
    new = {value_key(code): code_of.get(value_key(label), label) for code, label in theirs.items()}
    if not ours or all(value_key(code) == key for key, code in new.items()):
        return table
    pairs = listed(f"{code} = {label}" for code, label in theirs.items())
    if all(
        value_key(label) not in code_of or value_key(new[value_key(code)]) == value_key(code)
        for code, label in theirs.items()
    ):
        # No label that the model knows has another code, so the others may be translations.
        known = listed(f"{code} = {label}" for code, label in ours.items())
        if new.keys() & set(map(value_key, ours)):
            message = (
                f"{shown(name)} has the labels {pairs}, and the model {known}. It is read by its "
                f"codes. If they mean other things, add {option('recode')}."
            )
            table.warn("other_labels", name, message)
        return table
    table.notes.append(f"{shown(name)} is matched with the model by its labels: {pairs}.")
    column = recoded(table.columns[name], lambda cell: new.get(value_key(cell), cell))
    codebook = table.codebook.only(other for other in table.codebook.entries if other != name)
    return replace(
        table,
        columns=table.columns | {name: column},
        labels=table.labels | {name: {}},
        codebook=codebook,
    )


def _other_unit(name: str, theirs: str, ours: str, can_scale: bool) -> list[Finding]:
    (kind, size), (our_kind, our_size) = _measure(theirs), _measure(ours)
    if kind == our_kind and math.isclose(size, our_size):
        return []
    fix, factor = "Convert it", float(f"{size / our_size:.6g}") if kind == our_kind else "FACTOR"
    is_heat = {_TEMPERATURES.get(unit_key(unit)) for unit in (theirs, ours)} == {"°C", "°F"}
    if can_scale and not is_heat:
        scaled, same = (option("scale", {name: each}) for each in (factor, 1))
        fix = f"Add {scaled}, or if they are one unit, {same}"
    message = f"{shown(name)} is in {shown(theirs)}, and the model takes {shown(ours)}. {fix}."
    return [Finding("other_unit", name, message, "stop")]


def _measure(unit: str) -> tuple[tuple[str, ...], float]:
    """What it measures and its size, so that µg/mL equals mg/L."""
    key, kinds, size = unit_key(unit).replace(" ", ""), [], 1.0
    for place, part in enumerate(_SYNONYMS.get(key, key).split("/")):
        days = [days for names, days in _DAYS.items() if re.fullmatch(names, part)]
        metric = _METRIC.fullmatch(part)
        kinds.append("time" if days else metric[2].lstrip("i") if metric else part)
        size *= (days[0] if days else _PREFIXES[metric[1]] if metric else 1) ** (-1 if place else 1)
    return tuple(kinds), size
