"""The formulas that turn a model's scores into its prediction, for each kind of outcome."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np

from varsure.equation.expression import Expression, Quantity, call, value_of
from varsure.equation.model import ShortModel
from varsure.equation.printer import numeral, quoted
from varsure.likelihoods import Binary, Gaussian, Likelihood, Multiclass, Ordinal, Survival

__all__ = ["Formulas", "baseline_spent", "link", "link_of", "linked", "score_labels"]

Formulas = dict[str, Expression]
"""Expressions by label. Each reads the scores and the formulas before it."""


def score_labels(likelihood: Likelihood, names: Sequence[str] | None = None) -> list[str]:
    """What each linear predictor is called, given the `names` of the classes or causes."""
    if isinstance(likelihood, Multiclass):
        classes = _quoted(names, range(likelihood.classes))
        return [f"score_{name}" for k, name in enumerate(classes) if k != likelihood.reference]
    if isinstance(likelihood, Survival) and likelihood.causes > 1:
        return [f"score_{name}" for name in _quoted(names, range(1, likelihood.causes + 1))]
    return ["score"]


def link(
    likelihood: Likelihood, names: Sequence[str] | None = None, horizons: Sequence[float] = ()
) -> Formulas:
    """The last formulas are the predictions: one, or one for each class or horizon."""
    scores = [Quantity(label) for label in score_labels(likelihood, names)]
    match likelihood:
        case Binary():
            return {"risk": 1 / (1 + call("exp", -scores[0]))}
        case Gaussian():
            return {"prediction": scores[0]}
        case Multiclass(classes, reference):
            odds: list[Expression] = [call("exp", score) for score in scores]
            total = reduce(add, odds, 1)
            odds.insert(reference, 1)
            pairs = zip(_quoted(names, range(classes)), odds, strict=True)
            shares = {f"P({name})": each / Quantity("total") for name, each in pairs}
            return {"total": total, **shares}
        case Ordinal(classes, cuts):
            levels = _quoted(names, range(classes))
            cumulative: Formulas = {
                f"P({name} or later)": 1 / (1 + call("exp", cut - scores[0]))
                for name, cut in zip(levels[1:], cuts, strict=True)
            }
            later = [Quantity(label) for label in cumulative]
            parts = [1 - later[0], *(a - b for a, b in pairwise(later)), later[-1]]
            return cumulative | {f"P({name})": p for name, p in zip(levels, parts, strict=True)}
        case Survival():
            times = horizons or [likelihood.horizon]
            return {f"risk by {numeral(t)}": _incidence(likelihood, scores, t) for t in times}
    return {"mean": call("exp", scores[0])}


def link_of(model: ShortModel, times: Sequence[float] = ()) -> Formulas:
    """The model's `link`. With strata, its formulas read that feature too."""
    if not (strata := model.strata):
        return link(model.likelihood, horizons=times)
    baselines, ratio = model.baselines(), call("exp", Quantity("score"))
    spent = {
        time: strata.chosen([float(baseline_spent(each, time).sum()) for each in baselines])
        for time in times or [baselines[0].horizon]
    }
    return {f"risk by {numeral(t)}": 1 - call("exp", -h * ratio) for t, h in spent.items()}


def linked(formulas: Formulas, labels: Sequence[str], scores: np.ndarray) -> dict[str, np.ndarray]:
    """The value of each formula. `scores` is (rows, predictors), and `labels` names its columns."""
    values = dict(zip(labels, scores.T, strict=True))
    for label, formula in formulas.items():
        values[label] = value_of(formula, values)
    return {label: values[label] for label in formulas}


def baseline_spent(likelihood: Survival, time: float) -> np.ndarray:
    """Hazard × width in each interval up to `time`, where the scores are 0: (intervals, causes)."""
    widths = likelihood.exposure(np.array([time]))[0]
    return (likelihood.baseline * widths).T[widths > 0]


def _incidence(likelihood: Survival, scores: Sequence[Quantity], time: float) -> Expression:
    """In each interval, the cause takes its hazard's share of the fall in survival."""
    spent, ratios = baseline_spent(likelihood, time), [call("exp", score) for score in scores]
    if likelihood.causes == 1:
        return 1 - float(np.exp(-spent.sum())) ** ratios[0]

    def total(hazards: np.ndarray) -> Expression:
        return reduce(add, (h * ratio for h, ratio in zip(hazards.tolist(), ratios, strict=True)))

    cause = likelihood.cause - 1
    alive: list[Expression] = [1, *(call("exp", -total(h)) for h in spent.cumsum(axis=0))]
    falls = zip(alive, alive[1:], spent, strict=False)
    return reduce(add, ((a - b) * float(h[cause]) * ratios[cause] / total(h) for a, b, h in falls))


def _quoted(names: Sequence[str] | None, numbers: range) -> list[str]:
    return [quoted(str(name)) for name in names or numbers]
