"""The kinds of outcome, one module each. No other package needs to ask which kind it has."""

from varsure.outcomes.binary import Binary
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.multiclass import Multiclass
from varsure.outcomes.outcome import Outcome

__all__ = ["OUTCOMES", "Outcome", "outcome_of", "outcome_with"]

OUTCOMES: dict[str, type[Outcome]] = {kind.task: kind for kind in (Binary, Multiclass, Continuous)}
"""By the name that `--task`, configs and saved models use."""


def outcome_of(task: str, **fields: list) -> Outcome:
    """From what `Outcome.to_json` gave."""
    return OUTCOMES[task](**{name: tuple(values) for name, values in fields.items()})


def outcome_with(classes: tuple[str, ...]) -> Outcome:
    """The plain kind for these labels: a number if there are none."""
    return (Multiclass if len(classes) > 2 else Binary if classes else Continuous)(classes)
