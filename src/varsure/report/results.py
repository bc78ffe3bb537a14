"""All that exhibits read: the tables, the model in question and the few shown beside it."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.outcomes import Outcome
from varsure.tables.dataset import Dataset

__all__ = ["Results", "Tables", "answering_method"]

Tables = dict[str, pd.DataFrame]

MOST_RIVALS = 2
"""More lines than three on one pair of axes cannot be told apart."""


@dataclass(frozen=True)
class Results:
    tables: Tables
    outcome: Outcome
    target: str
    method: str
    rivals: tuple[str, ...]
    acts_at: float | None
    """The risk at which the user acts, if they named one."""

    @classmethod
    def of(cls, tables: Tables, dataset: Dataset) -> Self:
        method, summary = answering_method(tables, dataset), tables["summary"]
        others = [name for name in in_order(summary["method"]) if name in FITTED and name != method]
        others.sort(
            key=lambda name: (name in METHODS[method].compared_with, METHODS[name].is_yardstick),
            reverse=True,
        )
        cut_offs = summary.loc[summary["metric"] == "net_benefit", "cut_off"]
        rivals = tuple(others[:MOST_RIVALS])
        return cls(
            tables, dataset.outcome, dataset.target, method, rivals, next(iter(cut_offs), None)
        )

    def own(self, name: str) -> pd.DataFrame:
        """A table's rows about the model in question."""
        table = self.tables[name]
        return table[table["method"] == self.method]

    @property
    def methods(self) -> tuple[str, ...]:
        return self.method, *self.rivals


def answering_method(tables: Tables, dataset: Dataset) -> str:
    """The recommended one, or else the best that is saved, by its headline score."""
    scores = tables["summary"].query("metric == @dataset.outcome.headline")
    scores = scores[scores["method"].isin(FITTED)]
    chance = tables["chance"].query("beats_chance")
    score, found = scores.set_index("method")["value"].fillna(-1), set(chance["method"])

    def merit(name: str) -> tuple[object, ...]:
        return METHODS[name].is_recommended, bool(METHODS[name].predict), name in found, score[name]

    return max(in_order(score.index), key=merit)
