"""Say how a table is read, without fitting anything."""

import json
from argparse import ArgumentParser, Namespace

from varsure.commands.table_flags import add_table_flags, table_settings, warn

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add_table_flags(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def run(arguments: Namespace) -> int:
    from varsure.tables.loading import load_dataset
    from varsure.tables.summary import describe

    dataset = load_dataset(arguments.table, table_settings(arguments), arguments.test)
    print(json.dumps(dataset.reading, indent=2) if arguments.json else describe(dataset))
    warn(dataset.reading["warnings"])
    return 0
