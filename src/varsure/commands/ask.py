"""Interview for one patient with a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from varsure.commands.model_flags import MODEL_HELP

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=MODEL_HELP)
    add("--method", help="one of the saved methods (default: the first that saves measurements)")
    add("--all", action="store_true", help="go on asking after the call is settled")


def run(arguments: Namespace) -> int:
    from varsure.commands.dialogue import Dialogue
    from varsure.commands.table_flags import warn
    from varsure.commands.verdict import printable, verdict
    from varsure.methods.registry import METHODS, in_order
    from varsure.report.calculator.record import record_of
    from varsure.saved.interview import Interview
    from varsure.saved.model import load_model

    model = load_model(arguments.model)
    thrifty = (method for method in in_order(model.methods) if METHODS[method].saves_measurements)
    method = model.checked(arguments.method or next(thrifty, None))
    warn(model.warnings(method))
    print(
        *map(printable, filter(None, [model.about.title])),
        *(printable(f"{heading}: {text}") for heading, text in record_of(model, method).items()),
        "",
        "Type each value, or skip if you do not have it. name=value sets or corrects any value.",
        "",
        sep="\n",
    )
    interview = Interview(model, method, arguments.all)
    Dialogue(interview).hold()
    print("", *verdict(interview), sep="\n")
    return 0
