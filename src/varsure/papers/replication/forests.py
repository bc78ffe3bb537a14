"""The replication's forest plots: a panel for each claim, and a row for each problem."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from varsure.papers.replication.judging import is_pooled
from varsure.papers.replication.questions import PLOTS, Question
from varsure.report.style import PALETTE, WIDTH, save, shorten, styled

__all__ = ["draw_forests", "forest"]

_ROW_INCHES, _MOST_INCHES = 0.135, 8.5


def draw_forests(table: pd.DataFrame, folder: Path) -> None:
    with styled():
        for name, questions in PLOTS.items():
            save(forest(table, questions), folder / name)


def forest(table: pd.DataFrame, questions: Sequence[Question]) -> Figure:
    """Pooled rows are diamonds, and the grey band holds the differences too small to matter."""
    panels = [(question, value) for question in questions for value in question.values]
    table = table[table["claim"].isin([question.claim(value) for question, value in panels])]
    pooled = is_pooled(table["problem"])
    names = [*table["problem"][~pooled].unique(), "", *table["problem"][pooled].unique()]
    figure = Figure(figsize=(WIDTH, min(1.4 + _ROW_INCHES * len(names), _MOST_INCHES)))
    row_of_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (question, value) in zip(row_of_axes, panels, strict=True):
        rows = table[table["claim"] == question.claim(value)]
        _panel(axes, rows.assign(place=rows["problem"].map(names.index)), question.matters)
        verdict = rows["verdict"][is_pooled(rows["problem"])].iloc[0]
        axes.set_title(f"{question.at(value)}\n{textwrap.fill(verdict, 19)}", size=7.5)
        axes.set_xlabel(textwrap.fill(question.measure, 22), size=7)
    row_of_axes[0].set_yticks(range(len(names)), [shorten(name, 32) for name in names], size=7)
    row_of_axes[0].set_ylim(len(names) - 0.3, -0.7)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, matters: float) -> None:
    pooled = is_pooled(rows["problem"])
    axes.axvspan(-matters, matters, color="#E4E4E4", linewidth=0)
    axes.axvline(0, color="black", linewidth=0.5)
    for part, colour, marker in ((rows[~pooled], PALETTE[0], "o"), (rows[pooled], PALETTE[1], "D")):
        axes.hlines(part["place"], part["low"], part["high"], color=colour, linewidth=1)
        axes.plot(part["value"], part["place"], marker, color=colour, markersize=3)
    # A small table's interval may run off the panel, or it would flatten all the others.
    reach = np.nanmedian([matters, *(rows["high"] - rows["low"]).dropna()])
    shown = np.array(
        [-matters, matters, *rows["value"], *rows["low"][pooled], *rows["high"][pooled]]
    )
    left, right = axes.set_xlim(np.nanmin(shown) - reach, np.nanmax(shown) + reach)
    for edge, arrow, is_cut in (left, "<", rows["low"] < left), (right, ">", rows["high"] > right):
        places = rows["place"][is_cut]
        edges = [edge] * len(places)
        axes.plot(edges, places, arrow, color=PALETTE[0], ms=3, clip_on=False, in_layout=False)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(axis="x", labelsize=7)
    axes.tick_params(axis="y", length=0)
