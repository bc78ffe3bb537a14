"""The end of an interview, in words."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from varsure.core.names import counted, listed, shown
from varsure.core.wording import decimals_for
from varsure.data.csvfiles import split_features
from varsure.decisions.questions import SETTLED
from varsure.decisions.row_checks import TOO_MANY_MISSING
from varsure.decisions.statements import percent
from varsure.report.calculator.record import advice_of
from varsure.report.calculator.stepwise import price, steps_advice
from varsure.report.verdicts import rule_words
from varsure.saved.interview import Interview
from varsure.saved.requests import weighs_questions
from varsure.saved.words import by_time

__all__ = ["can_be_covered", "printable", "step_heading", "uncovered", "verdict"]


def printable(text: str) -> str:
    """A user's text, on one line and with no control character for a terminal to obey."""
    return shown(text, 2000)[1:-1]


def step_heading(interview: Interview, name: str) -> list[str]:
    """The step of a pathway that asks for `name`, and why it is taken. Other models have none."""
    if not (pathway := interview.pathway):
        return []
    advised = zip(
        pathway.steps, steps_advice(pathway, interview.model.layout.codebook), strict=True
    )
    advice = next(advice for step, advice in advised if name in step.features)
    if not advice.why:
        return [advice.title]
    result = interview.result()
    return [
        f"\n{advice.title}",
        printable(advice.why),
        f"Risk so far: {_worded(result, result['prediction'])}",
        "If the test cannot be had, skip each of its values.",
    ]


def verdict(interview: Interview) -> Iterator[str]:
    result = interview.result()
    yield from _why_it_stopped(interview, result)
    is_known = pd.notna(result["prediction"])
    yield from _prediction(interview, result) if is_known else ["There is no prediction."]
    advice, reasons = (
        advice_of(interview.model, interview.method),
        split_features(result["reason"] or ""),
    )
    labels, call = interview.model.outcome.call_labels, result.get("call")
    position = 0 if call is None else labels.index(call)
    if call is not None:
        yield f"Call: {printable(advice.calls[position])}"
    if (pathway := interview.pathway) and (route := interview.route()):
        steps, done = list(steps_advice(pathway, interview.model.layout.codebook)), result["step"]
        actions = steps[done].without if route.waits[0] else steps[done - 1].exits
        if route.waits[0] and call is None:
            actions = (steps[done].why or "Complete step 1.",) * 2
        advice = replace(advice, actions=list(actions))
        yield f"Steps completed: {done} of {len(steps)}. Their cost: {price(result['cost'])}."
    # A pathway answers doubt with a further test, and is unsure only of odd values.
    if reasons or not pathway:
        yield f"Is the model unsure? {printable(advice.doubt(reasons))}"
    yield f"What to do: {printable(advice.action(position, reasons))}"
    for name, value in interview.answers.items():
        question = interview.questions[name]
        if remark := question.remark(value):
            yield printable(f"{question.label} = {question.written(value)}. {remark}")
    if why := uncovered(interview, result):
        yield f"{why} To be asked for the rest, add --all." if can_be_covered(interview) else why
    yield from _effects(interview, result) if is_known else ()
    yield ""
    yield rule_words(interview.model, interview.method)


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
    labels = {name: question.label for name, question in interview.questions.items()}
    rest = [label for name, label in labels.items() if name not in interview.answers]
    if result["next"] is not None:
        yield f"The input ended early. The next to measure is {shown(labels[result['next']])}."
    elif rest and weighs_questions(interview.model, interview.method):
        yield (
            f"Not needed: {listed(rest, 20)}. The chance that the rest would change the call is "
            f"under {percent(SETTLED)}."
        )
    elif rest:
        yield f"Not requested for this patient: {listed(rest, 20)}."


def _prediction(interview: Interview, result: pd.Series) -> Iterator[str]:
    outcome, layout, interval = interview.model.outcome, interview.model.layout, ""
    if "low" in result:
        low, high = (_worded(result, result[end]) for end in ("low", "high"))
        interval = f" ({percent(interview.rule.level)} interval {low} to {high})"
    if outcome.positive is not None:
        yield f"Risk: {_worded(result, result['prediction'])}{interval}"
        for time in outcome.horizons[1:]:
            risk = _worded(result, result[f"risk_{time:.10g}"])
            yield f"Risk {by_time(outcome, layout.codebook, time)}: {risk}"
    elif outcome.classes:
        names = {label: layout.codebook.level(layout.target, label) for label in outcome.classes}
        each = (
            f"{shown(name)} {_worded(result, result[f'p_{label}'])}"
            for label, name in names.items()
        )
        yield f"Probabilities: {', '.join(each)}"
    else:
        unit = printable(f" {layout.codebook.unit(layout.target) or ''}".rstrip())
        yield f"Prediction: {_worded(result, result['prediction'])}{unit}{interval}"
    if "points" in result:
        yield f"Points: {result['points']}"


def _effects(interview: Interview, result: pd.Series) -> Iterator[str]:
    """Each answer against the typical value, with the other answers as they are."""
    is_class = f"p_{result.get('call')}" in result
    column = f"p_{result['call']}" if is_class else "prediction"
    others = {name: row[column] for name, row in interview.if_typical().items()}
    now, lines = result[column], []
    for name in sorted(others, key=lambda name: -abs(others[name] - now)):
        if (other := _worded(result, others[name])) != _worded(result, now):
            question, way = interview.questions[name], "raised" if now > others[name] else "lowered"
            own, typical = map(question.written, (interview.answers[name], question.typical))
            lines.append(
                printable(
                    f"  {question.label} = {own} {way} it, from {other} at the typical {typical}"
                )
            )
    if lines:
        what = "the probability of the call" if is_class else "it"
        yield from ("", f"What raised or lowered {what}:", *lines)


def _worded(result: pd.Series, number: float) -> str:
    if "call" in result:
        return (
            "under 0.1%"
            if number < 0.0005
            else "over 99.9%"
            if number >= 0.9995
            else f"{number:.1%}"
        )
    width = result["high"] - result["low"] if "low" in result else abs(result["prediction"]) / 10
    return f"{number:z,.{decimals_for('rmse', width)}f}"
