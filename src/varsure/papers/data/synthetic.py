"""Generated problems whose relevant inputs are known.

`friedman` is from Friedman, "Multivariate adaptive regression splines". `syn1` to `syn6` are in
the form of Ellinson, Afshar and Cripps's Hide&Seek benchmark; `syn1_100` and so on have 100 inputs.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from varsure.outcomes import Outcome, outcome_with

__all__ = ["draw", "outcome_of_problem", "relevant_inputs"]

_LOGITS: list[tuple[Callable[[np.ndarray], np.ndarray], slice]] = [
    (lambda x: x[:, 0] * x[:, 1], slice(0, 2)),
    (lambda x: (x[:, 2:6] ** 2).sum(axis=1) - 4, slice(2, 6)),
    (
        lambda x: -10 * np.sin(0.2 * x[:, 6]) + abs(x[:, 7]) + x[:, 8] + np.exp(-x[:, 9]) - 2.4,
        slice(6, 10),
    ),
]
_SWITCH = 10
# The logit that applies where x11 < 0, and the one that applies elsewhere.
_BRANCHES = {
    "syn1": (0, 0),
    "syn2": (1, 1),
    "syn3": (2, 2),
    "syn4": (0, 1),
    "syn5": (0, 2),
    "syn6": (1, 2),
}


def outcome_of_problem(problem: str) -> Outcome:
    return outcome_with(() if problem == "friedman" else ("0", "1"))


def draw(problem: str, rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Inputs (rows, inputs) and targets (rows,)."""
    rng = np.random.default_rng(seed)
    if problem == "friedman":
        x = rng.uniform(size=(rows, 10))
        mean = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
        return x, mean + 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=rows)
    name, _, width = problem.partition("_")
    x = rng.normal(size=(rows, int(width or 11)))
    below, above = (_LOGITS[branch][0](x) for branch in _BRANCHES[name])
    u = np.where(x[:, _SWITCH] < 0, below, above)
    return x, (rng.uniform(size=rows) < expit(-u)).astype(int)


def relevant_inputs(problem: str, x: np.ndarray) -> np.ndarray:
    """(rows, inputs), true where the input bears on that row's target. `x` is as drawn."""
    relevant = np.zeros(x.shape, dtype=bool)
    if problem == "friedman":
        relevant[:, :5] = True
        return relevant
    below, above = _BRANCHES[problem.partition("_")[0]]
    relevant[x[:, _SWITCH] < 0, _LOGITS[below][1]] = True
    relevant[x[:, _SWITCH] >= 0, _LOGITS[above][1]] = True
    relevant[:, _SWITCH] = below != above
    return relevant
