"""How often features are chosen: by a method's predictions, and along the search path."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.data.csvfiles import split_features
from varsure.evaluation.design import Design
from varsure.evaluation.tested import Tested

__all__ = ["feature_lists", "instability", "selection_frequency", "stability"]

_BANDS = 5


def feature_lists(joined: pd.Series) -> list[list[str]]:
    return [split_features(text) for text in joined.fillna("")]


def selection_frequency(tested: Tested) -> pd.DataFrame:
    """`share` is of the test predictions. In `splits` each split counts alike."""
    found = []
    for method, rows in tested.rows.items():
        each = 1 / rows.groupby("split")["row"].transform("size") / rows["split"].nunique()
        lists = each.groupby(rows["features"].fillna("").to_numpy()).agg(["size", "sum"])
        uses = {name: np.zeros(2) for name in tested.dataset.features}
        for joined, counts in zip(lists.index, lists.to_numpy(), strict=True):
            for name in split_features(joined):
                uses[name] += counts
        for name, (count, of_splits) in uses.items():
            found.append((method, name, count / len(rows), round(of_splits, 12)))
    return pd.DataFrame(found, columns=["method", "feature", "share", "splits"])


def instability(tested: Tested) -> pd.DataFrame:
    """How far one patient's prediction moves between the fits that left them out.

    For each fifth of the patients by their mean prediction: that mean, and the range that holds
    95% of the fits' predictions about it. With more classes, of the likeliest one's probability.
    """
    found = []
    for method, cases in tested.cases.items() if tested.design is Design.RESAMPLED else ():
        row, value = tested.rows[method]["row"].to_numpy(), cases.value
        if value.ndim == 2:
            likeliest = pd.DataFrame(value).groupby(row).transform("mean").to_numpy().argmax(axis=1)
            value = value[np.arange(len(row)), likeliest]
        by_row = pd.Series(value).groupby(row)
        mean, times = by_row.transform("mean"), by_row.transform("size")
        # A row's mean lies nearer to its predictions than that of all fits would.
        moves = ((value - mean) * np.sqrt(times / (times - 1)))[times > 1]
        for _, band in moves.groupby(np.ceil(_BANDS * mean[times > 1].rank(pct=True))):
            centre = mean[band.index].mean()
            ends = centre + band.quantile([0.025, 0.975]).to_numpy()
            ends = ends.clip(0, 1) if tested.outcome.predicts_probability else ends
            patients = tested.count(method, band.index.to_numpy())
            found.append((method, centre, *ends, np.sqrt(np.mean(band**2)), patients))
    return pd.DataFrame(found, columns=["method", "predicted", "low", "high", "sd", "patients"])


def stability(
    path: pd.DataFrame, features: Sequence[str], stand_ins: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The share of splits that keep each feature at each size, and that keep any of its block.

    The features come most kept first. A block is named after its first feature, and holds those
    later ones that stand in for that one in at least half of the splits.
    """
    sizes, names = np.unique(path["size"]), pd.Index(features)
    kept = np.array([_kept(steps, sizes, names) for _, steps in path.groupby("split")])
    order = np.argsort(-kept.mean(axis=(0, 1)), kind="stable")
    block_of = _blocks(list(names[order]), _usual_pairs(stand_ins, len(kept)))
    blocks = pd.Series(block_of)[names].to_numpy()
    any_of = {block: kept[..., blocks == block].any(axis=2).mean(axis=0) for block in set(blocks)}
    return pd.DataFrame(
        {
            "size": np.tile(sizes, len(order)),
            "feature": np.repeat(names[order], len(sizes)),
            "block": np.repeat(blocks[order], len(sizes)),
            "share": kept.mean(axis=0).T[order].ravel(),
            "block_share": np.concatenate([any_of[block] for block in blocks[order]]),
        }
    )


def _kept(steps: pd.DataFrame, sizes: np.ndarray, names: pd.Index) -> np.ndarray:
    """(sizes, features). A size that this split skipped gets its next smaller subset."""
    steps = steps.sort_values("size")
    subsets = [np.zeros(len(names), bool), *map(names.isin, feature_lists(steps["features"]))]
    return np.array(subsets)[np.searchsorted(steps["size"], sizes, side="right")]


def _usual_pairs(stand_ins: pd.DataFrame | None, splits: int) -> set[frozenset[str]]:
    if stand_ins is None:
        return set()
    pairs = map(frozenset, zip(stand_ins["feature"], stand_ins["stand_in"], strict=True))
    counts = Counter(pair for _, pair in set(zip(stand_ins["split"], pairs, strict=True)))
    return {pair for pair, count in counts.items() if 2 * count >= splits}


def _blocks(ranked: list[str], pairs: set[frozenset[str]]) -> dict[str, str]:
    block_of: dict[str, str] = {}
    firsts: list[str] = []
    for name in ranked:
        block_of[name] = next((f for f in firsts if frozenset((f, name)) in pairs), name)
        if block_of[name] == name:
            firsts.append(name)
    return block_of
