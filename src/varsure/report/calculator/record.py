"""What the calculator and `ask` tell a stranger of a model, in the words of its study's answer."""

from varsure.core.names import counted, listed
from varsure.core.wording import number
from varsure.methods.registry import METHODS
from varsure.report import verdicts
from varsure.saved.contents import Model
from varsure.saved.words import Advice

__all__ = ["advice_of", "record_of", "rule_words"]

_TESTED = {
    "resampled": "On patients of its study that it had not seen",
    "cross-validation": "On patients of its study that it had not seen",
    "test table": "On a separate table of patients",
    "sites": "Over all patients, predicted without their own site",
}


def record_of(saved: Model, method: str) -> dict[str, str]:
    """Each heading and its text."""
    about, summary = saved.about, saved.about.development.summary()
    parent = f", updated from model {about.parent}" if about.parent else ""
    is_usable = not saved.rules[method].rejected
    record = {
        "Predicts": _predicts(saved),
        "For whom": _for_whom(saved),
        "How well": _how_well(saved, method),
        "Calibration": _calibration(saved, method) if is_usable else "",
        "Is it of use": verdicts.use_words(summary, method) if is_usable else "",
        "Model": f"{saved.short_id(method)} ({method}){parent}",
    }
    return {heading: text for heading, text in record.items() if text}


def rule_words(saved: Model, method: str) -> str:
    """The referral rule, and the study's doubt of it if it had one."""
    return verdicts.rule_words(saved.rules[method], saved.about.development.summary(), method)


def advice_of(saved: Model, method: str) -> Advice:
    return Advice.of(
        saved.outcome,
        saved.rules[method],
        saved.layout.target,
        saved.layout.codebook,
        saved.features(method),
        is_referral_of_use=not verdicts.referral_words(saved.about.development.summary(), method),
    )


def _predicts(saved: Model) -> str:
    layout, meaning = saved.layout, saved.meaning
    if saved.outcome.positive is not None:
        return f"{meaning[0].upper()}{meaning[1:]}."
    if not saved.outcome.classes:
        return f"The value of {meaning}."
    classes = listed(
        (layout.codebook.level(layout.target, label) for label in saved.outcome.classes), 10
    )
    return f"The probability that {meaning} is each of {classes}."


def _for_whom(saved: Model) -> str:
    development, population = saved.about.development, saved.about.population
    whom = f"{population.rstrip('.')}." if population else "Its authors did not say."
    if development.rows is None:
        return whom
    patients = counted(development.patients or development.rows, "patient")
    # Events are counted by rows.
    events = (
        f", {development.events:,} of them with the event"
        if development.events and not development.patients
        else ""
    )
    events += " during follow-up" if events and saved.outcome.is_censored else ""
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
