"""A program in Python, with the standard library alone."""

from varsure.export.cells import IGNORED, NUMERAL, NUMERIC, REFERENCE, UNKNOWN
from varsure.export.program import Code, Program, commented

__all__ = ["python_code"]

_TESTS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "!=": "ne"}
_OPENING = '''\
"""A prediction model, exported by varsure. Run this file to check it on its test cases."""

# A patient is a dict with {keys} below. A number may be text too, and None is a missing value.
#
'''
_PUBLIC = f'''
import math
import operator
import re

MISSING = math.nan
UNKNOWN, REFERENCE = {UNKNOWN}, {REFERENCE}
NUMERAL = {NUMERAL!r}
IGNORED, NUMERIC = {IGNORED!r}, {NUMERIC!r}


def predict(patient):
    """The prediction for a dict of one patient's values, or None if there is none."""
    return predict_all(patient)["prediction"]


def predict_all(patient):
    """The prediction and every further output, by name."""'''
_HELPERS = '''

def _read(patient, name, texts, truths, lookalikes=None, has_numbers=False):
    """A cell's code, and its number if it is a plain one."""
    if name not in patient:
        return UNKNOWN, MISSING
    value = patient[name]
    text, is_text = str(value), isinstance(value, str)
    number = float(text) if re.fullmatch(NUMERAL, text) else MISSING
    if not is_text:
        codes = dict.fromkeys(("None", "nan", "NaN", "<NA>"), texts[""])
        return {**codes, "False": truths[0], "True": truths[1]}.get(text, UNKNOWN), number
    bare = text.lower().translate(dict.fromkeys(map(ord, IGNORED)))
    is_other = lookalikes and text.isascii() and text.isprintable() and bare not in lookalikes
    if is_other and has_numbers and not bare.strip(NUMERIC):
        is_other = False
    return texts.get(text, REFERENCE if is_other else UNKNOWN), number


def _strict(function, a, b):
    """The result is missing if either argument is."""
    try:
        return MISSING if math.isnan(a) or math.isnan(b) else float(function(a, b))
    except OverflowError:
        return MISSING


def _choose(test, then, otherwise):
    return MISSING if math.isnan(test) else then if test else otherwise


def _known(number, classes=None):
    if not math.isfinite(number):
        return None
    return classes[int(number) - 1] if classes else float(number)


def check():
    for patient, expected in TEST_CASES:
        for name, found in predict_all(patient).items():
            if isinstance(found, float) and isinstance(expected[name], float):
                agrees = math.isclose(found, expected[name], rel_tol=1e-9, abs_tol=1e-9)
            else:
                agrees = found == expected[name]
            if not agrees:
                raise AssertionError(f"{name} is {found!r}, not {expected[name]!r}, for {patient}")
    print(f"All {len(TEST_CASES)} test cases agree.")


# Invented patients, with the answers that varsure gave.
TEST_CASES = ['''


class _Python(Code):
    missing, is_missing = "MISSING", "math.isnan({})"
    forms = Code.forms | {
        **{sign: f"_strict(operator.{word}, {{}}, {{}})" for sign, word in _TESTS.items()},
        **{name: f"_strict({name}, {{}}, {{}})" for name in ("min", "max")},
        "^": "_strict(math.pow, {}, {})",
        "ln": "math.log({})",
        "exp": "math.exp({})",
        "sqrt": "math.sqrt({})",
        "log10": "math.log10({})",
        "floor": "(({}) // 1)",
        "if": "_choose({}, {}, {})",
    }


def python_code(program: Program) -> str:
    keys = "the keys" if any(column.is_optional for column in program.columns) else "every key"
    lines = [_OPENING.format(keys=keys) + "\n".join(commented(program.about, "#")), _PUBLIC]
    for column in program.columns:
        cells = column.cells
        given: list[object] = [column.name, cells.texts, cells.truths]
        given += [] if cells.lookalikes is None else [cells.lookalikes, cells.has_numbers]
        read = f"_read(patient, {', '.join(map(repr, given))})"
        lines.append(f"    {column.code}, {column.number} = {read}")
    lines += [f"    {name} = {_Python()(step)}" for name, step in program.steps.items()]
    lines.append("    return {")
    for name, variable in program.outputs.items():
        labels = f", {program.labels[name]!r}" if name in program.labels else ""
        lines.append(f"        {name!r}: _known({variable}{labels}),")
    lines += ["    }", _HELPERS, *(f"    {case!r}," for case in program.cases), "]"]
    return "\n".join([*lines, "", 'if __name__ == "__main__":', "    check()", ""])
