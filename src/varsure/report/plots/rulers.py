"""A page of horizontal rulers, laid out in inches, on which no two labels touch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from textwrap import wrap

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from varsure.report.plots.parts import is_narrow, page_width
from varsure.report.style import shorten

__all__ = ["Mark", "Page"]

SIZE, LINE, TICK, APART = 7, 0.125, 0.04, 0.07

Mark = tuple[float, str]
"""A tick's place across the page, and its label."""


@dataclass
class Page:
    top: float = 0.1
    """How far down the page is filled."""
    lines: list[tuple[float, float, float, float]] = field(default_factory=list)
    guides: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Faint lines, for the eye to follow."""
    texts: list[tuple[float, float, str, dict]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.width = page_width()
        self.left, self.right = 0.3 if is_narrow() else 1.75, self.width - 0.3
        """Where a ruler of full length starts and ends. On a phone its name stands above it."""

    def across(self, points: np.ndarray, low: float, high: float) -> np.ndarray:
        return self.left + (self.right - self.left) * (points - low) / (high - low)

    def paragraph(self, text: str, size: float = 7.5, **look: str) -> None:
        for line in _wrapped(text, self.width - 0.2, size, **look):
            self.texts.append((0.1, self.top + 0.08, line, {"size": size, **look}))
            self.top += 0.0185 * size
        self.top += 0.05

    def ruler(
        self,
        name: str,
        ends: tuple[float, float],
        needed: Iterable[Mark] = (),
        optional: Iterable[Mark] = (),
        ticks: Sequence[float] = (),
        sides: int = 1,
    ) -> None:
        """A needed label moves to a lane in which it has room. An optional one must fit
        above the ruler, or with two `sides` just below it.
        """
        lanes: list[list[tuple[float, float]]] = [[]]
        placed: list[tuple[int, float, float, str]] = []
        for may_move, marks in ((True, needed), (False, optional)):
            for x, label in marks:
                half = _width(label, SIZE) / 2
                centre = min(max(x, self.left - 0.28 + half), self.width - 0.03 - half)
                span = centre - half - APART / 2, centre + half + APART / 2
                free = (k for k, lane in enumerate([*lanes, []]) if _has_room(lane, span))
                if (lane := next(free)) < sides or may_move:
                    if lane == len(lanes):
                        lanes.append([])
                    lanes[lane].append(span)
                    placed.append((lane, x, centre, label))
        heading = [] if is_narrow() else _wrapped(shorten(name, 60), self.left - 0.42, 7.5)
        if not heading:
            self.paragraph(shorten(name, 60), weight="bold")
        y = self.top + max(LINE + TICK, LINE * len(heading) / 2)
        for k, line in enumerate(heading):
            self.texts.append((0.1, y + LINE * (k - (len(heading) - 1) / 2), line, {"size": 7.5}))
        self.lines += [(ends[0], y, ends[1], y), *((x, y, x, y - TICK / 2) for x in ticks)]
        for lane, x, centre, label in placed:
            # A long tick would strike through the lanes between, so it stops short of them.
            self.lines.append((x, y, x, y + (TICK if lane else -TICK)))
            below = TICK + LINE * (lane - 0.4) if lane else -TICK - LINE / 2
            self.texts.append((centre, y + below, label, {"size": SIZE, "ha": "center"}))
        self.top = y + max(TICK + LINE * (len(lanes) - 1), LINE * len(heading) / 2) + 0.1

    def figure(self) -> Figure:
        height = self.top + 0.05
        figure = Figure(figsize=(self.width, height))
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(height, 0))
        axes.set_axis_off()
        for lines, colour in ((self.guides, "#dddddd"), (self.lines, "black")):
            segments = [(line[:2], line[2:]) for line in lines]
            axes.add_collection(LineCollection(segments, colors=colour, linewidths=0.6))
        for x, y, text, look in self.texts:
            axes.text(x, y, text, va="center_baseline", **look)
        return figure


def _has_room(lane: Sequence[tuple[float, float]], span: tuple[float, float]) -> bool:
    return all(span[1] <= start or end <= span[0] for start, end in lane)


@cache
def _width(text: str, size: float, **look: str) -> float:
    font = FontProperties(size=size, **look)  # type: ignore[arg-type]
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _wrapped(text: str, inches: float, size: float, **look: str) -> list[str]:
    letters = int(len(text) * inches / max(_width(text, size, **look), 0.01))
    while True:
        lines = wrap(text, max(letters, 1))
        if letters <= 1 or all(_width(line, size, **look) <= inches for line in lines):
            return lines
        letters = int(letters * 0.96)
