"""Scores along a path: by subset size, or by the stopping level of asking in turn."""

import numpy as np
import pandas as pd

from varsure.data.csvfiles import join_features, split_features
from varsure.evaluation.intervals import Interval, Replicates, interval, split_interval
from varsure.evaluation.scoring import scorer
from varsure.evaluation.stability import feature_lists
from varsure.evaluation.tested import INTERVAL, Tested
from varsure.methods.registry import METHODS, in_order
from varsure.outcomes.cases import OWN

__all__ = [
    "alternatives",
    "densities",
    "feature_gains",
    "mean_cost",
    "quality_by_cost",
    "replicates_among",
    "spread_out",
]

_MOST_LEVELS = 20
_SIZES_WITHOUT_REFITS = 12


def spread_out(sizes: np.ndarray, most: int) -> np.ndarray:
    """Pick at most `most` of the sorted `sizes`, with both ends and densest at the start."""
    if len(sizes) <= most:
        return sizes
    skipped = np.rint(np.linspace(0, 1, most) ** 4 * (len(sizes) - most)).astype(int)
    return sizes[np.arange(most) + skipped]


def quality_by_cost(trace: pd.DataFrame, tested: Tested) -> pd.DataFrame:
    found = []
    for method in in_order(m for m in trace["method"].unique() if METHODS[m].saves_measurements):
        path = trace[trace["method"] == method]
        for level in spread_out(_reached_by_all(path), _MOST_LEVELS):
            rows = _at_most(path, level)
            scores = replicates_among(rows, tested, tested.outcome.path_metric, "density")
            spent = rows["n_features"].mean(), mean_cost(rows)
            found += [(method, level, *spent, name, *interval(r)) for name, r in scores.items()]
    columns = ["method", "level", "n_features", "cost", "metric", *INTERVAL]
    return pd.DataFrame(found, columns=columns)


def feature_gains(
    steps: pd.DataFrame, trace: pd.DataFrame, without: pd.DataFrame | None, tested: Tested
) -> pd.DataFrame:
    """The saved list's steps, each with the test score of the splits' lists of that size.

    The saved list itself has no test rows, since all rows chose it. So `cost` is the mean of the
    splits' lists, which earned the score, and the saved list's is `saved_cost`. `gain` is the
    score with the named feature less the score without it, in the splits whose search reached
    it, and `gain_cost` is what they paid for that.
    `agreement` is the share of the splits that listed it. A step of several features that no
    split took together has a row for each.
    """
    metric = tested.outcome.headline
    method = next(m for m in tested.rows if METHODS[m].is_recommended)
    path, found = trace[trace["method"] == method], []
    lists = feature_lists(tested.rows[method].drop_duplicates("split")["features"])
    pairs = {} if without is None else dict(iter(without.groupby("feature")))

    def gain(name: str) -> tuple[float, ...]:
        if name not in pairs:
            return (np.nan,) * 4
        less, more = (r.sort_values(["split", "row"]) for _, r in pairs[name].groupby("level"))
        before, after = (replicates_among(rows, tested, metric)[metric] for rows in (less, more))
        return *interval(after - before), mean_cost(more) - mean_cost(less)

    for step in steps[steps["split"] == steps["split"].min()].itertuples():
        # The splits' constants differ, and pooled they would seem worse than a guess.
        score, cost = Interval(*[tested.outcome.guess] * 3), 0.0
        if step.size:
            rows = _at_most(path, step.size)
            score, cost = interval(replicates_among(rows, tested, metric)[metric]), mean_cost(rows)
        added = split_features(step.added)
        is_whole = step.added in pairs or len(added) < 2
        for group in [added] if is_whole else [[name] for name in added]:
            name = join_features(group)
            agreement = np.mean([set(group) <= set(listed) for listed in lists])
            about = step.size, name, cost, step.chosen, agreement, metric
            found.append((*about, *score, *gain(name), step.cost))
    columns = ["size", "added", "cost", "chosen", "agreement", "metric", *INTERVAL]
    columns += ["gain", "gain_low", "gain_high", "gain_cost", "saved_cost"]
    return pd.DataFrame(found, columns=columns)


def densities(trace: pd.DataFrame, tested: Tested) -> pd.DataFrame:
    """Test densities at the full size and at those that all splits refitted, or else at a few."""
    projected, refit = (trace[trace["method"] == name] for name in ("gp_projected", "gp_refit"))
    columns = ["size", "quantity", *INTERVAL]
    if projected.empty:
        return pd.DataFrame(columns=columns)

    def density_at(path: pd.DataFrame, size: int) -> np.ndarray:
        return replicates_among(_at_most(path, size), tested, "density")["density"]

    *smaller, largest = _reached_by_all(projected).astype(int)
    splits = refit.groupby("level")["split"].nunique()
    refitted = [size for size in smaller if splits.get(size) == projected["split"].nunique()]
    full = density_at(projected, largest)
    found = [(largest, "projected", *interval(full))]
    for size in reversed(refitted or spread_out(np.array(smaller), _SIZES_WITHOUT_REFITS)):
        ours = density_at(projected, size)
        quantities = {"projected": ours, "projected_loss": full - ours}
        if refitted:
            theirs = density_at(refit, size)
            quantities["refit"], quantities["refit_loss"] = theirs, full - theirs
            quantities["projected_minus_refit"] = ours - theirs
        found += [(size, name, *interval(r)) for name, r in quantities.items()]
    return pd.DataFrame(found, columns=columns)


def alternatives(paths: pd.DataFrame, tested: Tested) -> pd.DataFrame:
    """Each approach's density, and its ratio to the projection's, paired by split."""
    overlap, keys = tested.test_to_train, ["split", "size"]
    projection = paths[paths["approach"] == "projection"].set_index(keys)["lpd"]
    paired = paths.join(projection.rename("lpd_projection"), on=keys)
    found = []
    for (approach, size), rows in paired.groupby(["approach", "size"], sort=False):
        density = np.exp(split_interval(rows["lpd"], overlap))
        ratio = np.exp(split_interval(rows["lpd"] - rows["lpd_projection"], overlap))
        found.append((approach, size, *density, *ratio, rows["seconds"].mean()))
    columns = ["approach", "size", *INTERVAL, "ratio", "ratio_low", "ratio_high", "seconds"]
    return pd.DataFrame(found, columns=columns)


def _reached_by_all(path: pd.DataFrame) -> np.ndarray:
    """The sorted levels, less any below the lowest of some split."""
    levels = np.unique(path["level"])
    return levels[levels >= path.groupby("split")["level"].min().max()]


def _at_most(path: pd.DataFrame, level: float) -> pd.DataFrame:
    """Each split at its last level up to this one. Features that move together skip sizes."""
    levels = path["level"].where(path["level"] <= level)
    return path[levels == levels.groupby(path["split"].to_numpy()).transform("max")]


def mean_cost(rows: pd.DataFrame) -> float:
    return float(np.average(rows["cost"], weights=rows.get(f"{OWN}weight")))


def replicates_among(rows: pd.DataFrame, tested: Tested, *names: str) -> dict[str, Replicates]:
    every = scorer(tested.outcome, tested.outcome.cases_in(rows), tested.patients(rows)).scores()
    return tested.bootstrap(rows).each({name: every[name] for name in names})
