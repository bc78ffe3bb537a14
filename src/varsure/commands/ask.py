"""Interview for one patient with a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

__all__ = ["add_arguments", "run"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the folder model/ that analyze wrote")
    add("--method", help="one of the saved methods (default: the first that saves measurements)")
    add("--all", action="store_true", help="go on asking after the call is settled")


def run(arguments: Namespace) -> int:
    from varsure.commands.dialogue import Dialogue
    from varsure.commands.table_flags import warn
    from varsure.commands.verdict import verdict
    from varsure.core.names import shown
    from varsure.methods.registry import METHODS, in_order
    from varsure.saved.interview import Interview
    from varsure.saved.model import load_model
    from varsure.saved.predicting import checked_method, model_warnings

    model = load_model(arguments.model)
    thrifty = (method for method in in_order(model.methods) if METHODS[method].saves_measurements)
    method = checked_method(model, arguments.method or next(thrifty, model.default_method))
    warn(model_warnings(model, method))
    print(
        f"Predicting {model.outcome.meaning(shown(model.layout.target))}, by {method}.",
        "Type each value, or skip if you do not have it. name=value sets or corrects any value.",
        "",
        sep="\n",
    )
    interview = Interview(model, method, arguments.all)
    Dialogue(interview).hold()
    print("", *verdict(interview), sep="\n")
    return 0
