"""A page's figures and tables, numbered in the order in which the page shows them."""

import base64
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from varsure.report.exhibits import Exhibit

__all__ = ["Numbering", "Placed"]


@dataclass(frozen=True)
class Placed:
    item: Exhibit
    content: Path | pd.DataFrame
    """A figure's PNG file, or a table's cells."""
    number: int = 0

    @property
    def kind(self) -> str:
        return "figure" if isinstance(self.content, Path) else "table"

    @property
    def png(self) -> str:
        return base64.b64encode(Path(self.content).read_bytes()).decode()


class Numbering:
    """Each is handed out once, so a section can place some and leave the rest to `of`."""

    def __init__(self, exhibits: list[Placed]) -> None:
        self._waiting, self._counts = list(exhibits), Counter[str]()
        self.categories = {exhibit.item.category for exhibit in exhibits}

    def named(self, name: str) -> list[Placed]:
        return self._take([each.item.name == name for each in self._waiting])

    def of(self, category: str) -> list[Placed]:
        return self._take([each.item.category == category for each in self._waiting])

    def _take(self, wanted: list[bool]) -> list[Placed]:
        taken, waiting = [], []
        for exhibit, is_wanted in zip(self._waiting, wanted, strict=True):
            if is_wanted:
                self._counts[exhibit.kind] += 1
                taken.append(replace(exhibit, number=self._counts[exhibit.kind]))
            else:
                waiting.append(exhibit)
        self._waiting = waiting
        return taken
