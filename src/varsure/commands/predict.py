"""Predict for a new table with a saved model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from varsure.commands.table_flags import add_file_flags, file_settings, warn
from varsure.core.errors import InputError
from varsure.core.names import counted, shown

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the folder model/ that analyze wrote")
    add("table", type=Path, metavar="TABLE", help="the new cases, with the training table's names")
    add("--out", type=Path, metavar="FILE", help="write the CSV here, not to standard output")
    add("--method", help="one of the saved methods (default: the recommended one)")
    add_file_flags(parser)


def run(arguments: Namespace) -> int:
    from varsure.core.csvfiles import csv_blocks, write_csv
    from varsure.saved.model import load_model
    from varsure.saved.predicting import predict_table

    if arguments.out is not None:
        _check_out(arguments.out, arguments.table)
    model = load_model(arguments.model)
    method = arguments.method or model.default_method
    predicted = predict_table(model, arguments.table, method, file_settings(arguments))
    rows = predicted.rows
    if arguments.out is None:
        sys.stdout.buffer.writelines(csv_blocks(rows))
        sys.stdout.buffer.flush()
    else:
        write_csv(rows, arguments.out)

    meaning = model.outcome.meaning(shown(model.layout.target))
    print(
        *predicted.notes,
        f"Predicted {meaning} for {counted(len(rows), 'row')}, with {rows['refer'].sum():,} to "
        f"refer. {model.referral[method]['statement']}",
        sep="\n",
        file=sys.stderr,
    )
    warn(predicted.warnings)
    return 0


def _check_out(out: Path, table: Path) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out: {shown(str(out), 300)} must be a file in a folder that exists.")
    if out.exists() and table.exists() and out.samefile(table):
        raise InputError("--out names the table itself, which would be lost. Choose another file.")
