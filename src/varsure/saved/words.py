"""What a model predicts, in the words of its codebook."""

from varsure.core.codebook import Codebook
from varsure.core.names import shown
from varsure.outcomes import Outcome
from varsure.tables.layout import ANY_VISIT, Shape

__all__ = ["by_time", "meaning", "when_to_use"]

_LONGEST = 200
_TIME_UNITS = ("hours", "days", "weeks", "months", "years")


def meaning(
    outcome: Outcome, target: str, codebook: Codebook, moment: str | None, ranks_only: bool = False
) -> str:
    """What `prediction` holds. A typed model's `target` is empty, and may have a label.

    `moment` is when the prediction is made, as `Shape` words it.
    """
    said = _predicted(outcome, target, codebook, ranks_only)
    if not (moment and outcome.horizons):
        return f"{said}, at {moment}" if moment else said
    unit = _time_unit(outcome, codebook) if moment != ANY_VISIT else ""
    return f"{said}, counted from {moment} {unit}".rstrip()


def when_to_use(shape: Shape) -> str:
    """Empty for a model that is used at the start."""
    if not shape.moment:
        return ""
    values = "the latest value of each measurement" if shape.visit else "the values from the start"
    when = "that landmark, for a patient who has had no event" if shape.landmark else ANY_VISIT
    return f"Use it at {when}, with {values}."


def _predicted(outcome: Outcome, target: str, codebook: Codebook, ranks_only: bool) -> str:
    name, times = shown(codebook.titled(target), _LONGEST), outcome.horizons
    if outcome.positive is None:
        return name if codebook.label(target) else "the model's outcome"
    event = f"of {name}" if codebook.label(target) else "of the model's event"
    if target:
        event = f"that {name} is {shown(codebook.level(target, outcome.positive), _LONGEST)}"
    if ranks_only:
        return f"a score that rises with the risk {event}"
    if not times:
        return f"the probability {event}"
    return f"the risk {event} {by_time(outcome, codebook, times[0])}"


def by_time(outcome: Outcome, codebook: Codebook, time: float) -> str:
    """Such as "by 1,826 days"."""
    column = outcome.to_json()["time"]
    unit = _time_unit(outcome, codebook)
    label = "time" if column == "time" else shown(codebook.label(column))
    return f"by {time:,.10g} {unit}" if unit else f"by {label} {time:,.10g}"


def _time_unit(outcome: Outcome, codebook: Codebook) -> str:
    """Empty where it is not known."""
    column = outcome.to_json()["time"]
    unit = codebook.unit(column) or (column.casefold() if column.casefold() in _TIME_UNITS else "")
    return unit and shown(unit)[1:-1]
