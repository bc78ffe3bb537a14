"""How the validation rows set the recipe's sparsity, its stopping level and its variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from varsure.core.thinning import thinned
from varsure.methods.recipe.ensemble import Ensemble, mixture
from varsure.methods.recipe.predictor import best_constant
from varsure.methods.recipe.problem import Problem

__all__ = ["Validation", "opening", "price", "stopping_level", "tolerance", "validate"]

ROWS = 2000
PRICE = 0.21
SELECTION_SHORTFALL = 0.03
ASKING_SHORTFALL = 0.04
"""The shares of the information that the two methods give up, on average."""
OPENING_ROWS = 256
OPENING_PRICE = 0.6
RARE = 0.1


@dataclass(frozen=True)
class Validation:
    """From each member's predictions of the rows that it held out, with every gate open."""

    information: float
    """Nats per row gained over knowing no feature; 0 if that is within its standard error, which
    counts patients."""
    variance_factor: float
    """What makes a regression's variance match its squared errors."""


def validate(problem: Problem, ensemble: Ensemble) -> Validation:
    held = [thinned(rows, ROWS) for _, rows in problem.parts]
    rows = np.concatenate(held)
    x, target = problem.x[rows], problem.target[rows]
    raw = ensemble.raw(x, ensemble.every_gate(x))
    own = np.repeat(np.arange(len(held)), [len(part) for part in held]), np.arange(len(rows))
    constant = np.tile(best_constant(ensemble.output, problem.target), (len(rows), 1))
    before, after = (
        ensemble.output.loss(torch.from_numpy(outputs), torch.from_numpy(target)).numpy()
        for outputs in (constant, raw[own])
    )
    gain = before - after
    error = np.linalg.norm(np.bincount(problem.patients[rows], gain - gain.mean())) / len(gain)
    information = float(gain.mean()) if gain.mean() > error else 0.0
    if problem.outcome.classes:
        return Validation(information, 1.0)
    means, variances = ensemble.output.moments(raw.astype(float))
    variance = mixture((means, variances))[1]
    return Validation(information, float(np.mean((target - means[own])[:, 0] ** 2 / variance)))


def price(problem: Problem, information: float) -> float:
    """The nats that a feature of mean cost must bring. More rows can vouch for smaller gains."""
    return PRICE * information**0.5 / len(problem.x) ** (1 / 3)


def tolerance(problem: Problem, ensemble: Ensemble, information: float) -> float:
    """The largest shortfall allowed to one row. The last candidate is sure to keep the mean."""
    budget = SELECTION_SHORTFALL * information
    candidates = budget * 2 ** np.linspace(4, 0, 17)
    return _first_within(
        problem, ensemble, budget, candidates, lambda x, t: ensemble.select(x, t)[0]
    )


def opening(problem: Problem, ensemble: Ensemble, price: float) -> np.ndarray:
    """The gates that every interview starts with, so that it never stops on too little.

    They are those that the selector opens for nearly everyone, and then, best first, any that
    pay on average. Gates that it opens only for some are left to be asked for.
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


def stopping_level(problem: Problem, ensemble: Ensemble, information: float) -> float:
    """The nats per unit of cost below which ask-in-turn stops."""
    budget = ASKING_SHORTFALL * information
    return _first_within(
        problem, ensemble, budget, budget * 2 ** np.linspace(2, -8, 31), ensemble.ask
    )


def _first_within(
    problem: Problem,
    ensemble: Ensemble,
    budget: float,
    candidates: np.ndarray,
    masks: Callable[[np.ndarray, float], np.ndarray],
) -> float:
    """The first candidate whose masks fall short by at most `budget` on average, or the last."""
    x = thinned(problem.x, ROWS)
    within = (c for c in candidates if ensemble.shortfall(x, masks(x, c)).mean() <= budget)
    return float(next(within, candidates[-1]))
