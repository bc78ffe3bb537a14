"""Cross-validate the pathway beside other ways to spend less: `pathway.py PRICES FOLDER`.

PRICES is a JSON file that gives each binary table of FOLDER a `threshold`, and `tests` that each
have a `cost` and `features`. docs/benchmark.md quotes the figures.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

from varsure.likelihoods import Binary
from varsure.methods.pathway.building import fit_pathway
from varsure.methods.pathway.induction import KEPT
from varsure.methods.pathway.request import PathwayRequest
from varsure.methods.recipe.fitting import fit_folds
from varsure.methods.recipe.inference import predict
from varsure.methods.recipe.recipe_settings import RecipeSettings
from varsure.methods.shortlist.constraints import ListRequest
from varsure.methods.shortlist.fitting import fit_shortlist
from varsure.tables.folds import Fold
from varsure.tables.loading import load_dataset
from varsure.tables.splitting import prepare_fold
from varsure.tables.table_settings import TableSettings

HISTORY, MOST_ROWS, LONG_ROWS, LONG_REPEATS = 0.1, 3000, 1000, 2
Decisions = Iterator[tuple[str, np.ndarray, np.ndarray]]
"""A contender, whom it acts on, and the (rows, features) that it measured."""


@dataclass(frozen=True)
class Problem:
    threshold: float
    panels: list[tuple[float, list[str]]]
    costs: dict[str, float]

    def gain(self, acts: np.ndarray, y: np.ndarray) -> float:
        worth = (y - self.threshold) / (1 - self.threshold)
        return np.mean(acts * worth) - max(worth.mean(), 0)

    def paid(self, fold: Fold, measured: np.ndarray) -> float:
        """For the tests alone."""
        table = pd.DataFrame(np.atleast_2d(measured), columns=list(fold.feature_names))
        return sum(cost * table[names].any(axis=1).mean() for cost, names in self.panels)


def ours(problem: Problem, fold: Fold) -> Decisions:
    names = np.array(fold.feature_names)
    request = ListRequest(costs=problem.costs, panels=problem.panels)
    fit = fit_shortlist(fold.table_train, fold.y_train, Binary(), request=request)
    search = fit.search
    bases = search.bases_of(search.project(search.pool))
    everything = fit.on(names[search.features(search.pool)].tolist(), bases)
    for name, model in {"all tests": everything, "shortlist": fit.shortlist}.items():
        acts = model.predict(fold.table_test).value >= problem.threshold
        yield name, acts, np.isin(names, model.features)
    pathway, others = fit_pathway(
        fit, fold.table_train, PathwayRequest(threshold=problem.threshold)
    )
    for name, model in {"fixed list": others.best(None, True).pathway, "pathway": pathway}.items():
        route = model.follow(fold.table_test)[1]
        measured = pd.DataFrame(model.measured(route.reached), columns=list(model.features))
        yield name, route.acts, measured.reindex(columns=names, fill_value=False).to_numpy()


def staged_regressions(problem: Problem, fold: Fold) -> Decisions:
    """The history, and then each test from the cheapest up, for those within a band of log odds.

    The band is the narrowest that keeps the same share of the gain, in cross-validation.
    """
    names, steps = np.array(fold.feature_names), [list(problem.costs)]
    for _, members in sorted(problem.panels):
        steps.append(steps[-1] + members)
    measured = np.array([np.isin(names, step) for step in steps])
    inner, tested = [], []
    for columns in measured[:, fold.feature_of_column]:
        x, model = fold.x_train[:, columns], LogisticRegression(max_iter=1000)
        inner.append(cross_val_predict(model, x, fold.y_train, method="decision_function"))
        tested.append(model.fit(x, fold.y_train).decision_function(fold.x_test[:, columns]))

    def stop(scores: list[np.ndarray], width: float) -> tuple[np.ndarray, np.ndarray]:
        margins = np.transpose(scores) - logit(problem.threshold)
        step = np.c_[abs(margins[:, :-1]) >= width, np.ones(len(margins))].argmax(axis=1)
        return margins[np.arange(len(step)), step] >= 0, measured[step]

    widths = [*np.arange(0, 5, 0.1), np.inf]
    gains = np.array([problem.gain(stop(inner, width)[0], fold.y_train) for width in widths])
    yield "staged regressions", *stop(tested, widths[np.argmax(gains >= KEPT * gains[-1])])


def scores(path: Path, entry: dict, given: argparse.Namespace) -> Iterator[dict]:
    dataset = load_dataset(path, TableSettings(target="y"))
    dataset = dataset.only(np.random.default_rng(0).permutation(len(dataset.y)) < MOST_ROWS)
    panels = [(test["cost"], test["features"]) for test in entry["tests"].values()]
    history = dataset.features.drop(columns=[name for _, names in panels for name in names])
    problem = Problem(entry["threshold"], panels, dict.fromkeys(history, HISTORY))
    repeats = given.repeats if len(dataset.y) < LONG_ROWS else min(given.repeats, LONG_REPEATS)
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=given.seed)
    folds = [
        prepare_fold(dataset, sides, split, split, costs=problem.costs, panels=panels)[0]
        for split, sides in enumerate(splitter.split(dataset.y, dataset.y))
    ]
    askers = {}
    if not given.no_networks:
        askers = fit_folds(folds, RecipeSettings(), ["ask_in_turn"], "cpu")[0]["ask_in_turn"]
    for fold in folds:
        found = [*ours(problem, fold), *staged_regressions(problem, fold)]
        if askers:
            asked = predict(askers[fold.split], fold.x_test)
            found.append(("ask_in_turn", asked.value >= problem.threshold, asked.selected))
        for name, acts, measured in found:
            figures = {
                "gain": problem.gain(acts, fold.y_test),
                "cost": problem.paid(fold, measured),
            }
            yield {"table": path.stem, "contender": name} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-networks", action="store_true", help="leave out ask_in_turn")
    given = parser.parse_args()
    entries = json.loads(given.prices.read_text()).items()
    rows = (row for n, e in entries for row in scores(given.folder / f"{n}.csv", e, given))
    means = pd.DataFrame(rows).groupby(["table", "contender"], sort=False).mean()
    for figure, digits in {"gain": 4, "cost": 1}.items():
        table = means[figure].unstack()
        table.loc["sum"] = table.sum()
        print(f"\n{figure}\n{table.round(digits).to_string()}")


if __name__ == "__main__":
    main()
