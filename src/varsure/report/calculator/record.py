"""What the calculator and `ask` tell a stranger of a model, in the words of its study's answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from varsure.core.names import brief, counted, listed
from varsure.core.wording import number
from varsure.decisions import row_checks
from varsure.decisions.rules import NoRule, PathwayRule
from varsure.decisions.statements import percent
from varsure.methods.registry import METHODS
from varsure.report import verdicts
from varsure.report.calculator.stepwise import price
from varsure.saved.contents import Model
from varsure.saved.words import when_to_use
from varsure.tables.schema import FAR_OUT, IMPOSSIBLE

__all__ = ["advice_of", "record_of"]

_TESTED = {
    "resampled": "On patients of its study that it had not seen",
    "cross-validation": "On patients of its study that it had not seen",
    "test table": "On a separate table of patients",
    "sites": "Over all patients, predicted without their own site",
}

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


@dataclass(frozen=True)
class Advice:
    calls: list[str]
    """Each predicted class or decision in words."""
    actions: list[str]
    """What to do about each, or about a number, for a patient who is not referred."""
    grounds: dict[str, tuple[str, str]]
    """An empty action leaves that of the decision."""
    labels: dict[str, str]
    no_doubt: str

    def action(self, call: int, reasons: Sequence[str]) -> str:
        return self.instead(reasons) or self.actions[call]

    def instead(self, reasons: Sequence[str]) -> str:
        """What to do in place of the decision, if these reasons call for anything."""
        held = {reason.rpartition(": ")[2] for reason in reasons}
        actions = (action for ground, (_, action) in self.grounds.items() if ground in held)
        return next(filter(None, actions), "")

    def doubt(self, reasons: Sequence[str]) -> str:
        """The answer to whether the model is unsure."""
        parts = (reason.rpartition(": ") for reason in reasons)
        why = [
            f"{self.labels.get(name, '')} {self.grounds[ground][0]}".strip()
            for name, _, ground in parts
        ]
        return f"Yes: {'; '.join(why)}." if why else self.no_doubt


def record_of(saved: Model, method: str) -> dict[str, str]:
    """Each heading and its text."""
    about, summary = saved.about, saved.about.development.summary()
    is_usable = not saved.rules[method].rejected
    record = {
        "Predicts": _predicts(saved),
        "For whom": f"{_for_whom(saved)} {when_to_use(saved.layout.shape)}".rstrip(),
        "How well": _how_well(saved, method),
        "Calibration": _calibration(saved, method) if is_usable else "",
        "Is it of use": verdicts.use_words(summary, method) if is_usable else "",
        "What it costs": _cost(saved, method),
        "Model": f"{saved.short_id(method)} ({method}){about.lineage}",
    }
    return {heading: text for heading, text in record.items() if text}


def advice_of(saved: Model, method: str) -> Advice:
    outcome, rule = saved.outcome, saved.rules[method]
    target, codebook = saved.layout.target, saved.layout.codebook
    name = codebook.label(target) or "The outcome"
    calls = [f"{name} is {codebook.level(target, label)}" for label in outcome.classes]
    grounds, pathway = dict(_GROUNDS), saved.pathway_of(method)
    if pathway and pathway.expert:
        last = pathway.steps[-1]
        band = f"between {percent(last.no_action_below)} and {percent(last.act_from)}"
        grounds[PathwayRule.expert_ground] = (
            f"after the last step the risk still lies {band}",
            f"Refer to the expert (cost {price(pathway.expert.cost)}), who makes the call.",
        )
    if verdicts.is_referral_unadvised(saved, method):
        grounds |= {key: (grounds[key][0], "") for key in ("uncertain", "near the threshold")}
    if not outcome.classes:
        actions = ["Plan for any value within the interval, and not only for the prediction."]
    elif outcome.positive is None:
        actions = [f"Take it that {decision}, but mind the other chances." for decision in calls]
        calls = [f"{decision} (the likeliest)" for decision in calls]
    elif rule.acts_at is None:
        if outcome.is_censored:
            calls = ["No event by then", "The event by then"]
        calls = [f"{decision} (more likely than not)" for decision in calls]
        actions = ["Act if this risk reaches your own threshold. The study set none."] * 2
    else:
        limit = percent(pathway.decides_from if pathway else rule.acts_at)
        calls = [f"Low risk (below {limit})", f"High risk (at or above {limit})"]
        actions = [
            f"No action is advised: the risk is below the study's threshold of {limit}.",
            f"Act: the risk reaches the study's threshold of {limit}.",
        ]
    labels = {name: codebook.label(name) for name in saved.features(method)}
    no_doubt = "Not known: it came with no rule for that." if isinstance(rule, NoRule) else "No."
    return Advice(calls, actions, grounds, labels, no_doubt)


def _predicts(saved: Model) -> str:
    layout, meaning = saved.layout, saved.meaning
    if saved.outcome.positive is not None:
        return f"{meaning[0].upper()}{meaning[1:]}."
    if not saved.outcome.classes:
        return f"The value of {meaning}."
    classes = (layout.codebook.level(layout.target, label) for label in saved.outcome.classes)
    return f"The probability that {meaning} is each of {listed(classes, 10)}."


def _for_whom(saved: Model) -> str:
    development, population = saved.about.development, saved.about.population
    whom = f"{population.rstrip('.')}." if population else "Its authors did not say."
    if development.rows is None:
        return whom
    patients = counted(development.patients or development.rows, "patient")
    # Events are counted by rows.
    events, when = "", " during follow-up" if saved.outcome.is_censored else ""
    if development.events and not development.patients:
        events = f", {development.events:,} of them with the event{when}"
    sites = f" at {counted(development.sites, 'site')}" if development.sites else ""
    return f"{whom} It was {saved.origin} on {patients}{sites}{events}."


def _calibration(saved: Model, method: str) -> str:
    development, outcome = saved.about.development, saved.outcome
    if development.design != "sites":
        return verdicts.calibration_words(development.summary(), method, outcome)
    places = {
        f"too {side}": f"{count.value:.0f} of its study's {development.sites} sites"
        for side in ("high", "low")
        if (count := development.score(method, f"sites_too_{side}"))
    }
    off = verdicts.off_words(places, outcome)
    off += " Check them on your own patients first." if off else ""
    return verdicts.calibration_over_sites(development.summary(), method, outcome, off)


def _cost(saved: Model, method: str) -> str:
    pathway, mean = saved.pathway_of(method), saved.about.development.score(method, "mean_cost")
    if not (pathway and mean):
        return ""
    whole = price(sum(step.cost for step in pathway.steps))
    expert = f", and the expert {price(pathway.expert.cost)}" if pathway.expert else ""
    return (
        f"In its study the mean cost was {brief(mean.value)}. All the steps cost {whole}{expert}."
    )


def _how_well(saved: Model, method: str) -> str:
    development, outcome = saved.about.development, saved.outcome
    if saved.rules[method].rejected:
        return "Its study did not show that it predicts better than a guess."
    if not (score := development.score(method, outcome.headline)):
        if (source := METHODS[method].saved_with or "") in development.scores:
            lead = f"This equation only comes near the study's {source}, whose score follows."
            return f"{lead} {_how_well(saved, source)}"
        return "Not known: no score came with this model."
    summary = development.summary()
    decimals, elsewhere = verdicts.score_decimals(summary, method, outcome), []
    if pooled := development.score(method, f"pooled_{outcome.headline}"):
        elsewhere.append(f"The sites' own scores average {number(pooled.value, decimals)}.")
        if pooled.next_low is not None and pooled.next_high is not None and development.sites:
            ends = pooled.next_low, pooled.next_high
            elsewhere.append(verdicts.new_site_words(ends, development.sites, outcome, decimals))
    pairs = (
        f"So of two patients, one with the event and one without, it gives the first the higher "
        f"risk {100 * score.value:.0f} times in 100."
    )
    sentences = [
        f"{_TESTED.get(development.design or '', 'In its study')}: "
        f"{verdicts.score_words(summary, method, outcome)}; {verdicts.scale_words(outcome)}.",
        "" if outcome.positive is None else pairs,
        *elsewhere,
    ]
    return " ".join(filter(None, sentences))
