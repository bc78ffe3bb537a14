"""A user's codebook: a table with a row for each column, or a REDCap data dictionary."""

import html
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from varsure.core.codebook import Codebook, Entry
from varsure.core.errors import InputError
from varsure.core.findings import option
from varsure.core.names import counted, listed, matched_names, name_key, nearest_name, shown
from varsure.tables.reading.formats import read_cells
from varsure.tables.reading.grid import Table, as_text
from varsure.tables.reading.lab_values import is_unit
from varsure.tables.reading.labels import MISSING_MARKS, tidy
from varsure.tables.reading.numerals import read_cell
from varsure.tables.table_settings import FileSettings, TableSettings

__all__ = ["with_codebook"]

Row = Mapping[str, str]
# Our names, and REDCap's in a download and through its API, as `name_key` spells them.
_HEADINGS = {
    "column": "column|variable/fieldname|fieldname",
    "label": "label|fieldlabel",
    "unit": "units?",
    "levels": "levels|choices,calculations,orsliderlabels|selectchoicesorcalculations",
    "low": "low|textvalidationmin",
    "high": "high|textvalidationmax",
    "type": "fieldtype",
    "note": "fieldnote",
    "format": "textvalidationtypeorshowslidernumber",
}
_FIXED_LEVELS = {"yesno": "1, Yes | 0, No", "truefalse": "1, True | 0, False"}
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f]")
# Only HTML's own names, since a choice may well read "<ULN" and the next ">3xULN".
_TAG = re.compile(
    r"(?i)</?(a|b|big|blockquote|br|center|code|div|em|font|h[1-6r]|i|img|label|li|mark|o:p|ol|p|pre"
    r"|s|small|span|strong|su[bp]|table|t[dhr]|tbody|thead|u|ul)(\s+[\w-]+\s*=[^<>]*)?\s*/?>"
)
_LIMITS = ("low", "high")
_HEADER_REACH = 30


def with_codebook(table: Table, settings: TableSettings) -> Table:
    """`table` with what `--codebook` says of its columns, over what its own file said."""
    if settings.codebook is None:
        return table
    path = Path(settings.codebook)
    entries: dict[str, Entry] = {}
    rows, separator = _rows(path, settings.encoding)
    decimal = _decimal_mark([row for _, row in rows], separator, table)
    for place, row in rows:
        where = f"{path.name}, {place} ({shown(row['column'])})"
        try:
            if "type" in row:
                found = _from_redcap(row, decimal, table, where)
            else:
                found = {row["column"]: _entry(row, _levels(row, "="), _limits(row, decimal))}
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if twice := [name for name in found if entries.get(name, found[name]) != found[name]]:
            raise InputError(f"{path.name}, {place}: {shown(twice[0])} has two entries. Keep one.")
        entries |= found
    if not entries:
        problem = f"{path.name} describes no column"
        raise InputError(f"{option('codebook')}: {problem}. Give it a row for each.")
    columns = matched_names(entries, table.columns)
    if unknown := [name for name in entries if name not in columns]:
        near = nearest_name(unknown[0], sorted(set(table.columns) - set(columns.values())))
        message = (
            f"{path.name} describes {counted(len(unknown), 'column')} that {table.source} lacks: "
            f"{listed(unknown)}." + (f" Did you mean {shown(near)}?" if near else "")
        )
        table.warn("unused_setting", None, message)
    merged, orders = dict(table.codebook.entries), dict(table.orders)
    for name, column in columns.items():
        given = {k: v for k, v in asdict(entries[name]).items() if v not in (None, {})}
        if levels := given.get("levels"):
            orders.setdefault(column, [*levels, *levels.values()])
        merged[column] = replace(merged.get(column, Entry()), **given)
    return replace(table, codebook=Codebook(merged), orders=orders)


def _rows(path: Path, encoding: str) -> tuple[list[tuple[str, Row]], str]:
    """With the separator: the one that parts the header, since bars and commas in `levels` hide it.

    `--encoding` speaks first of the table, which seldom comes from the same program.
    """
    problems = []
    encodings = dict.fromkeys((FileSettings().encoding, encoding))
    for tried, separator in product(encodings, (",", ";", "tab", "|")):
        try:
            cells = read_cells(path, FileSettings(encoding=tried, separator=separator), ["column"])
        except InputError as error:
            problems.append(str(error))
            continue
        if (found := _under_header(cells)) is not None:
            return found, cells.separator or ""
    problems.append(
        f"{path.name} needs a header with 'column' and any of 'label', 'unit', 'levels', 'low' and "
        "'high', or must be a REDCap data dictionary."
    )
    raise InputError(f"{option('codebook')}: {problems[0]}")


def _under_header(cells: Table) -> list[tuple[str, Row]] | None:
    columns = [as_text(column).to_pylist() for column in cells.columns.values()]
    rows = list(zip(*columns, strict=True))
    places = [cells.place(i) for i in range(len(rows))]
    if cells.header is not None:
        rows, places = [tuple(cells.header), *rows], ["", *places]
    for i, names in enumerate(rows[:_HEADER_REACH]):
        at = {
            key: j
            for j, name in enumerate(names)
            for key, pattern in _HEADINGS.items()
            if re.fullmatch(pattern, name_key(tidy(name)))
        }
        if "column" not in at or len(at) < 2:
            continue
        found: list[tuple[str, Row]] = []
        for k, row in enumerate(rows[i + 1 :], i + 1):
            if cells.widths is not None and any(row[cells.widths[i] :]):
                raise InputError(
                    f"{option('codebook')}: {cells.source}, {places[k]} has more cells than the "
                    "header. Put quotes around cells that hold the separator."
                )
            said = {key: tidy(_CONTROLS.sub("", row[j])) for key, j in at.items()}
            said |= {k: "" for k in at.keys() - {"column"} if said[k].lower() in MISSING_MARKS}
            if said["column"] and row != names:
                found.append((places[k], said))
        return found
    return None


def _entry(row: Row, levels: dict[str, str], limits: tuple[float | None, ...]) -> Entry:
    return Entry(row.get("label") or None, row.get("unit") or None, levels, *limits)


def _levels(row: Row, parting: str) -> dict[str, str]:
    """`parting` stands between a code and its name."""
    levels: dict[str, str] = {}
    for pair in filter(str.strip, row.get("levels", "").split("|")):
        # The = of a code such as <=20 parts nothing.
        code, *name = map(str.strip, re.split(rf"(?<![<>]){parting}", pair, maxsplit=1))
        code = re.sub(r"(?<=\d)\.0+$", "", code)
        if not code or not any(name) or code in levels:
            form = f"1{parting}male|2{parting}female"
            raise InputError(f"{shown(pair.strip())} is no level. Write each once, as in {form}.")
        levels[code] = name[0]
    return levels


def _decimal_mark(rows: list[Row], separator: str, table: Table) -> str | None:
    """That of the limits which can be read only one way, which settles 1.000 and 1,000.

    It is None where they disagree or a decimal comma is likely, and empty where nothing tells.
    """
    cells = [read_cell(row.get(key, "")) for row in rows for key in _LIMITS]
    if marks := {cell.mark for cell in cells} - {None}:
        return marks.pop() if len(marks) == 1 else None
    return None if separator == ";" or table.decimal == "," else ""


def _limits(row: Row, decimal: str | None) -> tuple[float | None, float | None]:
    low, high = (_limit(row.get(key, ""), decimal) for key in _LIMITS)
    if low is not None and high is not None and low > high:
        raise InputError(f"low, {low:g}, is above high, {high:g}. Correct them.")
    return low, high


def _limit(text: str, decimal: str | None) -> float | None:
    """A mark that may part either decimals or thousands is refused."""
    if text.lower().lstrip("+-") in ("", "inf", "infinity"):
        return None
    cell = read_cell(text)
    is_open = not decimal and not cell.mark and ("," in text or decimal is None)
    if math.isnan(value := cell.value(decimal)) or (is_open and cell.point != cell.comma):
        raise InputError(f"the limit {shown(text)} is not a plain number. Write it as 1234.5.")
    return value


def _from_redcap(row: Row, decimal: str | None, table: Table, where: str) -> dict[str, Entry]:
    """A field of boxes to tick is exported as a column for each.

    Nobody wrote the dictionary for varsure, so a part that cannot be read is only skipped.
    """
    name, kind = row["column"], row["type"].lower()
    if kind in ("descriptive", "file"):
        return {}
    said = {key: tidy(html.unescape(_TAG.sub(" ", cell))) for key, cell in row.items()}
    if kind not in ("radio", "dropdown", "checkbox"):
        said["levels"] = _FIXED_LEVELS.get(kind, "")
    if re.search("date|time", said.get("format", "")):
        said["low"] = said["high"] = ""
    if is_unit(note := said.get("note", "").strip("()[]")):
        said["unit"] = note.removeprefix("in ")

    def unless_odd(part: str, read: Callable[[], Any]) -> Any:
        try:
            return read()
        except InputError as error:
            table.warn("codebook_field", name, f"{where}: its {part} are skipped, as {error}")
            return {}

    levels = unless_odd("choices", lambda: _levels(said, ","))
    entry = _entry(said, levels, unless_odd("limits", lambda: _limits(said, decimal)))
    if kind != "checkbox" or name in table.columns:
        return {name: entry}
    return {
        f"{name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}": Entry(
            f"{entry.label or name}: {choice}", levels={"0": "No", "1": "Yes"}
        )
        for code, choice in entry.levels.items()
    }
