"""An equation's effects as tables: its coefficients, a contrast for each feature, and curves."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from varsure.core import special
from varsure.data.csvfiles import join_features
from varsure.equation.expression import Call, nodes
from varsure.equation.links import score_labels
from varsure.equation.model import ShortModel
from varsure.equation.printer import numeral
from varsure.equation.terms import UNLIMITED, Category, Input, Level, Term, Total, Value
from varsure.equation.text import check_printable, corners

__all__ = ["coefficient_table", "contrast_table", "effects_table", "is_curved"]

POINTS = 41
WIDEST = 1e5
"""Over a longer span, the ratio for one unit would print as 1.0000."""
_CONTRAST_COLUMNS = ("feature", "predictor", "kind", "value", "reference", "measure")


def coefficient_table(model: ShortModel, names: Sequence[str] | None = None) -> pd.DataFrame:
    """`low` and `high` are the 95% interval of `ratio`, or else of `coefficient`.

    `per` is the step that a ratio is for. The terms of a curve move together, so they have none.
    """
    check_printable(model)
    # From the predictors at the terms' mean back to the intercept.
    back = np.eye(1 + len(model.terms))
    back[0, 1:] = -model.moments.mean if model.moments else 0
    estimates = np.vstack([model.intercept, model.coefficients])
    ends = _with_interval(model, estimates, back)
    steps, words = zip((1.0, ""), *(_step(model, term) for term in model.terms), strict=True)
    values = _ratios(ends * np.array(steps)[:, None]) if model.likelihood.ratio else ends
    tables = []
    for k, label in enumerate(score_labels(model.likelihood, names)):
        columns = {
            "feature": ["", *(" * ".join(term.features) for term in model.terms)],
            "term": ["intercept", *map(str, model.terms)],
            "coefficient": estimates[:, k],
            "ratio": values[0, :, k] if model.likelihood.ratio else np.nan,
            "low": values[1, :, k],
            "high": values[2, :, k],
            "predictor": label,
            "per": words if model.likelihood.ratio else "",
            "coefficient_low": ends[1, :, k],
            "coefficient_high": ends[2, :, k],
            "standard_error": (ends[2, :, k] - ends[0, :, k]) / special.ndtri(0.975),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def contrast_table(model: ShortModel, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A feature's `effect` at `value` against `reference`, with the others at their typical values.

    Only those in `depends_on` would change it. Both are text, since either may be a level.
    """
    typical, ratio, rows = _typical(model), model.likelihood.ratio, []
    for item in model.inputs:
        joint = {f for term in model.terms if item.name in term.features for f in term.features}
        others = join_features([f for f in model.features if f in joint and f != item.name])
        for kind, *pair in _contrasts(item):
            table = pd.DataFrame(typical | {item.name: pair})
            moved = -np.diff(model.term_values(table), axis=0)
            ends = _with_interval(model, moved @ model.coefficients, np.c_[0, moved])[:, 0]
            texts = [numeral(end) if kind != "level" else str(end) for end in pair]
            labels = score_labels(model.likelihood, names)
            rows += [
                (item.name, label, kind, *texts, ratio or "difference", *effect, others)
                for label, effect in zip(labels, (_ratios(ends) if ratio else ends).T, strict=True)
            ]
    return pd.DataFrame(rows, columns=[*_CONTRAST_COLUMNS, "effect", "low", "high", "depends_on"])


def effects_table(model: ShortModel) -> pd.DataFrame:
    """The prediction as one feature varies, with the others at their median or commonest level.

    With several classes each value has a row for each, and the column `class` holds its position.
    """
    typical, tables = _typical(model), []
    for item in model.inputs:
        values = _grid(model, item)
        forecast = model.predict(pd.DataFrame(typical | {item.name: values}))
        each = math.prod(forecast.value.shape[1:])
        table = pd.DataFrame({"feature": item.name, "value": np.array(values, object).repeat(each)})
        table["prediction"] = forecast.value.ravel()
        table["low"], table["high"] = map(np.ravel, forecast.interval())
        if forecast.value.ndim == 2:
            table["class"] = np.tile(np.arange(each), len(values))
        tables.append(table)
    if not tables:
        return pd.DataFrame(columns=["feature", "value", "prediction", "low", "high"])
    return pd.concat(tables, ignore_index=True)


def is_curved(model: ShortModel, term: Term) -> bool:
    """Whether it is one of the terms of a spline or a polynomial, which move together."""

    def bends(other: Term) -> bool:
        operators = {node.operator for node in nodes(other.expression) if isinstance(node, Call)}
        return not operators.isdisjoint(("spline", "rcs_term", "^"))

    alike = [other for other in model.terms if other.features == term.features]
    return len(alike) > 1 and any(map(bends, alike))


def _grid(model: ShortModel, item: Input) -> list[str] | list[float]:
    if isinstance(item, Category):
        return list(item.levels)
    if item.two_valued:
        return sorted({item.low, item.high})
    low, high = item.usual
    terms = (term for term in model.terms if isinstance(term, Value) and term.feature == item.name)
    if (shift := next((term.shift for term in terms if term.shift is not None), None)) is None:
        return np.linspace(low, high, POINTS).tolist()
    return (np.geomspace(low + shift, high + shift, POINTS) - shift).tolist()


def _typical(model: ShortModel) -> dict[str, object]:
    return {
        item.name: next(iter(item.levels), None) if isinstance(item, Category) else item.typical
        for item in model.inputs
    }


def _contrasts(item: Input) -> Iterator[tuple]:
    """Yield the kind, the value and the reference of each of a feature's contrasts."""
    if isinstance(item, Category):
        yield from (("level", level, item.levels[0]) for level in item.levels[1:])
    elif item.quartiles and item.quartiles[0] < item.quartiles[1]:
        yield "quartiles", *item.quartiles[::-1]
    elif -UNLIMITED < item.usual[0] < item.usual[1] < UNLIMITED:
        yield "values", *item.usual[::-1]


def _step(model: ShortModel, term: Term) -> tuple[float, str]:
    """The step that a ratio is for: 1, or a power of ten if the term spans far less or more."""
    if is_curved(model, term):
        return math.nan, ""
    if isinstance(term, Level | Total):
        return 1.0, "level" if isinstance(term, Level) else "point"
    if isinstance(term, Value) and term.shift is not None:
        shifted = f" in the value + {numeral(term.shift)}" if term.shift else ""
        return 1.0, f"2.72-fold rise{shifted}"
    ends, step = corners(model, term), 1.0
    if len(ends) and np.ptp(ends) and not 1 <= np.ptp(ends) < WIDEST:
        step = 10.0 ** math.floor(math.log10(np.ptp(ends) / 3))
    unit = "unit" if step == 1 else f"{step:g} units"
    return step, unit if isinstance(term, Value) else f"{unit} of the term"


def _with_interval(model: ShortModel, estimates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(estimate, low, high). Each estimate is a row of `weights` on the rows of the error."""
    variance = np.einsum("ap,pkqk,aq->ak", weights, model.known_error, weights, optimize=True)
    reach = np.nan if model.is_typed else special.ndtri(0.975) * np.sqrt(np.maximum(variance, 0))
    return np.array([estimates, estimates - reach, estimates + reach])


def _ratios(logarithms: np.ndarray) -> np.ndarray:
    return np.exp(np.where(abs(logarithms) < 700, logarithms, np.nan))
