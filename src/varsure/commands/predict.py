"""Predict for a new table with a saved model."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from varsure.commands.model_flags import MODEL_HELP
from varsure.commands.table_flags import (
    add_file_flags,
    add_mapping_flags,
    file_settings,
    mapping_of,
    warn,
)
from varsure.core.names import counted

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=MODEL_HELP)
    add("table", type=Path, metavar="TABLE", help="the new cases, with the training table's names")
    add("--out", type=Path, metavar="FILE", help="a CSV file or .xlsx (default: standard output)")
    add("--force", action="store_true", help="replace an --out that holds other than predictions")
    add("--method", help="one of the saved methods (default: the recommended one)")
    times = "for a survival model, add the risk by each of these times"
    add("--horizon", nargs="+", action="extend", type=float, default=[], metavar="T", help=times)
    add_mapping_flags(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> int:
    from varsure.commands.predictions_file import check_out, write_predictions
    from varsure.data.csvfiles import csv_blocks
    from varsure.report.calculator.record import rule_words
    from varsure.report.verdicts import referral_words
    from varsure.saved.model import load_model
    from varsure.saved.predicting import predict_table

    if arguments.out is not None:
        check_out(arguments.out, arguments.table, arguments.force)
    model = load_model(arguments.model)
    method = model.checked(arguments.method)
    settings, mapping = file_settings(arguments), mapping_of(arguments)
    predicted = predict_table(model, arguments.table, method, settings, arguments.horizon, mapping)
    rows = predicted.rows
    if arguments.out is None:
        sys.stdout.buffer.writelines(csv_blocks(rows))
        sys.stdout.buffer.flush()
    else:
        write_predictions(rows, arguments.out)

    is_doubted = referral_words(model.about.development.summary(), method)
    marked = "marked as unsure" if is_doubted else "to refer"
    print(
        *predicted.notes,
        f"Predicted {model.meaning} for {counted(len(rows), 'row')}, with {rows['refer'].sum():,} "
        f"{marked}, by model {model.short_id(method)}. {rule_words(model, method)}",
        sep="\n",
        file=sys.stderr,
    )
    warn(predicted.warnings)
    return 0
