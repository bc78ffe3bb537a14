"""The end of an interview, in words."""

from collections.abc import Iterator

import pandas as pd

from varsure.core.csvfiles import split_features
from varsure.core.names import counted, listed, shown
from varsure.core.wording import decimals_for
from varsure.decisions.questions import SETTLED
from varsure.decisions.row_checks import TOO_MANY_MISSING
from varsure.decisions.statements import percent
from varsure.saved.interview import Interview, brief
from varsure.saved.requests import weighs_questions

__all__ = ["can_be_covered", "printable", "uncovered", "verdict"]


def printable(text: str) -> str:
    """A user's text, on one line and with no control character for a terminal to obey."""
    return shown(text, 2000)[1:-1]


def verdict(interview: Interview) -> Iterator[str]:
    result = interview.result()
    yield from _why_it_stopped(interview, result)
    yield from _prediction(interview, result)
    reasons = "; ".join(map(printable, split_features(result["reason"] or "")))
    yield f"Refer: yes ({reasons})" if result["refer"] else "Refer: no"
    if why := uncovered(interview, result):
        yield why + " To be asked for the rest, add --all." * can_be_covered(interview)
    yield from _effects(interview, result)
    yield ""
    yield interview.rule.statement


def uncovered(interview: Interview, result: pd.Series) -> str | None:
    """Why a patient whose call is settled is referred for missing values, if they are."""
    if (
        result["next"] is not None
        or interview.rule.refers_everyone
        or not weighs_questions(interview.model, interview.method)
        or all(value is None for value in interview.answers.values())
        or TOO_MANY_MISSING not in split_features(result["reason"] or "")
    ):
        return None
    most = interview.rule.most_missing
    whom = f"lack at most {counted(most, 'value')}" if most else "have every value"
    return f"The model's promise was made for patients who {whom}, so any other is referred."


def can_be_covered(interview: Interview) -> bool:
    """Whether the questions that are left could still bring the patient under the promise."""
    skipped = sum(value is None for value in interview.answers.values())
    return skipped <= (interview.rule.most_missing or 0)


def _why_it_stopped(interview: Interview, result: pd.Series) -> Iterator[str]:
    rest = [name for name in interview.questions if name not in interview.answers]
    if result["next"] is not None:
        yield f"The input ended early. The next to measure is {shown(result['next'])}."
    elif rest and weighs_questions(interview.model, interview.method):
        yield (
            f"Not needed: {listed(rest, 20)}. The chance that the rest would change the call is "
            f"under {percent(SETTLED)}."
        )
    elif rest:
        yield f"Not requested for this patient: {listed(rest, 20)}."


def _prediction(interview: Interview, result: pd.Series) -> Iterator[str]:
    outcome, rule = interview.model.acting(interview.method), interview.rule
    interval = ""
    if "low" in result:
        low, high = (_worded(interview, result, result[end]) for end in ("low", "high"))
        level = rule.coverage if outcome.positive is not None else round(rule.bound or 0, 3)
        interval = f" ({percent(level)} interval {low} to {high})"
    if outcome.positive is not None:
        yield f"Risk: {result['prediction']:.1%}{interval}"
        for name in result.index[result.index.str.startswith("risk_")][1:]:
            yield f"Risk by {name.removeprefix('risk_')}: {result[name]:.1%}"
        side = "at or above" if result["call"] == outcome.call_labels[1] else "below"
        threshold = percent(rule.acts_at or 0.5)
        yield f"Call: {printable(str(result['call']))} (the risk is {side} {threshold})"
    elif outcome.call_labels:
        each = (f"{shown(label)} {result[f'p_{label}']:.1%}" for label in outcome.call_labels)
        yield f"Probabilities: {', '.join(each)}"
        yield f"Call: {printable(result['call'])}"
    else:
        yield f"Prediction: {_worded(interview, result, result['prediction'])}{interval}"


def _effects(interview: Interview, result: pd.Series) -> Iterator[str]:
    """Each answer against the typical value, with the other answers as they are."""
    is_class = f"p_{result.get('call')}" in result
    column = f"p_{result['call']}" if is_class else "prediction"
    others = {name: row[column] for name, row in interview.if_typical().items()}
    now, lines = result[column], []
    for name in sorted(others, key=lambda name: -abs(others[name] - now)):
        if (other := _worded(interview, result, others[name])) != _worded(interview, result, now):
            lines.append(
                f"  {printable(name)} = {brief(interview.answers[name])} "
                f"{'raised' if now > others[name] else 'lowered'} it, from {other} at the typical "
                f"{brief(interview.questions[name].typical)}"
            )
    if lines:
        what = f"the probability of {shown(result['call'])}" if is_class else "it"
        yield from ("", f"What raised or lowered {what}:", *lines)


def _worded(interview: Interview, result: pd.Series, number: float) -> str:
    if "call" in result:
        return f"{number:.1%}"
    return f"{number:z,.{decimals_for('rmse', result['high'] - result['low'])}f}"
