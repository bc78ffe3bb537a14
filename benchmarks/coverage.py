"""Do the 95% intervals cover, and is noise a finding? Simulated studies, as in docs/results.md.

    python benchmarks/coverage.py intervals|metrics|chance|twins [--studies 500] [--first-seed 0]

Each study is simulated once and kept in `--cache`. Its first splits stand for a shorter study.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import coverage_twins as twins
import numpy as np
import pandas as pd
from coverage_studies import (
    METHODS,
    SPLITS,
    Cell,
    Study,
    cases,
    deal,
    fit,
    generator,
    rivals,
    studies,
)

from varsure.core.seeds import derive_seed
from varsure.evaluation.chance import FOUND, TOO_FEW, agreement
from varsure.evaluation.intervals import Bootstrap, interval
from varsure.evaluation.scoring import scorer
from varsure.fitting.training import Training
from varsure.methods.references import lasso, linear
from varsure.tables.dataset import Dataset
from varsure.tables.splitting import prepare_fold

GRID = (
    Cell(200, 100, 0.5),
    Cell(200, 60, 0.6),
    Cell(200, 100, 0.8),
    Cell(100, 12, 0.5),
    Cell(100, 12, 0.95),
    Cell(500, 25, 0.7),
    Cell(1000, 12, 0.95),
    Cell(1000, 500, 0.8),
    Cell(100, 30, 0.8, grouped=True),
    Cell(150, 75, 0.95, grouped=True),
    Cell(100, None, 0.3),
)
NOISE = (GRID[0], GRID[3], Cell(100, 12, 0.5, grouped=True), Cell(25, 12, 0.5), Cell(100, None, 0))
SIGNAL = (Cell(1000, 15, 0.9, exact=True), Cell(1000, 12, 0.99, exact=True), Cell(25, 12, 1))
MAIN = ("auc_roc", "r2", "brier", "density")


def tests_of(study: Study, splits: int) -> pd.DataFrame:
    row = study["row"][study["split"] < splits]
    columns = {"split": study["split"][: len(row)], "row": row}
    return pd.DataFrame(columns | {key: study[key][row] for key in ("y", "patient")})


def intervals_of(
    cell: Cell, study: Study, splits: int, names: Sequence[str], draws: int, seed: int
) -> Iterator[tuple]:
    """By metric and method: the interval, then the plain percentile one."""
    tests, scores = tests_of(study, splits), {}
    bootstrap = Bootstrap.of(tests, cell.outcome, tests["patient"], draws, seed)
    for method in METHODS:
        value, noise = study[method]["value"][: len(tests)], study[method]["noise"][tests["split"]]
        every = scorer(cell.outcome, cases(cell, tests["y"].to_numpy(), value, noise)).scores()
        every.pop("errors", None)  # A count has no value on new patients. `error_rate` does.
        scores[method] = bootstrap.each({n: f for n, f in every.items() if not names or n in names})
    scores["difference"] = {n: r - scores["linear"][n] for n, r in scores["lasso"].items()}
    for method, by_metric in scores.items():
        for name, replicates in by_metric.items():
            found = interval(replicates)
            if np.isfinite(found.value):
                drawn = np.asarray(replicates[1 : 1 + draws])
                plain = np.quantile(drawn[np.isfinite(drawn)], [0.025, 0.975])
                yield (name, method), (found[1:], plain)


def coverage(
    cell: Cell, simulated: list[Study], splits: int, names: Sequence[str], draws: int
) -> Iterator[tuple]:
    truth = {m: pd.DataFrame([s for each in simulated for s in each[m]["new"]]) for m in METHODS}
    truth = {method: scores[np.isfinite(scores)].mean() for method, scores in truth.items()}
    truth["difference"] = truth["lasso"] - truth["linear"]
    found = defaultdict(list)
    for seed, study in enumerate(simulated):
        for key, ends in intervals_of(cell, study, splits, names, draws, seed):
            found[key].append(ends)
    for (metric, method), ends in found.items():
        low, high = np.moveaxis(ends, -1, 0)
        ours, plain = 100 * np.mean(
            (low <= truth[method][metric]) & (truth[method][metric] <= high), 0
        )
        width, plain_width = np.median(high - low, axis=0)
        yield cell.name, splits, metric, method, ours, plain, width / (plain_width or np.nan)


def report_coverage(
    cells: Sequence[Cell], seeds: range, names: Sequence[str], options: argparse.Namespace
) -> None:
    found = [
        row
        for cell in cells
        for splits in options.splits
        for row in coverage(cell, studies(cell, seeds, options.cache), splits, names, options.draws)
    ]
    keys, figures = ["cell", "splits", "metric", "method"], ["covers", "plain", "wider"]
    table = pd.DataFrame(found, columns=keys + figures)
    print(table.pivot(index=keys[:3], columns="method").round(1).to_string())
    print(table.groupby(keys[1:3])[figures].agg(["min", "mean"]).round(1).to_string())


def report_chance(cells: Sequence[Cell], seeds: range, options: argparse.Namespace) -> None:
    """A study finds something if any method does. Noise gives eight methods a try."""
    for cell in cells:
        verdicts = defaultdict(list)
        for seed, study in zip(seeds, studies(cell, seeds, options.cache), strict=True):
            values = [study[method]["value"] for method in METHODS]
            values += rivals(cell, seed, study) if cell in NOISE else []
            for splits in options.splits:
                tests = tests_of(study, splits)
                y = cell.outcome.targets(tests["y"].to_numpy())
                verdicts[splits].append([agreement(y, v[: len(y)], tests).verdict for v in values])
        for splits, said in verdicts.items():
            found = np.array(said) == FOUND
            print(
                f"{cell}, {splits} splits: found in {found.any(axis=1).mean():.1%}, by each method",
                f"{(100 * found.mean(axis=0)).round(1)}, and the lasso has too few to say in",
                f"{np.mean(np.array(said)[:, 1] == TOO_FEW):.1%}",
                flush=True,
            )


def report_twins(cells: Sequence[Cell], splits: int = 3) -> None:
    """The mean gap between twins' and real predictions, on the same inner folds."""
    for cell in cells:
        rng, gaps = generator(cell, 0), defaultdict(list)
        x, y, patient = cell.draw(rng, cell.patients)
        x = (x - x.mean(axis=0)) / x.std(axis=0)
        dataset = Dataset(pd.DataFrame(x).add_prefix("x"), y, cell.outcome, "y", patient)
        test, part = deal(cell, y, patient, rng)
        for split in range(splits):
            train, held = np.flatnonzero(~test[split]), np.flatnonzero(test[split])
            fold, seed = prepare_fold(dataset, (train, held), split, 0)[0], derive_seed(0, "lasso")
            given = fold.table_train, y[train], cell.outcome.likelihood(y[train]), patient[train]
            for number, (_, rows) in enumerate(Training.of(*given, None, twins.FOLDS, seed).folds):
                part[split, train[rows]] = number
            models = fit(cell, x, y, test[[split]], part[[split]])
            for method, real in zip(METHODS, (linear, lasso), strict=True):
                twin = twins.predict(models[method][0], x[held], cell.events)[0]
                gaps[method].append(abs(twin - real.fit(fold)[0].value).mean())
        print(cell, {method: f"{np.mean(gap):.4f}" for method, gap in gaps.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["intervals", "metrics", "chance", "twins"])
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--splits", type=int, nargs="+", default=[SPLITS, 2])
    parser.add_argument("--draws", type=int, default=250)
    parser.add_argument("--cells", type=int, nargs="+", help="positions in the grid, from 0")
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/coverage"))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.studies)
    cells = NOISE + SIGNAL if options.what == "chance" else GRID
    cells = [cells[at] for at in options.cells or range(len(cells))]
    if options.what == "chance":
        report_chance(cells, seeds, options)
    elif options.what == "twins":
        report_twins(cells)
    else:
        report_coverage(cells, seeds, MAIN if options.what == "intervals" else (), options)


if __name__ == "__main__":
    main()
