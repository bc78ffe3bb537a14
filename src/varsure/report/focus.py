"""The one model that a report is about, and the few that it is shown beside."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from varsure.methods.registry import FITTED, METHODS, in_order
from varsure.report.answer import answering_method
from varsure.tables.dataset import Dataset

__all__ = ["Focus"]

MOST_RIVALS = 2
"""More lines than three on one pair of axes cannot be told apart."""


@dataclass(frozen=True)
class Focus:
    method: str
    rivals: tuple[str, ...]
    acts_at: float | None
    """The risk at which the user acts, if they named one."""

    @classmethod
    def of(cls, tables: dict[str, pd.DataFrame], dataset: Dataset) -> Self:
        method, summary = answering_method(tables, dataset), tables["summary"]
        others = [name for name in in_order(summary["method"]) if name in FITTED and name != method]
        others.sort(
            key=lambda name: (name in METHODS[method].compared_with, METHODS[name].is_yardstick),
            reverse=True,
        )
        cut_offs = summary.loc[summary["metric"] == "net_benefit", "cut_off"]
        return cls(method, tuple(others[:MOST_RIVALS]), next(iter(cut_offs), None))

    @property
    def methods(self) -> tuple[str, ...]:
        return self.method, *self.rivals
