"""A random forest for any likelihood.

Its trees split on the score of the model with no features. They then say which patients are like
a given one, and the prediction is the likelihood's best fit to those.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from varsure.fitting.newton import Fit, Sample
from varsure.likelihoods import Derivatives
from varsure.likelihoods.small_fits import maximise_each

__all__ = ["Forest", "grow_forest", "local_fit"]

LEAF = 3
MOST_ROWS = 5000
"""A tree sees no more."""
NEIGHBOURS = 100
"""The local fit weighs its targets as so many patients against a prior of one unit."""


@dataclass(frozen=True)
class Forest:
    trees: tuple[tuple[Any, np.ndarray], ...]
    """Each with the mean targets of its leaves."""

    def targets(self, x: np.ndarray) -> np.ndarray:
        x = np.ascontiguousarray(x, dtype=np.float32)
        return np.sum([means[tree.apply(x)] for tree, means in self.trees], 0) / len(self.trees)


def grow_forest(
    x: np.ndarray, null: Fit, sample: Sample, trees: int, seed: int
) -> tuple[Forest, np.ndarray]:
    """The forest, and the targets of the sample's rows by the trees that did not see them."""
    x = np.ascontiguousarray(x[sample.rows], dtype=np.float32)
    rows, columns = x.shape
    likelihood = null.likelihood
    score = likelihood.derivatives(sample.targets, null(np.ones((rows, 1))))[0] * likelihood.unit
    rng = np.random.RandomState(seed)  # The kind that a tree takes.
    grower = DecisionTreeRegressor(
        min_samples_leaf=max(LEAF, round(min(rows, MOST_ROWS) ** 0.5 / 8)),
        max_features=int(np.ceil(np.sqrt(columns))),
        random_state=rng,
    )
    grown = []
    totals = np.tile(np.average(sample.targets, axis=0, weights=sample.weights) * 1e-9, (rows, 1))
    votes = np.full((rows, 1), 1e-9)
    with config_context(skip_parameter_validation=True):
        for _ in range(trees):
            counts = np.bincount(rng.randint(rows, size=min(rows, MOST_ROWS)), minlength=rows)
            bag = np.flatnonzero(counts)
            weights = counts[bag] * sample.weights[bag]
            tree = grower.fit(x[bag], score[bag], weights, check_input=False).tree_
            leaves = tree.apply(x)
            means = np.zeros((tree.node_count, sample.targets.shape[1]))
            np.add.at(means, leaves[bag], sample.targets[bag] * weights[:, None])
            means /= tree.weighted_n_node_samples[:, None]
            unseen = (counts == 0)[:, None]
            totals += unseen * means[leaves]
            votes += unseen
            grown.append((tree, means))
    return Forest(tuple(grown)), totals / votes


def local_fit(null: Fit, targets: np.ndarray) -> np.ndarray:
    """For each row on its own, the linear predictors that best explain its `targets`."""
    likelihood, unit = null.likelihood, null.likelihood.unit
    start = null(np.ones((len(targets), 1)))
    precision = 1 / (NEIGHBOURS * unit**2)

    def derivatives(f: np.ndarray, rows: np.ndarray) -> Derivatives:
        score, information = likelihood.derivatives(targets[rows], f)
        return score - precision * (f - start[rows]), information + precision * np.eye(f.shape[1])

    return maximise_each(derivatives, start, unit, 1e-9 * unit, 20)[0]
