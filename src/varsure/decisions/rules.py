"""The kinds of referral rule: whom each refers, by what figure, and how it says so.

`promises.py` sets them. Their fields are the keys of `Referral.rule_` and of a saved `referral`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from decimal import ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from varsure.core import special
from varsure.decisions.statements import NOT_ADVISED, REJECTED, percent, share
from varsure.equation.pathway import Pathway
from varsure.outcomes.binary import Binary, log_odds, log_odds_spread
from varsure.outcomes.cases import Prediction
from varsure.outcomes.continuous import central

if TYPE_CHECKING:
    from varsure.decisions.referral_settings import ReferralSettings

__all__ = [
    "EVERYONE",
    "CallRule",
    "Decision",
    "IntervalRule",
    "NoRule",
    "PathwayRule",
    "Rule",
    "SkewedIntervalRule",
    "ThresholdRule",
    "rule_of",
]

EVERYONE = -float(np.finfo(float).max)
"""The `threshold` that refers every case."""
_REFER, _MARK = "Refer", "The model marks as unsure"
_TUNING = (
    "Name the risk at which you act with --threshold, and the misses you accept with --max-missed."
)
_IN_OUTPUT = "in the output of varsure predict"


@dataclass(frozen=True)
class Decision:
    uncertainty: np.ndarray
    """What the rule's `threshold` applies to."""
    interval: np.ndarray | None
    """(2, rows): of a number, or of a risk."""
    reasons: dict[str, np.ndarray]
    """Each ground for referring, and the rows that it holds for."""
    figure: np.ndarray
    """What a reader holds against the rule's `limit`."""

    @property
    def referred(self) -> np.ndarray:
        return np.any(list(self.reasons.values()), axis=0)


@dataclass(frozen=True, kw_only=True)
class Rule:
    kind: ClassVar[str]
    ground: ClassVar[str] = "uncertain"
    figure_name: ClassVar[str] = "Uncertainty"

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
    basis: str = " It may be approximate."
    """What the promise rests on, as sentences that follow it. An older rule does not say."""

    @property
    def refers_everyone(self) -> bool:
        return self.threshold == EVERYONE

    @property
    def limit(self) -> float | None:
        """The figure from which a case is referred, where one decides."""
        return None if self.refers_everyone else self.threshold

    @property
    def level(self) -> float:
        """The confidence level of its intervals."""
        return self.coverage

    @property
    def applying(self) -> str:
        """How to tell from a table of predictions whom the rule refers."""
        return ""

    @property
    def short_summary(self) -> str:
        """The `summary` without its reasons."""
        return self.summary

    def whom(self, verb: str = _REFER) -> str:
        """Who is referred, without the figures of the patients who set the rule."""
        return self.summary

    @property
    def described(self) -> str:
        """The `statement`, for where referring is not advised."""
        return self.statement

    def decide(self, prediction: Prediction) -> Decision:
        uncertainty, ground = self.uncertainty(prediction), self.ground
        if self.refers_everyone:
            ground = "the study rejected this model" if self.rejected else "nothing is promised"
        # An unknown uncertainty is too much.
        reasons = {ground: ~(uncertainty < (np.inf if self.threshold is None else self.threshold))}
        reasons |= self._also(prediction)
        return Decision(uncertainty, self.interval(prediction), reasons, self._figure(prediction))

    def figures(self, decision: Decision) -> list[str]:
        """To as many digits as the limit has, so that each reads as on its true side of it."""
        digits = len(Decimal(repr(self.limit or 1.0)).normalize().as_tuple().digits)
        context = Context(max(digits, 4), ROUND_FLOOR)
        return [repr(float(context.create_decimal(repr(x)))) for x in decision.figure.tolist()]

    def uncertainty(self, prediction: Prediction) -> np.ndarray:
        return prediction.uncertainty.astype(float)

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        return None

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        return {}

    def _figure(self, prediction: Prediction) -> np.ndarray:
        return self.uncertainty(prediction)

    def settings(self) -> "ReferralSettings":
        """Those that would set such a rule afresh."""
        from varsure.decisions.referral_settings import ReferralSettings  # It loads pydantic.

        held: dict[str, Any] = self.to_json() | {"threshold": self.acts_at}
        asked = ["threshold", "coverage", "confidence"]
        asked += [] if self.bound is None else ["rate", "risk"]
        return ReferralSettings(**{key: held[key] for key in asked if held.get(key) is not None})

    def rejecting(self) -> Self:
        """For a model that its study did not show to predict."""
        rule = replace(self, summary=REJECTED, statement=f"{REJECTED} It should not be used.")
        return replace(rule, rejected=True, met=False, threshold=EVERYONE)

    def unadvised(self) -> Self:
        """The same rule, worded for a study in which referring did not beat chance."""
        if self.refers_everyone:
            return self
        return replace(self, summary=self.caveat, statement=f"{self.described} {self.caveat}")

    @property
    def caveat(self) -> str:
        """For such a study."""
        return NOT_ADVISED

    def to_json(self) -> dict[str, Any]:
        """A key that does not apply is left out, but for those that have always been there."""
        always = ("threshold", "bound", "acts_at", "rule_out")
        given = {k: v for k, v in asdict(self).items() if v is not None or k in always}
        return {"kind": self.kind} | {k: v for k, v in given.items() if v or k != "rejected"}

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
    doubtful: list[float] | None = None
    """Roughly, the risks that are referred. For more classes, those of the likeliest one."""

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        if self.line_covariance is None:
            return None
        reach = special.ndtri(0.5 + self.coverage / 2) * self._spread(prediction)
        return special.expit(log_odds(prediction.value.astype(float)) + np.array([-reach, reach]))

    def _spread(self, prediction: Prediction) -> np.ndarray:
        """The spread of the risk's log odds: the model's own, or that of its calibration line."""
        if (spread := log_odds_spread(prediction)) is not None:
            return spread
        (level, both), (_, slope) = np.array(self.line_covariance)
        z = log_odds(prediction.value.astype(float))
        return np.sqrt(level + 2 * both * z + slope * z**2)

    @property
    def short_summary(self) -> str:
        return self.summary if self.refers_everyone else self._action(_REFER, "are then missed")

    def whom(self, verb: str = _REFER) -> str:
        return self._whom(f"{verb} the patients")

    @property
    def described(self) -> str:
        if self.refers_everyone:
            return self.statement
        return self._with_promise(self._action(_MARK, "would be missed if those were referred"))

    @property
    def applying(self) -> str:
        exactly = (
            f"To be exact, it marks those with an uncertainty of {self.threshold!r} or more, as in "
            f"the column of that name {_IN_OUTPUT}."
        )
        sentences = {exactly: self.limit is not None, _TUNING: self._needs_threshold}
        return " ".join(text for text, applies in sentences.items() if applies)

    def worded(self, basis: str, why_wide: str = "") -> Self:
        """The rule with its short `summary` and its whole `statement`."""
        rule, summary = replace(self, basis=basis), self.short_summary
        if self.acts_at is not None and self.referred > 0.5:
            why = f"as {why_wide or 'most risks are too uncertain'}"
            why = why if self.bound is None else "to keep its promise"
            summary += f" It decides few cases, {why}."
        statement = rule._with_promise(summary)
        if self.refers_everyone:
            summary = "Nothing useful can be promised, so every case is referred."
            refusal = self._refusal(f"rate of {percent(self.rate)}", self._evidence)
            why = f"{refusal} Nor can a weaker one"
            if self.is_empty:
                why = (
                    "Always predicting the commonest class would be wrong in only "
                    f"{self.base_error:.1%} of cases, so a promise about errors says nothing"
                )
            statement = f"{why}, and every case is referred."
        if self._needs_threshold:
            summary += " Tune with --threshold and --max-missed."
        return replace(rule, summary=summary, statement=statement)

    def without_outcomes(self) -> Self:
        """For a rule that was set on a few events, whose count its figures would give away."""
        rule = replace(self, missed=None, base_error=None, is_empty=False)
        if self.bound is None:
            return rule.worded(self.basis)
        said = "Too few patients have one of the outcomes for a promise, so every case is referred."
        rule = replace(rule, bound=1.0, met=False, patients=0, summary=said, statement=said)
        return replace(rule, threshold=EVERYONE, rule_out=self.acts_at, referred=1.0)

    @property
    def _needs_threshold(self) -> bool:
        """Whether it refers or misses most, for want of the risk at which the user acts."""
        is_costly = self.missed is not None and max(self.referred, self.missed) > 0.5
        return self.acts_at is None and is_costly

    @property
    def _evidence(self) -> str:
        whom = "positive calibration" if self.risk == "missed_positive" else "calibration"
        return f"{self.patients:,} {whom} patients"

    def _with_promise(self, summary: str) -> str:
        if self.bound is None:
            return f"{summary} No rate of mistakes is promised."
        refusal = self._refusal(f"rate of {percent(self.rate)}", self._evidence)
        lead = "" if self.met else f"{refusal} A weaker promise holds. "
        return (
            f"{lead}{summary} With {percent(self.confidence)} confidence, at most "
            f"{self._bound(math.ceil)} of {self._promised()}, among patients like the "
            f"{self._evidence}.{self.basis}"
        )

    def _action(self, verb: str, missed: str) -> str:
        said = self._whom(f"{verb} the {share(self.referred)} of patients")
        if self.missed is None:
            return said
        return f"{said} Of all events, {share(self.missed)} {missed}."

    def _whom(self, lead: str) -> str:
        if self.threshold is None:
            return "No case is too uncertain to classify, so none is referred."
        if self.doubtful is None:
            return f"{lead} with an uncertainty of {self.threshold!r} or more."
        low, high = map(percent, self.doubtful)
        if self.line_covariance is None:
            return f"{lead} whose likeliest class has a probability of about {high} or less."
        return f"{lead} whose risk lies between about {low} and {high}."

    def _promised(self) -> str:
        if self.risk == "error":
            return "the cases that are not referred are classed wrongly"
        return "the positive cases that are not referred are missed"


@dataclass(frozen=True, kw_only=True)
class ThresholdRule(CallRule):
    """Acts from the user's risk. The uncertainty is the chance that the true one lies across it."""

    kind, ground = "threshold", "near the threshold"
    figure_name = "Chance across the threshold"
    acts_at: float
    rule_out: float

    def uncertainty(self, prediction: Prediction) -> np.ndarray:
        risk = prediction.value.astype(float)
        return Binary(threshold=self.acts_at).doubt(risk, self._spread(prediction))

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        risk = prediction.value.astype(float)
        return {"cannot be ruled out": (self.rule_out <= risk) & (risk < self.acts_at)}

    @property
    def caveat(self) -> str:
        if self.rule_out >= self.acts_at:
            return NOT_ADVISED
        between = f"{percent(self.rule_out)} to under {percent(self.acts_at)}"
        return (
            f"{NOT_ADVISED} To keep the limit on misses, risks from {between} still need an expert."
        )

    @property
    def applying(self) -> str:
        return super().applying and (
            f"{super().applying} That is the chance that their true risk lies on the other side of "
            f"{percent(self.acts_at)}."
        )

    def _whom(self, lead: str) -> str:
        limit = percent(self.acts_at)
        acts = f"Act from a risk of {limit}"
        across = f"could well lie on the other side of {limit}"
        if self.doubtful:
            across += f" (mostly risks of {' to '.join(map(percent, self.doubtful))})"
        if self.rule_out < self.acts_at:
            acts += f" and rule out below {percent(self.rule_out)}"
            across = f"lies between, or {across}"
        return f"{acts}. {lead} whose risk {across}."

    def _promised(self) -> str:
        return super()._promised() if self.risk == "error" else "all events are ruled out"


@dataclass(frozen=True, kw_only=True)
class IntervalRule(Rule):
    """Gives a number its conformal interval, and refers the cases whose interval is widest."""

    kind, figure_name = "interval", "Interval, ±"
    bound: float = 0.9
    widest: float | None = None
    """The half-width from which a case is referred."""
    interval_scale: float | None = None
    """The half-width, in predicted standard deviations."""
    floor: float | None = None
    """Where intervals are cut off: 0, for an outcome that was never below it."""

    @property
    def limit(self) -> float | None:
        return None if self.refers_everyone else self.widest

    @property
    def level(self) -> float:
        return round(self.bound, 3)

    @property
    def applying(self) -> str:
        distance = f"The ± is the distance from prediction to high {_IN_OUTPUT}."
        return "" if self.refers_everyone else distance

    def interval(self, prediction: Prediction) -> np.ndarray:
        ends = prediction.value + np.outer([-1, 1], self._figure(prediction))
        return ends if self.floor is None else np.maximum(ends, self.floor)

    def _figure(self, prediction: Prediction) -> np.ndarray:
        return (self.interval_scale or 0) * np.sqrt(self.uncertainty(prediction))

    @property
    def described(self) -> str:
        return self.statement if self.refers_everyone else self._with_promise(self._action(_MARK))

    def whom(self, verb: str = _REFER) -> str:
        return f"{verb} the patients {self._which}."

    def worded(self, basis: str, why_wide: str = "") -> Self:
        rule, summary = replace(self, basis=basis), self._action(_REFER)
        return replace(rule, summary=summary, statement=rule._with_promise(summary))

    @property
    def _which(self) -> str:
        return f"whose {percent(self.level)} interval is ± {self.widest:,.10g} or wider"

    def _action(self, verb: str) -> str:
        return f"{verb} the {share(self.referred)} of patients {self._which}."

    def _with_promise(self, summary: str) -> str:
        evidence = f"{self.patients:,} calibration patients"
        refusal = self._refusal(f"coverage of {percent(self.coverage)}", evidence)
        lead = "" if self.met else f"{refusal} "
        return (
            f"{lead}The interval holds the true value for at least {self._bound(math.floor)} of "
            f"new cases, on average over patients like the {evidence}.{self.basis} {summary}"
        )


@dataclass(frozen=True, kw_only=True)
class SkewedIntervalRule(IntervalRule):
    """For a count or an amount, the interval is the model's own at a calibrated level."""

    kind = "skewed_interval"
    interval_level: float

    @property
    def applying(self) -> str:
        return super().applying and f"The ± is half the distance from low to high {_IN_OUTPUT}."

    def interval(self, prediction: Prediction) -> np.ndarray:
        return central(prediction, self.interval_level)

    def _figure(self, prediction: Prediction) -> np.ndarray:
        return np.ptp(self.interval(prediction), axis=0) / 2

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        """The width is no multiple of the sd, so it is compared itself."""
        return {self.ground: self._figure(prediction) >= self.widest}


@dataclass(frozen=True, kw_only=True)
class NoRule(Rule):
    """Stands in where a model came without a rule. Any interval is not calibrated."""

    kind = "none"
    interval_of: str | None = None
    """`risk` or `number`, if the model knows its own error."""
    summary: str = "The model came with no referral rule, so only doubtful rows are referred."
    statement: str = summary

    def decide(self, prediction: Prediction) -> Decision:
        is_unknown = np.isnan(prediction.value).reshape(len(prediction.value), -1).any(axis=1)
        return replace(super().decide(prediction), reasons={"no prediction": is_unknown})

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        if self.interval_of == "number":
            return central(prediction, self.coverage)
        return prediction.own_interval(self.coverage) if self.interval_of else None


@dataclass(frozen=True, kw_only=True)
class PathwayRule(Rule):
    """A pathway refers by its last cut-offs, if it has an expert."""

    kind = "pathway"
    expert_ground: ClassVar[str] = "between the last cut-offs"
    acts_at: float

    @classmethod
    def of(cls, pathway: Pathway) -> Self:
        said = "The pathway refers a patient only for a doubtful value, or for too many missing."
        if expert := pathway.expert:
            low, high = pathway.steps[-1].no_action_below, pathway.steps[-1].act_from
            said = (
                f"The pathway's last step refers risks from {percent(low)} to under "
                f"{percent(high)}, assuming that the expert is wrong in {percent(expert.error)} "
                "of cases."
            )
        return cls(acts_at=pathway.threshold, summary=said, statement=said)

    def uncertainty(self, prediction: Prediction) -> np.ndarray:
        spread = log_odds_spread(prediction)
        return Binary(threshold=self.acts_at).doubt(
            prediction.value, 0 if spread is None else spread
        )

    def interval(self, prediction: Prediction) -> np.ndarray | None:
        return prediction.own_interval(self.coverage)

    def _also(self, prediction: Prediction) -> dict[str, np.ndarray]:
        return {self.expert_ground: prediction.route.referred} if prediction.route else {}


_KINDS = {
    kind.kind: kind
    for kind in (CallRule, ThresholdRule, IntervalRule, SkewedIntervalRule, NoRule, PathwayRule)
}


def rule_of(entry: Mapping[str, Any]) -> Rule:
    """From what `Rule.to_json` gave."""
    kind = _KINDS[entry["kind"]]
    return kind(**{field.name: entry[field.name] for field in fields(kind) if field.name in entry})
