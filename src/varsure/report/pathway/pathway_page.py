"""Writing `pathway.html`, from the saved model alone. It has no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from varsure.core.wording import number
from varsure.decisions.statements import percent, share
from varsure.equation.links import baseline_spent
from varsure.equation.pathway import Pathway
from varsure.likelihoods import Likelihood, Survival
from varsure.report.calculator.record import record_of
from varsure.report.html import write_page
from varsure.report.layouts import cost_words
from varsure.report.naming import Names
from varsure.report.pathway.flowchart import NO_GAIN, PATIENTS, Way, between, expert_words, stages
from varsure.report.pathway.type_size import type_size
from varsure.report.pathway.worksheet import Measurement, Worksheet, score_at, written
from varsure.saved.contents import PATHWAY, Model

__all__ = ["write_pathway"]

_METHOD = (
    "Start afresh in the step's own column. Multiply each line's amount by its number, and add up, "
    "without rounding. A value beyond its limits counts as the limit. "
)


def write_pathway(saved: Model, path: Path) -> None:
    pathway, names = cast(Pathway, saved.pathway), Names(saved.layout.target, saved.layout.codebook)
    prices = saved.methods[PATHWAY].selection.prices(pathway.features)
    has_prices, likelihood = prices.are_given or bool(pathway.expert), pathway.last.likelihood
    sheet, record = Worksheet(pathway, names), record_of(saved, PATHWAY)
    causes = saved.outcome.names if likelihood.predictors > 1 else ()
    causes = tuple(names.having(names.target, cause) for cause in causes)
    prose = {
        "lead": {heading: record[heading] for heading in ("Predicts", "For whom")},
        "notes": {
            "If a test cannot be had": _without_test(pathway, sheet),
            "If one value is missing": _without_value(sheet.measurements),
            "Referral": expert_words(pathway),
            "The risk": _risk(likelihood, causes),
        },
        "footer": {
            "Why this one": pathway.reason,
            "How well": _how_well(saved, has_prices),
            "Model": record["Model"],
        },
    }
    values: dict[str, object] = {
        "title": saved.about.title or f"Testing pathway for {names.label(names.target)}",
        "warnings": saved.findings(PATHWAY),
        "flow": _flow(pathway, saved.origin),
        "method": _METHOD + sheet.definitions,
    }
    texts = [f"{heading}: {text}" for part in prose.values() for heading, text in part.items()]
    boxes = [", ".join(map(names.titled, step.features)) for step in pathway.steps]
    values |= {
        **prose,
        "size": type_size([*texts, *map(str, values.values())], boxes, sheet),
        "is_usable": not saved.rules[PATHWAY].rejected,
        "stages": stages(pathway, has_prices),
        "names": names,
        "sheet": sheet,
        "causes": causes,
    }
    write_page(str(__package__), "pathway.html", values, path, rule=partial(_rule, likelihood))


def _rule(likelihood: Likelihood, way: Way) -> str:
    """In scores, which spare the exponential. With competing events no one score sets the risk."""
    if likelihood.predictors > 1:
        return f"Risk {way.risks}"
    ends = (
        written(score_at(likelihood, end)) if 0 < end < 1 else "" for end in (way.low, way.high)
    )
    return f"Score {between(*ends)} (risk {way.risks})"


def _flow(pathway: Pathway, origin: str) -> str:
    if not pathway.exits:
        return ""
    said = f"Counts are per {PATIENTS:,} patients on whom it was {origin}. Yours will differ."
    if any(each.observed is None for each in pathway.exits):
        said += " Those that could point to a patient are withheld."
    return said


def _without_test(pathway: Pathway, sheet: Worksheet) -> str:
    tests = [" ".join(map(sheet.letters.__getitem__, t)) for s in pathway.steps for t in s.tests]
    if not tests:
        return ""
    rule = _rule(pathway.last.likelihood, Way("", pathway.decides_from, 1, ""))
    expert = ", or the expert cannot be had" if pathway.expert else ""
    return (
        f"When all of a test is missing ({'; '.join(tests)}){expert}, stop, and decide on the last "
        f"step that you worked out, or else on step 1. {rule}: act. Otherwise, no action."
    )


def _without_value(measurements: Sequence[Measurement]) -> str:
    tools = "get the value, or use calculator.html or varsure predict"
    if not any(each.if_missing for each in measurements):
        return f"Do not enter 0: {tools}."
    return (
        "Do not enter 0. Skip every line that has its letter, and add the first number of its "
        "“if missing” line. A level that is not named counts as missing. If the score is then "
        f"within the ± of a cut-off, or if more values are missing, {tools}. They estimate it "
        "from the others, which could change the decision."
    )


def _risk(likelihood: Likelihood, causes: Sequence[str]) -> str:
    lead = "The cut-offs do not need it, but it is"
    if not isinstance(likelihood, Survival):
        return f"{lead} 1 ÷ (1 + exp(−score))."
    spent = baseline_spent(likelihood, likelihood.horizon)
    if not causes:
        return f"{lead} 1 − exp(−{_digits(spent.sum())} × exp(score))."
    periods = " ".join(f"({', '.join(map(_digits, row))})" for row in spent)
    return (
        f"It is a sum over periods of time, whose numbers are in the order of a step's columns: "
        f"{periods}. In each period in turn, multiply each number by exp(its column's score). Call "
        f"the sum h, and the part for {causes[likelihood.cause - 1]} call d. The period adds "
        "exp(−H) × (1 − exp(−h)) × d ÷ h, where H is the sum of the earlier periods' h."
    )


def _digits(value: float) -> str:
    return np.format_float_positional(value, 5, fractional=False, trim="-")


def _how_well(saved: Model, has_prices: bool) -> str:
    metrics = "sensitivity", "specificity", "net_benefit", "mean_cost"
    found, spared, benefit, cost = (saved.about.development.score(PATHWAY, m) for m in metrics)
    if not (found and spared and benefit):
        return "Not known: no score came with this pathway."
    paid = f", at a mean cost of {cost_words(cost.value)}" if cost and has_prices else ""
    gain = saved.about.development.score(PATHWAY, "net_benefit_gain")
    useless = f" {NO_GAIN}" if gain and not gain.value > 0 else ""
    return (
        f"On patients whom they had not seen, pathways that were made in this way acted on "
        f"{share(found.value)} of those with the event and {share(1 - spared.value)} of those "
        f"without{paid}. The net benefit was {number(benefit.value)} at a threshold of "
        f"{percent(cast(Pathway, saved.pathway).threshold)}.{useless}"
    )
