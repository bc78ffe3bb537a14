"""A program in base R."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from varsure.equation.printer import numeral
from varsure.export.program import PREDICTION, Code, Program, commented

__all__ = ["r_code"]

_OPENING = """\
# A prediction model, exported by varsure. source() this file, and check it with check_model().
# Read a table with check.names = FALSE, or R changes the names that are not one word.
#"""
_PUBLIC = """
# One prediction for each row of a data frame, and NA where there is none.
predict_patients <- function(data) predict_all(data)[["prediction"]]

# The prediction and every further output, as a data frame.
predict_all <- function(data) {
  column <- function(name) {
    place <- match(name, names(data))
    if (!is.na(place)) return(data[[place]])
    warning("There is no column '", name, "'. It counts as missing.", call. = FALSE)
    rep(NA, nrow(data))
  }
  known <- function(x) rep_len(as.numeric(ifelse(is.finite(x), x, NA)), nrow(data))
  number <- function(x) known(suppressWarnings(as.numeric(as.vector(x))))
  pick <- function(test, then, otherwise) ifelse(rep_len(test, nrow(data)), then, otherwise)
  code <- function(x, texts, codes) {
    text <- if (is.numeric(x)) sprintf("%.15g", x) else as.character(x)
    ifelse(is.na(x), NA, c(0, codes)[match(text, texts, nomatch = 0) + 1])
  }
"""
_CHECK = """\
  frame <- function(columns) {
    structure(columns, class = "data.frame", row.names = seq_along(expected[[1]]))
  }
  found <- predict_all(frame(patients))
  stopifnot(isTRUE(all.equal(found, frame(expected), tolerance = 1e-9, check.attributes = FALSE)))
  message("All ", nrow(found), " test cases agree.")
}
"""


class _R(Code):
    missing, is_missing = "NA", "is.na({})"
    forms = Code.forms | {
        **{sign: f"({{}} {sign} {{}})" for sign in ("<", "<=", ">", ">=", "!=")},
        "=": "({} == {})",
        "^": "({})^({})",
        "ln": "log({})",
        "min": "pmin({}, {})",
        "max": "pmax({}, {})",
        "if": "pick({}, {}, {})",
    }


def r_code(program: Program) -> str:
    lines = [_OPENING, *commented(program.about, "#"), _PUBLIC]
    for column in program.columns:
        read = f"number(column({_literal(column.name)}))"
        if (codes := column.codes) is not None:
            read = f"code(column({_literal(column.name)}), {_c(codes)}, {_c(codes.values())})"
        lines.append(f"  {column.variable} <- {read}")
    lines += [f"  {name} <- {_R()(step)}" for name, step in program.steps.items()]
    outputs = {name: f"known({variable})" for name, variable in program.outputs.items()}
    if program.classes:
        outputs[PREDICTION] = f"{_c(program.classes)}[{outputs[PREDICTION]}]"
    frame = 'structure(outputs, class = "data.frame", row.names = seq_len(nrow(data)))'
    lines += [f"  outputs <- {_list(outputs)}", f"  {frame}", "}", ""]
    patients, expected = zip(*program.cases, strict=True)
    lines += ["# Invented patients, with the answers that varsure gave."]
    lines += ["check_model <- function() {"]
    lines += [f"  patients <- {_columns(patients)}", f"  expected <- {_columns(expected)}"]
    return "\n".join([*lines, _CHECK])


def _columns(rows: Sequence[Mapping[str, Any]]) -> str:
    return _list({name: _c(row[name] for row in rows) for name in rows[0]})


def _list(members: Mapping[str, str]) -> str:
    """Names are given as text, since R would translate an argument's name to the locale."""
    values = ",".join(f"\n    {member}" for member in members.values())
    return f"setNames(list({values}\n  ), {_c(members)})"


def _c(values: Iterable[Any]) -> str:
    return f"c({', '.join(map(_literal, values))})"


def _literal(value: Any) -> str:
    """Text is written in ASCII, so that it means the same in every locale."""
    if not isinstance(value, str):
        return "NA_real_" if value is None else numeral(value)
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in value)
    return f'"{"".join(plain)}"'
