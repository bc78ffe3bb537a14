"""Each language's real engine: from programs and their tables to each one's outputs."""

import io
import json
import os
import runpy
import shutil
import sqlite3
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from varsure.export.excel import FIRST_ROW, as_text, workbook
from varsure.export.python import python_code
from varsure.export.r import r_code
from varsure.export.sql import sql_code

# Names and text travel as code points, so that no reader of files has a say.
R_DRIVER = """
options(warn = 2)
text <- function(points) if (is.na(points)) NA else intToUtf8(as.integer(strsplit(points, "-")[[1]]))
for (stem in commandArgs(TRUE)) {
  source(paste0(stem, ".R"))
  check_model()
  data <- read.csv(paste0(stem, ".csv"), check.names = FALSE, colClasses = "character", na.strings = "")
  for (k in seq_along(data)) {
    is_text <- startsWith(names(data)[k], "t")
    convert <- if (startsWith(names(data)[k], "b")) as.logical else as.numeric
    data[[k]] <- if (is_text) sapply(data[[k]], text, USE.NAMES = FALSE) else convert(data[[k]])
  }
  names(data) <- sapply(substring(names(data), 2), text)
  found <- predict_all(data)
  stopifnot(identical(found[[1]], predict_patients(data)), length(predict_patients(data[0, , drop = FALSE])) == 0)
  json <- function(x) {
    if (is.logical(x) && !is.na(x)) return(tolower(x))
    if (is.na(x)) "null" else if (is.numeric(x)) sprintf("%.17g", x) else paste0("[", toString(utf8ToInt(x)), "]")
  }
  columns <- sapply(found, function(column) paste0("[", toString(sapply(column, json)), "]"))
  writeLines(paste0("[", toString(columns), "]"), paste0(stem, ".json"))
}
"""  # noqa: E501


def rows_of(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def in_python(jobs, folder, _):
    for k, (program, table) in enumerate(jobs):
        (folder / f"{k}.py").write_text(python_code(program), encoding="utf-8")
        module = runpy.run_path(str(folder / f"{k}.py"), run_name="__main__")
        patients = table.to_dict("records")
        found = [module["predict_all"](patient) for patient in patients]
        assert [module["predict"](p) for p in patients] == [row["prediction"] for row in found]
        yield [list(row.values()) for row in found]


def in_r(jobs, folder, find):
    def points(text):
        return "-".join(str(ord(character)) for character in text) or "0"

    for k, (program, table) in enumerate(jobs):
        (folder / f"{k}.R").write_text(r_code(program), encoding="utf-8")
        columns = {
            {"O": "t", "b": "b"}.get(column.dtype.kind, "n") + points(name): column.map(
                points, na_action="ignore"
            )
            if column.dtype.kind == "O"
            else column
            for name, column in table.items()
        }
        pd.DataFrame(columns).to_csv(folder / f"{k}.csv", index=False)
    (folder / "driver.R").write_text(R_DRIVER)
    command = [find("Rscript"), "--vanilla", "driver.R", *map(str, range(len(jobs)))]
    subprocess.run(command, cwd=folder, check=True)
    for k in range(len(jobs)):
        columns = json.loads((folder / f"{k}.json").read_text())
        rows = zip(*columns, strict=True)
        yield [["".join(map(chr, x)) if isinstance(x, list) else x for x in row] for row in rows]


def creation(table):
    """A column's type follows from its dtype, unless the table's `attrs` name one."""
    kinds = {"O": "TEXT", "i": "INTEGER", "f": "DOUBLE PRECISION", "b": "BOOLEAN"}
    columns = [
        '"{}" {}'.format(name.replace('"', '""'), table.attrs.get(name, kinds[dtype.kind]))
        for name, dtype in table.dtypes.items()
    ]
    return f"CREATE TABLE patients (place INTEGER, {', '.join(columns)});"


def in_postgresql(jobs, _, find):
    """A cluster of its own, which listens on a socket in its folder and on no port."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))  # It is not on the PATH.
    tools = (debian[-1] if debian else Path(find("postgres")).resolve()).parent
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, cwd=folder, user=user, check=True, stdout=subprocess.PIPE)
        run([tools / "initdb", "-D", "data", "-E", "UTF8", "--no-locale", "--no-sync"])
        control = [tools / "pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {folder} -h '' -F"]
        run([*control, "start"])
        try:
            for program, table in jobs:
                rows = ", ".join(
                    f"({place}, {', '.join('NULL' if x is None else f'$q${x}$q$' for x in row)})"
                    for place, row in enumerate(rows_of(table))
                )
                script = (
                    f"BEGIN; {creation(table)} INSERT INTO patients VALUES {rows};"
                    f"SELECT json_agg(q ORDER BY place) FROM ({sql_code(program)[:-2]}) q; ROLLBACK"
                )
                client = [tools / "psql", "-XqAt", "-vON_ERROR_STOP=1", "-h", folder, "postgres"]
                found = json.loads(run(client, input=script, encoding="utf-8").stdout)
                yield [[row[name] for name in program.outputs] for row in found]
        finally:
            run([*control, "stop", "-m", "immediate"])


def in_a_database(connect):
    def run(jobs, *_):
        for program, table in jobs:
            database = connect(":memory:")
            database.execute(creation(table))
            rows = [[place, *row] for place, row in enumerate(rows_of(table))]
            marks = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
            database.execute(f"INSERT INTO patients VALUES {marks}", [x for r in rows for x in r])
            result = database.execute(sql_code(program))
            added = [entry[0] for entry in result.description][len(rows[0]) :]
            assert added == list(program.outputs)
            yield [row[len(rows[0]) :] for row in sorted(result.fetchall())]
            database.close()

    return run


def in_a_spreadsheet(jobs, folder, find):
    for k, (program, table) in enumerate(jobs):
        book = openpyxl.load_workbook(io.BytesIO(workbook(program)))
        own = table[[column.name for column in program.columns]]
        for row, values in enumerate(rows_of(own), FIRST_ROW):
            for place, value in enumerate(values, 1):
                cell = book["Patients"].cell(row, place, None if isinstance(value, str) else value)
                if isinstance(value, str):
                    as_text(cell, value)
                if isinstance(value, bool):  # Under another format, LibreOffice makes it a number.
                    cell.number_format = "General"
        book.save(folder / f"{k}.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [find("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    files = [f"{k}.xlsx" for k in range(len(jobs))]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True)
    for k, (program, table) in enumerate(jobs):
        book = CalamineWorkbook.from_path(folder / "done" / f"{k}.xlsx")
        start, cases = len(program.columns), len(program.cases)
        patients, tests = (
            [
                [None if x == "" else x for x in row[start : start + len(program.outputs)]]
                for row in book.get_sheet_by_name(name).to_python(False)[FIRST_ROW - 1 :]
            ]
            for name in ("Patients", "Test cases")
        )
        for found, expected in zip(tests[:cases], tests[cases + 1 :], strict=False):
            assert found == [
                pytest.approx(x, 1e-9) if isinstance(x, float) else x for x in expected
            ]
        yield patients[: len(table)]


ENGINES = {
    "python": in_python,
    "r": in_r,
    "sqlite": in_a_database(sqlite3.connect),
    "duckdb": in_a_database(duckdb.connect),
    "postgresql": in_postgresql,
    "spreadsheet": in_a_spreadsheet,
}


@pytest.fixture(scope="module", params=ENGINES)
def engine(request, tmp_path_factory, program):
    """Takes pairs of a program and a table, and gives each one's rows of outputs."""
    return lambda jobs: list(ENGINES[request.param](jobs, tmp_path_factory.mktemp("run"), program))
