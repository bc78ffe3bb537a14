"""A pathway's flowchart as a figure: the steps down the middle, and an exit to either side."""

from collections.abc import Sequence
from textwrap import wrap

from varsure.core.names import joined
from varsure.report.naming import Names
from varsure.report.pathway.flowchart import Stage, Way
from varsure.report.plots.parts import Axes, Figure, page_width, panels
from varsure.report.style import shorten

__all__ = ["flowchart"]

_LINE = 0.145
"""The height of a line in inches. The vertical axis counts lines, from the top."""
_GAP, _MOST_NAMED = 3, 20
_LEFT, _MIDDLE, _RIGHT = (0.005, 0.27), (0.32, 0.68), (0.73, 0.995)
_LETTERS = 15
"""So many fit in an inch."""
Line = tuple[str, str]
"""Its text and its weight."""


def flowchart(stages: Sequence[Stage], names: Names) -> Figure:
    figure, (axes,) = panels(1, 1, 1)
    top = 0.0
    for stage in stages:
        labels = [shorten(names.titled(name), 60) for name in stage.features]
        measure = f"Measure {joined(labels, _MOST_NAMED) or 'nothing'}"
        boxes = {_MIDDLE: _wrapped(_MIDDLE, stage.title, measure)}
        for span, way in ((_LEFT, stage.no_action), (_RIGHT, stage.act)):
            if way:
                boxes[span] = _wrapped(span, *_said(way))
        middle = top + (max(map(len, boxes.values())) + 0.8) / 2
        for span, lines in boxes.items():
            _box(axes, span, top, 2 * middle - top, lines)
            if span != _MIDDLE:
                side = int(span == _RIGHT)
                _arrow(axes, (_MIDDLE[side], middle), (span[1 - side], middle))
        top = 2 * middle - top
        if way := stage.onward:
            _arrow(axes, (0.5, top), (0.5, top + _GAP))
            if stage is stages[-1]:
                lines = _wrapped(_MIDDLE, *_said(way))
                _box(axes, _MIDDLE, top + _GAP, top + _GAP + len(lines) + 0.8, lines, is_exit=True)
                top += len(lines) + 0.8
            else:
                axes.text(0.515, top + _GAP / 2, "\n".join(_said(way)[1:]).strip(), va="center")
            top += _GAP
    axes.set(xlim=(0, 1), ylim=(top + 0.2, -0.2))
    axes.set_axis_off()
    figure.set_figheight(_LINE * top + 0.2)
    return figure


def _said(way: Way) -> tuple[str, str, str]:
    return way.title, f"Risk {way.risks}", way.patients


def _wrapped(span: tuple[float, float], title: str, *texts: str) -> list[Line]:
    width = int(_LETTERS * page_width() * (span[1] - span[0]))
    lines = [(line, "normal") for text in texts for line in wrap(text, width)]
    return [*((line, "bold") for line in wrap(title, int(0.9 * width))), *lines]


def _box(
    axes: Axes,
    span: tuple[float, float],
    top: float,
    bottom: float,
    lines: Sequence[Line],
    is_exit: bool = False,
) -> None:
    shade = "0.93" if is_exit or span != _MIDDLE else "white"
    axes.fill_between(span, top, bottom, facecolor=shade, edgecolor="black", linewidth=0.8)
    first = (top + bottom - len(lines) + 1) / 2
    for at, (line, weight) in enumerate(lines):
        axes.text(sum(span) / 2, first + at, line, ha="center", va="center", weight=weight)


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    look = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=look)
