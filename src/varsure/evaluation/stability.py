"""How often features are chosen: by a method's predictions, and along the search path."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from varsure.core.csvfiles import split_features
from varsure.core.thinning import thinned
from varsure.evaluation.tested import Tested
from varsure.selection.stand_ins import STRONG

__all__ = ["feature_lists", "list_agreement", "selection_frequency", "stability"]


def feature_lists(joined: pd.Series) -> list[list[str]]:
    return [split_features(text) for text in joined.fillna("")]


def selection_frequency(tested: Tested) -> pd.DataFrame:
    found = []
    for method, rows in tested.rows.items():
        uses: Counter[str] = Counter()
        for joined, count in rows["features"].fillna("").value_counts(sort=False).items():
            for name in split_features(joined):
                uses[name] += count
        found += [(method, name, uses[name] / len(rows)) for name in tested.dataset.features]
    return pd.DataFrame(found, columns=["method", "feature", "share"])


def list_agreement(
    listed: Sequence[str], rows: pd.DataFrame, features: pd.DataFrame
) -> tuple[dict[str, float], float]:
    """The share of splits that chose each listed feature or a stand-in, and the lists' overlap.

    `rows` are one method's predictions. The overlap is the mean share of the longer of two lists
    that the other has.
    """
    lists = [set(names) for names in feature_lists(rows.drop_duplicates("split")["features"])]
    numbers = features[sorted(set(listed).union(*lists))].select_dtypes("number")
    close = thinned(numbers, 2000).corr("spearman").abs() >= STRONG
    alike = [{name, *(close.index[close[name]] if name in close else ())} for name in listed]
    chosen = np.array([[not own.isdisjoint(other) for own in alike] for other in lists], float)
    overlap = chosen.sum(axis=1) / [max(len(listed), len(other), 1) for other in lists]
    return dict(zip(listed, chosen.mean(axis=0), strict=True)), float(overlap.mean())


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
