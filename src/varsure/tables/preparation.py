"""Imputation, scaling and the coding of categories, learned from training rows alone.

A number is one column. A category with two levels is one 0/1 column, treated like a number. A
category with more has one indicator per level, all on one scale, so that a rare level is no
outlier and the feature as a whole has unit variance.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

__all__ = ["Preparation", "PreparedFeature"]


@dataclass(frozen=True)
class PreparedFeature:
    """`fill`, `centre` and `scale` have one entry for each of the feature's columns."""

    name: str
    levels: tuple[str, ...] | None
    """The levels seen in training, or None for a number. Any other level counts as missing."""
    fill: tuple[float, ...]
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    low: float
    high: float
    """The range of a number in training."""


@dataclass(frozen=True)
class Preparation:
    features: tuple[PreparedFeature, ...]

    @classmethod
    def fit(cls, training: pd.DataFrame) -> Self:
        levels = [_seen_levels(column) for _, column in training.items()]
        blocks = list(map(_encode, (column for _, column in training.items()), levels))
        fills = list(map(_fill, blocks))
        x = np.hstack([np.where(np.isnan(b), f, b) for b, f in zip(blocks, fills, strict=True)])
        centre, variance, low, high = x.mean(axis=0), x.var(axis=0), x.min(axis=0), x.max(axis=0)
        features, start = [], 0
        for name, seen, fill in zip(training.columns, levels, fills, strict=True):
            block = slice(start, start + len(fill))
            varies = (high[block] > low[block]).any()
            scale = float(np.sqrt(variance[block].sum())) if varies else 1.0
            filling, means = tuple(fill.tolist()), tuple(centre[block].tolist())
            scales, ends = (scale or 1.0,) * len(fill), (float(low[start]), float(high[start]))
            features.append(PreparedFeature(name, seen, filling, means, scales, *ends))
            start = block.stop
        return cls(tuple(features))

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """(rows, columns). A feature that `table` lacks is missing throughout."""
        x = np.empty((len(self.centre), len(table)))
        start = 0
        for feature in self.features:
            block = x[start : start + len(feature.fill)]
            # No model has learned what to make of a column that never varied in training.
            varied = len(block) > 1 or feature.low < feature.high
            known = varied and feature.name in table
            block[:] = _encode(table[feature.name], feature.levels).T if known else np.nan
            np.copyto(block, np.array(feature.fill)[:, None], where=np.isnan(block))
            start += len(block)
        x -= self.centre[:, None]
        x /= self.scale[:, None]
        return np.ascontiguousarray(x.T)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def feature_of_column(self) -> np.ndarray:
        widths = [len(feature.fill) for feature in self.features]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def centre(self) -> np.ndarray:
        return np.concatenate([feature.centre for feature in self.features])

    @property
    def scale(self) -> np.ndarray:
        return np.concatenate([feature.scale for feature in self.features])

    def to_json(self) -> list[dict[str, Any]]:
        return [asdict(feature) for feature in self.features]

    @classmethod
    def from_json(cls, entries: Sequence[dict[str, Any]]) -> Self:
        def known(value: Any) -> Any:
            """A figure that a typed model does not know is null in JSON."""
            return (
                tuple(map(known, value))
                if isinstance(value, list)
                else np.nan
                if value is None
                else value
            )

        def restored(entry: dict[str, Any]) -> PreparedFeature:
            levels: dict[str, Any] = {"levels": None} if entry["levels"] is None else {}
            return PreparedFeature(**{key: known(value) for key, value in entry.items()} | levels)

        return cls(tuple(map(restored, entries)))


def _seen_levels(column: pd.Series) -> tuple[str, ...] | None:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    return tuple(column.cat.remove_unused_categories().cat.categories)


def _encode(column: pd.Series, levels: tuple[str, ...] | None) -> np.ndarray:
    """(rows, the feature's columns), NaN where the value is missing or its level unseen."""
    if levels is None:
        return column.to_numpy(dtype=float)[:, None]
    codes = pd.Index(levels).get_indexer(column)[:, None]
    indicators = codes if len(levels) <= 2 else codes == np.arange(len(levels))
    return np.where(codes < 0, np.nan, indicators.astype(float))


def _fill(block: np.ndarray) -> np.ndarray:
    """The median of a single column; each level's share for a set of indicators."""
    present = block[~np.isnan(block[:, 0])]
    if not len(present):
        return np.zeros(block.shape[1])
    return np.median(present, axis=0) if block.shape[1] == 1 else present.mean(axis=0)
