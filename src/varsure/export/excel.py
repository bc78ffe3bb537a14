"""A workbook with a row for each patient: cells to fill in, and live formulas beside them."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter as letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from varsure.equation.expression import COMPARISONS, Expression, Quantity
from varsure.equation.printer import numeral
from varsure.equation.terms import Category
from varsure.export.cells import ASCII, IGNORED, NUMERIC, REFERENCE, UNKNOWN
from varsure.export.program import Code, Column, Program, visible

__all__ = ["FIRST_ROW", "as_text", "workbook"]

FIRST_ROW, ROWS = 6, 200
_LONGEST = 100
_ROW = "@"
"""Stands for the row's number. No formula holds a user's text: levels are cells of their own."""
_HOW = "Fill in the yellow cells. For more patients, copy a whole row down. See also About."
_TO_FILL, _ANSWER = (PatternFill("solid", fgColor=colour) for colour in ("FFF8DC", "DDEBF7"))
_BOXED = Border(*[Side("thin", "BBBBBB")] * 4)
_CENTRED = Alignment("center", wrap_text=True)
_font = partial(Font, "Calibri", 11)
# XML cannot hold these characters, so a workbook spells them _x0001_, and escapes that spelling.
_SPELT_OUT = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Excel(Code):
    """A missing value is an error value, which spreads by itself."""

    missing, is_missing = "NA()", "IF(ISERROR({}),1,0)"
    forms = Code.forms | {
        **{sign: f"IF({{}}{sign.replace('!=', '<>')}{{}},1,0)" for sign in COMPARISONS},
        **{name: f"{name.upper()}({{}})" for name in ("ln", "log10", "exp", "sqrt", "abs")},
        "floor": "INT({})",
        "^": "POWER({},{})",
        "min": "MIN({},{})",
        "max": "MAX({},{})",
        "if": "IF({},{},{})",
    }

    def __init__(self, cells: Mapping[str, str]) -> None:
        self.cells = cells

    def __call__(self, expression: Expression) -> str:
        if isinstance(expression, Quantity):
            return self.cells[expression.label]
        return super().__call__(expression)


def workbook(program: Program) -> bytes:
    book = Workbook()
    patients = book.active
    patients.title = "Patients"
    about, cases, levels = map(book.create_sheet, ("About", "Test cases", "Levels"))
    about.column_dimensions["A"].width = 120
    for row, paragraph in enumerate(program.about, 1):
        _put(about, row, 1, visible(paragraph)).alignment = Alignment(wrap_text=True)
    for place, column in enumerate(program.columns):
        cells, start = column.cells, _start(place)
        _put_column(levels, start, [column.name, *_offered(column)])
        _put_column(levels, start + 1, ["text", *_texts(column)])
        _put_column(levels, start + 2, ["code", *_texts(column).values()])
        _put_column(levels, start + 3, ["lookalikes", *filter(None, cells.lookalikes or ())])
    _put_column(levels, 2, ["characters", ASCII, NUMERIC, *IGNORED])
    _put_column(levels, 1, ["classes", *chain(*program.labels.values())])

    _lay_out(patients, program, ROWS, _HOW)
    for place, column in enumerate(program.columns):
        patients.add_data_validation(_validation(column, place))
    said = "Invented patients. The answers that varsure gave stand below, row for row."
    _lay_out(cases, program, len(program.cases), said)
    for row, (patient, expected) in enumerate(program.cases, FIRST_ROW):
        for place, value in enumerate(patient.values(), 1):
            _put(cases, row, place, value)
        for place, value in enumerate(expected.values(), len(patient) + 1):
            _put(cases, row + len(program.cases) + 1, place, value)
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_text(cell: Any, text: str) -> Any:
    """Left to itself, openpyxl takes =1+1 for a formula and #N/A for an error."""
    cell.value = _SPELT_OUT.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    cell.data_type = "s"
    return cell


def _lay_out(sheet: Worksheet, program: Program, rows: int, advice: str) -> None:
    """Write the inputs, the outputs, and then the steps, which are folded away."""
    inputs, shown = len(program.columns), len(program.columns) + len(program.outputs)
    for row, text in enumerate([*program.about[:2], advice], 1):
        _put(sheet, row, 1, visible(text)).font = _font(bold=row == 1)
    formulas = dict(enumerate(_formulas(program), inputs + 1))
    headings = [column.name for column in program.columns] + [name for name, _ in formulas.values()]
    for place, heading in enumerate(headings, 1):
        cell = _put(sheet, FIRST_ROW - 1, place, heading)
        cell.font, cell.alignment = _font(bold=place <= shown), _CENTRED
        sheet.column_dimensions[letter(place)].width = min(max(len(heading) + 3, 14), 30)
    for place, column in enumerate(program.columns, 1):
        cell = _put(sheet, FIRST_ROW - 2, place, column.legend or None)
        cell.font, cell.alignment = _font(italic=True), _CENTRED
    for row in range(FIRST_ROW, FIRST_ROW + rows):
        for place, column in enumerate(program.columns, 1):
            cell = sheet.cell(row, place)
            # Or a level such as 1-2 would turn into a date as it is entered.
            cell.fill, cell.number_format = _TO_FILL, "@" if column.is_category else "General"
            cell.border, cell.alignment = _BOXED, _CENTRED
        for place, (_, formula) in formulas.items():
            cell = sheet.cell(row, place, "=" + formula.replace(_ROW, str(row)))
            if place <= shown:
                cell.fill, cell.border = _ANSWER, _BOXED
    sheet.column_dimensions.group(letter(shown + 1), letter(len(headings)), hidden=True)
    sheet.freeze_panes = f"A{FIRST_ROW}"


def _formulas(program: Program) -> Iterator[tuple[str, str]]:
    inputs = len(program.columns)
    variables = [*(name for c in program.columns for name in (c.code, c.number)), *program.steps]
    start = inputs + len(program.outputs) + 1
    cells = {name: f"{letter(place)}{_ROW}" for place, name in enumerate(variables, start)}
    ranges, above = {}, 0
    for name, labels in program.labels.items():
        ranges[name] = _range(1, len(labels), above)
        above += len(labels)
    for name, variable in program.outputs.items():
        value = f"INDEX({ranges[name]},{cells[variable]})" if name in ranges else cells[variable]
        value = f'IFERROR({value},"")'
        yield name, f'IF(COUNTA(A{_ROW}:{letter(inputs)}{_ROW})=0,"",{value})' if inputs else value
    for place, column in enumerate(program.columns):
        cell = f"{letter(place + 1)}{_ROW}"
        yield column.code, _code(column, cell, _start(place))
        # Text is a number if it is written back as it was, which a date or 12% is not.
        of_text = f'IF(EXACT(VALUE({cell})&"",{cell}),VALUE({cell}),NA())'
        yield column.number, f"IF(ISLOGICAL({cell}),NA(),IF(ISNUMBER({cell}),{cell},{of_text}))"
    yield from ((name, _Excel(cells)(step)) for name, step in program.steps.items())


def _code(column: Column, cell: str, start: int) -> str:
    cells, count, other = column.cells, len(_texts(column)), str(UNKNOWN)
    # = and MATCH ignore case, and MATCH reads * and ? as wildcards.
    listed = f"SUMPRODUCT(EXACT({cell},{_range(start + 1, count)})*{_range(start + 2, count)})"
    if cells.lookalikes is not None:
        plain, numeric, *ignored = (f"Levels!$B${row}" for row in range(2, 4 + len(IGNORED)))
        bare = f"LOWER({cell})"
        for character in ignored:
            bare = f'SUBSTITUTE({bare},{character},"")'
        lookalikes = _range(start + 3, len(cells.lookalikes))  # The last is empty, as "" is one.
        tests = [_is_made_of(cell, plain), f"SUMPRODUCT(EXACT({bare},{lookalikes})*1)=0"]
        tests += [f"NOT({_is_made_of(bare, numeric)})"] if cells.has_numbers else []
        other = f"IF(AND({','.join(tests)}),{REFERENCE},{UNKNOWN})"
    of_text = f'IF({cell}="",{cells.texts[""]},IF({listed}=0,{other},{listed}))'
    of_truth = "IF({},{},{})".format(cell, *reversed(cells.truths))
    code = f"IF(ISLOGICAL({cell}),{of_truth},IF(ISNUMBER({cell}),{UNKNOWN},{of_text}))"
    return f"IFERROR({code},{UNKNOWN})"


def _is_made_of(text: str, characters: str) -> str:
    """ROW counts through the text's characters. One that is longer fails."""
    each = f"MID({text},ROW(Levels!$A$1:$A${_LONGEST}),1)"
    return f"SUMPRODUCT(ISNUMBER(FIND({each},{characters}))*(LEN({each})))=LEN({text})"


def _texts(column: Column) -> dict[str, int]:
    return {text: code for text, code in column.cells.texts.items() if text}


def _offered(column: Column) -> list[Any]:
    """What the drop-down holds."""
    if isinstance(item := column.input, Category):
        return list(map(str, item.levels))
    return [item.low, item.high] if item.two_valued else []


def _validation(column: Column, place: int) -> DataValidation:
    if isinstance(item := column.input, Category):
        rule = DataValidation("list", _range(_start(place), len(item.levels) or 1))
        rule.showErrorMessage, rule.error = not item.open, "Choose one of the listed levels."
    elif item.two_valued:
        rule = DataValidation("list", _range(_start(place), 2), showErrorMessage=True)
    else:
        low, high = numeral(item.low), numeral(item.high)
        rule = DataValidation("decimal", low, high, showErrorMessage=True, errorStyle="warning")
        rule.error = f"Check the value and its unit. Beyond {low} to {high} it counts as the limit."
        rule.error = rule.error if item.is_limited else "A number belongs here."
    rule.allow_blank = True
    rule.add(f"{letter(place + 1)}{FIRST_ROW}:{letter(place + 1)}{FIRST_ROW + ROWS - 1}")
    return rule


def _start(place: int) -> int:
    """The first of the four columns of the sheet Levels that are for this input."""
    return 3 + 4 * place


def _range(place: int, count: int, above: int = 0) -> str:
    """So many cells of a column of Levels, after its heading and `above` others."""
    return f"Levels!${letter(place)}${above + 2}:${letter(place)}${above + count + 1}"


def _put(sheet: Worksheet, row: int, place: int, value: Any) -> Any:
    if isinstance(value, str):
        return as_text(sheet.cell(row, place), value)
    return sheet.cell(row, place, value)


def _put_column(sheet: Worksheet, place: int, values: Iterable[Any]) -> None:
    for row, value in enumerate(values, 1):
        _put(sheet, row, place, value)
