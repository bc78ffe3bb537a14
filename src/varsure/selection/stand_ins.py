"""Pairs of features so correlated that a search may keep either."""

import numpy as np

__all__ = ["stand_ins"]

STRONG = 0.9
MOST_PER_FEATURE = 10


def stand_ins(x: np.ndarray, feature_of_column: np.ndarray) -> list[tuple[int, int, float]]:
    """(feature, later feature, correlation) for the strong pairs, by their closest columns."""
    centred = x - x.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(lengths > 1e-9, lengths, np.inf)
    correlations = np.clip(unit.T @ unit, -1, 1)
    pairs: dict[tuple[int, int], float] = {}
    for feature, row in zip(feature_of_column.tolist(), correlations, strict=True):
        strong = np.flatnonzero((abs(row) >= STRONG) & (feature_of_column > feature))
        for column in strong[np.argsort(-abs(row[strong]), kind="stable")[:MOST_PER_FEATURE]]:
            pair = feature, int(feature_of_column[column])
            pairs[pair] = max(pairs.get(pair, 0.0), float(row[column]), key=abs)
    return [(*pair, correlation) for pair, correlation in sorted(pairs.items())]
