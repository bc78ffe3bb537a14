"""A command's answer: verdicts under headings, rendered once for the terminal and for a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Self

from varsure.core.base_settings import Settings
from varsure.report.document import Blocks, Bullets, Heading

__all__ = ["Answer", "Detail", "Sections", "Verdict"]


class Detail(IntEnum):
    """What a long answer gives up, the highest first."""

    NONE, REASONS, RIVALS, FIGURES, ASIDES = range(5)


@dataclass(frozen=True)
class Verdict:
    long: str
    short: str
    detail: Detail
    """What the long wording has beyond the short one."""

    @classmethod
    def with_figures(cls, words: Callable[[bool], str]) -> Self:
        return cls(words(True), words(False), Detail.FIGURES)


Sections = Mapping[str, Sequence[Verdict | str]]
"""By heading. Plain text has one wording, and whatever is empty is left out."""


class Answer(Settings):
    sections: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, sections: Sections, detail: Detail = Detail.ASIDES) -> Self:
        def worded(point: Verdict | str) -> str:
            if isinstance(point, Verdict):
                point = point.long if detail >= point.detail else point.short
            return " ".join(point.split())

        said = {name: tuple(filter(None, map(worded, points))) for name, points in sections.items()}
        return cls(sections={heading: points for heading, points in said.items() if points})

    @property
    def text(self) -> str:
        """Paragraphs with a blank line between them. Each has a heading, then a line per point."""
        return "\n\n".join("\n- ".join([name, *points]) for name, points in self.sections.items())

    def write(self, folder: Path) -> None:
        (folder / "answer.txt").write_text(f"{self.text}\n", encoding="utf-8")

    def blocks(self) -> Blocks:
        for heading, points in self.sections.items():
            yield Heading(heading)
            yield Bullets(points)
