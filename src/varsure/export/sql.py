"""One query for SQLite, DuckDB and PostgreSQL."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator

from varsure.core.errors import InputError
from varsure.core.names import listed
from varsure.equation.expression import COMPARISONS, Call, Expression, IsMissing, Quantity, nodes
from varsure.equation.printer import numeral
from varsure.export.cells import ASCII, IGNORED, NUMERIC, REFERENCE, UNKNOWN
from varsure.export.program import PREDICTION, Code, Column, Label, Program, commented, visible

__all__ = ["sql_code"]

_OPENING = """\
-- A prediction model, exported by varsure, for SQLite (3.35 or later), DuckDB and PostgreSQL.
-- It reads the table or view `patients`, and gives NULL where there is no prediction.
-- A column may be of any numeric or text type, or BOOLEAN for what is 0 or 1, or false or true.
--"""
_PADDED = r"-?[0-9]+[.][0-9]*0"
_DIGITS = "'0123456789'"
# A plain number, told without a regular expression, which SQLite lacks. PostgreSQL casts a boolean
# only by way of text, where SQLite would lose digits. So SQLite alone, whose comments do not nest,
# casts the cell itself.
_NUMBER = """\
CASE WHEN length({text}) < 100 AND {text} NOT LIKE '--%' AND {text} NOT LIKE '%..%'
        AND ltrim({text}, '-') <> ltrim(ltrim({text}, '-'), {digits})
        AND ({rest} = '' OR (substr({rest}, 1, 2) IN ('e-', 'e+') AND length({rest}) = 4
          AND ltrim(substr({rest}, 3), {digits}) = ''))
        THEN CAST(/* /* in SQLite */ {cell} -- and elsewhere */ {text}
          AS DOUBLE PRECISION) END"""


class _Sql(Code):
    """LEAST and GREATEST pass over a NULL, and SQLite lacks them."""

    missing, is_missing = "NULL", "(1e0 * CAST({} IS NULL AS INTEGER))"
    forms = Code.forms | {
        **{sign: f"(1e0 * CAST({{}} {sign} {{}} AS INTEGER))" for sign in COMPARISONS},
        "^": "power({}, {})",
        "min": "CASE WHEN {0} > {1} THEN {1} WHEN {0} <= {1} THEN {0} END",
        "max": "CASE WHEN {0} < {1} THEN {1} WHEN {0} >= {1} THEN {0} END",
        "if": "CASE {} WHEN 1 THEN {} WHEN 0 THEN {} END",
    }

    def __call__(self, expression: Expression) -> str:
        """The commonest shapes have shorter forms, for whoever must read the query."""
        match expression:
            case Call("min", (Call("max", (x, int(a) | float(a))), int(b) | float(b))) if a <= b:
                form = "CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END"
                return form.format(*map(self, (x, a, b)))
            case Call("max", (x, int(low) | float(low))):
                return "CASE WHEN {0} < {1} THEN {1} ELSE {0} END".format(self(x), self(low))
            case Call("if", (Call(sign, (x, y)), then, float(otherwise))) if math.isnan(otherwise):
                return f"CASE WHEN {self(x)} {sign} {self(y)} THEN {self(then)} END"
        return super().__call__(expression)

    def number(self, number: float) -> str:
        """A number gets an exponent, as integers and decimals divide differently."""
        return text if "e" in (text := numeral(number)) else f"{text}e0"


def sql_code(program: Program) -> str:
    alike = defaultdict(list)
    for column in program.columns:
        alike[column.name.encode().lower()].append(column.name)
    for names in alike.values():
        if len(names) > 1:
            raise InputError(
                f"SQLite and DuckDB take the columns {listed(names)} for one, as they differ only "
                "in case. Rename one and fit the model again, or export to another language."
            )
    outputs = [
        "\n".join(_output(program, name, variable)) for name, variable in program.outputs.items()
    ]
    cases = [
        "-- " + visible(" gives ".join(json.dumps(side, ensure_ascii=False) for side in case))
        for case in program.cases
    ]
    lines = [_OPENING, *commented(program.about, "--"), "--"]
    lines += ["-- Test cases: invented patients, with the answers that varsure gave.", *cases]
    return "\n".join([*lines, "SELECT *,", ",\n".join(outputs), "FROM patients;", ""])


def _output(program: Program, name: str, variable: str) -> Iterator[str]:
    """One output as a subquery, so that its steps do not become columns of the result."""
    needed = {variable}
    for assigned, step in reversed(program.steps.items()):
        needed |= _read_by(step) if assigned in needed else set()
    depths = {name: 1 for column in program.columns for name in (column.code, column.number)}
    stages: dict[int, list[str]] = defaultdict(list, {0: [], 1: []})
    for column in program.columns:
        if needed & {column.code, column.number}:
            stages[0] += _cell(column)
            stages[1] += [f"{sql} AS {name}" for name, sql in _read(column) if name in needed]
    for assigned, step in program.steps.items():
        depths[assigned] = 1 + max((depths[read] for read in _read_by(step)), default=1)
        if assigned in needed:
            stages[depths[assigned]].append(f"{_Sql()(step)} AS {assigned}")
    yield "  ("
    for depth, made in sorted(stages.items()):
        yield f"    {', ' if depth else 'WITH '}stage_{depth} AS (SELECT{' *,' if depth else ''}"
        yield ",\n".join(f"      {line}" for line in made or [f"1 AS nothing_{depth}"])
        # Without the OFFSET a planner writes each step out again wherever it is read.
        yield f"    {f'FROM stage_{depth - 1} ' if depth else ''}LIMIT 1 OFFSET 0)"
    if name in program.labels:
        cases = (f"WHEN {k} THEN {_label(each)}" for k, each in enumerate(program.labels[name], 1))
        variable = f"CASE {variable} {' '.join(cases)} END"
    yield f"    SELECT {variable} FROM stage_{max(stages)}"
    yield f"  ) AS {name if name == PREDICTION else _name(name)}"


def _cell(column: Column) -> list[str]:
    """The cell, its text, and what follows any number at the start of that."""
    # The table's name stops SQLite from taking an absent column for a piece of text.
    cell = f"patients.{_name(column.name)}"
    text = f"coalesce(CAST({cell} AS TEXT), '')"
    rest = f"ltrim(ltrim(ltrim(ltrim({text}, '-'), {_DIGITS}), '.'), {_DIGITS})"
    parts = {"cell": cell, "text": text, "rest": rest}
    return [f"{sql} AS {column.code}_{part}" for part, sql in parts.items()]


def _read(column: Column) -> Iterator[tuple[str, str]]:
    parts = {part: f"{column.code}_{part}" for part in ("cell", "text", "rest")}
    cells, text, other = column.cells, parts["text"], str(UNKNOWN)
    if cells.lookalikes is not None:
        bare = f"lower({text})"
        for character in IGNORED:
            bare = f"replace({bare}, {_text(character)}, '')"
        tests = [f"ltrim({text}, {_text(ASCII)}) = ''"]
        tests += [f"{bare} NOT IN ({', '.join(map(_text, cells.lookalikes))})"]
        tests += [f"ltrim({bare}, {_text(NUMERIC)}) <> ''"] if cells.has_numbers else []
        other = f"CASE WHEN {' AND '.join(tests)} THEN {REFERENCE} ELSE {UNKNOWN} END"
    codes = dict(zip(("false", "true"), cells.truths, strict=True)) | cells.texts
    # The level 2.0 may be how the database writes the number 2, so it goes by its value.
    codes = {each: code for each, code in codes.items() if not re.fullmatch(_PADDED, each)}
    cases = " ".join(f"WHEN {_text(each)} THEN {code}" for each, code in codes.items())
    yield column.code, f"CASE {text} {cases} ELSE {other} END"
    yield column.number, _NUMBER.format(digits=_DIGITS, **parts)


def _read_by(step: Expression) -> set[str]:
    leaves = [node for node in nodes(step) if isinstance(node, Quantity | IsMissing)]
    return {node.label if isinstance(node, Quantity) else node.name for node in leaves}


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _label(label: Label) -> str:
    return _text(label) if isinstance(label, str) else str(label).upper()


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
