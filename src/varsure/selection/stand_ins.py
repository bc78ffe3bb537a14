"""Pairs of features so correlated that a search may keep either."""

from collections.abc import Collection

import numpy as np
import pandas as pd

__all__ = ["stand_ins"]

STRONG = 0.9
MOST_PER_FEATURE = 10


def stand_ins(
    x: np.ndarray, feature_of_column: np.ndarray, of: Collection[int] | None = None
) -> list[tuple[int, int, float]]:
    """Find each (feature, stand-in, Spearman's correlation of their closest columns), despite NaN.

    Each strong pair comes once, or with `of`, once for each of those features that is in it.
    """
    ranks = pd.DataFrame(x).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    pairs: dict[tuple[int, int], float] = {}
    for place, feature in enumerate(feature_of_column.tolist()):
        if of is None or feature in of:
            row = np.clip(unit[:, place] @ unit, -1, 1)
            others = feature_of_column > feature if of is None else feature_of_column != feature
            strong = np.flatnonzero((abs(row) >= STRONG) & others)
            for column in strong[np.argsort(-abs(row[strong]), kind="stable")[:MOST_PER_FEATURE]]:
                pair = feature, int(feature_of_column[column])
                pairs[pair] = max(pairs.get(pair, 0.0), float(row[column]), key=abs)
    return [(*pair, correlation) for pair, correlation in sorted(pairs.items())]
