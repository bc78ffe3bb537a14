"""A document as a list of blocks, which `html.py` and `word.py` print. All text is plain text."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from varsure.report.plots.parts import Figure


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = "plain"
    """Or `lead`, `aside`, `notice`, `printed` (with its line breaks), `prompt` for authors, or
    `help` on using the page or the program, which is no part of a manuscript.
    """
    anchor: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Folded:
    """Paragraphs that a page shows once their title is pressed. Word leaves them out."""

    title: str
    paragraphs: Sequence[str]


@dataclass(frozen=True)
class Facts:
    pairs: Mapping[str, str]


@dataclass(frozen=True)
class Links:
    """To files that lie beside a page. Word leaves them out."""

    words: Mapping[str, str]


@dataclass(frozen=True)
class Widget:
    """A template with controls, and the data that its script reads. Word leaves it out."""

    name: str
    data: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Captioned:
    name: str
    title: str
    caption: str
    number: int = 0
    series: str = ""
    """What stands before its number, such as the S of a supplement. Each is counted apart."""
    folded: bool = False
    """A page shows only its title until that is pressed."""

    @property
    def heading(self) -> str:
        return self.title if self.title.endswith("?") else f"{self.title}."


@dataclass(frozen=True, kw_only=True)
class Table(Captioned):
    cells: pd.DataFrame
    shaded: bool = False
    """Its cells are percentages, and stay a grid on a phone."""


@dataclass(frozen=True, kw_only=True)
class Picture(Captioned):
    png: Path
    draw: Callable[[], Figure]
    """Draws it again, for a screen of another width."""


Block = Heading | Paragraph | Bullets | Folded | Facts | Links | Widget | Table | Picture
Blocks = Iterable[Block | str | None]
"""Text stands for a plain paragraph. Whatever is empty is left out."""


def numbering() -> Callable[[Table | Picture], Table | Picture]:
    """A function that gives each table or picture the next number of its series."""
    counts = Counter[tuple[type, str]]()

    def numbered(block: Table | Picture) -> Table | Picture:
        counts[type(block), block.series] += 1
        return replace(block, number=counts[type(block), block.series])

    return numbered


@dataclass(frozen=True)
class Part:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    opening: Sequence[Block]
    parts: Sequence[Part]

    @classmethod
    def of(cls, title: str, opening: Blocks, parts: Iterable[tuple[str, str, Blocks]]) -> Self:
        """From each part's anchor, title and blocks. Tables and pictures get their numbers."""
        numbered = numbering()

        def settled(block: Block | str) -> Block:
            if isinstance(block, Captioned):
                return block if block.number else numbered(block)
            return Paragraph(block) if isinstance(block, str) else block

        def tidy(blocks: Blocks) -> list[Block]:
            kept = [settled(block) for block in blocks if block]
            # From the end, so that a heading whose only content was an empty heading goes too.
            for at in reversed(range(len(kept))):
                block, after = kept[at], kept[at + 1] if at + 1 < len(kept) else Heading("", 1)
                if isinstance(block, Heading) and isinstance(after, Heading):
                    kept[at : at + 1] = [block] if after.level > block.level else []
            return kept

        first = tidy(opening)
        made = [Part(anchor, name, tidy(blocks)) for anchor, name, blocks in parts]
        return cls(title, first, [part for part in made if part.blocks])
