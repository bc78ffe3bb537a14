"""The equation as a nomogram: a ruler for each feature, and one from the total to the answer."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from varsure.core.codebook import Codebook
from varsure.core.privacy import roundest
from varsure.equation.additive import Sum, best_additive, sums_of
from varsure.equation.model import ShortModel
from varsure.equation.terms import Bump, Category, Input, Number
from varsure.likelihoods import Multiclass
from varsure.outcomes import Outcome
from varsure.report.plots.rulers import Mark, Page
from varsure.report.style import shorten

__all__ = ["nomogram"]

MOST_SUMS, MOST_FEATURES = 4, 40
GRID = 801
BEYOND = np.array([0.1, 0.25])
"""A ruler ends at a round number within these shares of the range's width past it."""
FLAT = 1.0
"""A turn in a curve of fewer points than this gets no further ruler."""
COARSE = 0.15
"""A point that is worth more, in log odds, moves a risk by 4 in 100."""
PERCENTS = (50, 10, 90, 30, 70, 20, 80, 5, 95, 1, 99, 40, 60, 2, 0.1, 0.5, 0.2, 15, 3, 98)
"""The risks that a ruler may show, in the order in which they claim room."""

Curve = Callable[[np.ndarray], np.ndarray]


def nomogram(
    model: ShortModel,
    outcome: Outcome,
    codebook: Codebook | None = None,
    meaning: str | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Figure:
    """Rulers cover the study's `ranges`, or else the model's limits, which lie further out.

    Where there can be no nomogram, the figure says why.
    """
    page, codebook = Page(), codebook or Codebook()
    if why := _impossible(model):
        page.paragraph(f"There is no nomogram, as {why}")
        return page.figure()
    additive, lost = best_additive(model)
    title = "Nomogram of the best additive equation" if lost.any() else "Nomogram of the equation"
    additive = replace(additive, inputs=tuple(_within(i, ranges or {}) for i in model.inputs))
    page.paragraph(f"{title}: {shorten(meaning or outcome.in_words(), 300)}", 9, weight="bold")
    page.paragraph(
        "Find each of the patient's values on its ruler, and go straight up to read its points, or "
        "take those in brackets. Add them, and go straight down from the total. For a value that "
        f"is missing or beyond its ruler, use the calculator. Model {model.checksum[:8]}."
    )
    for each in sums_of(additive, outcome.names or None, outcome.horizons):
        unit = _draw(page, each, outcome, codebook)
        if lost.any():
            off = math.sqrt(max(each.weights @ lost @ each.weights, 0)) / unit
            page.paragraph(
                "This is not the published equation, whose products of features no nomogram can "
                f"show. Totals here differ from its totals by about {off:.{int(off < 3)}f} points "
                "(root mean square), and by more for unusual patients."
            )
        if each.slack:
            page.paragraph(
                "Competing events are folded into the one total, so the risk is approximate: for "
                f"most patients to within ± {math.ceil(100 * each.slack)} in 100. equation.txt has "
                "the exact form."
            )
    if isinstance(model.likelihood, Multiclass):
        page.paragraph(
            "A class's probability is its odds divided by the sum of all the classes' odds, in "
            "which the reference class counts as 1."
        )
    return page.figure()


def _impossible(model: ShortModel) -> str | None:
    if not model.terms or not model.coefficients.any():
        return "the equation uses no feature."
    if any(isinstance(term, Bump) for term in model.terms) or model.is_typed:
        return "the model is a Gaussian process or was typed in."
    if isinstance(model.likelihood, Multiclass) and model.likelihood.predictors > MOST_SUMS:
        return f"each of {model.likelihood.predictors} classes would need one. See equation.txt."
    if len(model.inputs) > MOST_FEATURES:
        return f"{len(model.inputs)} features are too many to add up by hand."
    return None


def _within(item: Input, ranges: Mapping[str, tuple[float, float]]) -> Input:
    low, high = ranges.get(item.name, (math.nan, math.nan))
    if isinstance(item, Category) or item.two_valued or (item.is_limited and not low < high):
        return item
    low, high = (low, high) if low < high else item.usual
    # What has no limits may still have no negative values, and no logarithm of 0.
    least = item.low if item.is_limited or low < 0 else low / 2
    if not (float(low).is_integer() and float(high).is_integer() and high - low < 10):
        # A shared range stops short of the extreme patients, unless it is of a few grades.
        is_skewed = low > 0 and item.typical < low + (high - low) / 4
        ends = np.log([low, high]) if is_skewed else np.array([low, high])
        further = ends[:, None] + np.ptp(ends) * np.array([-BEYOND[::-1], BEYOND])
        low, high = (roundest(*pair) for pair in (np.exp(further) if is_skewed else further))
    return replace(item, low=max(least, low), high=min(item.high, high))


def _draw(page: Page, each: Sum, outcome: Outcome, codebook: Codebook) -> float:
    """Draw the rulers of one sum, and return what one point is worth."""
    grids = {item: _grid(item) for item in each.model.inputs}
    parts = {item: each.part(item, grid) for item, grid in grids.items() if len(grid)}
    unit = max(np.ptp(part) for part in parts.values()) / 100 or 1.0
    page.top += 0.08
    _scale(page, "Points", 0, 100)
    top = page.top - 0.1
    for item, part in parts.items():

        def place(values: np.ndarray, item: Input = item, least: float = part.min()) -> np.ndarray:
            return page.across((each.part(item, values) - least) / unit, 0, 100)

        _feature(page, item, grids[item], place, codebook)

    page.guides += [(x, top, x, page.top - 0.1) for x in np.linspace(page.left, page.right, 11)]
    start = each.intercept + sum(part.min() for part in parts.values())
    totals = np.linspace(0, sum(np.ptp(part) for part in parts.values()) / unit, GRID)
    is_risk = outcome.predicts_probability and not isinstance(each.model.likelihood, Multiclass)
    low, high = _useful(each, start + unit * totals, totals, is_risk)
    page.top += 0.12
    low, high = _scale(page, "Total points", low, high)
    totals = np.linspace(low, high, GRID)
    for label, reading in each.readings.items():
        values, across = reading(start + unit * totals), page.across(totals, low, high)
        # With competing events an extreme total could turn the risk down again.
        values = np.maximum.accumulate(values)
        ticks = [(p / 100, f"{p}%") for p in PERCENTS] if is_risk else _round_ones(values, across)
        ticks = [(value, text) for value, text in ticks if values[0] <= value <= values[-1]]
        if len(ticks) < 4:
            ticks = [(v, f"{100 * v:g}%" if is_risk else t) for v, t in _round_ones(values, across)]
        marks = [(float(np.interp(value, values, across)), text) for value, text in ticks]
        page.ruler(
            label[0].upper() + label[1:], (page.left, page.right), optional=marks, sides=1 + is_risk
        )
    if unit > COARSE * each.model.likelihood.unit:
        page.paragraph(
            "Here a single point matters much, more than can be read from the rulers. Use the "
            "calculator for a patient."
        )
    return unit


def _useful(each: Sum, sums: np.ndarray, totals: np.ndarray, is_risk: bool) -> tuple[float, float]:
    """The totals that patients have, less those at which a risk has stopped changing."""
    mean, spread = each.spread
    kept = abs(sums - mean) <= 4 * spread
    if is_risk:
        risks = np.array([reading(sums) for reading in each.readings.values()])
        least = min(0.008, risks[:, np.argmin(abs(sums - mean))].min() / 4)
        kept = (abs(sums - mean) <= 6 * spread) & ((risks > least) & (risks < 0.992)).any(axis=0)
    kept = totals[kept] if kept.sum() > 1 else totals
    return kept[0], max(kept[-1], kept[0] + 1)


def _scale(page: Page, name: str, low: float, high: float) -> tuple[float, float]:
    """Draw an evenly spaced ruler, and return its ends, which are rounded outward."""
    most = int(3.1 * (page.right - page.left))
    step = next(s for s in (1, 2, 5, 10, 20, 50, 100, 200, 500) if (high - low) / s <= most)
    low, high = step * math.floor(low / step), step * math.ceil(high / step)
    labelled = np.arange(low, high + 1, step)
    marks = zip(page.across(labelled, low, high), map(str, labelled), strict=True)
    parts = 5 if str(step)[0] == "5" else 10 if step > 5 else step
    fine = np.linspace(page.left, page.right, parts * (len(labelled) - 1) + 1)
    page.ruler(name, (page.left, page.right), marks, ticks=fine.tolist())
    return low, high


def _feature(page: Page, item: Input, grid: np.ndarray, place: Curve, codebook: Codebook) -> None:
    name, across, length = codebook.titled(item.name), place(grid), page.right - page.left
    if isinstance(item, Category) or item.two_valued:
        values = item.levels if isinstance(item, Category) else grid.tolist()
        # Crowded labels move away from their ticks, so each bears its points.
        labels = [
            f"{shorten(codebook.level(item.name, value), 26)} ({points:.0f})"
            for value, points in zip(values, 100 * (across - page.left) / length, strict=True)
        ]
        page.ruler(name, (across.min(), across.max()), sorted(zip(across, labels, strict=True)))
        return
    runs = list(_runs(across, FLAT * length / 100))
    for first, last in runs:
        values, places = grid[first : last + 1], across[first : last + 1]
        near = min(np.ptp(grid) / 50, *(np.ptp(grid[a : b + 1]) / 4 for a, b in runs))
        ends = [
            end if end in (item.low, item.high) else roundest(end - near, end + near)
            for end in values[[0, -1]]
        ]
        inner = [value for value, _ in _round_ones(values, places)]
        if _is_grade(item):
            inner = [value for value in inner if value.is_integer()]
        marks: list[Mark] = [
            (float(x), _label(value))
            for x, value in zip(place(np.array(ends + inner)), ends + inner, strict=True)
        ]
        part = f", {marks[0][1]} to {marks[1][1]}" if len(runs) > 1 else ""
        page.ruler(shorten(name, 44) + part, (places.min(), places.max()), marks[:2], marks[2:])


def _grid(item: Input) -> np.ndarray:
    """A feature's values, close enough for a curve on their scale and on that of their log."""
    if isinstance(item, Category):
        return np.arange(float(len(item.levels)))
    if item.two_valued:
        return np.unique([item.low, item.high])
    shares = np.union1d(np.linspace(0, 1, GRID), np.geomspace(1e-6, 1, GRID))
    return np.interp(shares, [0, 1], [item.low, item.high])


def _runs(across: np.ndarray, flat: float) -> Iterator[tuple[int, int]]:
    """The first and last position of each stretch in which a curve only rises or only falls."""
    turns, extreme, way = [0], 0, 0.0
    for k, x in enumerate(across):
        if way * (x - across[extreme]) > 0:
            extreme = k
        elif abs(x - across[extreme]) > flat:
            if way:
                turns.append(extreme)
            way, extreme = np.sign(x - across[extreme]), k
    return pairwise([*turns, len(across) - 1])


def _round_ones(values: np.ndarray, across: np.ndarray) -> list[tuple[float, str]]:
    """The roundest of the rising `values` in each stretch of a ruler, and then in shorter ones."""
    along = np.concatenate([[0], np.cumsum(abs(np.diff(across)))])
    found: dict[float, str] = {}
    straight = np.interp(values, values[[0, -1]], along[[0, -1]])
    if abs(along - straight).max() < along[-1] / 8:
        # Even steps are the easiest to read between.
        inches = 0.09 + 0.065 * len(_label(roundest(values[-1] - np.ptp(values) / 20, values[-1])))
        steps = MaxNLocator(max(int(along[-1] / inches), 2), steps=[1, 2, 5, 10])
        ticks = steps.tick_values(values[0], values[-1])
        return [(float(f"{v:.12g}"), _label(v)) for v in ticks if values[0] <= v <= values[-1]]
    for inches in (2.5, 1.2, 0.6, 0.35, 0.2):
        cuts = np.interp(np.arange(0, along[-1] + inches, inches), along, values)
        for value in (roundest(low, high) for low, high in pairwise(cuts) if low < high):
            found.setdefault(value, _label(value))
    return list(found.items())


def _is_grade(item: Number) -> bool:
    marks = (item.typical, *item.usual, *(item.quartiles or ()))
    return all(float(mark).is_integer() for mark in marks) and np.ptp(item.usual) > 1


def _label(value: float) -> str:
    return f"{value:z.7g}".replace("-", "−")
