"""How another hospital's table differs from the model's: its names, units and levels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import pyarrow as pa
from pydantic import Field, PositiveFloat

from varsure.core.base_settings import Settings
from varsure.core.errors import InputError
from varsure.core.names import find_name, listed, shown
from varsure.tables.reading.column import ColumnReading
from varsure.tables.reading.events import class_named
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.labels import value_key
from varsure.tables.reading.value_labels import recoded

__all__ = ["ColumnMap"]


class ColumnMap(Settings):
    """Each key is a name of the model's."""

    map: dict[str, str] = Field(default_factory=dict)
    """The table's column for each."""
    scale: dict[str, PositiveFloat] = Field(default_factory=dict)
    """The table's values times this are in the model's unit."""
    recode: dict[str, dict[str, str]] = Field(default_factory=dict)
    """The model's value for each of the table's. An empty one is missing."""
    absent: tuple[str, ...] = ()
    """Features that were never measured here."""

    def renamed(self, name_for: Callable[[str, str], str]) -> Self:
        """With each key replaced by `name_for(key, flag)`."""
        update: dict[str, object] = {"absent": tuple(name_for(n, "--absent") for n in self.absent)}
        for key in ("map", "scale", "recode"):
            update[key] = {name_for(n, f"--{key}"): v for n, v in getattr(self, key).items()}
        return self.model_copy(update=update)

    def within(self, names: Sequence[str]) -> Self:
        """With each key spelt as in the model's `names`."""
        return self.renamed(lambda name, flag: find_name(name, names, flag, "model column"))

    def applied(self, table: Table, readings: Mapping[str, ColumnReading]) -> Table:
        """`table` has the model's names already. Numbers are scaled when they are read."""
        if both := [name for name in self.absent if name in self.map | self.scale | self.recode]:
            raise InputError(
                f"--absent names {listed(both)}, and so does another flag. Choose one."
            )
        if wrong := [n for n in self.scale if n in readings and readings[n].levels is not None]:
            raise InputError(
                f"--scale: {listed(wrong)} is a category. Use --recode for its levels."
            )
        blank = dict.fromkeys(self.absent, pa.repeat("", len(table)))
        table = replace(table, columns=table.columns | blank, scales=self.scale)
        for name, pairs in self.recode.items():
            if name in table.columns:
                table = _recoded(table, name, pairs, readings.get(name, ColumnReading()))
        return table


def _recoded(table: Table, name: str, pairs: Mapping[str, str], reading: ColumnReading) -> Table:
    """A cell is matched by its text or by the label that its file gives it."""
    ours = {value_key(theirs): level for theirs, level in pairs.items()}
    if reading.levels and not reading.open:
        for key, level in ours.items():
            ours[key] = level and class_named(level, reading.levels, reading.labels, "--recode")
    labels = table.labels.get(name, {})
    cells = as_text(table.columns[name]).unique().to_pylist()
    keys = {cell: (value_key(cell), value_key(labels.get(cell, cell))) for cell in cells}
    new = {cell: ours[key] for cell, both in keys.items() for key in both if key in ours}
    held = {key for both in keys.values() for key in both}
    if unused := [theirs for theirs in pairs if value_key(theirs) not in held]:
        table.warnings.append(
            f"--recode: no cell of {shown(name)} holds {listed(unused)}. It holds {listed(cells)}."
        )
    column = recoded(table.columns[name], lambda cell: new.get(cell, cell))
    kept = {code: label for code, label in labels.items() if code not in new.values()}
    return replace(
        table, columns=table.columns | {name: column}, labels=table.labels | {name: kept}
    )
