"""Score a model, as it is, on another table of patients."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from varsure.commands.model_flags import MODEL_HELP
from varsure.commands.table_flags import add_cohort_flags, cohort_settings, warn
from varsure.core.errors import InputError
from varsure.core.files import check_new_folder

if TYPE_CHECKING:
    from varsure.validation.cohort import Validation

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, nargs="?", metavar="MODEL", help=f"{MODEL_HELP}; none with --risk")
    add("table", type=Path, metavar="TABLE", help="the patients, with their outcomes")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--method", help="one of the saved methods (default: the recommended one)")
    add("--risk", metavar="COL", help="score this column of ready predictions, and no MODEL")
    add(
        "--threshold",
        type=float,
        metavar="RISK",
        help="the risk to act from (default: the model's)",
    )
    add("--name", metavar="TEXT", help="the site's name in a pool (default: the table's file name)")
    add_cohort_flags(parser)


def run(arguments: Namespace) -> int:
    _check(arguments)
    validation = _validation(arguments)
    from varsure.validation.writing import write_validated

    print(write_validated(validation, arguments.name or arguments.table.name, arguments.out))
    print(f"\nThe report is {arguments.out / 'report.html'}", file=sys.stderr)
    return 0


def _check(arguments: Namespace) -> None:
    has_model, has_risk = arguments.model is not None, arguments.risk is not None
    faults = {
        "Give a MODEL and a TABLE, or a TABLE and --risk COL.": has_model == has_risk,
        "--risk has no model, so it takes no --method or --compare.": has_risk
        and (arguments.method or arguments.compare),
        "--name is for a table of one site. With --site, that column names them.": arguments.name
        and arguments.site,
    }
    for message, is_so in faults.items():
        if is_so:
            raise InputError(message)
    check_new_folder(arguments.out)


def _validation(arguments: Namespace) -> "Validation":
    from varsure.equation.typed import check_levels
    from varsure.saved.model import load_model
    from varsure.tables.cohort import load_cohort
    from varsure.validation.cohort import Validation

    settings = cohort_settings(arguments)
    if arguments.model is None:
        cohort = load_cohort(arguments.table, settings)
        cohort.reading["mapping"] = settings.mapping.model_dump()
        warn(cohort.reading["warnings"])
        return Validation.of_column(cohort, arguments.threshold)
    saved = load_model(arguments.model)
    method = saved.checked(arguments.method)
    cohort = load_cohort(
        arguments.table, settings, saved.layout, saved.needed(method), saved.outcome
    )
    cohort.reading["mapping"] = settings.mapping.model_dump()
    levels = check_levels(saved.shorts[method], cohort.features) if method in saved.shorts else []
    for note in cohort.reading["notes"]:
        print(note, file=sys.stderr)
    warn([*cohort.reading["warnings"], *levels])
    return Validation.of_model(saved, method, cohort, arguments.threshold)
