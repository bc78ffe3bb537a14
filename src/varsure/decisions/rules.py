"""The kinds of referral rule: whom each refers, by what figure, and how it says so.

`promises.py` sets them. Their fields are the keys of `Referral.rule_` and of a saved `referral`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from varsure.core import special
from varsure.decisions.statements import FLAGS, REJECTED, percent
from varsure.outcomes.binary import Binary, log_odds, log_odds_spread
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import central

EVERYONE = -float(np.finfo(float).max)
"""The `threshold` that refers every case."""
_IN_OUTPUT = "in the output of varsure predict"


@dataclass(frozen=True)
class Decision:
    uncertainty: np.ndarray
    """What the rule's `threshold` applies to."""
    interval: np.ndarray | None
    """(2, rows): of a number, or of a risk."""
    reasons: dict[str, np.ndarray]
    """Each ground for referring, and the rows that it holds for."""

    @property
    def referred(self) -> np.ndarray:
        return np.any(list(self.reasons.values()), axis=0)


@dataclass(frozen=True, kw_only=True)
class Rule:
    kind: ClassVar[str]
    ground: ClassVar[str] = "uncertain"

    threshold: float | None = None
    """Cases with this uncertainty or more are referred. None refers nobody."""
    acts_at: float | None = None
    rate: float = 0.05
    coverage: float = 0.9
    met: bool = True
    bound: float | None = None
    """The rate or the coverage that is promised."""
    patients: int = 0
    patients_needed: int = 0
    referred: float = 0.0
    rejected: bool = False
    most_missing: int | None = None
    summary: str = ""
    statement: str = ""

    @property
    def refers_everyone(self) -> bool:
        return self.threshold == EVERYONE

    def decide(self, prediction: Prediction) -> Decision:
        uncertainty, ground = self.uncertainty(prediction), self.ground
        if self.refers_everyone:
            ground = "the study rejected this model" if self.rejected else "nothing is promised"
        # An unknown uncertainty is too much.
        reasons = {ground: ~(uncertainty < (np.inf if self.threshold is None else self.threshold))}
        return Decision(uncertainty, self.interval(prediction), reasons | self._also(prediction))

    def uncertainty(self, prediction: Prediction) -> np.ndarray:
        return prediction.uncertainty.astype(float)

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        return None

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        return {}

    def rejecting(self) -> Self:
        """For a model that its study did not show to predict."""
        words = {"summary": REJECTED, "statement": f"{REJECTED} It should not be used."}
        return replace(self, rejected=True, met=False, threshold=EVERYONE, **words)

    def to_json(self) -> dict[str, Any]:
        """A key that does not apply is left out, but for those that have always been there."""
        always = ("threshold", "bound", "acts_at", "rule_out")
        own = {k: v for k, v in asdict(self).items() if v is not None or k in always}
        return {"kind": self.kind} | {k: v for k, v in own.items() if v or k != "rejected"}

    def _bound(self, rounded: Callable[[float], int]) -> str:
        bound = self.bound or 0
        return percent(bound if self.met else rounded(1000 * bound) / 1000)

    def _refusal(self, asked: str, evidence: str) -> str:
        why = f"the {evidence} do not show it"
        if self.patients < (needed := self.patients_needed):
            why = f"the table is too small, with {evidence} where at least {needed} are needed"
        return f"A {asked} cannot be promised: {why}."


@dataclass(frozen=True, kw_only=True)
class CallRule(Rule):
    """Calls the likeliest class, and refers the cases that the model is least sure of."""

    kind = "call"
    risk: str = "error"
    confidence: float = 0.9
    rule_out: float | None = None
    is_empty: bool = False
    """Always calling the commonest class, which is wrong in `base_error`, keeps the promise."""
    base_error: float | None = None
    missed: float | None = None
    line_covariance: list[list[float]] | None = None

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        if self.line_covariance is None:
            return None
        reach = special.ndtri(0.5 + self.coverage / 2) * self._spread(prediction)
        return special.expit(log_odds(prediction.value.astype(float)) + np.array([-reach, reach]))

    def _spread(self, prediction: Prediction) -> np.ndarray:
        """Of the risk's log odds: the model's own, or else that of its calibration line."""
        if (own := log_odds_spread(prediction)) is not None:
            return own
        (level, both), (_, slope) = np.array(self.line_covariance)
        z = log_odds(prediction.value.astype(float))
        return np.sqrt(level + 2 * both * z + slope * z**2)

    @property
    def applying(self) -> str:
        """How to tell from a table of predictions whom the rule refers."""
        is_moot = self.threshold in (None, EVERYONE)
        return "" if is_moot else f"The uncertainty is the column of that name {_IN_OUTPUT}."

    def worded(self, basis: str) -> Self:
        """With a `summary` of one sentence, and the whole `statement`."""
        positive = "positive " * (self.risk == "missed_positive")
        evidence = f"{self.patients:,} {positive}calibration patients"
        refusal = self._refusal(f"rate of {percent(self.rate)}", evidence)
        missed = "" if self.missed is None else f", and {self.missed:.0%} of the events are missed"
        summary = f"{self._action()}: {self.referred:.0%} of the cases{missed}."
        if self.refers_everyone:
            summary = "Nothing useful can be promised, so every case is referred."
            why = f"{refusal} Nor can a weaker one"
            if self.is_empty:
                why = (
                    f"Always calling the commonest class would be wrong in only "
                    f"{self.base_error:.1%} of cases, so a promise about wrong calls says nothing"
                )
            statement = f"{why}, and every case is referred."
        elif self.bound is None:
            statement = f"{summary} No rate of mistakes is promised."
        else:
            statement = (
                f"{f'{refusal} A weaker promise holds. ' * (not self.met)}{summary} With "
                f"{percent(self.confidence)} confidence, at most {self._bound(math.ceil)} of "
                f"{self._promised()}, among patients like the {evidence}.{basis}"
            )
        if self.acts_at is None and missed and max(self.referred, self.missed or 0) > 0.5:
            summary += " Tune with --threshold and --max-missed."
            statement += f" {FLAGS}"
        return replace(self, summary=summary, statement=statement)

    def _action(self) -> str:
        if self.threshold is None:
            return "No case is too uncertain to call, so none is referred"
        return f"Refer cases with an uncertainty of {self.threshold!r} or more"

    def _promised(self) -> str:
        if self.risk == "error":
            return "the cases that are not referred are called wrongly"
        return "the positive cases that are not referred are missed"


@dataclass(frozen=True, kw_only=True)
class ThresholdRule(CallRule):
    """Acts from the user's risk. The uncertainty is the chance that the true one lies across it."""

    kind, ground = "threshold", "near the threshold"
    acts_at: float
    rule_out: float

    def uncertainty(self, prediction: Prediction) -> np.ndarray:
        risk = prediction.value.astype(float)
        return Binary(threshold=self.acts_at).doubt(risk, self._spread(prediction))

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        risk = prediction.value.astype(float)
        return {"cannot be ruled out": (self.rule_out <= risk) & (risk < self.acts_at)}

    @property
    def applying(self) -> str:
        return super().applying and (
            f"To apply it, refer a patient whose uncertainty is {self.threshold!r} or more. That "
            f"is the chance that their true risk lies on the other side of {percent(self.acts_at)}"
            f", and the column of that name {_IN_OUTPUT}."
        )

    def _action(self) -> str:
        acts = f"Act from a risk of {percent(self.acts_at)}"
        if self.rule_out < self.acts_at:
            return (
                f"{acts} and rule out below {percent(self.rule_out)}. Refer the risks between, "
                "and those that could well lie across the threshold"
            )
        return f"{acts}. Refer those whose risk could well lie on its other side"

    def _promised(self) -> str:
        return super()._promised() if self.risk == "error" else "all events are ruled out"


@dataclass(frozen=True, kw_only=True)
class IntervalRule(Rule):
    """Gives a number its conformal interval, and refers the cases whose interval is widest."""

    kind = "interval"
    bound: float = 0.9
    widest: float | None = None
    """The half-width from which a case is referred."""
    interval_scale: float | None = None
    """The half-width, in predicted standard deviations."""

    def interval(self, prediction: Prediction) -> np.ndarray:
        half_width = self.interval_scale * np.sqrt(self.uncertainty(prediction))
        return prediction.value + np.array([-half_width, half_width])

    @property
    def applying(self) -> str:
        half = f"The ± is half the distance from low to high {_IN_OUTPUT}."
        return "" if self.refers_everyone else half

    def worded(self, basis: str) -> Self:
        evidence = f"{self.patients:,} calibration patients"
        refusal = f"{self._refusal(f'coverage of {percent(self.coverage)}', evidence)} "
        which = f"whose interval is ± {self.widest:,.10g} or wider"
        summary = f"Refer cases {which}: {self.referred:.0%} of the cases."
        statement = (
            f"{refusal * (not self.met)}The interval holds the true value for at least "
            f"{self._bound(math.floor)} of new cases, on average over patients like the "
            f"{evidence}.{basis} {summary}"
        )
        return replace(self, summary=summary, statement=statement)


@dataclass(frozen=True, kw_only=True)
class SkewedIntervalRule(IntervalRule):
    """For a count or an amount, the interval is the model's own at a calibrated level."""

    kind = "skewed_interval"
    interval_level: float

    def interval(self, prediction: Prediction) -> np.ndarray:
        return central(prediction, self.interval_level)

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        """The width is no multiple of the sd, so it is compared itself."""
        return {self.ground: np.ptp(self.interval(prediction), axis=0) / 2 >= self.widest}


_KINDS = {kind.kind: kind for kind in (CallRule, ThresholdRule, IntervalRule, SkewedIntervalRule)}


def rule_of(entry: Mapping[str, Any]) -> Rule:
    """From what `Rule.to_json` gave."""
    kind = _KINDS[entry["kind"]]
    return kind(**{field.name: entry[field.name] for field in fields(kind) if field.name in entry})
