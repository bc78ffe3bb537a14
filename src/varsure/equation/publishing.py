"""An equation as people read it: in print, as coefficients, and as each feature's effect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from varsure.equation.links import link, score_labels
from varsure.equation.model import ShortModel
from varsure.equation.printer import numeral, printed, quoted
from varsure.equation.terms import Category, Input, Level, Number, Spline, Value, evaluate

__all__ = ["coefficient_table", "effects_table", "equation_text"]

PRINT_ERROR = 1e-4
"""The most that rounding all coefficients may move a score, in `Likelihood.unit`."""
POINTS = 41
SPLINE = (
    "spline(t, a, b, c) = (max(t - a, 0)^3 - max(t - b, 0)^3 * (c - a) / (c - b)"
    " + max(t - c, 0)^3 * (b - a) / (c - b)) / (c - a)^2"
)


def equation_text(model: ShortModel, names: Sequence[str] | None = None) -> str:
    """All that is needed to work out a complete patient's prediction. `names` are the classes'
    or the causes'.
    """
    _check(model)
    allowed = PRINT_ERROR * model.likelihood.unit / (1 + len(model.terms))
    lines = []
    for k, label in enumerate(score_labels(model.likelihood, names)):
        lines.append(f"{label} = {_rounded(model.intercept[k], allowed)}")
        for term, size, b in zip(model.terms, _sizes(model), model.coefficients[:, k], strict=True):
            lines.append(f"  {'-' if b < 0 else '+'} {_rounded(abs(b), allowed / size)} * {term}")
    lines += [f"{label} = {printed(line)}" for label, line in link(model.likelihood, names).items()]
    notes = [
        f"{quoted(item.name)} is limited to between {numeral(item.low)} and {numeral(item.high)}"
        for item in model.inputs
        if isinstance(item, Number) and item.low < item.high
    ]
    if any(isinstance(term, Level) for term in model.terms):
        notes.append("[...] is 1 if true and 0 if not")
    notes += [
        f"the reference level of {quoted(item.name)} is {quoted(str(item.levels[0]))}"
        for item in model.inputs
        if isinstance(item, Category) and item.levels
    ]
    if any(isinstance(term, Spline) for term in model.terms):
        notes.append(SPLINE)
    return "\n".join([*lines, *["where"] * bool(notes), *(f"  {note}" for note in notes)]) + "\n"


def coefficient_table(
    model: ShortModel, names: Sequence[str] | None = None, level: float = 0.95
) -> pd.DataFrame:
    """`low` and `high` bound `ratio`, or `coefficient` for an outcome that has no ratios."""
    _check(model)
    # From the predictors at the terms' mean back to the intercept.
    back = np.eye(1 + len(model.terms))
    back[0, 1:] = -model.moments.mean
    errors = np.sqrt(np.einsum("ap,pkqk,aq->ak", back, model.error, back, optimize=True))
    estimates = np.vstack([model.intercept, model.coefficients])
    reach = ndtri(0.5 + level / 2) * errors
    values = np.array([estimates, estimates - reach, estimates + reach])
    if model.likelihood.ratio:
        with np.errstate(over="ignore"):
            values = np.exp(values)
    tables = [
        pd.DataFrame(
            {
                "feature": ["", *(" * ".join(term.features) for term in model.terms)],
                "term": ["intercept", *map(str, model.terms)],
                "coefficient": estimates[:, k],
                "ratio": values[0, :, k] if model.likelihood.ratio else np.nan,
                "low": values[1, :, k],
                "high": values[2, :, k],
                "predictor": label,
            }
        )
        for k, label in enumerate(score_labels(model.likelihood, names))
    ]
    return pd.concat(tables, ignore_index=True)


def effects_table(model: ShortModel, level: float = 0.95) -> pd.DataFrame:
    """The prediction as one feature varies, with the others at their median or commonest level.

    With several classes each value has a row for each, and the column `class` holds its position.
    """
    typical = {
        item.name: item.typical if isinstance(item, Number) else next(iter(item.levels), None)
        for item in model.inputs
    }
    tables = []
    for item in model.inputs:
        values = _grid(model, item)
        forecast = model.predict(pd.DataFrame(typical | {item.name: values}))
        ends = zip(
            ("prediction", "low", "high"), (forecast.value, *forecast.interval(level)), strict=True
        )
        table = pd.DataFrame({name: column.ravel() for name, column in ends})
        each = int(np.prod(forecast.value.shape[1:]))
        table.insert(0, "value", np.repeat(np.array(values, dtype=object), each))
        table.insert(0, "feature", item.name)
        if forecast.value.ndim == 2:
            table["class"] = np.tile(np.arange(each), len(values))
        tables.append(table)
    if not tables:
        return pd.DataFrame(columns=["feature", "value", "prediction", "low", "high"])
    return pd.concat(tables, ignore_index=True)


def _grid(model: ShortModel, item: Input) -> list[str] | list[float]:
    if isinstance(item, Category):
        return list(item.levels)
    if item.two_valued:
        return sorted({item.low, item.high})
    low, high = item.usual
    own = (term for term in model.terms if isinstance(term, Value) and term.feature == item.name)
    if (shift := next((term.shift for term in own if term.shift is not None), None)) is None:
        return np.linspace(low, high, POINTS).tolist()
    return (np.geomspace(low + shift, high + shift, POINTS) - shift).tolist()


def _sizes(model: ShortModel) -> np.ndarray:
    """The largest that each term can be: at a limit, or for a product at a corner."""
    sizes = []
    ends = {
        item.name: [item.low, item.high] if isinstance(item, Number) else range(len(item.levels))
        for item in model.inputs
    }
    for term in model.terms:
        corners = np.meshgrid(*(np.array(ends[name], dtype=float) for name in term.features))
        values = {name: c.ravel() for name, c in zip(term.features, corners, strict=True)}
        sizes.append(abs(evaluate((term,), values, corners[0].size)).max())
    return np.array(sizes)


def _rounded(number: float, allowed: float) -> str:
    return numeral(round(float(number), -int(np.floor(np.log10(2 * allowed)))))


def _check(model: ShortModel) -> None:
    if not model.is_equation:
        raise ValueError("A Gaussian process has no equation to print. Use the fit's `equation`.")
