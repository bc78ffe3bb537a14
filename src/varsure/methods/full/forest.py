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
    """Each tree, with the mean `_record` of its leaves."""

    def neighbours(self, x: np.ndarray) -> np.ndarray:
        """The mean record of the patients who are like each row."""
        x = np.ascontiguousarray(x, dtype=np.float32)
        total: Any = sum(means[tree.apply(x)] for tree, means in self.trees)
        return total / len(self.trees)


def grow_forest(
    x: np.ndarray, null: Fit, sample: Sample, trees: int, seed: int
) -> tuple[Forest, np.ndarray]:
    """The forest, and the neighbours of the sample's rows by the trees that did not see them."""
    x = np.ascontiguousarray(x[sample.rows], dtype=np.float32)
    rows, columns = x.shape
    likelihood, records = null.likelihood, _record(sample, null.likelihood.predictors)
    f = sample.at(null.constant(rows))
    score = likelihood.derivatives(sample.targets, f)[0] * likelihood.unit
    # Many splits tie. Their last bits, which differ between systems, must not choose among them.
    score, mass = (each.astype(np.float32).astype(float) for each in (score, sample.weights))
    rng = np.random.RandomState(seed)  # The kind that a tree takes.
    grower = DecisionTreeRegressor(
        min_samples_leaf=max(LEAF, round(min(rows, MOST_ROWS) ** 0.5 / 8)),
        max_features=int(np.ceil(np.sqrt(columns))),
        random_state=rng,
    )
    grown = []
    totals, votes = np.tile(records.mean(axis=0) * 1e-9, (rows, 1)), np.full((rows, 1), 1e-9)
    with config_context(skip_parameter_validation=True):
        for _ in range(trees):
            counts = np.bincount(rng.randint(rows, size=min(rows, MOST_ROWS)), minlength=rows)
            bag = np.flatnonzero(counts)
            weights = counts[bag] * mass[bag]
            tree = grower.fit(x[bag], score[bag], weights, check_input=False).tree_
            leaves = tree.apply(x)
            means = _leaf_means(records[bag], counts[bag], leaves[bag], tree.node_count)
            unseen = (counts == 0)[:, None]
            totals += unseen * means[leaves]
            votes += unseen
            grown.append((tree, means))
    return Forest(tuple(grown)), totals / votes


def _leaf_means(
    records: np.ndarray, counts: np.ndarray, leaves: np.ndarray, nodes: int
) -> np.ndarray:
    width = records.shape[1]
    cells = (width * leaves[:, None] + np.arange(width)).ravel()
    sums = np.bincount(cells, (counts[:, None] * records).ravel(), nodes * width)
    return sums.reshape(nodes, width) / np.maximum(np.bincount(leaves, counts, nodes), 1)[:, None]


def local_fit(null: Fit, neighbours: np.ndarray) -> np.ndarray:
    """For each row on its own, the linear predictors that best explain its neighbours' targets,
    less what their sites account for.
    """
    likelihood, unit = null.likelihood, null.likelihood.unit
    offsets, targets = np.split(neighbours[:, 1:] / neighbours[:, :1], [likelihood.predictors], 1)
    start = null.constant(len(targets))
    precision = 1 / (NEIGHBOURS * unit**2)

    def derivatives(f: np.ndarray, rows: np.ndarray) -> Derivatives:
        score, information = likelihood.derivatives(targets[rows], f + offsets[rows])
        return score - precision * (f - start[rows]), information + precision * np.eye(f.shape[1])

    return maximise_each(derivatives, start, unit, 1e-9 * unit, 20)[0]


def _record(sample: Sample, predictors: int) -> np.ndarray:
    """Each row's weight, and times that its site's offsets and its targets.

    The weight is divided out only after the trees are averaged. Leaf by leaf, three light cases
    would count as a risk of 100%, as much as a leaf of heavy controls counts as none.
    """
    offsets = sample.at(np.zeros((len(sample.rows), predictors)))
    return np.c_[np.ones(len(offsets)), offsets, sample.targets] * sample.weights[:, None]
