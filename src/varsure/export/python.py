"""A program in Python, with the standard library alone."""

from varsure.export.program import PREDICTION, Code, Program, commented

__all__ = ["python_code"]

_TESTS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "!=": "ne"}
_OPENING = '''\
"""A prediction model, exported by varsure. Run this file to check it on its test cases."""

'''
_PUBLIC = '''
import math
import operator

MISSING = math.nan


def predict(patient):
    """The prediction for a dict of one patient's values, or None if there is none."""
    return predict_all(patient)["prediction"]


def predict_all(patient):
    """The prediction and every further output, by name."""'''
_HELPERS = '''

def _number(value):
    try:
        return float(value) if math.isfinite(float(value)) else MISSING
    except (TypeError, ValueError, OverflowError):
        return MISSING


def _code(value, codes):
    is_missing = value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
    return MISSING if is_missing else codes.get(str(value), 0)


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
        "if": "_choose({}, {}, {})",
    }


def python_code(program: Program) -> str:
    lines = [_OPENING + "\n".join(commented(program.about, "#")), _PUBLIC]
    for column in program.columns:
        value = f"patient.get({column.name!r})"
        read = f"_number({value})" if column.codes is None else f"_code({value}, {column.codes!r})"
        lines.append(f"    {column.variable} = {read}")
    lines += [f"    {name} = {_Python()(step)}" for name, step in program.steps.items()]
    lines.append("    return {")
    for name, variable in program.outputs.items():
        classes = f", {program.classes!r}" if program.classes and name == PREDICTION else ""
        lines.append(f"        {name!r}: _known({variable}{classes}),")
    lines += ["    }", _HELPERS, *(f"    {case!r}," for case in program.cases), "]"]
    return "\n".join([*lines, "", 'if __name__ == "__main__":', "    check()", ""])
