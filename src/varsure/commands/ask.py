"""Interview for one patient with a saved model."""

from varsure.commands.dialogue import Dialogue
from varsure.commands.verdict import printable, verdict
from varsure.core.findings import Finding, option
from varsure.methods.registry import METHODS, in_order
from varsure.report.calculator.record import record_of
from varsure.saved.interview import Interview
from varsure.saved.model import load_model
from varsure.services.listener import Listener
from varsure.services.requests import Ask

__all__ = ["run"]


def run(request: Ask, listener: Listener) -> None:
    model = load_model(request.model)
    model.check_predicts()
    thrifty = (method for method in in_order(model.methods) if METHODS[method].saves_measurements)
    method = model.checked(request.method or next(thrifty, None))
    listener.warn(model.findings(method))
    if request.all and model.pathway_of(method):
        said = f"{option('all')} has no effect, for a pathway reads no value beyond its exit."
        listener.warn([Finding("unused_setting", None, said)])
    print(
        *map(printable, filter(None, [model.about.title])),
        *(printable(f"{heading}: {text}") for heading, text in record_of(model, method).items()),
        "",
        "Type each value, or skip if you do not have it. name=value sets or corrects any value.",
        "",
        sep="\n",
    )
    interview = Interview(model, method, request.all)
    Dialogue(interview).hold()
    print("", *verdict(interview), sep="\n")
