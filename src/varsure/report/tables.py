"""A study's tables on disk: CSV for all, and Markdown and LaTeX for those meant to be read."""

import re
from pathlib import Path

import pandas as pd

from varsure.data.csvfiles import read_csv, write_csv
from varsure.report.catalogue import TABLES, tables_for
from varsure.report.naming import Names
from varsure.report.results import Results, Tables
from varsure.saved.contents import Model
from varsure.tables.dataset import Dataset

__all__ = ["latex", "markdown", "read_tables", "write_study_tables", "write_tables"]

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # At the start of a row, [ and * would be taken as arguments of the line break before them.
    | {character: f"{{{character}}}" for character in "[]*-"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
        "–": "--",
        "²": r"\textsuperscript{2}",
    }
)


def write_study_tables(
    tables: Tables,
    predictions: pd.DataFrame,
    dataset: Dataset,
    model: Model | None,
    folder: Path,
    has_prices: bool = False,
) -> None:
    """Those that `evaluate` gave, and those that the sections make of them."""
    results = Results.of(tables | {"predictions": predictions}, dataset, model, has_prices)
    made = {item.name: item.make(results) for item in TABLES if item.make}
    write_tables(tables | made, folder, results.names)


def write_tables(tables: Tables, folder: Path, names: Names | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    typeset = {item.name: item for item in TABLES if item.typeset}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
        if name in typeset:
            cells = typeset[name].layout(table, names or Names())
            (folder / f"{name}.md").write_text(markdown(cells), encoding="utf-8")
            (folder / f"{name}.tex").write_text(latex(cells), encoding="utf-8")


def read_tables(folder: Path, facts: frozenset[str]) -> dict[str, pd.DataFrame]:
    return {item.name: read_csv(folder / f"{item.name}.csv") for item in tables_for(facts)}


def markdown(cells: pd.DataFrame) -> str:
    header, *body = (
        [re.sub(r"([\\`*_\[\]<>|&$~@])", r"\\\1", cell) for cell in row] for row in _rows(cells)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body])


def latex(cells: pd.DataFrame) -> str:
    """A table as wide as the text, which may run over pages. A long cell wraps."""
    header, *body = rows = _rows(cells)
    needs = [min(max(map(len, column)), 24) + 3 for column in zip(*rows, strict=True)]
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr {need / sum(needs):.3f}\linewidth"
        r"-2\tabcolsep\relax}"
        for need in needs
    )

    def line(row: list[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"

    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        rf"\begin{{longtable}}{{{columns}}}",
        *(r"\toprule", line(header), r"\midrule", r"\endhead"),
        *map(line, body),
        *(r"\bottomrule", r"\end{longtable}"),
    ]
    return "\n".join(lines) + "\n"


def _rows(cells: pd.DataFrame) -> list[list[str]]:
    """The header and the body, each cell on one line."""
    return [[" ".join(cell.split()) for cell in row] for row in [cells.columns, *cells.to_numpy()]]
