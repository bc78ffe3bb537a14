"""`equation.txt`: all that is needed to work out a prediction by hand."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise, product

import numpy as np

from varsure.core.codebook import Codebook
from varsure.equation.card import card_table, is_card
from varsure.equation.examples import invented
from varsure.equation.expression import COMPARISONS, Call, IsLevel, IsMissing, nodes
from varsure.equation.links import baseline_spent, link, linked, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.pathway import Pathway
from varsure.equation.printer import Printer, numeral, printed, quoted
from varsure.equation.terms import (
    UNLIMITED,
    Category,
    Formula,
    Input,
    Level,
    Number,
    Product,
    Spline,
    Tabled,
    Term,
    Value,
    evaluate,
)
from varsure.likelihoods import Count, Gaussian, Survival

__all__ = ["check_printable", "corners", "equation_text", "legend", "pathway_text"]

PRINT_ERROR = 1e-4
"""The most that rounding all coefficients may move a score, in `Likelihood.unit`."""

_DEFINITIONS = {
    "test": "[...] is 1 if true and 0 if not",
    "ln": "ln is the natural logarithm",
    "spline": "spline(t, a, b, c) = (max(t - a, 0)^3 - max(t - b, 0)^3 * (c - a) / (c - b)"
    " + max(t - c, 0)^3 * (b - a) / (c - b)) / (c - a)^2",
    "rcs_term": "rcs_term(x, j, t1, ..., tk) = (max(x - tj, 0)^3 - max(x - u, 0)^3 * (tk - tj)"
    " / (tk - u) + max(x - tk, 0)^3 * (u - tj) / (tk - u)) / (tk - t1)^2, with u the last knot but"
    " one",
    "round": "round(x) is the nearest whole number, and takes a half up",
    "floor": "floor(x) is the largest whole number that is not above x",
    "if": "if(test, a, b) is a where the test is 1, and b where it is 0",
    "missing": "missing(x) is 1 if x is not known and 0 if it is",
}
REACH = 3.5
"""A table of risks covers this many standard deviations of each score, to either side."""
MOST_ROWS, MOST_COLUMNS = 25, 12
SLIGHT, CERTAIN = 0.01, 7.0
"""Cumulative hazards beyond which a score changes the risk no further."""
_STEPS = (0.25, 0.5, 1, 2, 5, 10, 20, 50)


class _SixDecimals(Printer):
    def number(self, number: float) -> str:
        return numeral(round(number, 6))


def equation_text(
    model: ShortModel,
    names: Sequence[str] | None = None,
    codebook: Codebook | None = None,
    horizons: Sequence[float] = (),
) -> str:
    """The content of `equation.txt`. `names` are those of the classes or of the causes."""
    check_printable(model)
    codebook = codebook or Codebook()
    lines = [*_card(model, codebook), *_tabled(model.tabled), *_scores(model, names)]
    lines += _link(model, names, horizons)
    if notes := list(_notes(model, codebook)):
        lines += ["where", *(f"  {note}" for note in notes)]
    if model.terms:
        lines += [*_if_missing(model, names), *_example(model, names, horizons)]
    return "\n".join(lines) + "\n"


def pathway_text(
    pathway: Pathway,
    names: Sequence[str] | None = None,
    codebook: Codebook | None = None,
    horizons: Sequence[float] = (),
) -> str:
    """Each step's `equation_text`, between what it measures and what its risk leads to."""
    parts = []
    for number, step in enumerate(pathway.steps, start=1):
        low, high = numeral(step.no_action_below), numeral(step.act_from)
        onward = "refer to the expert" if step is pathway.steps[-1] else f"go to step {number + 1}"
        parts += [
            f"Step {number}: measure {', '.join(map(quoted, step.features)) or 'nothing'}",
            f"No action below a risk of {low}. Act from {high}."
            + (f" In between, {onward}." if low != high else ""),
            equation_text(step.equation, names, codebook, horizons),
        ]
    return "\n".join(parts)


def legend(item: Input, codebook: Codebook) -> str:
    """What the codebook says of an input, on one line. It is empty if that is nothing."""
    label, unit = codebook.label(item.name), codebook.unit(item.name)
    said = [label] if label != item.name else []
    if unit:
        said.append(f"in {unit}")
    levels = codebook.levels(item.name).items()
    said += [f"{code} = {name}" for code, name in levels if code != name]
    return " ".join(", ".join(filter(None, said)).split())


def corners(model: ShortModel, term: Term) -> np.ndarray:
    """A fitted term's values at the limits of its features, which are its extremes."""
    inputs = [item for item in model.inputs if item.name in term.features]
    if not isinstance(term, Value | Level | Spline | Product):
        return np.zeros(0)
    ends = [[i.low, i.high] if isinstance(i, Number) else range(len(i.levels)) for i in inputs]
    grids = np.meshgrid(*(np.array(end, dtype=float) for end in ends))
    values = term({item.name: grid.ravel() for item, grid in zip(inputs, grids, strict=True)})
    return values if (abs(values) < 1e100).all() else np.zeros(0)


def check_printable(model: ShortModel) -> None:
    if not model.is_equation:
        raise ValueError("A Gaussian process has no equation to print. Use the fit's `equation`.")


def _card(model: ShortModel, codebook: Codebook) -> Iterator[str]:
    if is_card(model):
        yield "total = the sum of the points of each feature"
        for feature, condition, points in card_table(model, codebook).itertuples(index=False):
            yield f"  {points:2} if {quoted(feature)} is {' '.join(condition.split())}"


def _tabled(term: Tabled | None) -> Iterator[str]:
    if term:
        yield f"points = {printed(term.points)}"
        yield "tabled = the published risk for those points, and missing for any others"
        for low, high, risk in term.rows:
            span = " to ".join(numeral(end) for end in sorted({low, high}) if abs(end) < UNLIMITED)
            beyond = " or fewer" if low == -UNLIMITED else " or more" if high == UNLIMITED else ""
            yield f"  {numeral(risk)} for {span}{beyond}"


def _scores(model: ShortModel, names: Sequence[str] | None) -> Iterator[str]:
    allowed = PRINT_ERROR * model.likelihood.unit / (1 + len(model.terms))
    sizes = [abs(corners(model, term)).max(initial=0) for term in model.terms]
    if model.moments:
        far = abs(model.moments.mean) + 10 * model.moments.standardised()[0]
        sizes = [size or instead for size, instead in zip(sizes, far, strict=True)]
    for k, label in enumerate(score_labels(model.likelihood, names)):
        yield f"{label} = {_rounded(model.intercept[k], 0 if model.is_typed else allowed)}"
        for term, size, b in zip(model.terms, sizes, model.coefficients[:, k], strict=True):
            is_sum = isinstance(term, Formula) and getattr(term.tree, "operator", "") in ("+", "-")
            factor = _rounded(abs(b), size and allowed / size)
            written = f"({term})" if is_sum else term
            yield f"  {'-' if b < 0 else '+'} {factor} * {written}"


def _link(
    model: ShortModel, names: Sequence[str] | None, horizons: Sequence[float]
) -> Iterator[str]:
    if model.ranks_only:
        yield "A higher score means a higher risk. Without a baseline, the risk is not known."
        return
    if isinstance(likelihood := model.likelihood, Survival):
        yield from _survival(model, likelihood, names, horizons or [likelihood.horizon])
        return
    yield from (f"{label} = {_SixDecimals()(e)}" for label, e in link(likelihood, names).items())
    if isinstance(likelihood, Gaussian) and not model.is_typed:
        yield f"residual standard deviation = {likelihood.noise**0.5:.4g}"
    if isinstance(likelihood, Count):
        yield f"variance = mean + {likelihood.dispersion:.4g} * mean^2"


def _notes(model: ShortModel, codebook: Codebook) -> Iterator[str]:
    for item in model.inputs:
        name = quoted(item.name)
        if said := legend(item, codebook):
            yield f"{name}: {said}"
        if is_card(model):
            continue
        if isinstance(item, Category) and item.open:
            yield f"the reference level of {name} is any that is not named above"
        elif isinstance(item, Category) and item.levels:
            yield f"the reference level of {name} is {quoted(str(item.levels[0]))}"
        elif isinstance(item, Number) and item.is_limited and item.low < item.high:
            yield f"{name} is limited to between {numeral(item.low)} and {numeral(item.high)}"
    used, terms = set(), () if is_card(model) else model.terms
    trees = (term.points if isinstance(term, Tabled) else term.expression for term in terms)
    for node in (node for tree in trees for node in nodes(tree)):
        operator = node.operator if isinstance(node, Call) else ""
        used.add("test" if isinstance(node, IsLevel) or operator in COMPARISONS else operator)
        used.add("missing" if isinstance(node, IsMissing) else "")
    yield from (definition for word, definition in _DEFINITIONS.items() if word in used)


def _if_missing(model: ShortModel, names: Sequence[str] | None) -> Iterator[str]:
    blank = evaluate(model.terms, dict.fromkeys(model.features, np.array([np.nan])), 1)
    yield from ("", "If a value is missing")
    if not np.isnan(blank).any():
        yield "  The lines above say what it counts for."
    elif model.moments is None:
        yield "  There is no prediction, as the model does not say what to put in its place."
    else:
        advice = (
            "Do not enter 0. Use the calculator or the software, which estimate the missing "
            "terms from the patient's other values and widen the interval. By hand, for one "
            "missing value, leave out every term that has it and add their average, given here. "
            "That is rougher, as it ignores the other values."
        )
        if any(isinstance(item, Category) and not item.open for item in model.inputs):
            advice += " A level that is not named above counts as missing."
        yield f"  {advice}"
        labels = score_labels(model.likelihood, names)
        for name in model.features:
            has_it = np.array([name in term.features for term in model.terms])
            means = (has_it * model.moments.mean) @ model.coefficients
            added = [f"{_amount(model, m)} to {s}" for m, s in zip(means, labels, strict=True)]
            yield f"    without {quoted(name)}, add {', '.join(added)}"


def _example(
    model: ShortModel, names: Sequence[str] | None, horizons: Sequence[float]
) -> Iterator[str]:
    patient = invented(model, 1)
    if np.isnan(terms := model.term_values(patient)[0]).any():
        return
    given = [
        f"{quoted(name)} = {numeral(value) if isinstance(value, float) else quoted(str(value))}"
        for name, value in patient.iloc[0].items()
    ]
    yield from ("", "A worked example, on invented values")
    yield "  " + ", ".join(given)
    if is_card(model):
        yield f"  total is {terms[0]:.0f}"
    if (points := model.points(patient)) is not None:
        yield f"  points is {points[0]:.10g}"
    labels = score_labels(model.likelihood, names)
    parts = np.vstack([model.intercept, terms[:, None] * model.coefficients])
    for label, (first, *rest) in zip(labels, parts.T, strict=True):
        steps = [f"{'-' if part < 0 else '+'} {_amount(model, abs(part))}" for part in rest]
        total = _amount(model, first + sum(rest))
        yield f"  {label} is {_amount(model, first)} {' '.join(steps)} = {total}"
    likelihood = model.likelihood
    if strata := model.strata:
        likelihood = model.baselines()[strata.levels.index(patient[strata.name][0])]
    formulas = {} if model.ranks_only else link(likelihood, names, horizons)
    for label, (value,) in linked(formulas, labels, parts.sum(axis=0)[None]).items():
        is_score = isinstance(model.likelihood, Gaussian)
        shown = _amount(model, value) if is_score else numeral(float(f"{value:.3g}"))
        yield f"  {label} is {shown}"


def _amount(model: ShortModel, part: float) -> str:
    return _rounded(part, model.likelihood.unit / 2000)


def _rounded(number: float, allowed: float) -> str:
    """Round to within `allowed`, or to ten digits if that is 0."""
    if not allowed:
        return numeral(float(f"{number:.10g}"))
    return numeral(round(float(number), -math.floor(math.log10(2 * allowed))))


def _survival(
    model: ShortModel, hazards: Survival, names: Sequence[str] | None, horizons: Sequence[float]
) -> Iterator[str]:
    """From scores to a risk by some time, in a form that can be worked by hand."""
    if hazards.causes == 1:
        yield "risk = 1 - S0 ^ exp(score)"
        strata, whom = model.strata, [""]
        if strata:
            whom = [f", if {quoted(strata.name)} is {quoted(level)}" for level in strata.levels]
        for time, (own, said) in product(horizons, zip(model.baselines(), whom, strict=True)):
            yield f"  S0 = {_alive(own, time)} for the risk by {time:.10g}{said}"
        others = [time for time in hazards.edges[1:] if time not in horizons]
        if others and model.only_times is None:
            yield "  S0 at other times, between which ln(S0) runs straight from 0 at time 0:"
            yield from (f"    {_alive(hazards, t)} by {t:.10g}" for t in hazards.edges[1:])
        return
    labels = score_labels(hazards, names)
    yield "Baseline hazards, per unit of time, in the order of the scores:"
    for (start, end), *by_cause in zip(pairwise(hazards.edges), *hazards.baseline, strict=True):
        yield f"  from {start:.10g} to {end:.10g}: {', '.join(f'{h:.6g}' for h in by_cause)}"
    yield "In an interval, a cause's hazard is its baseline * exp(its score); h is their sum."
    yield "S starts at 1, and each interval multiplies it by exp(-h * width)."
    yield f"risk by {horizons[0]:.10g} = the sum, over the intervals up to then, of"
    yield f"  S at the start * (1 - exp(-h * width)) * hazard of {labels[hazards.cause - 1]} / h"
    for time in horizons:
        yield from _table(model, hazards, labels, time)


def _alive(hazards: Survival, time: float) -> str:
    """The baseline survival, with five digits of it or of its complement, whichever is smaller."""
    spent = float(baseline_spent(hazards, time).sum())
    smaller = max(min(math.exp(-spent), -math.expm1(-spent)), 1e-300)
    return numeral(round(math.exp(-spent), 4 - math.floor(math.log10(smaller))))


def _table(model: ShortModel, hazards: Survival, labels: list[str], time: float) -> Iterator[str]:
    """A table of risks, by the predicted cause's score (rows) and the other causes' (columns)."""
    is_cause = np.arange(hazards.causes) == hazards.cause - 1
    mean, covariance = model.spread()
    reach, spent = REACH * np.sqrt(np.diag(covariance)), baseline_spent(hazards, time).sum(axis=0)
    low, high, shares = mean - reach, mean + reach, spent[~is_cause] / spent[~is_cause].sum()
    others = list(compress(labels, ~is_cause))
    across = others[0]
    yield f"Or read the risk by {time:.10g}, in %, from this table, between its rows and columns."
    if len(others) > 1:
        # Exact where the other causes' baselines keep their proportions over time.
        summed = " + ".join(f"{s:.3g} * exp({o})" for s, o in zip(shares, others, strict=True))
        across = "others"
        yield f"  It is approximate, as it takes the other causes as one: others = ln({summed})"
    top, least = math.log(CERTAIN / spent[is_cause][0]), math.log(SLIGHT / spent[~is_cause].sum())
    rows = _grid(np.minimum([low[is_cause][0], high[is_cause][0]], top), MOST_ROWS)
    columns = _grid(np.maximum([low[~is_cause].min(), high[~is_cause].max()], least), MOST_COLUMNS)
    if columns[0] <= least:
        across += " (a lower one counts as the first)"
    side = max(len(labels[hazards.cause - 1]), 5)
    yield f"  {'':{side}}  {across}"
    yield f"  {labels[hazards.cause - 1]:>{side}}" + "".join(f"{c:>z6g}" for c in columns)
    for row in rows:
        scores = np.where(is_cause, row, columns[:, None])
        risks = 100 * hazards.risk(hazards.parameters(scores), [time])[:, 0]
        yield f"  {row:>z{side}g}" + "".join(f"{risk:6.1f}" for risk in risks)


def _grid(ends: np.ndarray, most: int) -> np.ndarray:
    low, high = ends
    step = next((s for s in _STEPS if math.ceil(high / s) - math.floor(low / s) < most), 100)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1.0)
