"""Settings that were given, and had no effect."""

from collections.abc import Iterator
from pathlib import Path

from varsure.core.findings import option
from varsure.core.names import listed, shown
from varsure.tables.reading.formats import Source
from varsure.tables.reading.grid import Table
from varsure.tables.reading.labels import parse_labels, tidy
from varsure.tables.reading.numerals import parse_numbers
from varsure.tables.schema import Schema, Use
from varsure.tables.table_settings import CohortSettings

__all__ = ["warn_of_idle"]


def warn_of_idle(
    table: Table, source: Source, settings: CohortSettings, schema: Schema, use: Use
) -> None:
    _warn_of_unused_codes(table, settings)
    for name in _idle(source, settings, schema, use):
        said = f"{option(name)} has no effect here, for this table and model."
        table.warn("unused_setting", None, said)


def _idle(source: Source, settings: CohortSettings, schema: Schema, use: Use) -> Iterator[str]:
    """The settings that were given, and that a DataFrame or the model's own reading leaves idle."""
    idle = set() if isinstance(source, Path) else {"header", "skip_rows", "separator", "sheet"}
    if use.judges_model and schema.layout.target:
        idle |= (
            {"order"} if settings.time else {"order", "horizon", "start", "last_seen", "censored"}
        )
        idle -= {"start"} if settings.visit else set()
    idle |= {
        key for key in ("number", "category") if set(getattr(settings, key)) & set(schema.names)
    }
    return (name for name in sorted(idle) if getattr(settings, name) not in (None, ()))


def _warn_of_unused_codes(table: Table, settings: CohortSettings) -> None:
    for name, codes in settings.missing.items():
        if name in (settings.id, settings.group, *settings.drop):
            continue
        if name in settings.category:
            marks = set(map(tidy, parse_labels(table.columns[name], codes, exact=True).marks))
            unused = [code for code in codes if tidy(code) not in marks]
        else:
            unused = parse_numbers(table, name, codes).unused_codes
        if unused := [code for code in unused if code]:
            fact = f"no cell of {shown(name)} in {table.source} holds {listed(unused)}"
            message = f"{option('missing')}: {fact}. Write each code as the table does."
            table.warn("unused_setting", name, message)
