"""What a reader calls the user's columns, levels and classes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import pandas as pd

from varsure.core.codebook import Codebook
from varsure.equation.printer import quoted
from varsure.evaluation.sharing import OR_MISSING, OR_RARE
from varsure.outcomes import Outcome
from varsure.saved.words import meaning
from varsure.tables.dataset import Dataset

__all__ = ["Names"]

_SIGNS = "<", ">", "≤", "≥"


@dataclass(frozen=True)
class Names:
    target: str = "Outcome"
    codebook: Codebook = field(default_factory=Codebook)
    subgroup: str = "Subgroup"
    classes: tuple[str, ...] = ()
    """The class whose risk is predicted comes first."""
    has_prices: bool = False
    """Without them a cost only counts features, and the reader is not told of it."""
    moment: str | None = None
    """When the prediction is made, unless that is at the start."""
    time: str | None = None
    """The column of follow-up times."""

    @classmethod
    def of(cls, dataset: Dataset, has_prices: bool = False) -> Self:
        subgroup = None if dataset.subgroup is None else dataset.subgroup.name
        classes = sorted(dataset.outcome.classes, key=lambda c: c != dataset.outcome.positive)
        named = dataset.target, dataset.codebook, str(subgroup or cls.subgroup), tuple(classes)
        return cls(*named, has_prices, dataset.layout.shape.moment, dataset.outcome.time or None)

    def to_show(self, metrics: Iterable[str]) -> list[str]:
        """Those of the `metrics` that mean something to this reader."""
        return [metric for metric in metrics if self.has_prices or metric != "mean_cost"]

    def label(self, column: str) -> str:
        return self._told_apart(self.codebook.label(column), column)

    def titled(self, column: str) -> str:
        """A column's label with its unit."""
        return self._told_apart(self.codebook.titled(column), column)

    def level(self, column: str, value: object) -> str:
        name = self.codebook.level(column, value)
        is_shared = list(self.codebook.levels(column).values()).count(name) > 1
        return f"{name} [{value}]" if is_shared else name

    def having(self, column: str, value: object) -> str:
        """A column and one of its levels, such as "Sex = female"."""
        for joined in (OR_MISSING, OR_RARE):
            if isinstance(value, str) and value.endswith(joined):
                return self.having(column, value.removesuffix(joined)) + joined
        level = self.level(column, value)
        return f"{self.label(column)} {'' if level.startswith(_SIGNS) else '= '}{level}"

    def meaning(self, outcome: Outcome) -> str:
        return meaning(outcome, self.target, self.codebook, self.moment)

    def by_score(self, table: pd.DataFrame) -> pd.DataFrame:
        """An equation's table, with each `predictor` named by its class or cause, in that order."""
        named = {f"score_{quoted(c)}": self.having(self.target, c) for c in self.classes}
        places = table["predictor"].map({label: at for at, label in enumerate(named)})
        table = table.loc[places.sort_values(kind="stable").index]
        return table.assign(predictor=[named.get(label, label) for label in table["predictor"]])

    def outcome(self, outcome: Outcome) -> Outcome:
        """The outcome with its classes renamed as the reader knows them."""
        return replace(outcome, classes=tuple(self.level(self.target, c) for c in outcome.classes))

    def _told_apart(self, words: str, column: str) -> str:
        return f"{words} [{column}]" if self._labels[self.codebook.label(column)] > 1 else words

    @cached_property
    def _labels(self) -> Counter[str]:
        return Counter(map(self.codebook.label, self.codebook.entries))
