"""`varsure update`: move a model towards another table of patients."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from varsure.commands.model_flags import MODEL_HELP
from varsure.commands.referral_flags import add_referral_flags, referral_of
from varsure.commands.table_flags import add_cohort_flags, cohort_settings, warn
from varsure.core.errors import InputError
from varsure.core.files import check_new_folder
from varsure.updating import CHANGES

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=MODEL_HELP)
    add("table", type=Path, metavar="TABLE", help="the patients, with their outcomes")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--method", help="one of the saved methods (default: the recommended one)")
    add(
        "--change",
        choices=CHANGES,
        default="auto",
        help="auto moves as far as the rows justify; the others refit by maximum likelihood",
    )
    add("--add", nargs="+", action="extend", default=[], metavar="COL", help="new markers to try")
    add("--title", metavar="TEXT", help="the new model's name (default: the old one's)")
    add("--population", metavar="TEXT", help="the patients that it is for (default: as before)")
    add("--seed", type=int, default=0, metavar="N", help="of the cross-validation; default: 0")
    add_referral_flags(parser)
    add_cohort_flags(parser)


def run(arguments: Namespace) -> int:
    check_new_folder(arguments.out)
    if flags := [f"--{key}" for key in ("site", "subgroup", "compare") if getattr(arguments, key)]:
        raise InputError(f"An update fits one model to all rows, so {flags[0]} is for validate.")
    if arguments.seed < 0:
        raise InputError("--seed cannot be negative.")
    from varsure.decisions.referral_settings import ReferralSettings
    from varsure.equation.typed import check_levels
    from varsure.saved.model import load_model
    from varsure.tables.cohort import load_cohort
    from varsure.updating.update import Update, updatable
    from varsure.updating.writing import write_updated

    asked, old = referral_of(arguments), load_model(arguments.model)
    method, settings = updatable(old, arguments.method), cohort_settings(arguments)
    needed = old.needed(method)
    cohort = load_cohort(arguments.table, settings, old.layout, needed, old.outcome, arguments.add)
    for note in cohort.reading["notes"]:
        print(note, file=sys.stderr)
    levels = check_levels(old.short(method), cohort.features)
    warn([*old.warnings(method), *cohort.reading["warnings"], *levels])

    inherited = old.rules[method].settings().model_dump(exclude_unset=True)
    if vars(cohort.outcome).get("horizons", ())[:1] != vars(old.outcome).get("horizons", ())[:1]:
        inherited = {}  # A threshold for one horizon does not serve another.
    update = Update.of(
        old,
        method,
        cohort,
        arguments.change,
        ReferralSettings(**inherited | asked),
        add=list(cohort.features)[len(needed) :],
        absent=cohort.reading["absent"],
        seed=arguments.seed,
    )
    named = {key: text for key in ("title", "population") if (text := getattr(arguments, key))}
    saved = replace(update.saved, about=update.saved.about.model_copy(update=named))
    answer, warnings = write_updated(replace(update, saved=saved), arguments.out)
    warn(warnings)
    print(answer)
    print(f"\nThe new model and its calculator are in {arguments.out}", file=sys.stderr)
    return 0
