"""Combine the validations of one model at several sites, from their summaries alone."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from varsure.core.files import check_new_folder

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="each site's validation.json")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")


def run(arguments: Namespace) -> int:
    from varsure.validation.shared_file import joined
    from varsure.validation.writing import write_pooled

    check_new_folder(arguments.out)
    print(write_pooled(joined(arguments.files), arguments.out))
    print(f"\nThe report is {arguments.out / 'report.html'}", file=sys.stderr)
    return 0
