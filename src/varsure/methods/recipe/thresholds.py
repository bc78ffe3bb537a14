"""How the validation rows set the recipe's sparsity, its stopping level and its variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from varsure.core.thinning import thinned
from varsure.methods.recipe.ensemble import Ensemble, mixture
from varsure.methods.recipe.predictor import best_constant
from varsure.methods.recipe.problem import Problem

__all__ = ["Validation", "opening", "price", "stands_out", "stopping_level", "tolerance"]

ROWS = 2000
PRICE = 0.21
SELECTION_SHORTFALL = 0.03
ASKING_SHORTFALL = 0.04
"""The shares of the information that the two methods give up, on average."""
DISTILLED_SHORTFALL = 0.25
"""A factor on both. Soft targets are already shrunk, so less of what a mask loses is noise."""
OPENING_ROWS = 256
OPENING_PRICE = 0.6
RARE = 0.1

Masks = Callable[[np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Validation:
    """The scores of each member on the rows that it held out, with every gate open."""

    information: float
    """Nats per row gained over knowing no feature; 0 if that is within its standard error."""
    variance_factor: float
    """What makes a regression's variance match its squared errors."""
    gains: np.ndarray
    """The nats of each row."""

    @classmethod
    def of(cls, problem: Problem, ensemble: Ensemble) -> "Validation":
        held = _held(problem)
        rows = np.concatenate(held)
        x, target = problem.x[rows], problem.target[rows]
        raw = ensemble.raw(x, ensemble.every_gate(x))
        held_out = np.repeat(np.arange(len(held)), list(map(len, held))), np.arange(len(rows))
        constant = np.tile(best_constant(ensemble.output, problem.target), (len(rows), 1))
        before, after = (
            ensemble.output.loss(torch.from_numpy(outputs), torch.from_numpy(target)).numpy()
            for outputs in (constant, raw[held_out])
        )
        gain = before - after
        information = float(gain.mean()) if stands_out(problem, gain, 1) else 0.0
        if not problem.head.has_spread:
            return cls(information, 1.0, gain)
        means, variances = ensemble.output.moments(raw.astype(float))
        variance = mixture((means, variances))[1]
        factor = float(np.mean((target - means[held_out])[:, 0] ** 2 / variance))
        return cls(information, factor, gain)


def stands_out(problem: Problem, gains: np.ndarray, errors: float) -> bool:
    """Whether held-out rows' gains add up to so many standard errors, counting patients."""
    patients = problem.patients[np.concatenate(_held(problem))]
    return bool(gains.sum() > errors * np.linalg.norm(np.bincount(patients, gains - gains.mean())))


def price(problem: Problem, information: float) -> float:
    """The nats that a feature of mean cost must bring. More rows can vouch for smaller gains."""
    return PRICE * information**0.5 / len(problem.x) ** (1 / 3)


def tolerance(problem: Problem, ensemble: Ensemble, information: float) -> float:
    """The largest shortfall allowed to one row. The last candidate is sure to keep the mean."""
    budget = _budget(problem, SELECTION_SHORTFALL * information)
    limits = budget * 2 ** np.linspace(4, 0, 17)
    return _first_within(problem, ensemble, budget, limits, lambda x, t: ensemble.select(x, t)[0])


def opening(problem: Problem, ensemble: Ensemble, price: float) -> np.ndarray:
    """The gates that every interview starts with, so that it never stops on too little.

    They are those that the selector opens for nearly everyone, and then, best first, any that
    gain more than their price on average. Gates that it opens only for some are asked for later.
    """
    x = thinned(problem.x, OPENING_ROWS)
    shares = (ensemble.proposal(x) > 0).mean(axis=0)
    gates, full = shares >= 1 - RARE, ensemble.answer(x, ensemble.every_gate(x))

    def objective(trial: np.ndarray) -> float:
        answer = ensemble.answer(x, np.tile(trial, (len(x), 1)))
        nats = problem.outcome.divergence(full, answer).mean()
        return float(nats + OPENING_PRICE * price * problem.costs @ trial)

    while True:
        one_more = gates | np.eye(len(gates), dtype=bool)[(shares <= RARE) & ~gates]
        best = min([gates, *one_more], key=objective)
        if best is gates:
            return gates
        gates = best


def stopping_level(problem: Problem, ensemble: Ensemble, information: float, least: float) -> float:
    """The nats per unit of cost below which ask-in-turn stops.

    Without `least`, a table with many weak or dear features buys them all to meet its budget.
    """
    budget = _budget(problem, ASKING_SHORTFALL * information)
    levels = budget * 2 ** np.linspace(2, -8, 31)
    candidates = np.append(levels[levels > least], least or levels[-1])
    return _first_within(problem, ensemble, budget, candidates, ensemble.ask)


def _budget(problem: Problem, nats: float) -> float:
    return nats if problem.soft_targets is None else DISTILLED_SHORTFALL * nats


def _held(problem: Problem) -> list[np.ndarray]:
    return [thinned(rows, ROWS) for _, rows in problem.parts]


def _first_within(
    problem: Problem, ensemble: Ensemble, budget: float, candidates: np.ndarray, masks: Masks
) -> float:
    """The first candidate whose masks fall short by at most `budget` on average, or the last."""
    x = thinned(problem.x, ROWS)
    within = (c for c in candidates if ensemble.shortfall(x, masks(x, c)).mean() <= budget)
    return float(next(within, candidates[-1]))
