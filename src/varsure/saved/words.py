"""What a model predicts and what to do about a result, as `ask` and the calculator both say it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from varsure.core.codebook import Codebook
from varsure.core.names import shown
from varsure.decisions import row_checks
from varsure.decisions.rules import NoRule, Rule
from varsure.decisions.statements import percent
from varsure.outcomes import Outcome
from varsure.tables.schema import FAR_OUT, IMPOSSIBLE

__all__ = ["Advice", "by_time", "meaning"]

_LONGEST = 200
_TIME_UNITS = ("hours", "days", "weeks", "months", "years")

_CHECK = "Check the value. If it is right, ask an expert: the study had few or none like it."
_EXPERT = "Ask an expert before you decide."
_GROUNDS = {
    "the study rejected this model": (
        "the study rejected this model",
        "Do not act on this result: the study did not show that the model predicts.",
    ),
    IMPOSSIBLE: ("is not a possible value", "Correct the value before you use this."),
    FAR_OUT: ("is far outside the study's range", _CHECK),
    row_checks.UNSEEN: ("is of a kind that the model does not know", _CHECK),
    "no prediction": ("it cannot work out a prediction", "Give every value, or ask an expert."),
    row_checks.TOO_MANY_MISSING: ("too many values are missing", "Add values, or ask an expert."),
    "nothing is promised": ("it is too often wrong to decide any case alone", _EXPERT),
    "cannot be ruled out": ("the risk is too high to rule the event out", _EXPERT),
    "near the threshold": ("the true risk could well lie across the threshold", _EXPERT),
    "uncertain": ("this is among its least certain predictions", _EXPERT),
}
"""Each reason for referring in plain words, and what to do about it. The gravest comes first."""


def meaning(outcome: Outcome, target: str, codebook: Codebook) -> str:
    """What `prediction` holds. A typed model has no `target`."""
    name, times = shown(codebook.titled(target), _LONGEST), outcome.horizons
    if outcome.positive is None:
        return name if target else "the model's outcome"
    event = "of the model's event"
    if target:
        event = f"that {name} is {shown(codebook.level(target, outcome.positive), _LONGEST)}"
    if not times:
        return f"the probability {event}"
    return f"the risk {event} {by_time(outcome, codebook, times[0])}"


def by_time(outcome: Outcome, codebook: Codebook, time: float) -> str:
    """Such as "by 1,826 days"."""
    column = outcome.to_json()["time"]
    unit = codebook.unit(column) or column.casefold() * (column.casefold() in _TIME_UNITS)
    label = "time" if column == "time" else shown(codebook.label(column))
    return f"by {time:,.10g} {shown(unit)[1:-1]}" if unit else f"by {label} {time:,.10g}"


@dataclass(frozen=True)
class Advice:
    calls: list[str]
    """Each of the outcome's calls in words."""
    actions: list[str]
    """What to do about each, or about a number, for a patient who is not referred."""
    grounds: dict[str, tuple[str, str]]
    """An empty action leaves the call's own."""
    labels: dict[str, str]
    no_doubt: str

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        rule: Rule,
        target: str,
        codebook: Codebook,
        features: Sequence[str],
        is_referral_of_use: bool = True,
    ) -> Self:
        name = codebook.label(target) or "The outcome"
        calls = [f"{name} is {codebook.level(target, label)}" for label in outcome.classes]
        grounds = dict(_GROUNDS)
        if not is_referral_of_use:
            grounds |= {key: (grounds[key][0], "") for key in ("uncertain", "near the threshold")}
        if not outcome.classes:
            actions = ["Plan for any value within the interval, and not only for the prediction."]
        elif outcome.positive is None:
            actions = [f"Take it that {call}, but mind the other chances." for call in calls]
            calls = [f"{call} (the likeliest)" for call in calls]
        elif rule.acts_at is None:
            if outcome.is_censored:
                calls = ["No event by then", "The event by then"]
            calls = [f"{call} (more likely than not)" for call in calls]
            actions = ["Act if this risk reaches your own threshold. The study set none."] * 2
        else:
            limit = percent(rule.acts_at)
            calls = [f"Low risk (below {limit})", f"High risk (at or above {limit})"]
            actions = [
                f"No action is advised: the risk is below the study's threshold of {limit}.",
                f"Act: the risk reaches the study's threshold of {limit}.",
            ]
        labels = {name: codebook.label(name) for name in features}
        no_doubt = (
            "Not known: it came with no rule for that." if isinstance(rule, NoRule) else "No."
        )
        return cls(calls, actions, grounds, labels, no_doubt)

    def action(self, call: int, reasons: Sequence[str]) -> str:
        held = {reason.rpartition(": ")[2] for reason in reasons}
        instead = (action for ground, (_, action) in self.grounds.items() if ground in held)
        return next(filter(None, instead), None) or self.actions[call]

    def doubt(self, reasons: Sequence[str]) -> str:
        """The answer to whether the model is unsure."""
        parts = (reason.rpartition(": ") for reason in reasons)
        why = [
            f"{self.labels.get(name, '')} {self.grounds[ground][0]}".strip()
            for name, _, ground in parts
        ]
        return f"Yes: {'; '.join(why)}." if why else self.no_doubt
