"""A program in base R."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from varsure.equation.printer import numeral
from varsure.export.cells import IGNORED, NUMERAL, NUMERIC, REFERENCE, UNKNOWN, Cells
from varsure.export.program import Code, Label, Program, commented

__all__ = ["r_code"]

_OPENING = """\
# A prediction model, exported by varsure. source() this file, and check it with check_model().
# A column of numbers may be numeric or character, and one of text character or a factor. Read a
# file with read_patients(): read.csv() changes names, and turns a column of only F into FALSE.
#"""
_PUBLIC = """
# A CSV file with each name and cell as it is written. Further arguments go to read.csv().
read_patients <- function(file, ...) {
  read.csv(file, check.names = FALSE, colClasses = "character", na.strings = character(), ...)
}

# One prediction for each row of a data frame, and NA where there is none.
predict_patients <- function(data) predict_all(data)[["prediction"]]

# The prediction and every further output, as a data frame.
predict_all <- function(data) {
  column <- function(name) {
    place <- match(name, names(data))
    if (!is.na(place)) return(data[[place]])
    warning("There is no column '", name, "', and so no prediction.", call. = FALSE)
    NULL
  }
  known <- function(x) rep_len(as.numeric(ifelse(is.finite(x), x, NA)), nrow(data))
  pick <- function(test, then, otherwise) ifelse(rep_len(test, nrow(data)), then, otherwise)
  number <- function(x) {
    if (is.numeric(x)) return(known(x))
    text <- rep_len(c(as.character(x), NA), nrow(data))
    known(as.numeric(ifelse(grepl(NUMERAL, text, perl = TRUE, useBytes = TRUE), text, NA)))
  }
  # `converted` has the codes of FALSE, TRUE and NA. A number's code follows from its value.
  code <- function(x, texts, codes, converted, lookalikes = NULL, has_numbers = FALSE) {
    if (is.null(x)) return(rep(UNKNOWN, nrow(data)))
    found <- if (is.logical(x)) converted[x + 1] else rep(UNKNOWN, length(x))
    if (is.character(x) || is.factor(x)) {
      text <- as.character(x)
      is_ascii <- !grepl("[^ -~]", text, perl = TRUE, useBytes = TRUE)
      bare <- gsub(IGNORED, "", tolower(ifelse(is_ascii, text, "")))
      is_doubtful <- !is_ascii | bare %in% lookalikes | has_numbers & grepl(NUMERIC, bare)
      if (length(lookalikes)) found[!is_doubtful] <- REFERENCE
      found <- ifelse(text %in% texts, codes[match(text, texts)], found)
    }
    ifelse(is.na(x), converted[3], found)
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
    constants = {"UNKNOWN": UNKNOWN, "REFERENCE": REFERENCE, "NUMERAL": f"^{NUMERAL}\\z"}
    constants |= {"IGNORED": f"[{IGNORED}]", "NUMERIC": f"^[{NUMERIC.replace('-', '')}-]*$"}
    lines += [f"  {name} <- {_literal(value)}" for name, value in constants.items()]
    for column in program.columns:
        cells = column.cells
        given = [_c(cells.texts), _c(cells.texts.values()), _c(_converted(cells))]
        if cells.lookalikes is not None:
            given += [_c(cells.lookalikes), str(cells.has_numbers).upper()]
        found = "as.list(data)[[match({}, names(data))]]" if column.is_optional else "column({})"
        lines.append(f"  cells <- {found.format(_literal(column.name))}")
        lines.append(f"  {column.code} <- code(cells, {', '.join(given)})")
        lines.append(f"  {column.number} <- number(cells)")
    lines += [f"  {name} <- {_R()(step)}" for name, step in program.steps.items()]
    outputs = {name: f"known({variable})" for name, variable in program.outputs.items()}
    outputs |= {name: f"{_c(labels)}[{outputs[name]}]" for name, labels in program.labels.items()}
    frame = 'structure(outputs, class = "data.frame", row.names = seq_len(nrow(data)))'
    lines += [f"  outputs <- {_list(outputs)}", f"  {frame}", "}", ""]
    patients, expected = zip(*program.cases, strict=True)
    lines += ["# Invented patients, with the answers that varsure gave."]
    lines += ["check_model <- function() {"]
    lines += [f"  patients <- {_columns(patients, {})}"]
    lines += [f"  expected <- {_columns(expected, program.labels)}"]
    return "\n".join([*lines, _CHECK])


def _converted(cells: Cells) -> list[int]:
    """The codes of FALSE, TRUE and NA. One that read.csv may have made of a level is unknown."""
    codes = zip((*cells.truths, cells.texts[""]), ("F", "T", "NA"), strict=True)
    return [code if cells.texts.get(text, code) == code else UNKNOWN for code, text in codes]


def _columns(rows: Sequence[Mapping[str, Any]], labels: Mapping[str, Sequence[Label]]) -> str:
    columns = {name: _c(row[name] for row in rows) for name in rows[0]}
    for name, each in labels.items():
        # A missing value alone, or among TRUE and FALSE, would make the column numeric.
        if isinstance(each[0], bool) or all(row[name] is None for row in rows):
            columns[name] = f"as.vector({columns[name]}, mode({_literal(each[0])}))"
    return _list(columns)


def _list(members: Mapping[str, str]) -> str:
    """Names are given as text, since R would translate an argument's name to the locale."""
    values = ",".join(f"\n    {member}" for member in members.values())
    return f"setNames(list({values}\n  ), {_c(members)})"


def _c(values: Iterable[Any]) -> str:
    return f"c({', '.join(map(_literal, values))})"


def _literal(value: Any) -> str:
    """Text is written in ASCII, so that it means the same in every locale."""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, str):
        return "NA_real_" if value is None else numeral(value)
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in value)
    return f'"{"".join(plain)}"'
