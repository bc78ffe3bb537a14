"""The kinds of outcome. No other package needs to ask which kind it has."""

from typing import Any

from varsure.outcomes.amounts import Count, Positive
from varsure.outcomes.binary import Binary
from varsure.outcomes.continuous import Continuous
from varsure.outcomes.multiclass import Multiclass, Ordinal
from varsure.outcomes.outcome import Outcome
from varsure.outcomes.survival import Survival

__all__ = ["OUTCOMES", "Outcome", "outcome_of", "outcome_with"]

_KINDS = (Binary, Multiclass, Ordinal, Continuous, Count, Positive, Survival)
OUTCOMES: dict[str, type[Outcome]] = {kind.task: kind for kind in _KINDS}
"""Each kind of outcome, by the name that `--task`, configs and saved models use."""


def outcome_of(task: str, **fields: Any) -> Outcome:
    """Rebuild an outcome from what `Outcome.to_json` gave."""
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    return OUTCOMES[task](**given)


def outcome_with(classes: tuple[str, ...]) -> Outcome:
    """The plain kind for these labels: a number if there are none."""
    return (Multiclass if len(classes) > 2 else Binary if classes else Continuous)(classes)
