"""Two measures of relevance that are read from the full model: ARD and predictive comparison."""

from collections.abc import Callable

import numpy as np

from varsure.methods.gp.algebra.kernel import SCALES
from varsure.methods.gp.model.full import FullModel
from varsure.selection.units import Units

__all__ = ["ard", "predictive_comparison"]

ROWS = 500
PAIRS = 2000
RIDGE = 1e-3
"""The ridge on the inputs' covariance, which the columns of a category make singular."""


def ard(full: FullModel, units: Units) -> np.ndarray:
    """Σ ρ_d² over each unit's columns, each weighted by its variance."""
    return units.totals(full.inputs.x.var(axis=0) * np.exp(-2 * full.theta[SCALES]) / 2)


def predictive_comparison(
    predict: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    units: Units,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each unit's root mean square change in prediction when it takes another row's value.

    With u the unit and v the rest, row i borrows from row j with weight 1 / (1 + d²(v_i, v_j)),
    where d is Mahalanobis's distance. Squares keep a rise and a fall from cancelling.
    """
    x = x[np.sort(rng.permutation(len(x))[:ROWS])]
    centred = x - x.mean(axis=0)
    precision = np.linalg.inv(centred.T @ centred / len(x) + RIDGE * np.eye(x.shape[1]))
    scores, base = centred @ precision, predict(x)
    distances = _squared_distances(scores @ centred.T)
    comparisons = np.zeros(len(units))
    for unit in sorted(units.everything):
        columns = np.flatnonzero(units.of_column == unit)
        # The distance over v alone is the whole less the part that u adds given v.
        of_unit = scores[:, columns]
        added = of_unit @ np.linalg.solve(precision[np.ix_(columns, columns)], of_unit.T)
        weights = 1 / (1 + distances - _squared_distances(added))
        np.fill_diagonal(weights, 0.0)
        pairs = rng.choice(weights.size, PAIRS, p=weights.ravel() / weights.sum())
        rows, lenders = np.divmod(pairs, len(x))
        changed = x[rows]
        changed[:, columns] = x[np.ix_(lenders, columns)]
        comparisons[unit] = np.sqrt(np.mean((predict(changed) - base[rows]) ** 2))
    return comparisons


def _squared_distances(products: np.ndarray) -> np.ndarray:
    return np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
